"""The index's arrays, in groups that have one row for each page, section or term.

Pages are numbered in the order in which they were indexed, and tokens consecutively across pages.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from indexer.index.array_store import Strings
from indexer.page import MAX_LINKED_FROM, Page, PageKind
from indexer.util.arrays import Array
from indexer.util.digest import compute_digest

MAX_HEADING_TOKENS = 32
MAX_PART_DEPTH = 6


def get_part_paths(
    path: tuple[str, ...], common_steps: int, is_part: bool
) -> list[tuple[str, ...]]:
    """Return the paths of a page's site and of each part of the site that contains it, top down.

    `path` is the site's name, the breadcrumbs and the page's short title. The first `common_steps`
    breadcrumbs are skipped, because most of the site shares them. The page's own title is included
    only if the page `is_part`, that is, if it heads a part. A page with no site has no paths.
    """
    steps = path[:1] + path[1 + common_steps : None if is_part else -1]
    return [steps[: depth + 1] for depth in range(len(steps) if path[0] else 0)]


def add_list_part(parts: list[tuple[str, ...]], lists: Sequence[str]) -> list[tuple[str, ...]]:
    """Return `parts` plus a deepest part for `lists[0]`, the shortest list that has the page."""
    return [*parts, (*parts[-1], lists[0])] if parts and lists else parts


@lru_cache(10_000)
def hash_part_path(path: tuple[str, ...]) -> int:
    """Return the 64-bit hash that identifies the part at `path` in `PlacementColumns.parts`."""
    return compute_digest(path)


@dataclass(frozen=True)
class PageColumns:
    """Columns with one row for each page. All ends are exclusive.

    A page's text and tokens are, in order: its title, body, description, side texts, address and
    the texts of its inbound links.
    """

    ids: Strings
    keys: Array  # the hash of each ID
    urls: Strings
    titles: Strings
    bylines: Strings  # a record's year and then its authors, one to a line
    text: Strings
    first_tokens: Array
    title_sizes: Array  # in tokens
    body_starts: Array  # the first token at which a snippet may start
    body_ends: Array  # the token after the body
    body_end_bytes: Array  # the same boundary, in bytes from the start of the page's text
    own_ends: Array  # the token after the side texts, where the address starts
    own_end_bytes: Array
    end_tokens: Array
    heading_tokens: Array  # (pages, MAX_HEADING_TOKENS): the first headings' tokens, padded with -1


@dataclass(frozen=True)
class PlacementColumns:
    """Each page's `Page.placement`: the metadata derived from the structure of its site."""

    paths: Strings  # the site's name, the breadcrumbs and the short title, one to a line
    lists: Strings  # one to a line
    common_steps: Array
    is_part: Array
    is_listing: Array  # also true for the source view of another page
    link_weights: Array
    families: Array  # equal for a page's copies and translations, and 0 if it has none
    copy_ranks: Array
    linked_from: Array  # (pages, MAX_LINKED_FROM), padded with 0
    parts: Array  # (pages, MAX_PART_DEPTH): hashes of its parts' and list's paths, padded with 0

    @classmethod
    def from_pages(cls, pages: list[Page]) -> PlacementColumns:
        placements = [page.placement for page in pages]
        linked_from = np.zeros((len(pages), MAX_LINKED_FROM), np.int32)
        parts = np.zeros((len(pages), MAX_PART_DEPTH), np.int64)
        paths = []
        for row, placement in enumerate(placements):
            linked_from[row, : len(placement.linked_from)] = placement.linked_from
            steps = (placement.site_name, *placement.breadcrumbs, placement.short_title)
            paths.append(tuple(step.replace("\n", " ") for step in steps))
            part_paths = get_part_paths(paths[-1], placement.common_steps, placement.is_part)
            part_paths = add_list_part(part_paths, placement.lists)[:MAX_PART_DEPTH]
            parts[row, : len(part_paths)] = list(map(hash_part_path, part_paths))
        families = (placement.family for placement in placements)
        return cls(
            Strings.from_iterable(map("\n".join, paths)),
            Strings.from_iterable("\n".join(placement.lists) for placement in placements),
            np.array([placement.common_steps for placement in placements], np.uint8),
            np.array([placement.is_part for placement in placements], bool),
            np.array([placement.kind != PageKind.CONTENT for placement in placements], bool),
            np.array([placement.link_weight for placement in placements], np.float32),
            np.array([compute_digest(family) if family else 0 for family in families], np.int64),
            np.array([placement.copy_rank for placement in placements], np.int32),
            linked_from,
            parts,
        )


@dataclass(frozen=True)
class SectionColumns:
    """Columns with one row for each section of each page.

    A section without an anchor inherits the previous anchor in its page.
    """

    first_tokens: Array
    titles: Strings
    anchors: Strings
    anchor_tokens: Array  # the token at which the anchor is, or -1 if there is none


@dataclass(frozen=True)
class TopicColumns:
    """The topics of the whole index, which `search.topics` computes and interprets."""

    leaves: Array  # each page's leaf topic
    typicality: Array  # how typical each page is of that topic
    tree: Array  # opaque bytes
    samples: Array  # opaque bytes


@dataclass(frozen=True)
class Postings:
    """The inverted index of some pages: a CSR weight matrix of shape (terms, pages), and positions.

    Term t has the entries `bounds[t]:bounds[t + 1]` of `pages` and `weights`. It occurs at the
    ascending tokens `positions[position_bounds[t]:position_bounds[t + 1]]`, which include the
    tokens that it is only a variant or a subword of.
    """

    bounds: Array
    pages: Array
    weights: Array
    position_bounds: Array
    positions: Array
