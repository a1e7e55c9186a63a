"""Translates a query tree to OpenSearch's query DSL. User input is only ever used as a value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from search.query.clauses import (
    BooleanQuery,
    Clause,
    FacetFilter,
    FuzzyQuery,
    IdentifierQuery,
    MoreLikeThisQuery,
    PhraseQuery,
    PrefixQuery,
    TermQuery,
    WildcardQuery,
)
from search.ranking.facets import resolve_filter_directories, resolve_filter_values
from search.ranking.matches import ALTERNATIVE_WEIGHT

type Json = dict[str, Any]

_EXACT_MATCH_BOOST = 10
_MAX_COMPLETIONS = 20


@dataclass(frozen=True)
class QueryTranslator:
    """Translates clauses for one index.

    `boosts` maps each field to search to its boost. `words_field` holds the unstemmed words.
    `analyze_words` returns the strings that those fields may hold for consecutive words, one for
    each language. `facets` has each facet's values. `build_variant_queries` returns the queries for
    a word's spelling variants and compounds.
    """

    boosts: dict[str, float]
    title_field: str
    words_field: str
    analyze_words: Callable[[list[str]], list[str]]
    is_stop_word: Callable[[str], bool]
    facets: dict[str, list[str]]
    build_more_like_this: Callable[[MoreLikeThisQuery], Json]
    build_variant_queries: Callable[[str], list[Json]] = lambda word: []

    def __call__(self, clause: Clause) -> Json:
        match clause:
            case TermQuery(text, synonyms):
                word_query = _build_or(
                    [self._translate_phrase([text], self.boosts), *self.build_variant_queries(text)]
                )
                return (
                    _build_dis_max(word_query, list(map(self, synonyms)))
                    if synonyms
                    else word_query
                )
            case PhraseQuery(words, in_title):
                return self._translate_phrase(
                    words, {self.title_field: 1} if in_title else self.boosts
                )
            case IdentifierQuery():
                parts = [self(part) for part in clause.split_parts(self.is_stop_word)]
                parts += [self(TermQuery(clause.concatenated))] if clause.concatenated else []
                boost = _EXACT_MATCH_BOOST if clause.is_technical else 1
                whole = self._translate_phrase(
                    clause.words, {f: boost * b for f, b in self.boosts.items()}
                )
                return _build_or([whole, *parts])
            case PrefixQuery(text, _, TermQuery() as word):
                prefix_options = {
                    "value": text,
                    "rewrite": f"top_terms_blended_freqs_{_MAX_COMPLETIONS}",
                }
                prefix_queries = [
                    {"prefix": {field: prefix_options | {"boost": boost}}}
                    for field, boost in self.boosts.items()
                ]
                return _build_dis_max(
                    self(word), [_build_or([*prefix_queries, self(PrefixQuery(text))])]
                )
            case PrefixQuery(text, in_title):
                return {"prefix": {self._get_pattern_field(in_title): {"value": text}}}
            case WildcardQuery(text, in_title):
                wildcard = {"wildcard": {self._get_pattern_field(in_title): {"value": text}}}
                return _build_or([wildcard, *map(self, clause.get_literal_phrases())])
            case FuzzyQuery(text, edits, in_title):
                fuzzy = {
                    "fuzzy": {
                        self._get_pattern_field(in_title): {"value": text, "fuzziness": edits}
                    }
                }
                exact_boosts = {
                    field: _EXACT_MATCH_BOOST * boost for field, boost in self.boosts.items()
                }
                exact = (
                    self(*clause.get_literal_phrases())
                    if in_title
                    else self._translate_phrase([text], exact_boosts)
                )
                return _build_or([fuzzy, exact])
            case MoreLikeThisQuery():
                return self.build_more_like_this(clause)
            case FacetFilter(facet):
                indexed_values = self.facets.get(facet, [])
                directory_queries = [
                    {
                        "bool": {
                            "filter": [{"terms": {facet: sites}}, {"prefix": {"path": directory}}]
                        }
                    }
                    for sites, directory in resolve_filter_directories(clause, indexed_values)
                ]
                return _build_or(
                    [
                        {"terms": {facet: resolve_filter_values(clause, indexed_values)}},
                        *directory_queries,
                    ]
                )
            case BooleanQuery():
                return self._translate_boolean(clause)

    def _get_pattern_field(self, in_title: bool) -> str:
        return self.title_field if in_title else self.words_field

    def _translate_boolean(self, query: BooleanQuery) -> Json:
        should = query.get_optional_clauses(self.is_stop_word)
        if not (should or query.must or query.filters or query.must_not):
            return {"match_none": {}}
        return {
            "bool": {
                "should": list(map(self, should)),
                "minimum_should_match": int(bool(should) and not query.must),
                "must": list(map(self, query.must)),
                "filter": list(map(self, query.filters)),
                "must_not": list(map(self, query.must_not)),
            }
        }

    def _translate_phrase(self, words: list[str], boosts: dict[str, float]) -> Json:
        """Return a query for the phrase `words` in any of the fields in `boosts`."""
        return _build_or(
            [
                {"match_phrase": {field: {"query": spelling, "boost": boost}}}
                for spelling in self.analyze_words(words)
                for field, boost in boosts.items()
            ]
        )


def _build_dis_max(primary: Json, alternatives: list[Json]) -> Json:
    """Return a query that scores the maximum of `primary` and the discounted `alternatives`."""
    discounted = {"bool": {"should": alternatives, "boost": ALTERNATIVE_WEIGHT}}
    return {"dis_max": {"queries": [primary, discounted]}}


def _build_or(queries: list[Json]) -> Json:
    return {"bool": {"should": queries, "minimum_should_match": 1}}
