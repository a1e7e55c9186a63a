"""Selects the best few hits in each page, each in a different section.

A hit is the token position of a query term.
"""

import re
from typing import NamedTuple

import numpy as np

from indexer.analysis.fields import Zone
from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.ranking.matches import Match
from search.ranking.positions import find_tokens_in_spans
from search.ranking.title_match import compute_match_scores, select_word_matches

MAX_SECTIONS = 3
WORDS_AFTER_HIT = 22

_MAX_HITS_PER_PAGE = 200  # for each term; more would rarely change the selection
_MAX_ANCHOR_MATCHED_PAGES = 10
_WORD = re.compile(r"[^\W_]+")
_MIN_RELATIVE_COVERAGE = 0.6  # of the best section's coverage, for another to be shown

# A passage's score is the sum of its query words' IDFs, times these weights.
_FREQUENCY_WEIGHTS = np.array([0, 1, 1.05, 1.1])  # by the word's count in the passage
_ADJACENCY_WEIGHT = 1.3  # if the passage starts with two adjacent hits
_ZONE_WEIGHTS = np.array(  # by the zone of the passage's first hit
    [{Zone.HEADING: 1.25, Zone.DESCRIPTION: 0.75, Zone.SIDE_TEXT: 0.5}.get(z, 1) for z in Zone]
)


class SelectedHits(NamedTuple):
    """`tokens` has the best hit of each page, and then the pages' additional hits, best first.

    `page_indices` has each one's index into the pages. `all_tokens` has every candidate hit, in
    ascending order.
    """

    tokens: Array
    page_indices: Array
    all_tokens: Array


def select_hits(index: Index, pages: Array, matches: list[Match], query_text: str) -> SelectedHits:
    """Select up to MAX_SECTIONS hits of `matches` in each of `pages`.

    A section whose anchor matches `query_text` is preferred. A page with no hit outside its title
    gets the first token of its body.
    """
    words, page_order = select_word_matches(matches), np.argsort(pages)
    starts, ends = (
        index.pages.body_starts[pages[page_order]],
        index.pages.own_ends[pages[page_order]],
    )
    hits_by_word = [
        find_tokens_in_spans(index, word.terms, starts, ends, _MAX_HITS_PER_PAGE) for word in words
    ]
    anchor_hits = _find_anchor_matches(index, pages[:_MAX_ANCHOR_MATCHED_PAGES], query_text)
    hits = np.sort(np.concatenate([anchor_hits, *hits_by_word]))
    page_indices = starts.searchsorted(hits, "right") - 1
    coverage = _compute_coverage(hits, ends[page_indices], words, hits_by_word)
    scores = coverage * _compute_zone_weights(index, hits, words)
    scores[hits.searchsorted(anchor_hits)] = 2 * scores.max(initial=1)

    # Adding the page index makes the text before a page's first heading a separate section.
    sections = index.sections.first_tokens.searchsorted(hits, "right") + page_indices
    selected, ranks = _select_best_sections(hits, sections, page_indices, scores, coverage)
    best, additional = selected[ranks == 0], selected[ranks > 0]
    page_indices = page_order[page_indices]
    tokens = index.pages.body_starts[pages]
    tokens[page_indices[best]] = hits[best]
    return SelectedHits(
        tokens=np.concatenate([tokens, hits[additional]]),
        page_indices=np.concatenate([np.arange(len(pages)), page_indices[additional]]),
        all_tokens=np.delete(hits, hits.searchsorted(anchor_hits)),
    )


def _select_best_sections(
    hits: Array, sections: Array, page_indices: Array, scores: Array, coverage: Array
) -> tuple[Array, Array]:
    """Return the indices of the best hit of each page's best sections, and their ranks in the page.

    Each argument has an entry for each hit, and the first three are in ascending order.
    """
    by_section = np.lexsort((-scores, sections))
    section_leaders = by_section[np.diff(sections[by_section], prepend=-1) > 0]
    by_page = section_leaders[np.lexsort((-scores[section_leaders], page_indices[section_leaders]))]
    best = by_page[page_indices[by_page].searchsorted(page_indices[by_page])]
    # Sections can be as short as a line, and their passages would then overlap.
    is_apart = np.abs(hits[by_page] - hits[best]) > WORDS_AFTER_HIT
    is_apart[1:] &= np.abs(np.diff(hits[by_page])) > WORDS_AFTER_HIT
    has_coverage = coverage[by_page] >= _MIN_RELATIVE_COVERAGE * coverage[best]
    kept = by_page[(by_page == best) | (is_apart & has_coverage)]
    ranks = np.arange(len(kept)) - page_indices[kept].searchsorted(page_indices[kept])
    return kept[ranks < MAX_SECTIONS], ranks[ranks < MAX_SECTIONS]


def _find_anchor_matches(index: Index, pages: Array, query_text: str) -> Array:
    """Return the first token of each page's section whose anchor best matches `query_text`.

    Pages with no matching anchor are skipped. The anchor of a method or a setting also names its
    class or chapter, and its heading does not.
    """
    table, query_words, starts = index.sections, _WORD.findall(query_text), []
    spans = np.array([index.pages.body_starts[pages], index.pages.body_ends[pages]], np.int32)
    for first, end in table.first_tokens.searchsorted(spans).T.tolist() if query_words else ():
        if query_words[0].lower().encode() in table.anchors.get_joined_bytes(first, end).lower():
            anchors = enumerate(table.anchors.take(np.arange(first, end)), first)
            candidates = [
                (key, section)
                for section, anchor in anchors
                if (key := _compute_anchor_sort_key(anchor, query_words))
            ]
            starts += [table.first_tokens.item(min(candidates)[1])] if candidates else []
    return np.array(starts, np.int32)


def _compute_anchor_sort_key(anchor: str, query_words: list[str]) -> tuple[bool, int, bool] | None:
    """Return a key that sorts better anchors first, or None unless `anchor` has all `query_words`.

    The best anchor ends with the last query word and has the fewest words. It must end with that
    word if the query has no other.
    """
    lowercase_anchor = anchor.lower()
    if query_words[0].lower() not in lowercase_anchor:
        return None
    words = _WORD.findall(lowercase_anchor)
    has_same_ending = lowercase_anchor.endswith(query_words[-1].lower())
    if not {word.lower() for word in query_words} <= set(words) or not (
        has_same_ending or query_words[1:]
    ):
        return None
    return not has_same_ending, len(words), not anchor.endswith(query_words[-1])


def _compute_coverage(
    hits: Array, limits: Array, words: list[Match], hits_by_word: list[Array]
) -> Array:
    """Return for each of `hits` the IDF-weighted coverage of `words` by the passage starting there.

    `limits` has the token at which each passage must end. `hits_by_word` has each word's hits.
    """
    ends, scores = np.minimum(hits + WORDS_AFTER_HIT, limits).astype(np.int32), np.zeros(len(hits))
    for word, tokens in zip(words, hits_by_word, strict=True):
        counts = tokens.searchsorted(ends) - tokens.searchsorted(hits)
        scores += word.idf * _FREQUENCY_WEIGHTS.take(counts, mode="clip")
    scores[:-1][hits[1:] - hits[:-1] == 1] *= _ADJACENCY_WEIGHT
    return scores


def _compute_zone_weights(index: Index, hits: Array, words: list[Match]) -> Array:
    """Return the zone weight of each of `hits`, increased for a heading that matches `words`."""
    zones = index.tokens.zones.take(hits)
    weights = _ZONE_WEIGHTS.take(zones)
    (in_heading,) = (zones == Zone.HEADING).nonzero()
    weights[in_heading] *= 1 + compute_match_scores(index, hits[in_heading], words)
    return np.asarray(weights)
