"""Boosts the pages whose title, heading, URL or inbound link text closely matches the query."""

import numpy as np

from indexer.analysis.analyzer import WordClass
from indexer.analysis.fields import Zone
from indexer.analysis.tokenizer import Separator
from indexer.index.reader import Index
from indexer.util.arrays import Array, compute_membership_mask
from search.ranking.matches import Match
from search.ranking.positions import find_tokens_in_spans

_MAX_WORDS, _RAREST_WORD_COUNT = 8, 2  # only lines with one of the rarest words are scored
_WINDOW_RADIUS = 8  # tokens on either side of a hit; a longer line is not a title
_OFFSETS = np.arange(-_WINDOW_RADIUS, _WINDOW_RADIUS + 1)
# The relative score boost for a line in each zone that matches the query exactly.
_BOOSTS = {Zone.TITLE: 0.5, Zone.HEADING: 0.5, Zone.LINK_TEXT: 0.5, Zone.URL: 0.25}
_BOOST_BY_ZONE = np.array([_BOOSTS.get(zone, 0) for zone in Zone])


def compute_title_boosts(index: Index, pages: Array, matches: list[Match]) -> Array:
    """Return for each of `pages` a relative score boost, summed over each zone's best line."""
    words, page_order = select_word_matches(matches), np.argsort(pages)
    starts, ends = (
        index.pages.first_tokens[pages[page_order]],
        index.pages.end_tokens[pages[page_order]],
    )
    hits = find_tokens_in_spans(
        index, [term for word in words[:_RAREST_WORD_COUNT] for term in word.terms], starts, ends
    )
    hits = hits[_BOOST_BY_ZONE[index.tokens.zones[hits]] > 0]
    best_scores = np.zeros((len(pages), len(Zone)))
    cells = page_order[starts.searchsorted(hits, "right") - 1], index.tokens.zones[hits]
    np.maximum.at(best_scores, cells, compute_match_scores(index, hits, words))
    return np.asarray(best_scores @ _BOOST_BY_ZONE)


def select_word_matches(matches: list[Match]) -> list[Match]:
    """Return the single-word `matches`, rarest first, with truncated terms and no postings."""
    words = (match for match in matches if match.terms and not match.is_phrase)
    rarest = sorted(words, key=lambda match: -match.idf)[:_MAX_WORDS]
    return [Match([], word.idf, word.terms[:_MAX_WORDS]) for word in rarest]


def compute_match_scores(index: Index, hits: Array, words: list[Match]) -> Array:
    """Return for each token position in `hits` how closely its line matches `words`, in [0, 1].

    A dash or a sentence boundary also ends a line. The score is the squared fraction of the query's
    IDF that the line contains, times the fraction of the line that is query words.
    """
    tokens = index.tokens
    windows = np.clip(hits[:, None] + _OFFSETS, 0, len(tokens.terms) - 1)
    segments = np.cumsum(tokens.separators[windows] >= int(Separator.SENTENCE), axis=1)
    in_line, terms = segments == segments[:, _WINDOW_RADIUS, None], tokens.terms[windows]
    is_query_word, matched_idf = np.zeros_like(in_line), np.zeros(len(hits))
    for word in words:
        is_word = compute_membership_mask(terms, word.terms) & in_line
        is_query_word |= is_word
        matched_idf += is_word.any(axis=1) * word.idf
    is_counted = is_query_word | (in_line & (tokens.word_classes[windows] < int(WordClass.NUMBER)))
    line_coverage = is_query_word.sum(axis=1) / np.maximum(is_counted.sum(axis=1), 1)
    return np.asarray((matched_idf / (sum(word.idf for word in words) or 1)) ** 2 * line_coverage)
