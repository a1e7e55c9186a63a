"""Collapses a family of near-duplicates (versions, views and translations) into one result."""

from collections import defaultdict

import numpy as np

from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.ranking.dot_product import Ranking

# A member that outscores the preferred one by this factor has query words that the latter lacks.
_MAX_SCORE_RATIO = 1.5


def list_duplicate_urls(index: Index, pages: Array) -> list[list[str]]:
    """Return for each of `pages` the URLs of the rest of its family, in order of preference."""
    families, metadata = index.placements.families[pages], index.placements
    members_by_family = defaultdict[int, list[tuple[int, str]]](list)
    if families.any():
        (members,) = (np.isin(metadata.families, families[families != 0]) & index.live).nonzero()
        members = members[np.argsort(metadata.copy_ranks[members], kind="stable")]
        for page, url in zip(members.tolist(), index.pages.urls.take(members), strict=True):
            members_by_family[metadata.families.item(page)].append((page, url))
    return [
        [url for member, url in members_by_family[family] if member != page] if family else []
        for page, family in zip(pages.tolist(), families.tolist(), strict=True)
    ]


def collapse_duplicates(index: Index, ranking: Ranking, language: str, limit: int) -> Ranking:
    """Return `ranking` with one matching page for each family, and `limit` top pages.

    Among the members that score within _MAX_SCORE_RATIO of the family's best, prefer the one in
    `language`, then the original. The page that is kept gets the family's best score.
    """
    metadata = index.placements
    families = metadata.families[ranking.get_matching_pages()]
    if not families.any():
        return ranking
    pages, scores = ranking.get_matching_pages_and_scores()
    scores, member_indices = scores.copy(), np.flatnonzero(families)
    members, member_scores = pages[member_indices], scores[member_indices]
    family = np.unique(families[member_indices], return_inverse=True)[1]
    max_scores = np.zeros(family.max() + 1, scores.dtype)
    np.maximum.at(max_scores, family, member_scores)

    in_language = np.array(index.manifest.facets["lang"])[index.facets["lang"][members]] == language
    is_eligible = member_scores * _MAX_SCORE_RATIO >= max_scores[family]
    order = np.lexsort(
        (-member_scores, metadata.copy_ranks[members], ~in_language, ~is_eligible, family)
    )
    is_kept = families == 0
    is_kept[member_indices[order[np.diff(family[order], prepend=-1) > 0]]] = True
    scores[member_indices] = max_scores[family]
    return ranking.replace_scores(pages[is_kept], scores[is_kept], limit)
