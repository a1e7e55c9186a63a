"""The OpenSearch index mapping, and the conversion of pages to documents.

Pages are analyzed here, as for the local index, and OpenSearch only splits the terms at spaces.
Both backends therefore match the same pages.
"""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from indexer.analysis.analyzer import WordClass
from indexer.analysis.fields import FACETS, FIELDS
from indexer.analysis.pages import analyze_pages
from indexer.analysis.token_variants import find_token_variants
from indexer.page import Page
from indexer.util.urls import get_path_prefix_key

_MAX_KEYWORD_LENGTH = 2_000
FORMAT_VERSION = 1
_FIELDS = {f"{field.name}_terms": field for field in FIELDS if field.opensearch_boost}
BOOSTS = {name: field.opensearch_boost for name, field in _FIELDS.items()}

#: An index created by an earlier release may lack these fields.
ADDED_FIELDS = {"private": {"type": "boolean"}, "store": {"type": "keyword"}}

INDEX_DEFINITION = {
    "settings": {
        "index.auto_expand_replicas": "0-1",
        "analysis": {
            "tokenizer": {"spaces": {"type": "char_group", "tokenize_on_chars": [" "]}},
            "analyzer": {"terms": {"tokenizer": "spaces"}},
        },
    },
    "mappings": {
        "_meta": {"formicary": FORMAT_VERSION},
        "dynamic": False,
        "_source": {"includes": ["page"]},
        "properties": ADDED_FIELDS
        | {name: {"type": "text", "analyzer": "terms"} for name in BOOSTS}
        | {name: {"type": "keyword"} for name in ("id", "seed", "path", "run", "words", *FACETS)},
    },
}


def compute_document_id(page: Page) -> str:
    """Return the `_id` of `page`. It includes the site, so different sites never collide."""
    return _hash_text(f"{page.site} {page.id}")


def hash_page_id(page_id: str) -> str:
    """Return the value of the `id` keyword field for `page_id`."""
    return _hash_text(page_id)


def build_documents(
    pages: list[Page], languages: Sequence[str], private_sites: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """Yield the OpenSearch document of each of `pages`.

    `languages` are the collection's languages. Pages of `private_sites` are marked as private.
    """
    batch = analyze_pages(pages, languages)
    analysis, facets = batch.analysis, batch.get_facet_values()
    tokens, variants = analysis.tokens, find_token_variants(analysis)
    variant_bounds = variants.tokens.searchsorted(tokens.bounds)
    terms = np.array(analysis.terms, object)[tokens.terms].tolist()
    # Each line is one value of a multi-valued field, so that a phrase cannot match across lines.
    lines = [" ".join(terms[first:end]) for first, end in pairwise(batch.first_tokens.tolist())]
    line_bounds, zones = [*batch.title_lines.tolist(), len(lines)], batch.line_zones.tolist()
    for page_index, page in enumerate(pages):
        page_lines = [
            n for n in range(line_bounds[page_index], line_bounds[page_index + 1]) if lines[n]
        ]
        page_tokens = slice(tokens.bounds[page_index], tokens.bounds[page_index + 1])
        is_content = tokens.word_classes[page_tokens] != WordClass.STOP
        forms = np.unique(analysis.forms[page_tokens][is_content]).tolist()
        fields = {
            name: [lines[n] for n in page_lines if field.zone in (None, zones[n])]
            for name, field in _FIELDS.items()
        }
        term_indices = np.unique(
            variants.term_indices[variant_bounds[page_index] : variant_bounds[page_index + 1]]
        )
        fields["text_terms"] += [variants.terms[index] for index in term_indices.tolist()]
        yield {
            "page": msgspec.to_builtins(page) | {"language": analysis.languages[page_index]},
            "id": hash_page_id(page.id),
            "seed": page.site,
            "private": page.site in private_sites,
            "path": get_path_prefix_key(page.url)[:_MAX_KEYWORD_LENGTH],
            "words": [analysis.form_words[form] for form in forms],
            **fields,
            **{facet: values[page_index] for facet, values in facets.items()},
        }


def _hash_text(text: str) -> str:
    # A page id can exceed OpenSearch's length limit.
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
