import csv
import json
import re

import pytest

import formicary
from crawler.settings import Site
from formicary import Formicary
from formicary.config import Config
from search.topics.tree import walk_topics
from tests.sites import (
    SUBJECTS,
    crawl_routes,
    generate_prose,
    get_record_subject,
    make_article,
    make_listing,
    make_records,
)


def get_page_ids(collection, topic):
    return [
        result.id
        for result in collection.search("", topic=topic.id, count=5000, clusters=False).results
    ]


def get_page_ids_by_topic(collection):
    return {
        topic.id: set(get_page_ids(collection, topic))
        for topic in walk_topics(collection.topics().topics)
    }


def build_sectioned_site(titles, pages_per_subject=6):
    """Return routes with a section for each (title, subject). None mixes all subjects."""
    routes = {}
    for number, (title, subject) in enumerate(titles):
        subjects = [subject] * pages_per_subject if subject else list(SUBJECTS) * pages_per_subject
        pages = {
            f"/{number}/{n}": make_article(
                generate_prose(page_subject, (title, n), 3),
                generate_prose(page_subject, (title, -n)),
                f"/{number}/",
            )
            for n, page_subject in enumerate(subjects)
        }
        routes |= pages | {f"/{number}/": make_listing(title, dict.fromkeys(pages, "Page"), "/")}
    return routes


def test_unsampled_pages_are_assigned_to_their_subject(collection):
    collection.add(make_records(300))
    tree = collection.topics()
    assert (tree.pages, [topic.size for topic in tree.topics]) == (1200, [300] * 4)
    for topic in tree.topics:
        page_ids = get_page_ids(collection, topic)
        (subject,) = set(map(get_record_subject, page_ids))
        assert page_ids[:5] == topic.examples
        assert set(re.findall(r"\w+", topic.label.lower())) <= set(SUBJECTS[subject].split())
    for topic in walk_topics(tree.topics):
        assert sum(child.size for child in topic.subtopics) in (0, topic.size)


def test_small_update_keeps_topics_across_a_full_build(collection, monkeypatch):
    collection.add(make_records(50))
    before = get_page_ids_by_topic(collection)
    collection.add([{"id": "boats-new", "text": generate_prose("boats", "new")}])
    monkeypatch.setattr("indexer.index.build._MAX_UPDATES", 0)
    collection.remove_records(["birds-3"])
    after = get_page_ids_by_topic(collection)
    assert {key: ids - {"boats-new"} for key, ids in after.items()} == {
        key: ids - {"birds-3"} for key, ids in before.items()
    }
    assert any({"boats-new", "boats-1"} <= ids for ids in after.values())


def test_edited_pages_keep_their_topic_and_unrelated_pages_are_in_other(collection):
    collection.add(make_records(30))
    before = get_page_ids_by_topic(collection)
    collection.add(make_records(30, ["boats"], common_text="Updated."))
    collection.add([{"id": "stray", "text": "keel " + " ".join(f"zz{n}q" for n in range(90))}])
    collection.add([{"id": "other stray", "text": " ".join(f"zz{n}q" for n in range(90))}])
    after = get_page_ids_by_topic(collection)
    assert "other stray" in after.pop("other")
    assert {key: ids - {"stray"} for key, ids in after.items()} == before


def test_removing_a_topics_pages_removes_its_keywords(collection):
    collection.add(make_records(40, ["birds", "boats", "bread"]) + make_records(9, ["clocks"]))
    assert len(collection.topics().topics) == 4
    collection.remove_records(f"clocks-{n}" for n in range(8))
    words = {word.lower() for topic in collection.topics().topics for word in topic.keywords}
    assert words.isdisjoint(SUBJECTS["clocks"].split())


def test_large_update_rebuilds_the_topics(collection):
    collection.add(make_records(30, ["birds", "boats"]))
    collection.add(make_records(30, ["bread"]))
    assert [topic.size for topic in collection.topics().topics] == [30] * 3


def test_small_new_site_becomes_a_topic_and_sections_become_subtopics(collection):
    crawl_routes(
        collection,
        build_sectioned_site(
            [("Ornithology", "birds"), ("Seafaring", "boats")], pages_per_subject=25
        ),
    )
    assert {topic.label for topic in collection.topics().topics} == {
        "Ornithology",
        "Seafaring",
        "Other",
    }
    crawl_routes(
        collection, {"/": make_article("Welcome to the Bakery!", generate_prose("bread", 0))}
    )
    large, small = collection.topics().topics
    assert (small.label, small.size) == ("Bakery", 1)
    assert [topic.label for topic in large.subtopics if topic.size == 26] != []
    assert collection.search("yeast OR keel", topic=small.id).total == 1
    sites = [Site(site.url, name="Shop" * (site.pages == 1)) for site in collection.sites()]
    assert Formicary(collection.data_dir, Config(sites=sites)).topics().topics[1].label == "Shop"


def test_sections_with_mixed_subjects_are_not_topics(collection):
    crawl_routes(collection, build_sectioned_site([("Spring issue", None), ("Autumn issue", None)]))
    topics = [topic for topic in collection.topics().topics if topic.label != "Other"]
    assert len(topics) == 4 and not any("issue" in topic.label for topic in topics)


def test_a_collection_too_small_to_divide_is_one_topic(indexed):
    (topic,) = indexed("otter", "badger").topics().topics
    assert (topic.label, topic.size) == ("All pages", 2)


def test_topics_command_prints_ids_that_search_accepts(run, collection):
    collection.add(make_records(20))
    first = json.loads(run("topics", "--json").stdout)["topics"][0]
    assert f"{first['label']} (20)  [{first['id']}]" in run("topics").stdout
    response = json.loads(
        run("search", "keel feather yeast dial", "--topic", first["id"], "--json").stdout
    )
    assert {get_record_subject(result["id"]) for result in response["results"]} == {
        get_record_subject(first["examples"][0])
    }


@pytest.fixture
def large_file(tmp_path):
    rows = [
        *make_records(550),
        {"id": "empty"},
        {"id": "x", "title": "=1+1 <script>", "url": "javascript:1"},
    ]
    (tmp_path / "large.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return rows


def test_a_file_of_any_size_is_clustered_and_written_out(run, large_file, tmp_path):
    process = run("cluster", "large.jsonl", "--json", "--csv", "out.csv", "--html", "out.html")
    response = json.loads(process.stdout)
    assert [len(cluster["members"]) for cluster in response["clusters"]] == [550] * 4
    assert response["other"] == [2200, 2201]
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["id"] for row in rows] == [row["id"] for row in large_file]
    assert len({(get_record_subject(row["id"]), row["cluster"]) for row in rows[:2200]}) == 4
    assert (rows[-1]["title"], rows[-1]["cluster"]) == ("'=1+1 <script>", "Other")
    page = (tmp_path / "out.html").read_text()
    assert "<script" not in page and "javascript:" not in page and "&lt;script&gt;" in page


@pytest.mark.parametrize("target", ["large.jsonl", "no/such.csv", "."])
def test_unwritable_output_path_is_rejected_before_clustering(run, large_file, target, tmp_path):
    before = (tmp_path / "large.jsonl").read_text()
    process = run("cluster", "large.jsonl", "--csv", target)
    assert (process.returncode, process.stdout) == (1, "") and target in process.stderr
    assert (tmp_path / "large.jsonl").read_text() == before


def test_many_documents_that_share_nothing_or_everything_are_other():
    for titles in (["same"] * 600, [f"w{n}x" for n in range(600)], [""] * 600):
        response = formicary.cluster([{"title": title} for title in titles])
        assert (response.clusters, len(response.other)) == ([], 600)
