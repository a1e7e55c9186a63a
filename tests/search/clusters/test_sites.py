"""Clusters and labels on crawled sites: with an outline, with lists alone, and with neither."""

import random

import pytest

from formicary import cluster
from search.features.labeler import clean_title
from tests.sites import SUBJECTS, crawl_routes, generate_prose, make_article, make_listing


def build_manual(sections, name="Acme Manual"):
    """Return a site's routes. `sections` maps each title to the subjects of its pages."""
    routes = {}
    for number, (section, subjects) in enumerate(sections.items(), 1):
        pages = {
            f"/p{number}-{n}-{subject}": f"{number}.{n}. Item{number}x{n}"
            for n, subject in enumerate(subjects)
        }
        routes[f"/part{number}"] = make_listing(f"Chapter {number}. {section} | {name}", pages, "/")
        for (path, title), subject in zip(pages.items(), subjects, strict=True):
            text = f"care, {generate_prose(subject, path + name)}"
            routes[path] = make_article(f"{title} | {name}", text, f"/part{number}")
    return routes


def get_subjects(response, node):
    """Return the subjects of the cluster's members, which are the suffixes of their URLs."""
    return {response.results[member.index].url.rpartition("-")[2] for member in node.members}


def flatten_clusters(clusters):
    return [
        descendant
        for node in clusters
        for descendant in (node, *flatten_clusters(node.subclusters))
    ]


def test_label_is_the_section_title_without_numbering_or_suffix(collection):
    sections = {"Aviary Notes": "birds", "At Sea": "boats", "Kitchen": "bread", "Time": "clocks"}
    crawl_routes(
        collection, build_manual({section: [subject] * 8 for section, subject in sections.items()})
    )
    response = collection.search("care")
    assert {node.label: get_subjects(response, node) for node in response.clusters} == {
        section: {subject} for section, subject in sections.items()
    }


def test_clusters_follow_subjects_when_sections_are_mixed(collection):
    crawl_routes(
        collection,
        build_manual(dict.fromkeys(["Early", "Middle", "Late", "Last"], [*SUBJECTS] * 3)),
    )
    response = collection.search("care")
    assert sorted(map(sorted, (get_subjects(response, node) for node in response.clusters))) == [
        [subject] for subject in SUBJECTS
    ]


def test_tags_label_clusters_and_tag_pages_are_in_other(collection):
    tags = {"birds": "Birdwatching", "boats": "Sailing", "bread": "Baking"}
    posts = {
        f"/posts/{n}-{subject}": f"Day{n}{subject[1]} care" for subject in tags for n in range(8)
    }
    routes = {
        path: make_article(title, generate_prose(path.rpartition("-")[2], path))
        for path, title in posts.items()
    }
    for subject, tag in tags.items():
        routes[f"/tags/{tag}"] = make_listing(tag, {p: t for p, t in posts.items() if subject in p})
    crawl_routes(collection, routes)
    response = collection.search("care")
    assert {node.label: get_subjects(response, node) for node in response.clusters} == {
        tag: {subject} for subject, tag in tags.items()
    }
    assert {response.results[index].title for index in response.other} >= set(tags.values())


def test_site_cluster_splits_by_subject_and_subclusters_cover_all_members(collection):
    def build_site(name, shared, subjects):
        return {
            f"/{n}-{subject}": make_article(
                f"Item{n}{subject} | {name}",
                f"care, {generate_prose(subject, n, 20)} {generate_prose(shared, n)}",
            )
            for subject in subjects
            for n in range(8)
        }

    crawl_routes(collection, build_site("Acme Yard", "boats", ["birds", "bread"]))
    collection.add(
        {"text": f"care, {generate_prose('clocks', n)}", "id": f"{n}-clocks"} for n in range(16)
    )
    response = collection.search("care", subclusters=True)
    (yard,) = (node for node in response.clusters if node.label == "Acme Yard")
    assert sorted(map(sorted, (get_subjects(response, node) for node in yard.subclusters))) == [
        ["birds"],
        ["bread"],
    ]
    labels = [node.label.casefold() for node in flatten_clusters(response.clusters)]
    assert len(set(labels)) == len(labels)
    for parent in filter(lambda node: node.subclusters, flatten_clusters(response.clusters)):
        assigned = {member.index for child in parent.subclusters for member in child.members}
        assert assigned == {member.index for member in parent.members}


@pytest.mark.parametrize("seed", range(5))
def test_dominant_sense_is_not_split(seed):
    rng = random.Random(seed)

    def make_snippet(subject, n):
        rare = " ".join(f"w{rng.randrange(400)}" for _ in range(8))
        return {"snippet": f"{generate_prose(subject, f'{seed} {n}', 5)} {rare}"}

    subjects = ["birds"] * 80 + ["boats"] * 12 + ["bread"] * 8
    response = cluster([make_snippet(subject, n) for n, subject in enumerate(subjects)])
    largest = {member.index for member in response.clusters[0].members}
    assert len(largest & set(range(80))) >= 72 and len(largest - set(range(80))) <= 2


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Chapter 7. Queries", "Queries"),
        ("Anhang B. Förderkurs", "Förderkurs"),
        *((title, title) for title in ("Vitamin C: Sources", "E. coli", "12 Angry Men")),
        ("F.40. sepgsql", "sepgsql"),
        ("Part I - Video", "Video"),
        ("3.2 Blur Filters", "Blur Filters"),
        ("Release 15.3", "Release 15.3"),
        ("2024 in review", "2024 in review"),
    ],
)
def test_clean_title_removes_numbering(title, name):
    assert clean_title(title) == name
