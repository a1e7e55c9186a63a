"""Analyze pages, append their columns to the index, and invert their tokens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from indexer.analysis.analyzer import SALIENCE, WordClass
from indexer.analysis.fields import FIELDS, Field, Zone
from indexer.analysis.pages import PageAnalysis, analyze_pages, format_title_line
from indexer.analysis.token_variants import find_token_variants
from indexer.index.array_store import ArrayStore, Strings
from indexer.index.columns import MAX_HEADING_TOKENS, PageColumns, PlacementColumns, SectionColumns
from indexer.index.inversion import Occurrences
from indexer.index.term_dictionary import (
    KEY_BYTES,
    PackedDictionary,
    encode_keys,
    encode_word_entry,
)
from indexer.index.token_columns import TokenColumns, append_tokens, count_tokens
from indexer.page import PAGE_LEVEL, Page
from indexer.util.arrays import Array, concatenate_ranges
from indexer.util.digest import compute_digest

_MAX_TOKENS_PER_HEADING = 8
_MAX_SECTION_TITLE_CHARACTERS = 120


@dataclass(frozen=True)
class Segment:
    """The inverted pages of one build or update, before they are weighted.

    Its pages and tokens are numbered from 0; `first_page` and `first_token` are their offsets in
    the index. Term IDs are those of the whole index.
    """

    first_page: int
    first_token: int
    occurrences: Occurrences
    term_frequencies: dict[Field, csr_array]  # (terms, pages)
    field_lengths: dict[Field, Array]  # (pages,): the sum of the term frequencies
    salience: Array  # (terms,): the weight of each term's word class


class SegmentWriter:
    """Appends the pages of one build or update to `arrays`, a batch at a time.

    `facets` lists each facet's values, and is extended in place. `languages` are the candidates for
    a page that is too short for language detection; if None, each batch determines its own.
    """

    def __init__(
        self, arrays: ArrayStore, facets: dict[str, list[str]], languages: Sequence[str] | None
    ) -> None:
        self._arrays, self._facets, self._languages = arrays, facets, languages
        self._first_page = arrays.count_rows("page_first_tokens")
        self._first_token = count_tokens(arrays)
        self._existing_terms = PackedDictionary.from_store(arrays, "term").unpack_keys()
        self._new_terms: dict[bytes, int] = {}
        self._word_counts: Counter[bytes] = Counter()
        self._variants: list[tuple[Array, Array]] = []  # tokens and term IDs, for each batch
        self._salience: list[tuple[Array, Array]] = []  # term IDs and weights, for each batch
        self.page_count = 0

    def add_pages(self, pages: list[Page]) -> None:
        batch, first_token = analyze_pages(pages, self._languages), count_tokens(self._arrays)
        tokens = batch.analysis.tokens
        terms = self._assign_term_ids(batch.analysis.terms)[tokens.terms]
        self._arrays.append_columns("page", _build_page_columns(batch, first_token))
        self._arrays.append_columns("placement", PlacementColumns.from_pages(pages))
        self._arrays.append_columns("section", _build_section_columns(batch, first_token))
        self._append_facets(batch)
        page_starts = np.repeat(batch.analysis.text_bounds[:-1], np.diff(tokens.bounds))
        append_tokens(
            self._arrays, tokens, terms, tokens.starts - page_starts, batch.compute_token_zones()
        )
        self._record_words(batch, terms)
        self._record_variants(batch, first_token)
        self.page_count += len(pages)

    def finish_segment(self) -> Segment:
        """Write the dictionaries and field lengths, and return the added pages, inverted."""
        arrays, term_count = self._arrays, len(self._existing_terms) + len(self._new_terms)
        self._write_dictionaries()
        salience = np.ones(term_count, np.float32)
        for term_ids, weights in self._salience:
            np.minimum.at(salience, term_ids, weights)

        pages, tokens = arrays.read_columns("page", PageColumns), TokenColumns.from_store(arrays)
        token_counts = (pages.end_tokens - pages.first_tokens)[self._first_page :]
        token_pages = np.repeat(np.arange(self.page_count, dtype=np.int32), token_counts)
        variant_tokens, variant_terms = map(np.concatenate, zip(*self._variants, strict=True))
        occurrences = Occurrences.from_tokens(
            tokens.terms[self._first_token :].to_array(), variant_tokens, variant_terms, term_count
        )
        zones = tokens.zones[self._first_token :].to_array()
        frequencies, lengths = {}, {}
        for field in FIELDS:
            in_field = occurrences
            if field.zone is not None:
                in_field = occurrences.filter_tokens(zones == int(field.zone))
            frequencies[field] = in_field.count_by_page(token_pages, self.page_count)
            lengths[field] = np.asarray(frequencies[field].sum(axis=0))
            arrays.append_ids(f"{field.name}_lengths", lengths[field])
        return Segment(
            self._first_page, self._first_token, occurrences, frequencies, lengths, salience
        )

    def _write_dictionaries(self) -> None:
        self._existing_terms.merge_entries(self._new_terms).write_packed(self._arrays, "term")
        counts = {word: count for word, count in self._word_counts.items() if len(word) < KEY_BYTES}
        existing_words = PackedDictionary.from_store(self._arrays, "word").unpack_keys()
        existing_words.merge_entries(counts).write_packed(self._arrays, "word")

    def _assign_term_ids(self, terms: list[str]) -> Array:
        """Return the ID of each of `terms`. A new term is assigned the next unused ID."""
        term_keys = encode_keys(terms)
        term_ids = self._existing_terms.find(term_keys)
        is_new, new_terms, existing_count = term_ids < 0, self._new_terms, len(self._existing_terms)
        term_ids[is_new] = [
            new_terms.setdefault(term_key, existing_count + len(new_terms))
            for term_key in term_keys[is_new].tolist()
        ]
        return term_ids

    def _append_facets(self, batch: PageAnalysis) -> None:
        """Append, for each facet and page, the index of the page's value in the facet's list."""
        for facet, values in batch.get_facet_values().items():
            ordinals = {value: index for index, value in enumerate(self._facets.get(facet, []))}
            page_ordinals = [ordinals.setdefault(value, len(ordinals)) for value in values]
            self._arrays.append_rows(facet, np.array(page_ordinals, np.int32))
            self._facets[facet] = list(ordinals)

    def _record_words(self, batch: PageAnalysis, terms: Array) -> None:
        """Count each spelling for the word list, and record the salience of non-content terms.

        `terms` has the term ID of each token of `batch`.
        """
        analysis = batch.analysis
        entries = map(encode_word_entry, analysis.form_words, analysis.form_spellings, strict=True)
        for entry, count in zip(entries, np.bincount(analysis.forms).tolist(), strict=True):
            self._word_counts[entry] += count
        form_tokens = np.empty(len(analysis.form_words), np.int64)  # one token of each form
        form_tokens[analysis.forms] = np.arange(len(terms))
        classes = analysis.tokens.word_classes[form_tokens]
        is_non_content = classes != WordClass.CONTENT
        weights = SALIENCE[classes[is_non_content]]
        self._salience.append((terms[form_tokens[is_non_content]], weights))

    def _record_variants(self, batch: PageAnalysis, first_token: int) -> None:
        """Record the additional terms, such as subwords, of the tokens from `first_token` on."""
        variants = find_token_variants(batch.analysis)
        segment_tokens = variants.tokens + first_token - self._first_token
        term_ids = self._assign_term_ids(variants.terms)[variants.term_indices]
        self._variants.append((segment_tokens, term_ids))


def _build_page_columns(batch: PageAnalysis, first_token: int) -> PageColumns:
    """Return the page columns of `batch`, whose tokens are numbered from `first_token`."""
    pages, analysis = batch.pages, batch.analysis
    page_bounds = analysis.tokens.bounds + first_token
    line_bounds = batch.first_tokens + first_token
    title_ends = line_bounds[batch.title_lines + 1]
    body_ends = line_bounds[batch.last_body_lines + 1]
    # An opening heading repeats the title, so snippets start after it if any text follows.
    first_line_ends = line_bounds[batch.title_lines + 2]
    starts_with_heading = batch.line_zones[batch.title_lines + 1] == Zone.HEADING
    skips_heading = starts_with_heading & (first_line_ends < body_ends)
    return PageColumns(
        ids=Strings.from_iterable(page.id for page in pages),
        keys=np.array([compute_digest(page.id) for page in pages], np.int64),
        urls=Strings.from_iterable(page.url for page in pages),
        titles=Strings.from_iterable(map(format_title_line, pages)),
        bylines=Strings.from_iterable(
            "" if page.site else "\n".join([page.published[:4], *page.authors]) for page in pages
        ),
        text=Strings(analysis.text, analysis.text_bounds),
        first_tokens=page_bounds[:-1],
        title_sizes=title_ends - page_bounds[:-1],
        body_starts=np.where(skips_heading, first_line_ends, title_ends),
        body_ends=body_ends,
        body_end_bytes=batch.line_ends[batch.last_body_lines] - analysis.text_bounds[:-1],
        own_ends=line_bounds[batch.last_own_lines + 1],
        own_end_bytes=batch.line_ends[batch.last_own_lines] - analysis.text_bounds[:-1],
        end_tokens=page_bounds[1:],
        heading_tokens=_select_heading_tokens(batch, first_token),
    )


def _select_heading_tokens(batch: PageAnalysis, first_token: int) -> Array:
    """Return `PageColumns.heading_tokens`. Only whole, short headings can be cluster labels."""
    starts, ends = (batch.first_tokens[batch.section_lines + offset] for offset in (0, 1))
    section_pages = batch.title_lines.searchsorted(batch.section_lines, "right") - 1
    is_heading = batch.line_zones[batch.section_lines] == Zone.HEADING
    sizes = np.where(is_heading & (ends - starts <= _MAX_TOKENS_PER_HEADING), ends - starts, 0)
    offsets = np.cumsum(sizes) - sizes
    columns = offsets - offsets[section_pages.searchsorted(section_pages)]
    sizes[columns + sizes > MAX_HEADING_TOKENS] = 0
    table = np.full((len(batch.pages), MAX_HEADING_TOKENS), -1, np.int32)
    cells = np.repeat(section_pages, sizes), concatenate_ranges(columns, columns + sizes)
    table[cells] = concatenate_ranges(starts, starts + sizes) + first_token
    return table


def _build_section_columns(batch: PageAnalysis, first_token: int) -> SectionColumns:
    """Return the section columns of `batch`, whose tokens are numbered from `first_token`."""
    first_tokens = (batch.first_tokens[batch.section_lines] + first_token).tolist()
    titles, anchors, anchor_tokens, row = [], [], [], 0
    for page in batch.pages:
        lines, title, anchor, anchor_token = page.text.split("\n"), "", "", -1
        for section in page.sections:
            if section.level != PAGE_LEVEL:
                title = lines[section.line][:_MAX_SECTION_TITLE_CHARACTERS]
            if section.anchor and section.anchor != anchor:
                anchor, anchor_token = section.anchor, first_tokens[row]
            titles.append(title)
            anchors.append(anchor)
            anchor_tokens.append(anchor_token)
            row += 1
    return SectionColumns(
        np.array(first_tokens, np.int32),
        Strings.from_iterable(titles),
        Strings.from_iterable(anchors),
        np.array(anchor_tokens, np.int32),
    )
