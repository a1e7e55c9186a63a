"""Finds the pages that contain a word, prefix, pattern or phrase, and its weight in each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import sqrt

import numpy as np

from indexer.analysis.fields import FIELDS_WITH_BONUS, Zone
from indexer.analysis.languages import MultilingualStemmer, get_text_stop_words
from indexer.analysis.tokenizer import is_katakana
from indexer.index.reader import Index
from indexer.index.term_dictionary import decode_word_entry, encode_keys
from indexer.index.weighting import (
    compute_field_bonus,
    compute_idf,
    compute_page_priors,
    compute_page_weights,
)
from indexer.util.arrays import Array, compute_membership_mask, concatenate_ranges, select_top_k
from search.query.clauses import FuzzyQuery, MoreLikeThisQuery, QueryError, WildcardQuery
from search.ranking.compounds import CompoundFinder
from search.ranking.positions import find_phrase_starts, find_tokens_by_spelling

MAX_EXPANSION = 20_000
_WORD_CACHE_SIZE = 10_000
_MORE_LIKE_THIS_TERM_COUNT = 25
ALTERNATIVE_WEIGHT = 0.7  # of a synonym or completion, relative to the typed word
_MAX_COMPLETIONS = 30  # an incomplete word expands to this many of the most frequent words
_COMPOUND_WEIGHT = 0.5  # of a word that occurs inside a compound


@dataclass(slots=True)
class Match:
    """One dimension of the dot product: the page weights, and the query weight `idf`.

    `posting_lists` are (pages, weights) pairs with no page in common. `terms` are the term ids to
    highlight. `is_boosted` marks a whole identifier, whose weights rank its pages above all pages
    that have only its parts.
    """

    posting_lists: list[tuple[Array, Array]]
    idf: float
    terms: list[int]
    is_boosted: bool = False
    is_phrase: bool = False

    def merge_postings(self) -> tuple[Array, Array]:
        """Return the pages of all posting lists, and their weights."""
        if len(self.posting_lists) == 1:
            return self.posting_lists[0]
        pages, weights = map(np.concatenate, zip(*self.posting_lists, strict=True))
        return pages, weights

    def add_scores(self, totals: Array, query_weight: float = 1.0) -> None:
        """Add this match's scores, times `query_weight`, to `totals`, which is indexed by page."""
        for pages, weights in self.posting_lists:
            np.add.at(totals, pages, weights * (query_weight * self.idf))


NO_MATCH = Match([(np.empty(0, np.int64), np.empty(0, np.float32))], 0.0, [])


class Matcher:
    """Builds a `Match` for each kind of leaf clause, from the postings of `index`."""

    def __init__(self, index: Index) -> None:
        self.index = index
        languages = index.get_languages()
        self._analyze_word, self._compounds = (
            MultilingualStemmer(languages),
            CompoundFinder(index.terms),
        )
        self.is_stop_word = get_text_stop_words(languages[0]).__contains__
        # A query looks each word up several times, and most of its words were in earlier ones.
        self.get_terms = lru_cache(_WORD_CACHE_SIZE)(self._lookup_terms)
        self._get_related_terms = lru_cache(_WORD_CACHE_SIZE)(self._lookup_related_terms)

    def _lookup_terms(self, word: str) -> list[int]:
        """Return the term ids of the lowercase `word`: at most one for each language."""
        return self.index.terms.get(*self._analyze_word(word))

    def _lookup_related_terms(self, word: str) -> tuple[list[int], list[int]]:
        """Return the term ids of the spelling variants of `word`, and those of its compounds."""
        variants, stems = (
            self._analyze_word.get_variant_terms(word),
            self._analyze_word.get_compound_stems(word),
        )
        compound_terms = [term for stem in stems for term in self._compounds.find_by_stem(*stem)]
        return self.index.terms.get(*variants) if variants else [], compound_terms

    def match_word(self, word: str) -> Match:
        """Match the lowercase `word`, its spelling variants and the compounds that contain it."""
        if not word.isascii() and len(word) > 2 and is_katakana(word):
            return self._match_any_term(self._compounds.find_by_katakana(word))
        terms, (variant_terms, compound_terms) = self.get_terms(word), self._get_related_terms(word)
        if variant_terms or compound_terms:
            return self._match_any_term(terms + variant_terms, compound_terms=compound_terms)
        return self._build_match(self.index.get_postings(*terms), terms)

    def match_prefix(self, prefix: str, in_title: bool) -> Match:
        """Match the words that start with `prefix`, only in titles if `in_title`."""
        index = self.index
        entries = index.words.select_prefix(prefix).keys
        words = [decode_word_entry(entry)[0] for entry in entries[: MAX_EXPANSION + 1].tolist()]
        # A stem can be shorter than the prefix, as "run" is for runni*.
        terms = np.union1d(
            index.terms.select_prefix(prefix).values, self._lookup_expansion(f"{prefix}*", words)
        )
        return self._match_any_term(terms.tolist(), in_title)

    def match_completions(self, prefix: str) -> Match:
        """Return the postings of the most frequent words that start with `prefix`.

        They may overlap and have no IDF, so the result is only for `match_alternatives`.
        """
        words = self.index.words.select_prefix(prefix)
        entries = words.keys[select_top_k(words.values, _MAX_COMPLETIONS)].tolist()
        term_texts = (
            term for entry in entries for term in self._analyze_word(decode_word_entry(entry)[1])
        )
        terms = self.index.terms.get(*dict.fromkeys(term_texts))
        return Match(self.index.get_postings(*terms), 0, terms)

    def match_alternatives(self, primary: Match, alternatives: Sequence[Match]) -> Match:
        """Combine `primary` and its discounted `alternatives` into one term, by maximum weight."""
        max_weights = np.zeros(len(self.index.live), np.float32)
        for pages, weights in (
            posting_list for match in alternatives for posting_list in match.posting_lists
        ):
            np.maximum.at(max_weights, pages, weights)
        max_weights *= ALTERNATIVE_WEIGHT
        for pages, weights in primary.posting_lists:
            np.maximum.at(max_weights, pages, weights)
        (pages,) = (max_weights > 0).nonzero()
        terms = dict.fromkeys(term for match in (primary, *alternatives) for term in match.terms)
        return self._build_match([(pages, max_weights[pages])], list(terms))

    def match_pattern(self, pattern: WildcardQuery | FuzzyQuery) -> Match:
        """Match the words in Whoosh's word list that fit the wildcard or fuzzy `pattern`."""
        from indexer.index import whoosh_reader

        if not self.index.whoosh_path:
            return NO_MATCH
        if isinstance(pattern, FuzzyQuery):
            words = whoosh_reader.expand_fuzzy(
                self.index, pattern.text, pattern.edits, MAX_EXPANSION + 1
            )
            return self._match_any_term(
                self._lookup_expansion(pattern.text, words).tolist(), pattern.in_title
            )
        words = whoosh_reader.expand_wildcard(self.index, pattern.text, MAX_EXPANSION + 1)
        tokens = find_tokens_by_spelling(
            self.index, self._lookup_expansion(pattern.text, words), set(words)
        )
        terms = np.unique(self.index.tokens.terms[tokens]).tolist()
        return self._match_tokens(tokens, 1, terms, pattern.in_title)

    def _lookup_expansion(self, pattern_text: str, words: list[str]) -> Array:
        """Return the distinct term ids of the folded `words` that `pattern_text` expands to.

        Raise QueryError if there are more than MAX_EXPANSION words.
        """
        if len(words) > MAX_EXPANSION:
            raise QueryError(f"{pattern_text} expands to more than {MAX_EXPANSION:,} words.")
        terms = self.index.terms.find(
            encode_keys(term for word in words for term in self._analyze_word(word))
        )
        return np.unique(terms[terms >= 0])

    def _match_any_term(
        self, terms: list[int], in_title: bool = False, compound_terms: Sequence[int] = ()
    ) -> Match:
        """Combine `terms` and the discounted `compound_terms` into one term, by maximum weight."""
        index = self.index
        max_weights = np.zeros(len(index.live), np.float32)
        for pages, weights in index.get_postings(*terms):
            np.maximum.at(max_weights, pages, weights)
        for pages, weights in index.get_postings(*compound_terms):
            np.maximum.at(max_weights, pages, _COMPOUND_WEIGHT * weights)
        pages = np.flatnonzero(max_weights > 0)
        if in_title:
            title_starts, sizes = index.pages.first_tokens[pages], index.pages.title_sizes[pages]
            is_hit = compute_membership_mask(
                index.tokens.terms[concatenate_ranges(title_starts, title_starts + sizes)], terms
            )
            pages = np.unique(np.repeat(pages, sizes)[is_hit])
        return self._build_match([(pages, max_weights[pages])], [*terms, *compound_terms])

    def find_page(self, query: MoreLikeThisQuery) -> int:
        """Return the live page that `query` refers to. Raise QueryError if there is none."""
        index = self.index
        page = next(
            (
                page
                for page_id in query.ids
                for page in index.pages.ids.find(page_id)
                if index.live[page]
            ),
            None,
        )
        if page is None:
            raise QueryError(f"No page has the id {query.page_id!r}.")
        return page

    def match_similar_pages(self, query: MoreLikeThisQuery) -> Match:
        """Score pages by the top terms of the page that `query` refers to, except its family."""
        index, page = self.index, self.find_page(query)
        totals = np.zeros(len(index.live), np.float32)
        terms, query_weights = index.term_vectors.terms[page], index.term_vectors.weights[page]
        for term, query_weight in zip(
            terms[:_MORE_LIKE_THIS_TERM_COUNT].tolist(), query_weights.tolist(), strict=False
        ):
            match = self._build_match(index.get_postings(term), [])
            # `query_weight` already includes the square root of the term's IDF.
            replace(match, idf=sqrt(match.idf)).add_scores(totals, query_weight)
        totals[page] = 0
        if family := index.placements.families[page]:
            totals[index.placements.families == family] = 0
        pages = np.flatnonzero(totals > 0)
        return Match([(pages, totals[pages])], 1.0, [])

    def match_phrase(
        self,
        words: list[str],
        separators: list[int] | None = None,
        in_title: bool = False,
        within: Array | None = None,
    ) -> Match:
        """Match consecutive `words` in one block of text, joined by `separators` if given.

        `within` restricts the search to these pages, in ascending order. The phrase's IDF is then
        the sum of its words' IDFs.
        """
        terms_by_word = [self.get_terms(word) for word in words]
        content_terms = [
            terms
            for word, terms in zip(words, terms_by_word, strict=True)
            if not self.is_stop_word(word)
        ]
        highlighted_terms = [term for terms in content_terms or terms_by_word for term in terms]
        starts = find_phrase_starts(self.index, terms_by_word, separators, within)
        match = replace(
            self._match_tokens(starts, len(words), highlighted_terms, in_title),
            is_phrase=len(words) > 1,
        )
        if within is not None and match.idf:
            match.idf = sum(self.match_word(word).idf for word in words)
        return match

    def _match_tokens(
        self, starts: Array, word_count: int, terms: list[int], in_title: bool
    ) -> Match:
        """Score the occurrences at the ascending token positions `starts` as one term.

        Each occurrence is `word_count` words long. `terms` are the term ids to highlight.
        """
        index, weighting = self.index, self.index.manifest.weighting
        zones = index.tokens.zones[starts]
        if in_title:
            starts, zones = starts[zones == Zone.TITLE], zones[zones == Zone.TITLE]
        if not len(starts):
            return NO_MATCH
        token_pages = index.find_pages(starts)
        bounds = np.flatnonzero(
            np.concatenate([[True], token_pages[1:] != token_pages[:-1], [True]])
        )
        pages, counts = token_pages[bounds[:-1]], (bounds[1:] - bounds[:-1]).astype(np.float32)
        lengths = index.pages.end_tokens[pages] - index.pages.first_tokens[pages]
        weights = compute_page_weights(weighting, counts, lengths / index.manifest.pivot).astype(
            np.float32
        )
        if zones.any():
            title_lengths = np.maximum(index.pages.title_sizes[pages] / word_count, 1)
            for field in FIELDS_WITH_BONUS:
                field_counts = np.add.reduceat(zones == field.zone, bounds[:-1], dtype=np.float32)
                weights += compute_field_bonus(weighting, field, field_counts, title_lengths)
        metadata = index.placements
        weights *= compute_page_priors(
            weighting, metadata.link_weights[pages], metadata.is_listing[pages]
        )
        return self._build_match([(pages, weights)], terms)

    def _build_match(self, posting_lists: list[tuple[Array, Array]], terms: list[int]) -> Match:
        """Return a match with the IDF of the live pages in `posting_lists`, or NO_MATCH."""
        index = self.index
        if len(index.removed):
            frequency = sum(
                [int(np.count_nonzero(index.live.take(pages))) for pages, _ in posting_lists]
            )
        else:
            frequency = sum([len(pages) for pages, _ in posting_lists])
        if not frequency:
            return NO_MATCH
        return Match(
            posting_lists, compute_idf(index.manifest.weighting, frequency, len(index)), terms
        )
