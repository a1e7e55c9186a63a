"""Ranking, section selection and query normalization, on both backends."""

import pytest

from indexer.page import Page, Section
from indexer.store.pages import PageStore
from search.query.clauses import format_like_query
from tests.pdfs import build_pdf
from tests.servers import Reply, build_html_reply
from tests.sites import crawl_routes, generate_prose, make_article, make_listing, put_pages

FILLER = "Nothing of note. " * 80


def search_ids(collection, query, **options):
    return [int(result.id) for result in collection.search(query, **options).results]


def get_result_paths(response):
    return ["/" + result.url.split("/", 3)[3] for result in response.results]


def get_highlighted_words(section):
    return [section.snippet[start:end] for start, end in section.highlights]


def test_a_long_main_page_outranks_short_related_pages_and_a_listing(collection):
    sides = {f"/side{n}": f"mod_proxy_side{n}" for n in range(12)}
    routes = {
        path: make_article(title, 'It needs <a href="/main">mod_proxy</a>. See mod_proxy.')
        for path, title in sides.items()
    }
    routes["/main"] = make_article(
        "mod_proxy", f"mod_proxy is a gateway. {generate_prose('boats', 0, 3000)}"
    )
    routes["/all"] = make_listing("A to Z", sides | {"/main": "mod_proxy"})
    crawl_routes(collection, routes)
    assert get_result_paths(collection.search("mod_proxy"))[0] == "/main"


def test_a_page_outranks_the_listing_that_links_to_it(collection):
    posts = {
        f"/{subject}{n}": f"On {subject} {n}" for subject in ("birds", "boats") for n in range(5)
    }
    routes = {
        path: make_article(title, generate_prose(path[1:-1], path, 200))
        for path, title in posts.items()
    }
    routes["/birds0"] = make_article(
        "On birds 0", f"An upsert, in passing. {generate_prose('birds', 0, 200)}"
    )
    routes["/index"] = make_listing("Index", posts | {"/birds0": "upsert"})
    origin = crawl_routes(collection, routes)
    assert get_result_paths(collection.search("upsert"))[0] == "/birds0"
    assert get_result_paths(collection.search(format_like_query(f"{origin}/birds1")))[0].startswith(
        "/birds"
    )


def test_a_page_is_matched_by_its_url_and_its_inbound_link_text(collection):
    routes = {
        "/faq": make_article("Questions", "Answers."),
        "/a": make_article("Rates", "Ten a day."),
    }
    crawl_routes(
        collection,
        routes | {"/": build_html_reply("Home", body='<p>See our <a href="/a">pricing</a>.')},
    )
    assert [get_result_paths(collection.search(word))[0] for word in ("faq", "pricing")] == [
        "/faq",
        "/a",
    ]
    assert collection.search("pricing").results[0].snippet == "Ten a day."


def test_versions_are_collapsed_unless_the_query_selects_an_older_one(collection):
    versions = {"1.0": "ancient", "2.0": "", "latest": ""}
    routes = {
        f"/{version}/a": make_article(
            "Guide", f"otters {generate_prose('birds', version)} {extra_word}"
        )
        for version, extra_word in versions.items()
    }
    origin = crawl_routes(collection, routes)
    response = collection.search("otters")
    assert (response.total, get_result_paths(response)) == (1, ["/latest/a"])
    assert response.results[0].copies == [f"{origin}/2.0/a", f"{origin}/1.0/a"]
    assert get_result_paths(collection.search("ancient")) == ["/1.0/a"]
    assert get_result_paths(collection.search(f"otters site:{origin}/2.0/")) == ["/2.0/a"]


def test_a_print_view_a_source_and_an_untranslated_copy_are_collapsed(collection):
    text = f"otters {generate_prose('boats', 0)}"
    page = Reply(f'<html lang="en"><title>Guide</title><p>{text} <a href="a.txt">Source</a>')
    routes = {
        "/en/a": page,
        "/da/a": page,
        "/en/a?print=1": Reply(page.body + "?"),
    }
    crawl_routes(collection, routes | {"/en/a.txt": Reply(text, content_type="text/plain")})
    assert get_result_paths(collection.search("otters")) == ["/en/a"]


@pytest.mark.parametrize("language", ["de", "en"])
def test_the_translation_in_the_requested_language_is_returned(collection, language):
    texts = {"en": "Kubernetes runs the containers", "de": "Kubernetes startet die Container"}
    routes = {
        f"/{code}/a": Reply(f'<html lang="{code}"><title>{code}</title><p>{text}')
        for code, text in texts.items()
    }
    crawl_routes(collection, routes)
    response = collection.search("kubernetes", language=language)
    assert (get_result_paths(response), response.facets["lang"]) == (
        [f"/{language}/a"],
        {"de": 1, "en": 1},
    )


def index_page_with_sections(collection, lines, sections):
    with PageStore(collection.store_path) as store:
        put_pages(store, [Page("0", title="Tools", text="\n".join(lines), sections=sections)])
    collection.reindex()


def test_a_result_has_its_best_three_sections(collection):
    names = ["Brush", "Clone tool", "Heal", "Smudge", "Erase"]
    lines = [line for name in names for line in (name, f"Unlike the clone tool. {FILLER}")]
    index_page_with_sections(
        collection, ["Intro", *lines], tuple(Section(1 + 2 * n, f"s{n}", 2) for n in range(5))
    )
    (result,) = collection.search("clone tool").results
    assert [(section.title, section.anchor) for section in result.sections] == [
        ("Clone tool", "s1"),
        ("Brush", "s0"),
        ("Heal", "s2"),
    ]
    assert (result.anchor, get_highlighted_words(result.sections[1])) == ("s1", ["clone", "tool"])


def test_an_anchor_distinguishes_definitions_with_the_same_name(collection):
    anchors = ["CharField", "RegexField.strip", "CharField.strip"]
    lines = ["Intro", "CharField", "Can strip.", "strip", "Off.", "strip", "On."]
    index_page_with_sections(
        collection, lines, tuple(Section(1 + 2 * n, anchor, 7) for n, anchor in enumerate(anchors))
    )
    assert collection.search("CharField strip").results[0].anchor == "CharField.strip"


def test_a_passage_far_from_any_anchor_gets_a_text_fragment(collection):
    lines = [FILLER, "An otter, at last.", "Dates", FILLER, "Use date_trunc for well-known units."]
    index_page_with_sections(collection, lines, (Section(2, "dates", 2),))
    sections = [
        collection.search(query).results[0].sections[0] for query in ("otter", "date_trunc")
    ]
    assert [section.fragment for section in sections] == [
        ":~:text=otter%2C%20at%20last.,-Dates",
        "dates:~:text=date_trunc%20for%20well%2Dknown%20units.",
    ]


def test_a_word_in_a_pdf_links_to_its_page(collection):
    body = build_pdf("Nothing yet.", more_pages=["Nor here."] * 38 + ["An otter."])
    crawl_routes(collection, {"/a.pdf": Reply(body, content_type="application/pdf")})
    assert collection.search("otter").results[0].sections[0].fragment == "page=40"


@pytest.mark.parametrize(
    ("query", "expected_correction"),
    [
        ("migratons", "migrations"),
        ("gausian blur", "gaussian blur"),
        ("transac", "transaction"),
        ("datatypes", "data types"),
        ("vaccum lang:de", "vacuum lang:de"),
        ("recieve", "receive"),
        ("+datatypes", '+"data types"'),
        ("vaccum", None),
        ("ransac", None),
    ],
)
def test_a_typo_is_corrected_unless_correction_is_off(indexed, query, expected_correction):
    pages = ["migrations", "gaussian blur", "blur", "ransac", "a transaction", "data types"]
    pages += ["vaccum", "recieve", {"text": "vacuum", "language": "de"}]
    collection = indexed(*pages, *(f"receive {n}" for n in range(10)))
    response = collection.search(query)
    assert (response.query, response.corrected) == (query, expected_correction)
    assert response.results == collection.search(expected_correction or query).results != []
    uncorrected = collection.search(query, correct=False)
    assert (uncorrected.corrected, uncorrected.did_you_mean) == (None, expected_correction)


def test_a_correction_does_not_change_filters_or_field_names(indexed):
    collection = indexed({"title": "Tile", "text": "flicker", "url": "https://flickr.test/"})
    assert collection.search("flickr site:flickr.test").corrected == "flicker site:flickr.test"
    assert collection.search("title title:tile").corrected == "tile title:tile"


def test_a_collection_with_no_word_can_be_filtered(indexed):
    assert search_ids(indexed("😀"), "lang:en") == [0]


def test_suggestions_omit_common_words_and_apply_filters(indexed):
    collection = indexed("upon upon an example", "upgrade", {"text": "upload", "language": "es"})
    assert collection.suggest("how to up") == ["how to upgrade", "how to upload"]
    assert sorted(collection.suggest("a lang:e")) == ["a lang:en", "a lang:es"]
    assert collection.suggest("lang:es up") == ["lang:es upload"]


@pytest.mark.parametrize(
    "query", ["CREATE TABLE IF NOT EXISTS", "IS NOT NULL", "NOT NULL constraint"]
)
def test_pasted_sql_is_not_syntax(indexed, query):
    expected_text = "CREATE TABLE IF NOT EXISTS with a NOT NULL constraint, where it IS NOT NULL"
    assert search_ids(indexed(expected_text, "a table is a constraint"), query)[0] == 0


@pytest.mark.parametrize(
    ("language", "indexed_text", "query"),
    [
        *(
            ("en", *pair[::step])
            for pair in [("Wi-Fi", "wifi"), ("e-mail", "email"), ("COVID-19", "covid19")]
            for step in (1, -1)
        ),
        ("en", "backup", "back up"),
        ("de", "Fahrradversicherung", "Versicherung"),
        ("de", "Versicherungsschutz", "Versicherung"),
        ("he", "שָׁלוֹם", "שלום"),
        ("he", "בירושלים", "ירושלים"),
        ("ko", "책을", "책이"),
        ("cs", "počítače", "počítač"),
        ("cs", "počítače", "pocitace"),
        ("tr", "gözlüğü", "gözlük"),
        ("ar", "٢٠٢٤", "2024"),
    ],
)
def test_variants_of_a_word_match_each_other(indexed, language, indexed_text, query):
    collection = indexed(
        {"text": indexed_text, "language": language}, {"text": "x", "language": language}
    )
    assert search_ids(collection, query, correct=False) == [0]


@pytest.mark.parametrize("word", ["phở", "vàng"])
def test_an_accent_distinguishes_a_word_from_a_stop_word(indexed, word):
    collection = indexed(*({"text": text, "language": "vi"} for text in ("giá", f"giá {word}")))
    assert search_ids(collection, f"giá {word}") == [1, 0]


@pytest.mark.parametrize("pair", [("drucken", "drücken"), (".NET", "net"), ("__slots__", "slots")])
def test_the_exact_spelling_ranks_first(indexed, pair):
    collection = indexed(f"a {pair[1]} page", f"a {pair[0]} page with more words", "other")
    assert search_ids(collection, pair[0]) == [1, 0]


def test_a_camel_case_part_highlights_the_whole_identifier(indexed):
    (result,) = indexed(f"{FILLER} Call getElementById now.", "other").search("element").results
    assert get_highlighted_words(result) == ["getElementById"]


def test_filters_apply_in_conjunctions_and_malformed_queries(indexed):
    collection = indexed(*({"text": "constraint", "language": code} for code in ("en", "de")))
    assert search_ids(collection, "lang:en AND lang:de") == []
    assert search_ids(collection, "constraint :) lang:de") == [1]


def test_smoothing_keeps_the_order_of_two_similar_results(indexed):
    first, second = (
        indexed("otter crab river", "otter otter crab river", "x").search("otter").results
    )
    assert (first.id, first.score > second.score) == ("1", True)
