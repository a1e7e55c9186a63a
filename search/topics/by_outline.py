"""Topics taken from the authors' own structure: the sites, and each site's sections."""

from collections.abc import Collection

import numpy as np

from clustering.sampling import draw_stratified_sample
from indexer.util.arrays import Array
from search.features.labeler import clean_title, is_usable_name
from search.features.page_features import PageFeatures
from search.features.structure import SiteStructure
from search.features.term_weights import TermWeights
from search.topics.division import Subtopic

_MAX_SECTIONS = 50
# In pages. A whole site has no minimum size.
_MIN_SECTION_SIZE = 3
_MIN_COVERAGE = 0.5
# A section with this fraction of the pages is replaced by its subsections.
_DOMINANT_FRACTION = 0.9
_COHESION_SAMPLE_SIZE = 200
_MIN_COHESION = 0.25


def find_section_topics(
    features: PageFeatures, pages: Array, used_labels: Collection[str]
) -> list[Subtopic]:
    """Return a subtopic for each section at the shallowest depth that splits `pages`.

    Sections named in `used_labels` are skipped. Return [] if the sections cover too few pages or
    are not organized by subject.
    """
    index = features.index
    for depth, keys in enumerate(index.placements.parts[pages].T):
        unique_keys, first_indices, sizes = np.unique(keys, return_index=True, return_counts=True)
        if unique_keys[sizes.argmax()] and sizes.max() >= (
            _DOMINANT_FRACTION if depth else 1
        ) * len(pages):
            continue
        is_section = (unique_keys != 0) & (sizes >= (_MIN_SECTION_SIZE if depth else 1))
        by_size = [
            key_index
            for key_index in np.argsort(-sizes, kind="stable").tolist()
            if is_section[key_index]
        ]
        paths = SiteStructure.from_pages(index, pages[first_indices[by_size]]).get_section_paths(
            depth
        )
        named_sections = [
            (key_index, path)
            for key_index, path in zip(by_size, paths, strict=True)
            if is_usable_name(path[-1]) and clean_title(path[-1]) not in used_labels
        ]
        key_indices = [key_index for key_index, _ in named_sections[:_MAX_SECTIONS]]
        is_covered = np.isin(keys, unique_keys[key_indices])
        # The coverage limit does not apply to sites, unless there are too many of them.
        if is_covered.mean() < _MIN_COVERAGE and (depth or len(named_sections) > _MAX_SECTIONS):
            return []
        if (
            not key_indices
            or _compute_cohesion(features, pages[is_covered], keys[is_covered]) < _MIN_COHESION
        ):
            return []
        return [
            Subtopic(clean_title(path[-1]), part=path) for _, path in named_sections[:_MAX_SECTIONS]
        ]
    return []


def _compute_cohesion(features: PageFeatures, pages: Array, section_keys: Array) -> float:
    """Return the chance-adjusted fraction of `pages` whose nearest neighbor shares their section.

    `section_keys` is (n_pages,). The result is 0 at chance and 1 at best. It is low for an archive
    by month, and for several newspapers.
    """
    sample = draw_stratified_sample(
        section_keys, features.index.pages.keys[pages], _COHESION_SAMPLE_SIZE
    )
    pages, section_keys = pages[sample], section_keys[sample]
    cosines = TermWeights.from_pages(features.index, pages, features.query_terms).compute_cosines()
    np.fill_diagonal(cosines, -1)
    chance = ((section_keys[:, None] == section_keys).sum() - len(section_keys)) / max(
        len(section_keys) * (len(section_keys) - 1), 1
    )
    if not 0 < chance < 1:
        return 1
    return float(
        ((section_keys[cosines.argmax(axis=1)] == section_keys).mean() - chance) / (1 - chance)
    )
