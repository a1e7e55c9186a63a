"""Builds the passages around hits, as text with highlighted ranges."""

from dataclasses import dataclass

import numpy as np

from indexer.analysis.tokenizer import Separator
from indexer.index.reader import Index
from indexer.util.arrays import Array, compute_membership_mask, concatenate_ranges
from search.highlighting.passage_selection import WORDS_AFTER_HIT, SelectedHits

type Span = tuple[int, int]

SNIPPET_WORDS = 32
_MAX_WORDS_BEFORE_HIT = SNIPPET_WORDS - WORDS_AFTER_HIT
_MAX_SNIPPET_BYTES = 600
_IS_LEADING_SYMBOL = np.isin(np.arange(256), list(b"\"'(<[{@#$-"))


@dataclass(frozen=True)
class Snippets:
    texts: list[str]
    highlights: list[list[Span]]  # character ranges in each text


class Passages:
    """A passage of at most SNIPPET_WORDS tokens for each of `hits`.

    `pages` has each hit's page, and `terms` are the term ids to highlight. A passage lies within
    the page's body, or within the description and side texts that follow the body.
    """

    def __init__(self, index: Index, pages: Array, hits: SelectedHits, terms: Array) -> None:
        self._index, self._pages, self._terms, self._all_hits = index, pages, terms, hits.all_tokens
        self._body_start, self._body_end = (
            index.pages.body_starts[pages],
            index.pages.body_ends[pages],
        )
        self._page_end = index.pages.own_ends[pages]
        self._hits = hits.tokens
        self._in_body = self._hits < self._body_end
        self._limits = np.where(self._in_body, self._body_end, self._page_end)
        self._starts = self._find_passage_starts(self._hits)
        self._ends = np.minimum(self._starts + SNIPPET_WORDS, self._limits)

    def build_snippets(self) -> Snippets:
        """Return the text of each passage, and the character ranges to highlight in it."""
        pages, tokens = self._index.pages, self._index.tokens
        page_offsets = pages.text.bounds[self._pages]
        ends = page_offsets + np.where(
            self._in_body, pages.body_end_bytes[self._pages], pages.own_end_bytes[self._pages]
        )
        starts = ends.copy()
        has_words = self._ends > self._starts
        is_truncated = self._ends < self._limits
        starts[has_words] = page_offsets[has_words] + tokens.starts[self._starts[has_words]]
        characters = np.frombuffer(pages.text.buffer, np.uint8)
        for _ in range(2):  # as in --force
            starts[has_words] -= _IS_LEADING_SYMBOL[characters[starts[has_words] - 1]]
        last = self._ends[is_truncated] - 1
        ends[is_truncated] = page_offsets[is_truncated] + tokens.starts[last] + tokens.lengths[last]
        ends = np.minimum(ends, starts + _MAX_SNIPPET_BYTES)
        texts = [
            pages.text.buffer[start:end].decode(errors="ignore").rstrip().replace("\n", " ")
            + " …" * has_ellipsis
            for start, end, has_ellipsis in zip(
                starts.tolist(), ends.tolist(), is_truncated.tolist(), strict=True
            )
        ]
        return Snippets(texts, self._find_highlights(texts, starts - page_offsets, ends - starts))

    def get_token_spans(self, count: int) -> tuple[Array, Array]:
        """Return the start tokens and the exclusive end tokens of the first `count` passages."""
        return self._starts[:count], self._ends[:count]

    def _find_highlights(self, texts: list[str], offsets: Array, sizes: Array) -> list[list[Span]]:
        """Return the character ranges to highlight in each of `texts`.

        `offsets` and `sizes` are each text's byte offset in its page and its length in bytes.
        """
        index = self._index
        tokens = concatenate_ranges(self._starts, self._ends)
        # A hit may be a word that contains a query term, such as getElementById for "element".
        is_hit = (
            np.concatenate([self._all_hits, [-1]])[self._all_hits.searchsorted(tokens)] == tokens
        )
        (highlighted,) = (
            is_hit | compute_membership_mask(index.tokens.terms.take(tokens), self._terms)
        ).nonzero()
        passage_indices = np.cumsum(self._ends - self._starts).searchsorted(highlighted, "right")
        starts = index.tokens.starts.take(tokens[highlighted]) - offsets[passage_indices]
        ends = starts + index.tokens.lengths.take(tokens[highlighted])
        is_visible = ends <= sizes[passage_indices]
        spans = list(zip(starts[is_visible].tolist(), ends[is_visible].tolist(), strict=True))
        bounds = passage_indices[is_visible].searchsorted(np.arange(len(texts) + 1)).tolist()
        return [
            spans[first:end]
            if text.removesuffix(" …").isascii()
            else _convert_to_character_spans(text, spans[first:end])
            for text, first, end in zip(texts, bounds, bounds[1:], strict=False)
        ]

    def _find_passage_starts(self, hits: Array) -> Array:
        """Return for each hit its sentence's start if that is near, or else a prior word."""
        if not len(self._index.tokens.separators):
            return hits
        earliest = np.where(self._in_body, self._body_start, self._body_end)
        # Shape (hits, candidates): the hit itself, then the tokens before it, nearest first.
        candidates = np.maximum(
            hits[:, None] - np.arange(_MAX_WORDS_BEFORE_HIT + 1), earliest[:, None]
        )
        separators = self._index.tokens.separators.take(candidates, mode="clip")
        starts_sentence = separators >= int(Separator.SENTENCE)
        starts_word = separators >= int(Separator.SPACE)
        starts_word[:, : _MAX_WORDS_BEFORE_HIT // 2] = False  # too close to the hit to give context
        acceptable = np.where(
            starts_sentence.any(axis=1, keepdims=True), starts_sentence, starts_word
        )
        return np.asarray(candidates[np.arange(len(hits)), acceptable.argmax(axis=1)])


def _convert_to_character_spans(text: str, byte_spans: list[Span]) -> list[Span]:
    encoded = text.encode()
    return [(len(encoded[:a].decode()), len(encoded[:b].decode())) for a, b in byte_spans]
