"""The read-only backend for an OpenSearch index that another application wrote and analyzed."""

from typing import Any

from indexer.analysis.languages import get_text_stop_words
from indexer.opensearch.connection import translate_opensearch_errors
from indexer.page import Page
from indexer.settings import ExternalIndexFields, IndexSettings
from indexer.util.errors import FormicaryError
from search.backends.opensearch.backend import OpenSearchBackend
from search.backends.opensearch.dsl import Json, QueryTranslator
from search.query.clauses import BooleanQuery

_TITLE_BOOST = 0.5


class ForeignIndexBackend(OpenSearchBackend):
    _allows_missing_index = False

    def __init__(self, settings: IndexSettings, fields: ExternalIndexFields) -> None:
        super().__init__(settings)
        self._fields = fields

    def is_private(self) -> bool:
        return False

    def _build_translator(self) -> QueryTranslator:
        self.get_summary()  # which raises for an empty index
        self._require_text_field()
        return QueryTranslator(
            boosts={self._fields.text: 1, self._fields.title: _TITLE_BOOST},
            title_field=self._fields.title,
            words_field=self._fields.text,
            analyze_words=lambda words: [" ".join(words)],
            is_stop_word=get_text_stop_words().__contains__,
            facets={},
            build_more_like_this=self._build_more_like_this,
        )

    def _require_text_field(self) -> None:
        """Raise FormicaryError if the text field is not mapped, as it would match nothing."""
        index, field = self._settings.name, self._fields.text
        with translate_opensearch_errors(self._settings):
            response = self._get_client().indices.get_field_mapping(index=index, fields=field)
        if not any(index_mapping["mappings"] for index_mapping in response.values()):
            raise FormicaryError(f"The index {index} has no field `{field}`.")

    def _parse_hit(self, hit: Json) -> Page:
        names = self._fields.url, self._fields.title, self._fields.text
        url, title, text = (_get_field_text(hit.get("_source", {}), name) for name in names)
        return Page(hit["_id"], url, title, text)

    def _build_ids_query(self, ids: list[str]) -> Json:
        return {"ids": {"values": ids}}

    def _get_title_fields(self) -> list[str]:
        return [self._fields.url, self._fields.title]

    def _build_facet_aggregations(self, max_values: int) -> Json:
        return {}

    def get_vocabulary(self, query: BooleanQuery) -> None:
        return None


def _get_field_text(source: Json, name: str) -> str:
    """Return the text of the field `name`. A dotted name is one key or a path through objects."""
    value: Any = source
    for key in [name] if name in source else name.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")
