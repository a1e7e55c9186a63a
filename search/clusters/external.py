"""Validation and feature extraction for raw documents, which may come from any search engine."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import mode
from typing import Annotated, Any

import msgspec
import numpy as np

from indexer.analysis.analyzer import analyze_texts
from indexer.analysis.fields import Zone
from indexer.analysis.languages import DEFAULT_LANGUAGE, compute_stems, fold_words
from indexer.analysis.tokenizer import split_words, tokenize_text
from indexer.embeddings.model import load_embedder
from indexer.extract.records.columns import Columns, Row
from indexer.extract.records.pages import build_row_document, get_row_url, try_strip_markup
from indexer.util.errors import FormicaryError
from search.clusters.hierarchy import MAX_RESULTS, cluster_results
from search.features.excerpts import Excerpts
from search.features.result_set import ResultSet
from search.features.similarity import Similarity, compute_embedding_similarity
from search.features.term_weights import TermWeights
from search.responses import Clusters
from search.settings import SearchSettings

#: Only this prefix of a text is read, which is enough to determine its topic.
MAX_TEXT_CHARACTERS = 2_500
#: The limit for all texts together. Above it each text is truncated, which bounds memory use.
MAX_WORDS = 200_000
#: Limits on a request: the fields of an object, and the characters that are parsed of each field
#: and of all documents together. Markup makes a field longer than MAX_TEXT_CHARACTERS.
MAX_FIELDS = 200
_MAX_FIELD_CHARACTERS = 100_000
_MAX_REQUEST_CHARACTERS = MAX_RESULTS * MAX_TEXT_CHARACTERS
_MIN_PROSE_WORDS = 10
_MAX_LABEL_SOURCE_WORDS = 100
_HOST_PATTERN = re.compile(r"\w+://(?:www\.)?([\w.-]{1,200})\.[a-z]+(?:[:/?#]|$)")


class ExternalDocument(msgspec.Struct, frozen=True):
    """A raw document to cluster. Its fields may contain HTML."""

    title: str | None = None
    snippet: str | None = None
    url: str | None = None


_DOCUMENT_SCHEMA = msgspec.Meta(
    description="Other field names, such as `text` or `link`, are read as in a file of records.",
    extra_json_schema={
        "properties": {
            name: {"type": ["string", "null"]} for name in ExternalDocument.__struct_fields__
        },
        "maxProperties": MAX_FIELDS,
    },
)


class ClusterRequest(msgspec.Struct, frozen=True):
    """Documents to cluster. The terms of `query` are ignored, because all of them share those."""

    documents: list[Annotated[dict[str, Any], _DOCUMENT_SCHEMA]]
    query: str | None = None
    algorithm: str | None = None
    parameters: dict[str, float] = {}
    subclusters: bool = False

    def cluster_documents(self, model: str = "") -> Clusters:
        """Cluster `documents`, also by the embeddings of `model` if one is named.

        Raise FormicaryError for an invalid document or parameter, or if a limit is exceeded.
        """
        method = SearchSettings().build_method(self.algorithm or "", self.parameters)
        _check_document_count(len(self.documents))
        for index, fields in enumerate(self.documents):
            if any(
                len(value) > MAX_FIELDS
                for value in (fields, *fields.values())
                if type(value) is dict
            ):
                raise FormicaryError(f"documents[{index}] has more than {MAX_FIELDS} fields.")
        max_characters = _MAX_REQUEST_CHARACTERS // max(len(self.documents), 1)
        documents = convert_documents(self.documents, min(max_characters, _MAX_FIELD_CHARACTERS))
        results = build_result_set(documents, self.query or "", model)
        return cluster_results(results, method, self.subclusters)


def convert_documents(
    items: Iterable[object], max_characters: int | None = None
) -> list[ExternalDocument]:
    """Read each mapping in `items` as a row of a file, and any other object by its attributes.

    Only the first `max_characters` of each field are parsed. Raises FormicaryError for an invalid
    item, or if the only text of the items is in fields that have no role.
    """
    documents, unread_names = [], list[str]()
    for index, item in enumerate(items):
        try:
            document = msgspec.convert(item, ExternalDocument, from_attributes=True)
            if isinstance(item, Mapping):
                column_by_role = {"id": "", "text": "snippet"} if document.snippet else {"id": ""}
                row = _truncate_row(
                    Columns(column_by_role).build_row("", dict(item)), max_characters
                )
                document, unread_names = convert_row(row), unread_names or list(row.extra_fields)
        except (msgspec.ValidationError, ValueError) as error:
            message, _, field = str(error).partition(" - at `$")
            location = f"documents[{index}]{field.removesuffix('`')}"
            raise FormicaryError(f"Invalid document: {message} - at `{location}`.") from None
        documents.append(document)
    if unread_names and not any(document.title or document.snippet for document in documents):
        name_list = ", ".join(map(repr, unread_names))[:300]
        raise FormicaryError(f"No document has a title, snippet or text, only {name_list}.")
    return documents


def convert_row(row: Row) -> ExternalDocument:
    """Return the title, text and URL of `row`. Raises ValueError if the row is invalid.

    A row with no text gets the longest of its other columns that is prose.
    """
    # Clustering does not use the other columns' text, so their markup is not parsed.
    values = row.values | {"authors": "", "year": ""}
    document = build_row_document(replace(row, values=values, extra_fields={}))
    prose = (text for text in row.extra_fields.values() if text.count(" ") >= _MIN_PROSE_WORDS)
    text = document.text or max(prose, key=len, default="")
    return ExternalDocument(document.title, text[:MAX_TEXT_CHARACTERS], get_row_url(row))


def _truncate_row(row: Row, max_characters: int | None) -> Row:
    """Return `row` with the value of each role cut to `max_characters`."""
    return replace(row, values={role: text[:max_characters] for role, text in row.values.items()})


def _check_document_count(count: int) -> None:
    """Raise FormicaryError if `count` exceeds MAX_RESULTS."""
    if count > MAX_RESULTS:
        raise FormicaryError(
            f"At most {MAX_RESULTS:,} documents can be clustered at once, not {count:,}."
        )


def build_result_set(
    documents: Sequence[ExternalDocument], query: str = "", model: str = ""
) -> ResultSet:
    """Analyze `documents`, and return their term weights, excerpts and similarities.

    The terms of `query` are ignored. If `model` names an embedding model, the similarity includes
    embeddings. Raise FormicaryError for more than MAX_RESULTS documents.
    """
    _check_document_count(len(documents))
    max_words_per_document = MAX_WORDS // max(len(documents), 1)
    titles = [
        _truncate_words(
            " ".join(extract_plain_text(document.title).split()), max_words_per_document // 3
        )
        for document in documents
    ]
    snippets = [
        _truncate_words(extract_plain_text(document.snippet), max_words_per_document)
        for document in documents
    ]
    hosts = [
        host[1] if (host := _HOST_PATTERN.match(document.url or "")) else ""
        for document in documents
    ]
    analysis = analyze_texts(
        [
            f"{title}\n{snippet}\n{host}"
            for title, snippet, host in zip(titles, snippets, hosts, strict=True)
        ]
    )
    tokens, item_indices = analysis.tokens, analysis.tokens.compute_text_indices()
    words = fold_words(split_words(query[:MAX_TEXT_CHARACTERS])[0])
    stems = {
        term for language in set(analysis.languages) for term in compute_stems(words, language)
    }
    query_terms = np.flatnonzero(list(map(stems.__contains__, analysis.terms)))

    title_ends = analysis.text_bounds[:-1] + _count_utf8_bytes(titles)
    host_starts = analysis.text_bounds[1:] - 1 - _count_utf8_bytes(hosts)
    is_early = np.arange(len(item_indices)) - tokens.bounds[item_indices] < _MAX_LABEL_SOURCE_WORDS
    is_label_source = is_early & (tokens.starts < host_starts[item_indices])
    zones = np.where(tokens.starts < title_ends[item_indices], Zone.TITLE, Zone.BODY)
    language = mode(analysis.languages or [DEFAULT_LANGUAGE])
    excerpts = Excerpts(tokens, analysis.text, zones, is_label_source, query_terms, language)
    weights = TermWeights.from_excerpts(excerpts)
    embedding_similarities = None
    if model and documents:
        embed = load_embedder(model)
        texts = (f"{title}\n{snippet}" for title, snippet in zip(titles, snippets, strict=True))
        embedding_similarities = compute_embedding_similarity(
            np.array([*embed.embed_texts(texts)]), embed.embed_query(query) if query else None
        )
    return ResultSet(
        weights, excerpts, Similarity(weights.compute_cosines(), embedding_similarities)
    )


def extract_plain_text(text: str | None) -> str:
    """Return the first MAX_TEXT_CHARACTERS of `text`, with markup removed."""
    return try_strip_markup((text or "")[:MAX_TEXT_CHARACTERS])


def _truncate_words(text: str, max_words: int) -> str:
    """Return the prefix of `text` that has at most `max_words` words."""
    if len(text) <= max_words or len(starts := tokenize_text(text).starts) <= max_words:
        return text
    return text[: starts[max_words]]


def _count_utf8_bytes(texts: list[str]) -> list[int]:
    return [len(text.encode(errors="replace")) for text in texts]
