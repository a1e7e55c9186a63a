"""Semantic mode, with the real model."""

import json
import shutil
import sys
from urllib.request import urlopen

import pytest
from huggingface_hub import try_to_load_from_cache

from formicary import Formicary, FormicaryError, cluster
from formicary.config import Config
from indexer.embeddings.model import Embedder, load_embedder
from indexer.settings import SemanticSettings

MODEL = SemanticSettings().model
PAGES = [
    "The car has a powerful engine and four wheels",
    "A kitten is a young cat that purrs",
    "Use os.path.join to build a file name",
    "Joining paths and directories in the operating system: os, path, join",
    "Bake the bread in a hot oven",
]
# No two of these share a word.
ANIMALS = [
    "Lions hunt zebra",
    "A tiger stalks deer",
    "Leopards are wild cats",
    "Cheetah chases prey",
]
MUSIC = [
    "Violin concerto",
    "Playing piano sonatas",
    "An orchestra rehearses",
    "Cello and flute duet",
]


@pytest.fixture(scope="module", autouse=True)
def model(require):
    try:
        return load_embedder(MODEL)
    except FormicaryError:
        return require(None, "THE EMBEDDING MODEL")


def open_collection(directory, model=MODEL):
    return Formicary(directory, Config(semantic=SemanticSettings(True, model)))


@pytest.fixture
def collection(tmp_path):
    return open_collection(tmp_path / "data")


@pytest.fixture
def embedded_texts(monkeypatch):
    """Return a list that records each text that the model embeds."""
    texts = []
    for name in ("__call__", "embed_query"):
        embed = getattr(Embedder, name)
        monkeypatch.setattr(Embedder, name, lambda self, t, f=embed: texts.append(t) or f(self, t))
    return texts


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("automobile", [0]),
        ("automobile -engine", []),
        ('"automobile"', []),
        ("cat lang:de", []),
        ("os.path.join", [2, 3]),
        ("xqzvw blrgh", []),
    ],
)
def test_semantic_matching_respects_operators_filters_and_identifiers(indexed, query, expected):
    assert [int(result.id) for result in indexed(*PAGES).search(query).results] == expected


def test_embeddings_order_pages_with_equal_lexical_scores(indexed):
    collection = indexed("jaguar: petrol saloon gearbox", "jaguar: spotted feline predator")
    assert collection.search("jaguar wild animal").results[0].id == "1"
    assert collection.search("jaguar wild animal", meaning=False).results[0].id == "0"


def test_texts_with_no_word_in_common_are_clustered():
    documents = [{"title": title} for title in ANIMALS + MUSIC]
    assert cluster(documents).clusters == []
    clusters = cluster(documents, model=MODEL).clusters
    assert sorted([m.index for m in group.members] for group in clusters) == [
        [0, 1, 2, 3],
        [4, 5, 6, 7],
    ]
    assert all(any(text.startswith(g.label) for text in ANIMALS + MUSIC) for g in clusters)


def test_a_page_is_embedded_once_and_a_query_embeds_only_itself(indexed, embedded_texts):
    collection = indexed(*PAGES)
    collection.reindex()
    assert len(embedded_texts) == len(PAGES)
    embedded_texts.clear()
    indexed("A new first page", *PAGES[1:]).search("kitten")
    assert embedded_texts == ["\nA new first page", "kitten"]


def test_enabling_semantic_mode_or_changing_the_model_computes_the_vectors(
    tmp_path, embedded_texts
):
    Formicary(tmp_path).add({"text": text} for text in PAGES)
    assert open_collection(tmp_path).search("automobile").total == 1
    assert len(embedded_texts) == len(PAGES) + 1

    (directory := tmp_path / "model").mkdir()
    shutil.copy(try_to_load_from_cache(MODEL, "tokenizer.json"), directory)
    shutil.copy(try_to_load_from_cache(MODEL, "onnx/model.onnx"), directory)
    assert open_collection(tmp_path, str(directory)).search("automobile").total == 1
    assert len(embedded_texts) == 2 * (len(PAGES) + 1)


def test_the_server_clusters_and_compares_with_and_without_embeddings(serving, indexed, tmp_path):
    indexed(*(f"Topic: {title}" for title in ANIMALS + MUSIC))
    (tmp_path / "config.yaml").write_text("semantic: {enabled: true}")
    with serving(tmp_path) as server:
        body = json.dumps({"documents": [{"title": title} for title in ANIMALS + MUSIC]})
        assert len(json.load(urlopen(f"{server.url}api/cluster", body.encode()))["clusters"]) == 2
        sides = "compare?q=topic&b=hybrid&b.meaning=false"
        runs = json.load(urlopen(f"{server.url}api/{sides}"))["runs"]
        assert [(run["meaning"], len(run["clusters"])) for run in runs] == [(True, 2), (False, 0)]
        assert b"selected>Words alone" in urlopen(server.url + sides).read()


def test_a_long_page_is_matched_by_a_passage_near_its_end(indexed):
    bread = "Knead the dough and bake the loaf in a hot oven.\n\n" * 200
    collection = indexed(bread + "The car has a petrol engine and four wheels. " * 30, bread)
    assert [result.id for result in collection.search("automobile").results] == ["0"]


def test_a_missing_extra_is_reported(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(FormicaryError, match="`semantic` extra"):
        Embedder(MODEL)


@pytest.mark.parametrize(
    ("name", "cause"), [("./none", "has no onnx"), ("no/model", "Cannot download")]
)
def test_an_unavailable_model_is_reported(run_subprocess, tmp_path, monkeypatch, name, cause):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (tmp_path / "config.yaml").write_text(f"semantic: {{enabled: true, model: {name}}}")
    (line,) = run_subprocess("serve", "--port", "0").stderr.splitlines()
    assert cause in line


def test_a_model_like_e5_gets_its_prefixes_and_does_not_match_every_page(tmp_path, monkeypatch):
    """With a direction added to all its vectors, the default model scores 0.8 for anything."""
    (directory := tmp_path / "e5-like").mkdir()
    for name, link in [("onnx/model_quantized.onnx", "model.onnx"), ("tokenizer.json",) * 2]:
        (directory / link).symlink_to(try_to_load_from_cache(MODEL, name))
    pooled, prefixes = Embedder._compute_pooled_vector, set()

    def embed_with_offset(self, text):
        prefix, _, rest = text.partition(": ")
        prefixes.add(prefix)
        vector = pooled(self, rest) + 0.1
        return vector / (vector @ vector) ** 0.5

    monkeypatch.setattr(Embedder, "_compute_pooled_vector", embed_with_offset)
    collection = open_collection(tmp_path / "data", str(directory))
    collection.add({"id": str(n), "text": text} for n, text in enumerate(PAGES))
    assert [result.id for result in collection.search("automobile").results] == ["0"]
    assert prefixes == {"query", "passage"}
