"""The vocabulary of an OpenSearch index that Formicary wrote."""

from collections.abc import Callable

from indexer.analysis.languages import fold_word
from search.backends.opensearch.dsl import Json, QueryTranslator
from search.query.clauses import BooleanQuery, PhraseQuery, TermQuery

_SAMPLE_SIZE, _MAX_CANDIDATE_WORDS = 200, 20


class OpenSearchVocabulary:
    """Implements `Vocabulary` for the pages that pass the filters of `query`."""

    def __init__(
        self, send_search: Callable[[Json], Json], translator: QueryTranslator, query: BooleanQuery
    ) -> None:
        self._send_search, self._translate_clause = send_search, translator
        filter_query = query.get_filter_query()
        self._filter_query = translator(filter_query) if filter_query else {"match_all": {}}

    def count_pages(self, texts: list[str]) -> list[int]:
        if not texts:
            return []
        filters = [
            self._translate_clause(PhraseQuery(text.split()) if " " in text else TermQuery(text))
            for text in texts
        ]
        result = self._run_aggregation(self._filter_query, {"filters": {"filters": filters}})
        return [bucket["doc_count"] for bucket in result["buckets"]]

    def find_similar_words(self, word: str, max_edits: int) -> list[str]:
        term_suggester = {
            "field": "words",
            "prefix_length": 0,
            "max_edits": max_edits,
            "suggest_mode": "always",
        }
        body = {"size": 0, "suggest": {"near": {"text": fold_word(word), "term": term_suggester}}}
        options = self._send_search(body)["suggest"]["near"][0]["options"]
        return self.find_completions(fold_word(word)) + [option["text"] for option in options]

    def find_completions(self, prefix: str) -> list[str]:
        pattern = "".join(char if char.isalnum() else f"\\{char}" for char in prefix) + ".*"
        top_words = {"terms": {"field": "words", "include": pattern, "size": _MAX_CANDIDATE_WORDS}}
        sample = {"sampler": {"shard_size": _SAMPLE_SIZE}, "aggs": {"words": top_words}}
        query = {"bool": {"filter": [self._filter_query, {"prefix": {"words": prefix}}]}}
        result = self._run_aggregation(query, sample)
        return [bucket["key"] for bucket in result["words"]["buckets"]]

    def has_completions(self, prefix: str) -> bool:
        return bool(self.find_completions(prefix))

    def find_next_words(self, previous_word: str, separator: int, prefix: str) -> list[str]:
        return []  # its word list has no positions

    def _run_aggregation(self, query: Json, aggregation: Json) -> Json:
        """Return the result of `aggregation` over the documents that match `query`."""
        body = {"size": 0, "query": query, "aggs": {"found": aggregation}}
        result: Json = self._send_search(body)["aggregations"]["found"]
        return result
