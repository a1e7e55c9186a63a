"""Clustering of raw documents."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clustering.algorithms.registry import ALGORITHMS
from formicary import FormicaryError, cluster
from search.clusters.external import ClusterRequest
from webui.api import bodies

CATS = "rainforest predator spotted fur prey hunts cubs jungle".split()
CARS = "engine saloon dealer petrol gearbox wheels leather coupe".split()
BOATS = "sail mast harbour keel rudder anchor deck regatta".split()


def make_documents(words, count, title="", seed=0):
    rng = random.Random(seed)
    return [{"title": title, "snippet": ", ".join(rng.sample(words, 5))} for _ in range(count)]


def get_member_indices(response):
    return sorted([member.index for member in item.members] for item in response.clusters)


def get_labels(response):
    return [item.label for item in response.clusters]


def assert_valid(response, size):
    assigned = {member.index for item in response.clusters for member in item.members}
    assert sorted([*assigned, *response.other]) == list(range(size))
    assert all(get_labels(response)) and len(set(get_labels(response))) == len(response.clusters)
    for item in response.clusters:
        assert all(0 < member.membership <= 1 for member in item.members)
        assert item.typical in [member.index for member in item.members]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "documents",
    [
        [],
        make_documents(CATS, 1),
        make_documents(CATS, 2),
        make_documents(CATS, 1) * 100,
        [{}, {"title": "!!!"}, {"snippet": None}, {"title": "the"}],
        [{"title": "of the"}] * 9,
        [{"title": "The Jaguar"}] * 2 + make_documents(CATS, 3),
    ],
    ids=["none", "one", "two", "identical", "wordless", "stop-words", "query-alone"],
)
def test_degenerate_documents_give_valid_clusters(algorithm, documents):
    assert_valid(cluster(documents, "jaguar", algorithm, subclusters=True), len(documents))


@settings(max_examples=150)
@given(
    st.lists(st.tuples(*[st.text("ab c.-_|\n1é語\ud800", max_size=14)] * 2), max_size=14),
    st.text("ab c", max_size=3),
    st.sampled_from(list(ALGORITHMS)),
)
def test_arbitrary_text_gives_valid_clusters(texts, query, algorithm):
    documents = [{"title": title, "snippet": snippet} for title, snippet in texts]
    assert_valid(cluster(documents, query, algorithm, subclusters=True), len(documents))


def test_identical_results_make_one_cluster():
    response = cluster([{"title": "Big cats", "snippet": "They hunt at night."}] * 100)
    assert get_member_indices(response) == [list(range(100))]


@pytest.mark.parametrize("algorithm", ["hybrid", "rfc-mde"])
@pytest.mark.parametrize("size", [4, 10, 30])
def test_mixed_document_is_in_both_clusters_and_unrelated_document_is_in_other(algorithm, size):
    both, neither = {"snippet": " ".join(CATS + CARS)}, {"snippet": "A recipe for plum jam"}
    response = cluster(
        [*make_documents(CATS, size), *make_documents(CARS, size), both, neither], "", algorithm
    )
    assert get_member_indices(response) == [
        [*range(size), 2 * size],
        [*range(size, 2 * size), 2 * size],
    ]
    assert response.other == [2 * size + 1]


def test_singular_and_plural_make_one_cluster():
    titles = ["Old violin", "Cheap violins", "Violin lessons", "Tuning violins"]
    response = cluster([{"title": title} for title in titles] + make_documents(CARS, 4))
    assert [0, 1, 2, 3] in get_member_indices(response)


def test_boilerplate_affects_neither_labels_nor_clusters():
    notice = ". We use cookies to improve your browsing experience. Accept all tracking cookies."
    documents = (
        make_documents(CATS, 8, "Wildlife")
        + make_documents(CARS, 8, "Motoring")
        + [{"snippet": "jam"}]
    )
    for document in documents:
        document["title"] = document.get("title", "Plums") + " | Acme Gazette"
        document["snippet"] += notice
    response = cluster(documents)
    assert get_member_indices(response) == [list(range(8)), list(range(8, 16))]
    assert sorted(get_labels(response)) == ["Motoring", "Wildlife"]


def test_stop_words_of_a_second_language_are_not_keywords():
    german = [
        "Der Jaguar und der Regenwald sind in Gefahr",
        "Der Regenwald und die Jagd auf das Tier",
        "Regenwald und der Fluss",
        "Und der Regenwald ist nicht mehr da",
    ]
    english = [{"snippet": f"This is the {' and the '.join(CARS[n:])}"} for n in range(5)]
    response = cluster([{"snippet": text} for text in german] + english, "jaguar")
    assert "Regenwald" in get_labels(response)
    assert not {"und", "der"} & {w.lower() for item in response.clusters for w in item.keywords}


def test_labels_keep_their_surface_form_and_differ_from_the_query():
    documents = make_documents(CATS, 6, "The big cats") + make_documents(CARS, 6, "Jaguar dealers")
    documents[0]["title"] = "BIG CATS"
    response = cluster(documents + make_documents(BOATS, 6, "Jaguar"), "jaguars")
    assert {"Big cats", "Jaguar dealers"} < set(get_labels(response))
    assert "Jaguar" not in get_labels(response)


def test_label_does_not_split_an_identifier():
    response = cluster(
        make_documents(CATS, 6, "Using os.path.join") + make_documents(CARS, 6, "pg_stat_activity")
    )
    assert sorted(get_labels(response)) == ["os.path.join", "pg_stat_activity"]


def test_text_without_spaces_is_clustered_and_labelled():
    texts = [f"{a}の設定と{b}" for a, b in [("印刷", "用紙"), ("印刷", "両面"), ("印刷", "白黒")]]
    texts += [f"ネットワーク{end}" for end in ("の接続", "に接続する", "へ接続")]
    response = cluster([{"title": text} for text in texts])
    assert get_member_indices(response) == [[0, 1, 2], [3, 4, 5]]
    assert "印刷の設定" in get_labels(response)


def test_larger_clusters_come_first():
    response = cluster(
        make_documents(CATS, 4) + make_documents(CARS, 12) + make_documents(BOATS, 8)
    )
    assert [len(item.members) for item in response.clusters] == [12, 8, 4]


def test_large_cluster_is_split_into_subclusters():
    lions = [{"snippet": f"{' '.join(CATS)}, lion {n}"} for n in range(6)]
    tigers = [{"snippet": f"{' '.join(CATS)}, tiger {n}"} for n in range(6, 12)]
    response = cluster(
        lions + tigers + make_documents(CARS, 40) + make_documents(BOATS, 40), subclusters=True
    )
    cats = next(item for item in response.clusters if item.members[0].index == 0)
    assert sorted(subcluster.label for subcluster in cats.subclusters) == ["Lion", "Tiger"]


def test_html_tags_and_entities_are_not_tokenized():
    plain = make_documents(CATS, 5, "Fur & claws") + make_documents(CARS, 5, "Motor cars")
    marked = [d | {"title": f"<b>{d['title'].replace('&', '</b>&amp;<b>')}</b>"} for d in plain]
    assert get_member_indices(cluster(marked)) == get_member_indices(cluster(plain))
    assert "Motor cars" in get_labels(cluster(marked))


def test_at_most_a_hundred_clusters_are_shown():
    response = cluster([{"title": f"w{n // 2}a w{n // 2}b"} for n in range(240)])
    assert (len(response.clusters), len(response.other)) == (100, 40)


def post_documents(documents):
    body = json.dumps({"documents": documents}).encode()
    return bodies.decode_json(body, ClusterRequest).cluster_documents()


@pytest.mark.parametrize("find_clusters", [cluster, post_documents])
@pytest.mark.parametrize(
    "build_document",
    [
        lambda text: {"text": text},
        lambda text: {"Abstract": text, "id": {"$oid": "1"}},
        lambda text: {"html": f"<html><style>{'p{}' * 2000}</style><p>{text}</p></html>"},
        lambda text: {"_id": "1", "_source": {"content": text}},
        lambda text: {"snippet": text, "content": {"type": "article"}},
    ],
    ids=["text", "abstract", "html", "elasticsearch", "snippet-first"],
)
def test_field_names_are_read_as_in_a_file(find_clusters, build_document):
    documents = make_documents(CATS, 5) + make_documents(CARS, 5)
    response = find_clusters([build_document(document["snippet"]) for document in documents])
    assert get_member_indices(response) == [list(range(5)), list(range(5, 10))]
    assert response == cluster(documents)


@pytest.mark.parametrize("find_clusters", [cluster, post_documents])
@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([{"Betreff": "Drucker"}], "No document has a title, snippet or text, only '.etreff'"),
        ([{}, {"text": {"en": "Ants"}}], r"text is not text.*documents\[1\]"),
        ([{"url": 1}], r"documents\[0\]\.url"),
    ],
)
def test_invalid_documents_are_rejected(find_clusters, documents, message):
    with pytest.raises(FormicaryError, match=message):
        find_clusters(documents)


def test_a_request_has_limits_on_fields_and_on_nested_values():
    with pytest.raises(FormicaryError, match="more than 200 fields"):
        post_documents([{"_source": dict.fromkeys(map(str, range(201)), "a")}])
    with pytest.raises(FormicaryError, match="at most 500,000 JSON values"):
        post_documents([{"title": "Ants", "data": [[[[[[]]]]]] * 100_000}])
