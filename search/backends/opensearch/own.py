"""The backend for an OpenSearch index that Formicary wrote."""

import msgspec

from indexer.analysis.fields import FACETS
from indexer.analysis.languages import DEFAULT_LANGUAGE, MultilingualStemmer, get_text_stop_words
from indexer.opensearch.mapping import BOOSTS, hash_page_id
from indexer.page import Page
from search.backends.base import EmptyIndexError
from search.backends.opensearch.backend import OpenSearchBackend
from search.backends.opensearch.dsl import Json, QueryTranslator
from search.backends.opensearch.vocabulary import OpenSearchVocabulary
from search.query.clauses import BooleanQuery
from search.query.vocabulary import Vocabulary


class OwnIndexBackend(OpenSearchBackend):
    _allows_missing_index = True

    def is_private(self) -> bool:
        query = {"size": 0, "terminate_after": 1, "query": {"term": {"private": True}}}
        try:
            return bool(self._send_search(query)["hits"]["total"]["value"])
        except EmptyIndexError:
            return False

    def _build_translator(self) -> QueryTranslator:
        _, facets = self._fetch_facet_values()
        languages = facets.get("lang") or [DEFAULT_LANGUAGE]
        terms = MultilingualStemmer(languages)

        def analyze_words(words: list[str]) -> list[str]:
            return [" ".join(language) for language in zip(*map(terms, words), strict=True)]

        def build_variant_queries(word: str) -> list[Json]:
            compounds = [
                pattern
                for stem, mark in terms.get_compound_stems(word)
                for pattern in (f"???*{stem}{mark}", f"{stem}???*{mark}")
            ]
            return [{"term": {"text_terms": term}} for term in terms.get_variant_terms(word)] + [
                {"wildcard": {"text_terms": {"value": pattern, "boost": 0.1}}}
                for pattern in compounds
            ]

        is_stop_word = get_text_stop_words(languages[0]).__contains__
        return QueryTranslator(
            BOOSTS,
            "title_terms",
            "words",
            analyze_words,
            is_stop_word,
            facets,
            self._build_more_like_this,
            build_variant_queries,
        )

    def _parse_hit(self, hit: Json) -> Page:
        return msgspec.convert(hit["_source"]["page"], Page)

    def _build_ids_query(self, ids: list[str]) -> Json:
        return {"terms": {"id": list(map(hash_page_id, ids))}}

    def _get_title_fields(self) -> list[str]:
        return ["page.id", "page.url", "page.title"]

    def _build_facet_aggregations(self, max_values: int) -> Json:
        return {
            "aggs": {facet: {"terms": {"field": facet, "size": max_values}} for facet in FACETS}
        }

    def get_vocabulary(self, query: BooleanQuery) -> Vocabulary:
        return OpenSearchVocabulary(self._send_search, self._build_translator(), query)
