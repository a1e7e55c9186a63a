"""Scores pages by the dot product of query and page weights, and selects the top ones."""

from dataclasses import dataclass, replace
from itertools import chain
from math import ceil

import numpy as np

from indexer.index.reader import Index
from indexer.index.weighting import is_plain_dot_product
from indexer.util.arrays import Array, select_top_k
from search.query.clauses import (
    BooleanQuery,
    Clause,
    FacetFilter,
    FuzzyQuery,
    IdentifierQuery,
    MoreLikeThisQuery,
    PhraseQuery,
    PrefixQuery,
    TermQuery,
    WildcardQuery,
)
from search.ranking.facets import compute_filter_mask
from search.ranking.matches import Match, Matcher

_IDENTIFIER_WEIGHT = 0.5  # of a whole hyphenated word, relative to its parts
# The weight of its unhyphenated spelling: among other clauses, and as the only clause.
_CONCATENATED_WEIGHT, _SOLE_CONCATENATED_WEIGHT = 0.25, 3
_COLUMN_COUNT = 2048


@dataclass(slots=True)
class Ranking:
    """The first-pass scores of a query's matching pages."""

    pages: Array  # the top pages, by descending score
    scores: Array  # aligned with `pages`
    matches: list[Match]  # the query's scoring clauses
    is_plain: bool  # whether the query has only optional clauses, with no nesting
    # All matching pages, in no order. None stands for all pages with a positive score, which
    # saves a pass over the index when only the top pages are needed.
    matching_pages: Array | None
    all_scores: Array  # indexed by page if `is_dense`, and else aligned with `matching_pages`
    is_dense: bool = False

    @property
    def has_boosted_match(self) -> bool:
        """Whether pages with an exact identifier were boosted, and must stay above the others."""
        return any(match.is_boosted for match in self.matches)

    def get_matching_pages(self) -> Array:
        """Return all matching pages, in no particular order."""
        if self.matching_pages is None:
            return np.flatnonzero(self.all_scores > 0)
        return self.matching_pages

    def get_matching_pages_and_scores(self) -> tuple[Array, Array]:
        """Return all matching pages, in no particular order, and the score of each."""
        pages = self.get_matching_pages()
        return pages, self.all_scores.take(pages) if self.is_dense else self.all_scores

    def replace_scores(self, pages: Array, scores: Array, limit: int) -> Ranking:
        """Return a copy in which `pages` match with `scores`, and the best `limit` are the top."""
        top_pages, top_scores = select_top(pages, scores, limit)
        return Ranking(top_pages, top_scores, self.matches, self.is_plain, pages, scores)


def collect_terms(matches: list[Match]) -> Array:
    """Return the distinct term ids of `matches`, in ascending order."""
    return np.unique(np.array([term for match in matches for term in match.terms], np.int32))


def rank_pages(index: Index, matcher: Matcher, query: BooleanQuery, limit: int) -> Ranking:
    """Score the live pages that match `query`, and select the `limit` best as the top pages."""
    evaluator = _QueryEvaluator(index, matcher, query)
    matches = evaluator.scoring_matches
    is_plain = evaluator.selection is None
    if len(matches) == 1 and (is_plain or evaluator.selection is matches[0]):
        pages, weights = matches[0].merge_postings()
        scores = weights * matches[0].idf
        if len(index.removed):
            live = index.live[pages]
            pages, scores = pages[live], scores[live]
        return Ranking(*select_top(pages, scores, limit), matches, is_plain, pages, scores)

    # Padded to whole rows, so that _find_top_candidates can reshape it without a copy.
    totals = np.zeros(ceil(len(index.live) / _COLUMN_COUNT) * _COLUMN_COUNT, np.float32)
    for match in matches:
        match.add_scores(totals)
    if evaluator.selection is None:
        totals.put(index.removed, 0)
        pages = _find_top_candidates(totals, limit)
        top_pages, top_scores = select_top(pages, totals.take(pages), limit)
        return Ranking(top_pages, top_scores, matches, is_plain, None, totals, is_dense=True)
    pages = np.flatnonzero(evaluator.to_mask(evaluator.selection) & index.live)
    scores = totals[pages]
    return Ranking(*select_top(pages, scores, limit), matches, is_plain, pages, scores)


def filter_ranking(ranking: Ranking, is_allowed: Array, limit: int) -> Ranking:
    """Return `ranking` with only the pages in the mask `is_allowed`, and `limit` top pages."""
    pages, scores = ranking.get_matching_pages_and_scores()
    is_kept = is_allowed[pages]
    return ranking.replace_scores(pages[is_kept], scores[is_kept], limit)


def _find_top_candidates(totals: Array, limit: int) -> Array:
    """Return a small superset of the `limit` best pages, in one pass over the scores `totals`.

    With `totals` reshaped to a matrix, each column's maximum is the score of a different page. So
    the `limit`-th highest maximum is a lower bound on the top scores, and rules out most columns.
    """
    if limit < _COLUMN_COUNT:
        table = totals.reshape(-1, _COLUMN_COUNT)
        maxima = table.max(axis=0)
        if (bound := np.partition(maxima, -limit)[-limit]) > 0:
            (columns,) = (maxima >= bound).nonzero()
            (cells,) = (table.take(columns, axis=1).ravel() >= bound).nonzero()
            rows, column_indices = np.divmod(cells, len(columns))
            return np.asarray(rows * _COLUMN_COUNT + columns.take(column_indices))
    return np.flatnonzero(totals > 0)


def select_top(pages: Array, scores: Array, limit: int) -> tuple[Array, Array]:
    """Return the `limit` highest-scoring `pages` and their `scores`, by descending score."""
    order = select_top_k(scores, limit)
    return pages.take(order), scores.take(order)


class _QueryEvaluator:
    """Evaluates a query in one traversal.

    `scoring_matches` are the matches that contribute to scores. `selection` holds the matching
    pages, as a boolean mask or a `Match`. It is None if every page with a positive score matches.
    """

    def __init__(self, index: Index, matcher: Matcher, query: BooleanQuery) -> None:
        self._index, self._matcher = index, matcher
        self.scoring_matches: list[Match] = []
        self.selection: Array | Match | None = None
        self._has_single_clause = len(query.should) == 1 and not query.must
        is_plain = not (query.must or query.must_not or query.filters)
        if is_plain and BooleanQuery not in map(type, query.should):
            for clause in query.get_optional_clauses(matcher.is_stop_word):
                self.scoring_matches += self._match_leaf(clause)
        else:
            self.selection = self._evaluate_clause(query, is_scoring=True)

    def to_mask(self, selection: Array | Match) -> Array:
        """Return `selection` as a boolean mask over all pages."""
        if not isinstance(selection, Match):
            return selection
        mask = np.zeros(len(self._index.live), bool)
        for pages, _ in selection.posting_lists:
            mask[pages] = True
        return mask

    def _evaluate_clause(self, clause: Clause, is_scoring: bool) -> Array | Match:
        """Return the pages that match `clause`. If `is_scoring`, extend `scoring_matches`."""
        if isinstance(clause, FacetFilter):
            return compute_filter_mask(self._index, clause)
        if isinstance(clause, BooleanQuery):
            return self._evaluate_boolean(clause, is_scoring)
        matches = self._match_leaf(clause)
        if is_scoring:
            self.scoring_matches += matches
        return self._compute_union(list(matches))

    def _evaluate_boolean(self, query: BooleanQuery, is_scoring: bool) -> Array | Match:
        optional = [
            self._evaluate_clause(clause, is_scoring)
            for clause in query.get_optional_clauses(self._matcher.is_stop_word)
        ]
        required = [
            self._evaluate_clause(clause, is_scoring) for clause in (*query.must, *query.filters)
        ]
        if optional and not query.must:
            required.append(self._compute_union(optional))
        required += [
            ~self.to_mask(self._evaluate_clause(clause, is_scoring=False))
            for clause in query.must_not
        ]
        if len(required) == 1:
            return required[0]
        return np.asarray(
            np.logical_and.reduce([self.to_mask(selection) for selection in required])
        )

    def _compute_union(self, selections: list[Array | Match]) -> Array | Match:
        if len(selections) == 1:
            return selections[0]
        return np.asarray(
            np.logical_or.reduce([self.to_mask(selection) for selection in selections])
        )

    def _match_leaf(self, clause: Clause) -> list[Match]:
        """Return the matches of `clause`, which is neither a filter nor a boolean query."""
        matcher = self._matcher
        if isinstance(clause, TermQuery):
            word_match, synonym_matches = (
                matcher.match_word(clause.text),
                map(self._match_leaf, clause.synonyms),
            )
            return [
                matcher.match_alternatives(word_match, list(chain(*synonym_matches)))
                if clause.synonyms
                else word_match
            ]
        if isinstance(clause, PrefixQuery) and clause.typed_term:
            return [
                matcher.match_alternatives(
                    self._match_leaf(clause.typed_term)[0], [matcher.match_completions(clause.text)]
                )
            ]
        if isinstance(clause, PrefixQuery):
            return [matcher.match_prefix(clause.text, clause.in_title)]
        if isinstance(clause, WildcardQuery | FuzzyQuery):
            literal = [
                match
                for phrase in clause.get_literal_phrases()
                for match in self._match_leaf(phrase)
            ]
            return [matcher.match_pattern(clause), *literal]
        if isinstance(clause, MoreLikeThisQuery):
            return [matcher.match_similar_pages(clause)]
        if isinstance(clause, PhraseQuery):
            return [matcher.match_phrase(clause.words, in_title=clause.in_title)]
        assert isinstance(clause, IdentifierQuery)
        return self._match_identifier(clause)

    def _match_identifier(self, identifier: IdentifierQuery) -> list[Match]:
        """Return a match for each part of `identifier`, and one that boosts its exact phrase."""
        matcher = self._matcher
        parts = [
            match
            for part in identifier.split_parts(matcher.is_stop_word)
            for match in self._match_leaf(part)
        ]
        if identifier.concatenated:
            concatenated = matcher.match_word(identifier.concatenated)
            weight = _SOLE_CONCATENATED_WEIGHT if self._has_single_clause else _CONCATENATED_WEIGHT
            parts.append(replace(concatenated, idf=concatenated.idf * weight, is_phrase=True))
        if parts and is_plain_dot_product(self._index.manifest.weighting):
            return parts
        phrase_match = matcher.match_phrase(identifier.words, identifier.separators)
        if phrase_match.idf and (identifier.is_technical or self._has_single_clause):
            boost = sum(part.merge_postings()[1].max(initial=0) * part.idf for part in parts)
            pages, weights = phrase_match.merge_postings()
            boosted_postings = [(pages, weights + np.float32(boost / phrase_match.idf))]
            return [*parts, replace(phrase_match, posting_lists=boosted_postings, is_boosted=True)]
        return [*parts, replace(phrase_match, idf=phrase_match.idf * _IDENTIFIER_WEIGHT)]
