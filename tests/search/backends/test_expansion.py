"""Prefix completion, synonyms and pins, on both backends."""

import pytest

from formicary import FormicaryError
from formicary.config import load_config
from search.settings import SearchSettings


def search_ids(collection, query, **options):
    return [int(result.id) for result in collection.search(query, **options).results]


def get_highlighted_words(result):
    return [result.snippet[start:end] for start, end in result.highlights]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("configu", {0, 1}),
        ("CONF", {0, 1}),
        ("runni", {2}),
        ("café", {5}),
        ("cafet", {5}),
        ("os.pa", {3}),
        ("-server conf", {1}),
        ("configura ", {0, 1}),  # as a typo
        ("qqq", set()),
    ],
)
def test_an_incomplete_word_matches_its_completions(indexed, query, expected):
    collection = indexed(
        "Server configuration",
        "Configure it",
        "He runs, running",
        "Use os.path",
        "A cab",
        "The cafétéria",
    )
    assert set(search_ids(collection, query, prefix=True)) == expected


def test_the_typed_word_outranks_its_completions_and_all_are_highlighted(indexed):
    collection = indexed("the table of otters", "the tab of otters", "badgers")
    response = collection.search("tab", prefix=True, clusters=False)
    assert [get_highlighted_words(result) for result in response.results] == [["tab"], ["table"]]
    assert (response.clusters, response.other, response.corrected) == ([], [], None)
    assert search_ids(collection, "tab ", prefix=True) == [1]


def test_an_earlier_word_is_corrected_while_the_last_stays_a_prefix(indexed):
    response = indexed("database migrations", "otters").search("databse migr", prefix=True)
    assert (response.corrected, get_highlighted_words(response.results[0])) == (
        "database migr",
        ["database", "migrations"],
    )


def test_synonyms_match_each_other_without_a_reindex(indexed):
    collection = indexed("a photo here", "a picture here", "how to log in", "sign in first", "k8s")
    assert search_ids(collection, "photos") == [0]
    groups = (("photo", "Picture"), ("sign in", "log in", "login"), ("kubernetes", "k8s"))
    collection.engine.settings = SearchSettings(synonyms=groups)
    assert search_ids(collection, "photos") == search_ids(collection, "+photo") == [0, 1]
    assert get_highlighted_words(collection.search("photo").results[1]) == ["picture"]
    assert search_ids(collection, "photo", prefix=True) == [0, 1]
    assert search_ids(collection, '"photo"') == [0] and search_ids(collection, "here -photo") == [1]
    assert set(search_ids(collection, "login")) == set(search_ids(collection, "sign in")) == {2, 3}
    assert search_ids(collection, "kubernetes") == [4]


def test_pinned_pages_come_first_in_order_and_obey_filters(collection):
    urls = ["https://a.example/costs", "https://a.example/plans/", "https://b.example/faq"]
    texts = ["pricing pricing", "Plans for teams", "A word on pricing, and on other things"]
    collection.add({"url": url, "text": text} for url, text in zip(urls, texts, strict=True))

    def search_ids(collection, query, **options):
        return [urls.index(result.id) for result in collection.search(query, **options).results]

    pins = {
        "Pricing": ("a.example/plans", "https://gone.example/", "https://b.example/faq"),
        "tariff": (urls[1],),
    }
    collection.engine.settings = SearchSettings(pins=pins)
    response = collection.search("prices today")
    assert [(urls.index(result.id), result.pinned) for result in response.results] == [
        (1, True),
        (2, True),
        (0, False),
    ]
    assert (response.total, response.facets["site"]) == (3, {"a.example": 2, "b.example": 1})
    assert search_ids(collection, "pric", prefix=True) == [1, 2, 0] and search_ids(
        collection, "tariff"
    ) == [1]
    assert (
        search_ids(collection, "pricing site:b.example")
        == search_ids(collection, "pricing", site="b.example")
        == [2]
    )
    assert (
        search_ids(collection, "pricing -teams")
        == search_ids(collection, "pricing AND NOT teams")
        == [2, 0]
    )
    assert search_ids(collection, "pricing AND site:b.example") == [2]
    assert not collection.search("teams").results[0].pinned


def test_the_config_accepts_shorthand_synonyms_and_pins(tmp_path):
    (config := tmp_path / "config.yaml").write_text(
        "search:\n  synonyms:\n  - photo, picture\n  - [404, not found, no]\n"
        "  pins:\n    2024: a.example/x\n"
    )
    search = load_config(config).search
    assert search.synonyms == (("photo", "picture"), ("404", "not found", "no"))
    assert search.pins == {"2024": ("a.example/x",)}
    config.write_text("search: {synonyms: [photo, picture]}")
    with pytest.raises(FormicaryError, match="'photo' is alone"):
        load_config(config)


def test_only_adjacent_words_are_concatenated(indexed):
    collection = indexed("white paint", "outer space", "whitespace")
    assert set(search_ids(collection, "white OR space")) == {0, 1}
    assert set(search_ids(collection, "white space", prefix=True)) == {0, 1, 2}


def test_a_filter_applies_in_malformed_syntax_and_does_not_affect_scores(collection):
    texts = ["rebasing", "rebase rebase", "rebase"]
    hosts = ["a.example", "a.example", "b.example"]
    collection.add(
        {"id": str(n), "url": f"https://{host}/{n}", "text": text}
        for n, (host, text) in enumerate(zip(hosts, texts, strict=True))
    )
    assert (
        search_ids(collection, "(site:b.example rebase")
        == search_ids(collection, 'rebase site:"b.example" :)')
        == [2]
    )
    plain, filtered = (
        collection.search(f"rebasing {suffix}") for suffix in ("", "-site:c.example")
    )
    assert [result.score for result in plain.results] == [
        result.score for result in filtered.results
    ]
