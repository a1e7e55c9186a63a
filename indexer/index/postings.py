"""Weight a segment's term frequencies, and add them and its positions to the postings.

The postings have two tiers. The *built* tier holds the pages of the last full build. The small
*recent* tier holds all pages added since then, and is the only one that an update rewrites.
"""

import numpy as np
from scipy.sparse import csr_array

from indexer.analysis.fields import FIELDS_WITH_BONUS, TEXT, TITLE
from indexer.index.array_store import ArrayStore, narrow_ids
from indexer.index.columns import PlacementColumns, Postings
from indexer.index.manifest import Manifest
from indexer.index.weighting import compute_field_bonus, compute_page_priors, compute_page_weights
from indexer.index.writer import Segment
from indexer.util.arrays import Array

# A query widens the page numbers that it reads to 64 bits. Beyond this many pages, that copy would
# slow down queries for frequent terms, so the numbers are stored in 64 bits.
_MAX_NARROW_PAGES = 2**17


def write_postings(arrays: ArrayStore, manifest: Manifest, segment: Segment) -> None:
    """Write the postings of `segment` to `arrays`. A full build also sets `manifest.pivot`."""
    if not manifest.updates:
        manifest.pivot = max(float(segment.field_lengths[TEXT].mean()), 1.0)
    weights = _compute_weights(segment, manifest)
    placements = arrays.read_columns("placement", PlacementColumns)
    priors = compute_page_priors(manifest.weighting, placements.link_weights, placements.is_listing)
    weights.data *= priors[segment.first_page :][weights.indices]
    postings = Postings(
        bounds=weights.indptr.astype(np.int64),
        pages=_encode_pages(weights.indices + segment.first_page),
        weights=weights.data.astype(np.float32, copy=False),
        position_bounds=segment.occurrences.bounds.astype(np.int64),
        positions=(segment.occurrences.tokens + segment.first_token).astype(np.int32, copy=False),
    )
    if manifest.updates and arrays.count_rows("recent_bounds"):
        postings = _merge_postings(arrays.read_columns("recent", Postings), postings)
    arrays.replace_columns("recent" if manifest.updates else "built", postings)


def _compute_weights(segment: Segment, manifest: Manifest) -> csr_array:
    """Return the weights, of shape (terms, pages), with field bonuses but without page priors."""
    counts = segment.term_frequencies[TEXT]
    relative_lengths = (segment.field_lengths[TEXT] / manifest.pivot)[counts.indices]
    weights = _replace_data(
        counts, compute_page_weights(manifest.weighting, counts.data, relative_lengths)
    )
    for field in FIELDS_WITH_BONUS:
        counts = segment.term_frequencies[field]
        title_lengths = segment.field_lengths[TITLE][counts.indices]
        bonus = compute_field_bonus(manifest.weighting, field, counts.data, title_lengths)
        weights = weights + _replace_data(counts, bonus)
    return weights


def _encode_pages(pages: Array) -> Array:
    """Return the page numbers `pages` in the dtype in which they are stored."""
    is_narrow = pages.max(initial=0) < _MAX_NARROW_PAGES
    return narrow_ids(pages) if is_narrow else pages.astype(np.int64, copy=False)


def _replace_data(matrix: csr_array, values: Array) -> csr_array:
    """Return a matrix that has `values` at the nonzero entries of `matrix`."""
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _merge_postings(old: Postings, new: Postings) -> Postings:
    """Append each term's `new` entries to its `old` ones, whose pages and tokens are lower."""
    bounds, indices = _merge_bounds(old.bounds, new.bounds)
    position_bounds, position_indices = _merge_bounds(old.position_bounds, new.position_bounds)
    return Postings(
        bounds=bounds,
        pages=_encode_pages(np.insert(old.pages.astype(np.int64), indices, new.pages)),
        weights=np.insert(old.weights, indices, new.weights),
        position_bounds=position_bounds,
        positions=np.insert(old.positions, position_indices, new.positions),
    )


def _merge_bounds(old_bounds: Array, new_bounds: Array) -> tuple[Array, Array]:
    """Return the merged bounds, and the index among the old entries at which each new one goes."""
    padded = np.pad(old_bounds, (0, len(new_bounds) - len(old_bounds)), "edge")
    return padded + new_bounds, np.repeat(padded[1:], np.diff(new_bounds))
