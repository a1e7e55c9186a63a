"""Compare ranking with two reference implementations: plain loops, and Whoosh's searcher."""

import random
import tracemalloc
from collections import Counter
from functools import cache
from math import log, sqrt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh import analysis, fields, query
from whoosh.filedb.filestore import RamStorage

from formicary import Formicary, FormicaryError
from formicary.config import Config
from indexer.settings import IndexSettings
from search.query.parser import parse_query_string
from search.ranking.dot_product import rank_pages

WORDS = [f"w{n}" for n in range(30)]
PAGE_COUNT = 8_500  # enough to be folded into more than one row of scores
ORACLE_PAGE_COUNT = 2_000  # Whoosh's searcher is slow.
words = st.sampled_from([*WORDS, "absent"])


@cache
def make_record(number, version=0):
    rng = random.Random(f"{number} {version}")
    sampled = rng.choices(WORDS, [1 / n**1.5 for n in range(1, 31)], k=rng.randint(3, 20))
    return {"id": str(number), "title": " ".join(sampled[:2]), "text": " ".join(sampled[2:])}


def build_collection(data_directory, weighting="pivoted", page_count=PAGE_COUNT):
    collection = Formicary(data_directory, Config(index=IndexSettings(weighting=weighting)))
    collection.add(map(make_record, range(page_count)))
    return collection


def rank_query(collection, query_text, limit):
    searcher = collection.engine.get_searcher()
    return rank_pages(searcher.index, searcher.matcher, parse_query_string(query_text), limit)


@pytest.fixture(scope="module", params=["pivoted", "tfidf", "bm25"])
def weighted_collection(request, tmp_path_factory):
    """Return a collection, and each page's weight for each word by the documented formulas."""
    pages = [make_record(number) for number in range(PAGE_COUNT)]
    counts = [Counter(f"{page['title']} {page['text']}".split()) for page in pages]
    pivot, frequency = (
        sum(c.total() for c in counts) / PAGE_COUNT,
        Counter(w for c in counts for w in c),
    )

    def compute_weight(page, count, word):
        tf, df, length = count[word], frequency[word], count.total() / pivot
        in_title = page["title"].split().count(word)
        if request.param == "tfidf":
            return tf * log(PAGE_COUNT / df)
        bonus = 1.5 * sqrt(in_title / 2)
        if request.param == "bm25":
            idf = log(1 + (PAGE_COUNT - df + 0.5) / (df + 0.5))
            return (tf * 2.5 / (tf + 1.5 * (0.25 + 0.75 * length)) + bonus) * idf
        norm = 1 - 0.4 + 0.4 * sqrt(length)
        return ((1 + log(1 + log(tf))) / norm + bonus) * log((PAGE_COUNT + 1) / df)

    table = [{w: compute_weight(p, c, w) for w in c} for p, c in zip(pages, counts, strict=True)]
    collection = build_collection(tmp_path_factory.mktemp("weighted_collection"), request.param)
    return collection, table


@settings(max_examples=60)
@given(st.lists(words, min_size=1, max_size=5), st.sampled_from([1, 10, 100, 2000]))
def test_the_top_pages_are_those_of_an_exhaustive_dot_product(
    weighted_collection, query_text, limit
):
    collection, table = weighted_collection
    exhaustive = [sum(page.get(word, 0) for word in query_text) for page in table]
    expected_scores = sorted(filter(None, exhaustive), reverse=True)

    ranking = rank_query(collection, " ".join(query_text), limit)
    ids = collection.engine.get_searcher().index.pages.ids.take(ranking.pages)
    assert ranking.scores.tolist() == pytest.approx(expected_scores[:limit], rel=1e-4)
    assert [exhaustive[int(n)] for n in ids] == pytest.approx(expected_scores[:limit], rel=1e-4)
    assert len(ranking.get_matching_pages()) == len(expected_scores)


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    """Yield our collection after an update, and a stock Whoosh searcher of the same pages."""
    collection = build_collection(tmp_path_factory.mktemp("engines"), page_count=ORACLE_PAGE_COUNT)
    collection.add(make_record(number, version=1) for number in range(100))
    text = fields.TEXT(analysis.SpaceSeparatedTokenizer())
    index = RamStorage().create_index(fields.Schema(id=fields.STORED, title=text, text=text))
    with index.writer() as writer:
        for number in range(ORACLE_PAGE_COUNT):
            writer.add_document(**make_record(number, version=int(number < 100)))
    with index.searcher() as searcher:
        yield collection, searcher


def match_any_field(query_type, value):
    return query.Or([query_type("title", value), query_type("text", value)])


def exclude_matches(kept, excluded):
    # Whoosh's AndNot lets the first match through if an excluded page comes before it.
    return query.And([kept, query.Not(excluded)])


# Each clause is a pair: the query text, and the equivalent Whoosh query.
leaves = st.one_of(
    words.map(lambda w: (w, match_any_field(query.Term, w))),
    words.map(lambda w: (f"{w}*", match_any_field(query.Prefix, w))),
    words.map(lambda w: (f"title:{w}", query.Term("title", w))),
    st.lists(st.sampled_from(WORDS[:5]), min_size=2, max_size=3).map(
        lambda ws: (f'"{" ".join(ws)}"', match_any_field(query.Phrase, ws))
    ),
)
COMBINATIONS = {
    "({} AND {})": lambda a, b: query.And([a, b]),
    "({} OR {})": lambda a, b: query.Or([a, b]),
    "({} NOT {})": exclude_matches,
    "(+{} +{})": lambda a, b: query.And([a, b]),
    "(+{} -{})": exclude_matches,
    "({} AND NOT {})": exclude_matches,
}
clauses = st.recursive(
    leaves,
    lambda inner: st.builds(
        lambda form, a, b: (form.format(a[0], b[0]), COMBINATIONS[form](a[1], b[1])),
        st.sampled_from(list(COMBINATIONS)),
        inner,
        inner,
    ),
    max_leaves=4,
)


@settings(max_examples=200)
@given(clauses)
def test_the_same_pages_match_as_in_whoosh(engines, clause):
    collection, searcher = engines
    query_text, whoosh_query = clause
    actual_ids = collection.engine.get_searcher().index.pages.ids.take(
        rank_query(collection, query_text, 1).get_matching_pages()
    )
    expected_ids = map(
        str, searcher.docs_for_query(whoosh_query)
    )  # A page's id is its document number.
    assert sorted(actual_ids) == sorted(expected_ids)


QUERY_FRAGMENTS = (
    'w1|w2| | |"|“|(|)|()|+|-|*|:|.|_|AND|OR|NOT| NOT | OR |title:|site:|lang:|the|語|\0'
)


@settings(max_examples=600)
@given(st.lists(st.sampled_from(QUERY_FRAGMENTS.split("|")), max_size=12).map("".join) | st.text())
def test_no_query_raises(engines, query_text):
    collection, _ = engines
    if query_text.strip():
        response = collection.search(query_text, 5)
        assert len(response.results) == min(response.total, 5)
    assert all(isinstance(suggestion, str) for suggestion in collection.suggest(query_text))


def test_a_longer_list_starts_with_the_shorter_one(engines):
    collection, _ = engines
    few, many = ([r.id for r in collection.search("w3 w7", n).results] for n in (10, 300))
    assert few == many[:10]


@pytest.mark.parametrize(
    ("query_text", "limit"),
    [
        ("w1 " * 2000, "4,000 characters"),
        ("w* " * 51, "50 phrases"),
        ("(" * 50 + "w1" + ")" * 50, "20 deep"),
    ],
)
def test_an_oversized_query_is_refused_with_the_limit(engines, query_text, limit):
    with pytest.raises(FormicaryError, match=limit):
        engines[0].search(query_text)


@pytest.mark.parametrize("query_text", ['"' + "w0 " * 600 + '"', "w0.w1." * 300, "w0 w1 " * 300])
def test_a_long_query_of_common_words_needs_little_memory_after_an_update(engines, query_text):
    collection, _ = engines
    collection.search("w0", 5)
    tracemalloc.start()
    collection.search(query_text, 5)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 10_000_000
