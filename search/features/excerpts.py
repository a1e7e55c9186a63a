"""The tokens of each result that clustering reads, from the index or from raw text."""

import mmap
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from indexer.analysis.analyzer import SALIENCE, Tokens
from indexer.analysis.fields import Zone
from indexer.analysis.tokenizer import Separator
from indexer.index.reader import Index
from indexer.util.arrays import Array, compute_membership_mask
from search.features.boilerplate import BoilerplateMasks, find_boilerplate

_MAX_TITLE_WORDS = 24
_MAX_LEADING_WORDS = 30
_MAX_ANCHOR_WORDS = 24


@dataclass(frozen=True)
class Excerpts:
    """The concatenated tokens of each result, starting with its title.

    text: the UTF-8 buffer that `tokens` point into.
    zones: (n_tokens,) Zone of each token.
    is_label_source: (n_tokens,) whether a label may use the token.
    query_terms: term ids of the query, which all results share and which are therefore ignored.
    language: the most common language of the results.
    """

    tokens: Tokens
    text: bytes | mmap.mmap
    zones: Array
    is_label_source: Array
    query_terms: Array
    language: str

    @classmethod
    def from_pages(
        cls, index: Index, pages: Array, passages: tuple[Array, Array], query_terms: Array
    ) -> Excerpts:
        """Read each page's title, first headings, first words, passage and top anchor texts.

        `passages` is two (n_pages,) arrays: the start and end token of each page's passage.
        """
        page_columns, token_columns = index.pages, index.tokens
        title_starts, body_starts, anchor_starts = (
            starts[pages]
            for starts in (
                page_columns.first_tokens,
                page_columns.body_starts,
                page_columns.own_ends,
            )
        )
        spans = [
            (
                title_starts,
                title_starts + np.minimum(page_columns.title_sizes[pages], _MAX_TITLE_WORDS),
            ),
            (
                body_starts,
                np.minimum(body_starts + _MAX_LEADING_WORDS, page_columns.body_ends[pages]),
            ),
            passages,
            (
                anchor_starts,
                np.minimum(anchor_starts + _MAX_ANCHOR_WORDS, page_columns.end_tokens[pages]),
            ),
        ]
        table = np.hstack(
            [page_columns.heading_tokens[pages], *(_build_span_table(*span) for span in spans)]
        )
        table.sort(axis=1)
        is_kept = np.diff(table, axis=1, prepend=-1) > 0
        is_kept[is_kept] = token_columns.zones[table[is_kept]] != Zone.URL
        token_indices, sizes = table[is_kept], is_kept.sum(axis=1)
        separators = token_columns.separators[token_indices]
        separators[1:][np.diff(token_indices) != 1] = Separator.LINE
        tokens = Tokens(
            bounds=np.concatenate([[0], np.cumsum(sizes)]),
            terms=token_columns.terms[token_indices],
            starts=token_columns.starts[token_indices]
            + np.repeat(page_columns.text.bounds[pages], sizes),
            lengths=token_columns.lengths[token_indices],
            separators=separators,
            word_classes=token_columns.word_classes[token_indices],
        )
        zones = token_columns.zones[token_indices]
        # Truncated anchor text is not a complete name, so it is treated as body text.
        is_truncated = (
            token_columns.separators.take(token_indices + 1, mode="clip") < Separator.SENTENCE
        )
        is_truncated &= np.diff(token_indices, append=len(token_columns.zones)) > 1
        zones[is_truncated & (zones != Zone.TITLE)] = Zone.BODY
        language = index.manifest.facets["lang"][np.bincount(index.facets["lang"][pages]).argmax()]
        # A listing's words are the titles of other pages, so they must not match it to a label.
        is_label_source = np.repeat(
            ~index.placements.is_listing[pages] | index.placements.is_part[pages], sizes
        )
        return cls(tokens, page_columns.text.buffer, zones, is_label_source, query_terms, language)

    def __len__(self) -> int:
        return len(self.tokens.bounds) - 1

    @cached_property
    def item_indices(self) -> Array:
        """The (n_tokens,) index of the result that contains each token."""
        return self.tokens.compute_text_indices()

    @cached_property
    def in_title(self) -> Array:
        """An (n_tokens,) mask of the title tokens."""
        return np.asarray(self.zones == Zone.TITLE)

    @cached_property
    def vocabulary(self) -> tuple[Array, Array]:
        """The (n_terms,) distinct term ids, ascending, and each token's index into them."""
        return np.unique(self.tokens.terms, return_inverse=True)

    @cached_property
    def in_query(self) -> Array:
        """An (n_tokens,) mask of the query's terms."""
        return compute_membership_mask(self.tokens.terms, self.query_terms)

    @cached_property
    def repeat_masks(self) -> BoilerplateMasks:
        return find_boilerplate(self.tokens, self.item_indices, self.in_title)

    @cached_property
    def salience(self) -> Array:
        """The (n_tokens,) weight of each token's word class; 0 for query terms and boilerplate."""
        ignored = self.in_query | self.repeat_masks.is_boilerplate
        return np.asarray(SALIENCE[self.tokens.word_classes] * ~ignored)


def _build_span_table(starts: Array, ends: Array) -> Array:
    """Return the token indices of each span as (n_spans, max_length), padded with -1."""
    table = starts[:, None] + np.arange((ends - starts).max(initial=0))
    return np.where(table < ends[:, None], table, -1)
