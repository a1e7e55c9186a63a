"""Paging, cluster selection and searching within results."""

import pytest

from formicary import Formicary, FormicaryError
from search import pipeline
from tests.sites import (
    crawl_routes,
    generate_prose,
    get_record_subject,
    make_article,
    make_listing,
    make_records,
)


@pytest.fixture(scope="module")
def hobby_collection(tmp_path_factory):
    collection = Formicary(tmp_path_factory.mktemp("hobbies"))
    outlier = {"id": "stray-0", "text": "hobby " + " ".join(f"zz{n}q" for n in range(900))}
    pages = make_records(90, common_text="hobby")
    for page in pages[:100]:
        page["text"] += " hobby"
    collection.add([*pages, outlier])
    return collection


def get_ids(response, members=None):
    return (
        [response.results[member.index].id for member in members]
        if members
        else [result.id for result in response.results]
    )


def test_paging_gives_every_match_once_under_the_same_labels(hobby_collection):
    pages = [hobby_collection.search("hobby", offset=offset) for offset in range(0, 500, 100)]
    assert [len(page.results) for page in pages] == [100, 100, 100, 61, 0]
    assert len({page_id for page in pages for page_id in get_ids(page)}) == pages[0].total == 361
    assert len({tuple(cluster.label for cluster in page.clusters) for page in pages}) == 1
    assert (
        get_ids(hobby_collection.search("hobby", offset=95, count=10))
        == get_ids(pages[0])[95:] + get_ids(pages[1])[:5]
    )


def test_out_of_sample_results_join_their_cluster_and_an_outlier_goes_to_other(hobby_collection):
    first, remaining = (
        hobby_collection.search("hobby"),
        hobby_collection.search("hobby", offset=100, count=400),
    )
    assert len(first.clusters) == 4
    for first_cluster, remaining_cluster in zip(first.clusters, remaining.clusters, strict=True):
        assert (
            len(
                set(
                    map(
                        get_record_subject,
                        get_ids(first, first_cluster.members)
                        + get_ids(remaining, remaining_cluster.members),
                    )
                )
            )
            == 1
        )
        assert remaining_cluster.typical in [member.index for member in remaining_cluster.members]
    assert [remaining.results[index].id for index in remaining.other] == ["stray-0"]


def test_a_selected_cluster_lists_its_clustered_members_first_and_matches_its_size(
    hobby_collection,
):
    first = hobby_collection.search("hobby", sizes=True)
    for cluster in first.clusters:
        whole = hobby_collection.search("hobby", cluster=cluster.label, count=1000)
        assert whole.total == len(whole.results) == cluster.size == 90
        assert get_ids(whole)[: len(cluster.members)] == get_ids(first, cluster.members)


def test_searching_within_a_cluster_returns_only_members_and_highlights_the_new_words(
    hobby_collection,
):
    first = hobby_collection.search("hobby")
    label = next(
        cluster.label for cluster in first.clusters if "boats" in get_ids(first, cluster.members)[0]
    )
    response = hobby_collection.search("hobby", cluster=label, within="keel OR yeast")
    expected = {
        row["id"] for row in make_records(90, ["boats"]) if "keel" in row["title"] + row["text"]
    }
    assert set(get_ids(response)) == expected and 0 < response.total < 90
    assert (
        hobby_collection.search("hobby", cluster=label, within="-keel").total == 90 - response.total
    )
    assert [result.score for result in response.results] == sorted(
        (result.score for result in response.results), reverse=True
    )
    best = response.results[0]
    assert {best.snippet[start:end] for start, end in best.highlights} == {"keel"}


def test_an_index_change_invalidates_cached_sessions(collection):
    collection.add(make_records(40, common_text="hobby"))
    assert len(collection.search("hobby", offset=100).results) == 60
    collection.remove_records(["birds-0"])
    assert len(collection.search("hobby", offset=100).results) == 59


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"offset": -1}, "from 0 to 10,000"),
        ({"count": 10_001}, "from 0 to 10,000"),
        ({"cluster": "Nothing"}, "no cluster named “Nothing”"),
        ({"topic": "nothing"}, "no topic “nothing”"),
    ],
)
def test_invalid_arguments_are_reported(hobby_collection, arguments, message):
    with pytest.raises(FormicaryError, match=message):
        hobby_collection.search("hobby", **arguments)


def test_a_cluster_labeled_by_a_site_section_gets_no_out_of_sample_page_from_outside_it(collection):
    def build_section_routes(path, title, subject, count, hobby):
        pages = {
            f"{path}{n}": make_article(
                generate_prose(subject, path + str(n), 3),
                f"{generate_prose(subject, path + str(n))} {hobby}",
                path,
            )
            for n in range(count)
        }
        return pages | {path: make_listing(title, dict.fromkeys(pages, "Page"), "/")}

    routes = build_section_routes(
        "/a/", "Ornithology", "birds", 12, "hobby " * 9
    ) | build_section_routes("/b/", "Seafaring", "boats", 12, "hobby " * 9)
    crawl_routes(collection, routes | build_section_routes("/c/", "Diary", "birds", 6, "hobby"))
    response = collection.search("hobby", limit=20, count=30)
    birds = next(cluster for cluster in response.clusters if cluster.label == "Ornithology")
    assert len(birds.members) == 12 and all(
        "/a/" in url for url in get_ids(response, birds.members)
    )
    assert len(response.other) == 6


def test_a_filter_argument_finds_what_its_facet_counted(collection):
    collection.add(
        {"url": f"https://{host}/{n}", "text": f"NOT NULL print( {n}"}
        for n, host in enumerate(["a.example"] * 2 + ["www.a.example"] * 3)
    )
    for query in ("NOT NULL", "print(", "print OR null"):
        counts = collection.search(query).facets["site"]
        assert {site: collection.search(query, site=site).total for site in counts} == counts
        assert len(counts) == 2


@pytest.fixture
def stage_calls(monkeypatch):
    """Return a list that records the name of each pipeline stage that runs."""
    calls = []

    def record_calls(name):
        stage = getattr(pipeline, name)
        monkeypatch.setattr(pipeline, name, lambda *args: calls.append(name) or stage(*args))

    for name in ("parse_query", "rerank_pages", "highlight_top_pages", "build_features"):
        record_calls(name)
    return calls


def test_a_request_runs_only_the_stages_that_it_needs_and_that_are_not_cached(
    hobby_collection, stage_calls
):
    hobby_collection.search("hobby", clusters=False)
    assert stage_calls == ["parse_query", "rerank_pages", "highlight_top_pages"]
    stage_calls.clear()
    hobby_collection.search("hobby", offset=100)
    assert stage_calls == ["build_features"]
    stage_calls.clear()
    hobby_collection.search("hobby", offset=200)
    assert stage_calls == []
    hobby_collection.search("hobby")
    assert stage_calls == ["parse_query", "rerank_pages", "highlight_top_pages", "build_features"]
