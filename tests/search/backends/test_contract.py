"""The search behavior that both backends must implement."""

import pytest

from formicary import FormicaryError
from indexer.page import Page, Section
from indexer.store.pages import PageStore
from search.query.clauses import format_like_query
from tests.servers import Server, build_html_reply
from tests.sites import put_pages


def search_ids(collection, query, **options):
    return [int(result.id) for result in collection.search(query, **options).results]


def get_highlighted_words(result):
    return [result.snippet[start:end] for start, end in result.highlights]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("cats dogs", {0, 1, 2}),
        ("+cats dogs", {0, 2}),
        ("cats -dogs", {0}),
        ("cats AND dogs", {2}),
        ("cats and dogs", {0, 1, 2}),
        ("monitor OR cats AND dogs", {2, 3}),
        ('"cats and dogs"', {2}),
        ('"cats dogs"', set()),
        ("“to be or not to be”", {4}),
        ("to be", {4}),
        ("moni*", {3}),
        ("mon?tor", {3}),
        ("*nitor", {3}),
        ("*ain*", {2}),
        ("title:c?t*", {0}),
        ("monitr~", {3}),
        ("mnoitor~", {3}),
        ("mntor~", set()),
        ("mnitr~2", {3}),
        ("cats -d?gs", {0}),
        ("monitor?", {3}),
        ("inch*monitor", {3}),
        ("**monitor", {3}),
        ("title:cats", {0}),
        ("title:(cats OR monitor)", {0}),
        ("NOT AND cats", {0, 2}),
        ("(NOT cats)", {0, 2}),
        ('27" monitor', {3}),
        ("cats)", {0, 2}),
        ("monitor lang:en OR lang:de", {3}),
        ("monitor (purr OR bark)", {0, 1, 3}),
        ("cats AND (NOT dogs)", {0}),
        ("cats (-dogs)", {0}),
        ("monitor (lang:en)", {3}),
        ("title:ca*", {0}),
        ("--monitor", {3}),
        ("monitor()", {3}),
        ("*", set()),
        ('one two three four five six seven eight nine ten eleven twelve cats "no such"', {0, 2}),
    ],
)
def test_operators_select_pages_and_malformed_syntax_is_parsed_as_plain_words(
    indexed, query, expected
):
    collection = indexed(
        {"title": "Cats", "text": "They purr."},
        "Dogs bark.",
        "It rains cats and dogs.",
        "A 27 inch monitor",
        "To be, or not to be",
    )
    assert set(search_ids(collection, query)) == expected


def test_a_wildcard_matches_spellings_and_not_stems(indexed):
    collection = indexed("connecting", "connection", "subscription", "a subscript")
    assert [search_ids(collection, q) for q in ("*ting", "connect?on", "*script")] == [
        [0],
        [1],
        [3],
    ]


def test_pasted_code_is_not_parsed_as_a_pattern(indexed):
    collection = indexed("read the heap, dead lead", "git reset HEAD~2", "int p", "bitmap group")
    assert [search_ids(collection, query) for query in ("HEAD~2", "int *p")] == [[1], [2]]
    assert search_ids(collection, "head~")[0] == 1


def test_syntax_can_be_turned_off(indexed):
    assert set(search_ids(indexed("cats", "dogs"), "cats -dogs", syntax=False)) == {0, 1}


@pytest.mark.parametrize(
    ("identifier", "competing_text"),
    [
        ("C++", "C C C and C#"),
        ("C#", "C C C and C++"),
        ("os.path.join", "os path join, join the os path"),
        ("snake_case", "snake case, a case for a snake"),
        ("Rust-based", "based on Rust, Rust is based"),
    ],
)
def test_an_exact_identifier_match_ranks_first(indexed, identifier, competing_text):
    pages = [
        {"title": competing_text, "text": competing_text},
        f"Some words, {identifier} once" + " filler" * 200,
        "other",
    ]
    assert search_ids(indexed(*pages), identifier)[0] == 1


@pytest.mark.parametrize("part", ["join", "path.join", "element", "getelementbyid", "case"])
def test_an_identifier_is_matched_by_its_parts(indexed, part):
    assert search_ids(indexed("os.path.join getElementById snake_case", "other"), part) == [0]


@pytest.mark.parametrize("query", ["cafe", "café", "CAFÉS", "cafe\u0301"])
def test_accents_and_case_do_not_matter(indexed, query):
    assert set(search_ids(indexed("a café", "a cafe", "a cage"), query)) == {0, 1}


def test_each_page_is_matched_by_the_stems_of_its_own_language(indexed):
    collection = indexed(
        {"text": "Die Häuser der Stadt ändern sich", "language": "de"},
        {"text": "Установка пакетов", "language": "ru"},
        {"text": "パッケージマネージャで東京都の設定", "language": "ja"},
        {"text": "京都の東", "language": "ja"},
        {"text": "the kind of thing", "language": "en"},
    )
    queries = ["Haus", "пакеты", "東京", "設定", "Kinder", "Sicherheit"]
    assert [search_ids(collection, query) for query in queries] == [[0], [1], [2], [2], [], []]


def test_titles_headings_and_adjacent_words_score_higher(collection):
    with PageStore(collection.store_path) as store:
        put_pages(
            store,
            [
                Page("0", title="x y", text="otter a\nb sea"),
                Page("1", title="x y", text="sea otter\na b"),
                Page("2", title="x y", text="a b\nsea otter", sections=(Section(1),)),
                Page("3", title="sea otter", text="x y\na b"),
            ],
        )
    collection.reindex()
    assert search_ids(collection, "sea otter") == [3, 2, 1, 0]


def test_the_snippet_is_the_best_passage_and_links_to_its_section(collection):
    lines = ["Otters", "An otter swims. " + "Filler here. " * 50, "Diet", "Naïve otters eat crabs."]
    sections = (Section(0, "top"), Section(2, "diet"))
    with PageStore(collection.store_path) as store:
        put_pages(store, [Page("1", title="Otters", text="\n".join(lines), sections=sections)])
    collection.reindex()
    (crabs,), (swims,) = (collection.search(q).results for q in ("otter crab", "swim"))
    assert (crabs.snippet, crabs.anchor) == ("Naïve otters eat crabs.", "diet")
    assert get_highlighted_words(crabs) == ["otters", "crabs"]
    assert swims.snippet.startswith("An otter swims.") and not swims.anchor


def test_a_phrases_stop_words_are_not_highlighted(indexed):
    (result,) = indexed("The lord of the rings, of the films").search('"lord of the rings"').results
    assert get_highlighted_words(result) == ["lord", "rings"]


def test_a_huge_page_that_matches_only_in_its_title_shows_its_opening(indexed):
    collection = indexed({"title": "Otters", "text": "It begins here. " + "filler " * 150_000})
    (result,) = collection.search("otters").results
    assert result.snippet.startswith("It begins here. filler") and len(result.snippet) < 300


@pytest.mark.parametrize(
    ("query", "expected_correction"),
    [
        ("clustring", "clustering"),
        ('+Fuzzy "clsutering" lang:en', '+Fuzzy "clustering" lang:en'),
        ("lcustering", "clustering"),
        ("clusters", None),
        ("zzzzzz", None),
    ],
)
def test_did_you_mean_comes_from_the_index_vocabulary(indexed, query, expected_correction):
    collection = indexed("fuzzy clustering clustering", "blustering")
    assert collection.search(query).did_you_mean == expected_correction


def test_suggestions_complete_the_last_word(indexed):
    collection = indexed("game", "a game", "game gate", "gate and the garden")
    assert collection.suggest("big Ga") == ["big game", "big gate", "big garden"]
    assert collection.suggest("ga ") == collection.suggest("th") == collection.suggest("c++") == []


@pytest.mark.parametrize("collection", ["whoosh"], indirect=True)
def test_suggestions_depend_on_the_previous_word(indexed):
    collection = indexed("game game game gate gate", "asyncio.gather and the garden gate")
    assert collection.suggest("garden ga")[:2] == ["garden gate", "garden game"]
    assert collection.suggest("asyncio.ga") == ["asyncio.gather"]


@pytest.mark.parametrize("collection", ["whoosh"], indirect=True)
def test_corrections_and_suggestions_keep_accents(indexed):
    collection = indexed("La sécurité")
    assert (
        [collection.search("securiti").did_you_mean] == collection.suggest("secu") == ["sécurité"]
    )


@pytest.mark.parametrize("collection", ["whoosh"], indirect=True)
def test_a_katakana_word_is_found_inside_a_longer_one(indexed):
    assert search_ids(indexed("パッケージマネージャの設定", "ネットワーク"), "マネージャ") == [0]


def test_the_words_of_a_replaced_page_are_not_suggested(indexed):
    collection = indexed("our password swordfish", *(f"page {n}" for n in range(20)))
    collection.add([{"id": "0", "text": "our password is gone"}])
    assert collection.suggest("sword") == collection.suggest("password sword") == []
    assert collection.search("swordfisch").did_you_mean is None


def test_more_like_this_finds_the_most_similar_other_page(indexed):
    collection = indexed("sea otters eat crabs", "cars need petrol", "otters", "otters like crabs")
    collection.add([{"id": 'a "b" (c)', "text": "petrol prices"}])
    assert search_ids(collection, "like:0") == [3, 2]
    assert search_ids(collection, format_like_query('a "b" (c)')) == [1]
    with pytest.raises(FormicaryError, match="No page has the id '9'"):
        collection.search("like:9")


def test_filters_restrict_results_and_facets_count_them(collection):
    with PageStore(collection.store_path) as store:
        put_pages(
            store,
            (
                Page(str(n), text="otter", site=site, language=language, filetype=filetype)
                for n, (site, language, filetype) in enumerate(
                    [
                        ("https://docs.example.org/v1/", "en", "html"),
                        ("https://docs.example.org/v2/", "de", "pdf"),
                        ("http://notexample.org:8080/", "en", "html"),
                    ]
                )
            ),
        )
    collection.reindex()
    assert collection.search("otter").facets == {
        "site": {"docs.example.org/v1": 1, "docs.example.org/v2": 1, "notexample.org:8080": 1},
        "lang": {"en": 2, "de": 1},
        "filetype": {"html": 2, "pdf": 1},
    }
    for query, expected in {
        "otter site:example.org": {0, 1},
        "otter site:https://docs.example.org/v2/": {1},
        "otter site:notexample.org site:docs.example.org/v1": {0, 2},
        "otter -lang:EN": {1},
        "filetype:pdf": {1},
        "badger filetype:pdf": set(),
    }.items():
        assert set(search_ids(collection, query)) == expected, query


def test_searching_an_empty_index_raises_an_error(collection):
    assert collection.status().pages == 0 and collection.suggest("a") == []
    with pytest.raises(FormicaryError, match="Nothing is indexed"):
        collection.search("otter")


def test_results_are_clustered_and_labelled(indexed):
    cats = [f"Big cats: a jaguar hunts {prey}" for prey in ("deer", "fish", "caiman", "birds")]
    cars = [f"Sports cars: a Jaguar has {part}" for part in ("wheels", "seats", "doors", "gears")]
    response = indexed(*cats, *cars, "Nothing to do with it").search("jaguar")
    groups = [
        sorted(int(response.results[m.index].id) for m in c.members) for c in response.clusters
    ]
    assert (response.total, sorted(groups)) == (8, [[0, 1, 2, 3], [4, 5, 6, 7]])


def test_changes_and_deletions_reach_the_index(collection):
    with Server() as server:
        server.routes |= {
            "/": build_html_reply("Home", "/a", "/b"),
            "/a": build_html_reply("Otters"),
            "/b": build_html_reply("Voles"),
        }
        collection.crawl([server.url])
        server.routes["/a"] = build_html_reply("Beavers")
        del server.routes["/b"]
        collection.crawl()
    assert [collection.search(q).total for q in ("otters", "beavers", "voles")] == [0, 1, 0]
    collection.add([{"id": "1", "text": "herons"}])
    collection.remove_site(server.url)
    assert collection.status().pages == collection.search("herons").total == 1


def test_breadcrumbs_are_updated_by_a_recrawl(collection):
    with Server() as server:
        up = '<link rel="up" href="/a">'
        server.routes = {
            "/": build_html_reply("Home", "a"),
            "/a": build_html_reply("Rodents", "b"),
            "/b": build_html_reply("Voles", head=up),
        }
        collection.crawl([server.url])
        assert collection.search("voles").results[0].breadcrumbs == ["Rodents"]
        server.routes["/a"] = build_html_reply("Mammals", "b")
        collection.crawl()
    assert collection.search("voles").results[0].breadcrumbs == ["Mammals"]


def test_a_short_command_line_option_is_not_an_exclusion(indexed):
    assert search_ids(indexed("ls -la lists all", "ls lists"), "ls -la") == [0, 1]


def test_a_site_filter_accepts_any_url_path(indexed):
    urls = ["https://ex.org/v2/a", "https://ex.org/v20/a", "https://other.org/v2/a"]
    assert search_ids(
        indexed(*({"url": url, "text": "otter"} for url in urls)), "site:ex.org/V2"
    ) == [0]


def test_one_foreign_record_does_not_decide_the_language_of_short_ones(indexed):
    german = "Der Hund und die Katze sind nicht in dem Haus, aber wir haben sie auch gesehen"
    assert search_ids(indexed(german, "Running shoes"), "run") == [1]


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [("fr", "installées", "installer"), ("pt", "informações", "informacao")],
)
def test_an_accented_ending_is_stemmed(indexed, language, text, query):
    assert search_ids(indexed({"text": text, "language": language}), query) == [0]


def test_a_record_can_be_removed(indexed):
    collection = indexed("otter", "otter")
    with pytest.raises(FormicaryError, match="'7'"):
        collection.remove_records(["1", "7"])
    collection.remove_records(["0"])
    assert search_ids(collection, "otter") == [1]
