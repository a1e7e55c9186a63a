"""Compare Whoosh's own parser and searcher with Formicary's, on the same index."""

import random
from fnmatch import fnmatchcase
from math import log

import pytest
import whoosh.index
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from whoosh import analysis, fields, scoring
from whoosh.filedb.filestore import RamStorage, ReadOnlyError
from whoosh.qparser import OrGroup, QueryParser

from formicary import Formicary
from formicary.config import Config
from indexer.analysis.languages import fold_word
from indexer.settings import IndexSettings
from indexer.store.pages import PageStore

WORDS = "otter otters swimming swims café river rivers crabs getCrab kelp dens script".split()
WORDS += ["javascript", "color", "colour", "colr", "пакет", "x" * 55]
words = st.sampled_from([*WORDS, "absent", "crab", "CAFE"])


def make_record(number, version=0):
    rng = random.Random(f"{number} {version}")
    sampled = rng.choices(WORDS, [1 / n for n in range(1, len(WORDS) + 1)], k=9)
    title, *lines = (" ".join(sampled[first : first + 3]) for first in (0, 3, 6))
    return {"id": str(number), "title": title, "text": ".\n".join(lines), "language": "en"}


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    """Return a collection after a full build and updates that replace, add and remove pages."""
    config = Config(index=IndexSettings(weighting="tfidf"))
    collection = Formicary(tmp_path_factory.mktemp("whoosh"), config)
    collection.add(map(make_record, range(400)))
    collection.add(make_record(number, version=1) for number in range(390, 410))
    collection.add([make_record(7, version=2)])
    with PageStore(collection.store_path) as store:  # `remove_records` would force a full build
        store.records.delete_records(["3", "405"])
    collection.catch_up()
    assert collection.engine.get_searcher().index.manifest.updates == 3
    return collection


def search_with_formicary(collection, query_text):
    return {
        result.id: result.score
        for result in collection.search(query_text, 2000, clusters=False).results
    }


def search_with_whoosh(collection, query_text, weighting=scoring.BM25F, limit=None):
    index = collection.whoosh_index()
    query = QueryParser("text", index.schema, group=OrGroup).parse(query_text)
    with index.searcher(weighting=weighting) as searcher:
        return {hit["id"]: hit.score for hit in searcher.search(query, limit=limit)}


leaves = st.one_of(
    words,
    words.map("title:{}".format),
    st.lists(words, min_size=2, max_size=3).map(lambda chosen: f'"{" ".join(chosen)}"'),
)
queries = st.recursive(
    leaves,
    lambda inner: st.builds(
        str.format, st.sampled_from(["({} AND {})", "({} OR {})", "({} AND NOT {})"]), inner, inner
    ),
    max_leaves=4,
)


@settings(max_examples=200)
@given(queries)
def test_the_same_query_finds_the_same_pages(collection, query_text):
    assert (
        search_with_whoosh(collection, query_text).keys()
        == search_with_formicary(collection, query_text).keys()
    )


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["otter", "swims", "river", "crab", "kelp"]), min_size=1, unique=True)
)
def test_tfidf_is_the_posters_dot_product_of_whooshs_counts(collection, query_text):
    pages, expected = collection.status().pages, {}
    for word in query_text:
        counts = search_with_whoosh(collection, word, scoring.Frequency)
        for page, count in counts.items():
            expected[page] = expected.get(page, 0) + count * log(pages / len(counts))
    scores = search_with_formicary(collection, " ".join(query_text))
    assert scores == pytest.approx(expected, abs=1e-3)
    assert list(scores.values()) == sorted(scores.values(), reverse=True)


def test_whooshs_top_ten_are_the_first_of_all_its_results(collection):
    all_scores = list(search_with_whoosh(collection, "kelp dens otter").values())
    assert (
        list(search_with_whoosh(collection, "kelp dens otter", limit=10).values())
        == all_scores[:10]
    )


@settings(max_examples=60)
@given(st.sampled_from(WORDS[:-1]), st.integers(0, 9), st.sampled_from(["?", "*", "~", "swap"]))
def test_a_pattern_finds_the_pages_of_the_words_that_match_it(collection, word, offset, change):
    word, vocabulary = fold_word(word), list(map(fold_word, WORDS))
    head, tail = word[: offset % (len(word) - 1)], word[offset % (len(word) - 1) :]
    if change in "?*":
        query_text = head + change + tail[1:]
        matching_words = [
            candidate for candidate in vocabulary if fnmatchcase(candidate, query_text)
        ]
    else:
        misspelling = head + ("q" + tail[1:] if change == "~" else tail[1] + tail[0] + tail[2:])
        query_text, matching_words = (
            f"{misspelling}~",
            [w for w in vocabulary if OSA.distance(w, misspelling) <= 1],
        )
    if change in "?*":
        records = [
            make_record(n, 2 if n == 7 else int(n >= 390)) for n in range(410) if n not in (3, 405)
        ]
        texts = {r["id"]: fold_word(f"{r['title']} {r['text']}").replace(".", "") for r in records}
        expected = {page for page, text in texts.items() if set(text.split()) & set(matching_words)}
    else:
        expected = search_with_formicary(collection, " ".join(matching_words)).keys()
    assert search_with_formicary(collection, query_text).keys() == expected


def test_a_page_is_found_by_its_id_and_the_index_cannot_be_written(collection):
    index = collection.whoosh_index()
    with index.searcher() as searcher:
        assert searcher.doc_count() == collection.status().pages
        assert [list(searcher.documents(id=n)) for n in "73"] == [[{"id": "7"}], []]
        assert searcher.suggest("text", "javascrpt") == ["javascript"]
    with pytest.raises(ReadOnlyError):
        index.writer()


def test_open_dir_opens_the_build_directory(collection):
    index = whoosh.index.open_dir(str(collection.engine.get_searcher().index.whoosh_path))
    with index.searcher() as searcher:
        hits = searcher.search(QueryParser("text", index.schema).parse("Rivers"), limit=None)
        assert {hit["id"] for hit in hits} == search_with_formicary(collection, "river").keys()


def test_each_page_is_matched_by_the_stems_of_its_own_language(tmp_path):
    collection = Formicary(tmp_path)
    texts = {"a": ("en", "old houses"), "b": ("en", "new"), "c": ("de", "alte Häuser")}
    collection.add({"id": n, "language": code, "text": text} for n, (code, text) in texts.items())
    assert search_with_whoosh(collection, "house Haus").keys() == {"a", "c"}
    index = collection.whoosh_index("de")
    with index.searcher() as searcher:
        assert len(searcher.search(QueryParser("text", index.schema).parse('"altes Haus"'))) == 1


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    """Yield Whoosh readers of our index after an update, and of a stock index of the same pages."""
    records = [
        {"id": str(n), "title": f"t{n % 7} w{n % 3}", "text": f"w{n % 3} w{n % 5} " * (1 + n % 4)}
        for n in range(60)
    ]
    collection = Formicary(tmp_path_factory.mktemp("readers"))
    collection.add(records[:50])
    collection.add(records[50:])
    field = fields.TEXT(analysis.SpaceSeparatedTokenizer())
    schema = fields.Schema(id=fields.ID(stored=True), title=field, text=field)
    stock_index = RamStorage().create_index(schema)
    with stock_index.writer() as writer:
        for record in records:
            writer.add_document(**record | {"text": f"{record['title']} {record['text']}"})
    with collection.whoosh_index().reader() as reader, stock_index.reader() as stock_reader:
        yield reader, stock_reader


@pytest.mark.parametrize("field", ["id", "title", "text"])
def test_terms_statistics_and_postings_equal_those_of_a_stock_index(readers, field):
    def dump_field(reader):
        return [
            (
                term,
                (info.weight(), info.doc_frequency(), info.max_weight()),
                sorted(
                    reader.stored_fields(page)["id"]
                    for page in reader.postings(field, term).all_ids()
                ),
            )
            for term, info in reader.iter_field(field)
        ]

    actual, expected = map(dump_field, readers)
    assert actual and actual == expected


def test_field_lengths_are_exact_and_an_empty_field_has_no_terms(readers):
    reader, _ = readers
    assert (reader.field_length("title"), reader.max_field_length("text")) == (120, 10)
    assert (reader.field_length("heading"), list(reader.lexicon("heading"))) == (0, [])


def test_a_cursor_seeks_and_lists_each_folded_word_once(tmp_path):
    collection = Formicary(tmp_path)
    collection.add([{"text": "cafe café cafés zebra"}])
    with collection.whoosh_index().reader() as reader:
        cursor = reader.cursor("words")
        assert (cursor.text(), cursor.term_info().weight()) == ("cafe", 2)
        assert [cursor.find("cafe\0"), cursor.next(), cursor.next()] == ["cafes", "zebra", None]
        assert (cursor.is_valid(), cursor.first()) == (False, "cafe")
