"""Derive the terms and postings of each Whoosh field from the index's arrays, on demand.

Positions are stored once, for all of a page's text. The postings of a narrower field, such as the
title, are the positions whose tokens are in that field's zone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, groupby
from typing import Protocol

import numpy as np
from whoosh.reading import TermInfo

from indexer.analysis.fields import FIELDS, Field
from indexer.analysis.tokenizer import Separator
from indexer.index.reader import Index
from indexer.index.term_dictionary import KEY_BYTES
from indexer.index.whoosh_schema import ID_FIELD, WORDS_FIELD
from indexer.util.arrays import Array


@dataclass(frozen=True)
class TermPostings:
    """A term's statistics in one field, its ascending `pages`, and its frequency in each."""

    term_info: TermInfo
    pages: Array
    frequencies: Array
    positions: PagePositions | None = None


class FieldReader(Protocol):
    def iter_terms(self, start: bytes) -> Iterator[bytes]:
        """Yield in ascending order the field's terms that are not less than `start`."""

    def read_postings(self, term: bytes) -> TermPostings | None:
        """Return the postings of `term`, including deleted pages, or None if it is absent."""


def create_field_readers(index: Index) -> dict[str, FieldReader]:
    """Return a reader for each field of the schema, by field name."""
    return {
        ID_FIELD: _IdReader(index),
        WORDS_FIELD: _WordListReader(index),
        **{field.name: _TextReader(index, field) for field in FIELDS},
    }


@dataclass(frozen=True)
class PagePositions:
    """A lazy sequence of the positions of `term` in each of `pages`. Only phrases read them.

    Its occurrences in `pages[i]` are `tokens[bounds[i]:bounds[i + 1]]`.
    """

    index: Index
    term: int
    pages: Array
    tokens: Array
    bounds: Array

    def __len__(self) -> int:
        return len(self.pages)

    def __getitem__(self, posting: int) -> tuple[int, ...]:
        """Return the positions in `pages[posting]`. Whoosh would misread a list as many values."""
        columns = self.index.tokens
        first_token = self.index.pages.first_tokens[self.pages[posting]]
        tokens = self.tokens[self.bounds[posting] : self.bounds[posting + 1]]
        separators = columns.separators[first_token + 1 : tokens[-1] + 1].to_array()
        line_starts = first_token + 1 + np.flatnonzero(separators == int(Separator.LINE))
        # A token that has the term only as a variant or a subword cannot be part of a phrase.
        tokens = tokens[columns.terms[tokens] == self.term]
        # Each line break skips one position, so that no phrase spans two lines.
        return tuple((tokens - first_token + line_starts.searchsorted(tokens, "right")).tolist())


@dataclass
class _TextReader:
    """Reads the stems in one of `FIELDS`."""

    index: Index
    field: Field

    def iter_terms(self, start: bytes) -> Iterator[bytes]:
        return dropwhile(start.__gt__, _iter_keys(self._keys, start))

    def read_postings(self, term: bytes) -> TermPostings | None:
        index = self.index
        if len(term) >= KEY_BYTES or not (term_ids := index.terms.get(term.decode())):
            return None
        tokens = index.get_positions(term_ids[0])
        if self.field.zone is not None:
            tokens = tokens[index.tokens.zones[tokens] == int(self.field.zone)]
        if not len(tokens):
            return None
        token_pages = index.find_pages(tokens)
        bounds = np.flatnonzero(np.diff(token_pages, prepend=-1, append=-1))
        pages, frequencies = token_pages[bounds[:-1]], np.diff(bounds)
        term_info = _build_term_info(pages, frequencies, index.field_lengths[self.field][pages])
        positions = PagePositions(index, term_ids[0], pages, tokens, bounds)
        return TermPostings(term_info, pages, frequencies, positions)

    @cached_property
    def _keys(self) -> Array:
        """The ascending keys of the terms that occur in the field."""
        terms = self.index.terms
        is_in_field = np.zeros(len(terms), bool)
        for tier in self.index.postings_tiers:
            bounds = tier.position_bounds
            if self.field.zone is not None:
                is_in_zone = self.index.tokens.zones[tier.positions] == int(self.field.zone)
                bounds = np.flatnonzero(is_in_zone).searchsorted(bounds)
            is_in_field[: len(bounds) - 1] |= np.diff(bounds) > 0
        return np.asarray(terms.keys[is_in_field[terms.values]])


@dataclass
class _WordListReader:
    """Reads the folded, unstemmed words, which have a collection frequency but no postings."""

    index: Index

    def iter_terms(self, start: bytes) -> Iterator[bytes]:
        # A word has one entry for each of its display forms, and those entries are adjacent.
        words = (entry.partition(b"\t")[0] for entry in _iter_keys(self.index.words.keys, start))
        return (word for word, _ in groupby(words) if word >= start)

    def read_postings(self, term: bytes) -> TermPostings | None:
        if len(term) >= KEY_BYTES:
            return None
        words = self.index.words
        start, end = words.keys.searchsorted([term, term + b"\n"])  # "\n" sorts just after "\t".
        if start == end:
            return None
        empty = np.empty(0, int)
        return TermPostings(TermInfo(weight=int(words.values[start:end].sum())), empty, empty)


@dataclass
class _IdReader:
    """Reads the page IDs. The ID of a replaced page also has a posting for each old version."""

    index: Index

    def iter_terms(self, start: bytes) -> Iterator[bytes]:
        return dropwhile(start.__gt__, self._sorted_ids)

    def read_postings(self, term: bytes) -> TermPostings | None:
        pages = np.fromiter(self.index.pages.ids.find(term.decode()), int)
        if not len(pages):
            return None
        ones = np.ones_like(pages)
        return TermPostings(_build_term_info(pages, ones, ones), pages, ones)

    @cached_property
    def _sorted_ids(self) -> list[bytes]:
        page_ids = self.index.pages.ids.take(np.arange(len(self.index.live)))
        return sorted({page_id.encode() for page_id in page_ids})


def _iter_keys(keys: Array, start: bytes) -> Iterator[bytes]:
    """Yield the ascending `keys` from `start` on.

    The first may be less than `start`, because NumPy ignores trailing NUL bytes when it compares.
    """
    first_index = int(keys.searchsorted(start[:KEY_BYTES]))
    return map(keys.item, range(first_index, len(keys)))


def _build_term_info(pages: Array, frequencies: Array, field_lengths: Array) -> TermInfo:
    """Summarize a term's postings, given its frequency and the field's length in each page."""
    return TermInfo(
        weight=float(frequencies.sum()),
        df=len(pages),
        minlength=int(field_lengths.min()),
        maxlength=int(field_lengths.max()),
        maxweight=float(frequencies.max()),
        minid=int(pages[0]),
        maxid=int(pages[-1]),
    )
