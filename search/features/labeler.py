"""Labeling of result clusters, from the results' phrases and site sections."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from operator import add, attrgetter

import numpy as np

from clustering.labeling.by_parts import SiteSection, build_leaf_masks, find_section_candidates
from clustering.labeling.by_phrases import build_title_phrase_masks, find_phrase_candidates
from clustering.labeling.candidates import LabelThreshold, SiblingClusters
from clustering.labeling.choose import (
    Label,
    LabelCandidates,
    StemSet,
    build_compound_candidate,
    choose_labels,
)
from clustering.labeling.phrases import Phrases
from indexer.analysis.languages import compute_stems, fold_words, get_text_stop_words
from indexer.analysis.tokenizer import split_words
from indexer.util.arrays import Array
from search.features.excerpts import Excerpts
from search.features.label_text import build_label_words
from search.features.structure import Path, SiteStructure
from search.features.term_weights import TermWeights
from search.responses import OTHER_LABEL

# "7.2 ", "F.4. ", "IV. " or "Chapter 7. " in any language; but not "E. coli" or "12 Angry Men".
_NUMBERING_PATTERN = re.compile(
    r"(?:\d{1,2}(?:\.\d+)+|(?:\w+\s)?(?:[IVXLC]+|[A-Z]|\d+)(?:\.\d+)*\.|\w+\s[IVX]+\s[-–—])"
    r"(?<!^[A-Z]\.(?=\s[a-z]))\s+(?=\S)"
)
_NAME_PATTERN = re.compile(r"(?!<.*>$).*[^\W\d]")  # not a year, or a placeholder such as <no title>
_SUBTITLE_SEPARATOR = re.compile(r"\s[-–—]\s|:\s")
_MIN_GROUP_SIZE = 3
_MAX_NAME_LENGTH = 60  # characters


class ClusterLabeler:
    """Finds and chooses the labels of any clusters of one set of results."""

    def __init__(
        self, weights: TermWeights, excerpts: Excerpts, structure: SiteStructure | None
    ) -> None:
        self._weights = weights.restrict_vocabulary(excerpts.vocabulary[0])
        self._phrases = Phrases(build_label_words(excerpts))
        self._extract_stems = partial(_extract_stems, language=excerpts.language)
        self._sections = _collect_sections(structure) if structure else []
        sites = {path[0] for path in structure.paths} if structure else set()
        self._sole_site_stems = [self._extract_stems(site) for site in sites if len(sites) == 1]
        # A title that ends several paths, such as "Introduction", identifies none of them.
        titles = Counter(
            clean_title(path[-1]) for path in set(structure.paths if structure else ())
        )
        self._generic_stems = {
            self._extract_stems(title) for title, count in titles.items() if count > 1
        }

    def find_candidates(self, members: Array, cluster_ids: Array) -> list[LabelCandidates]:
        """Return the label candidates of each cluster, scored against the other clusters.

        `members` has the (n_members,) positions of the results, and `cluster_ids` the cluster of
        each.
        """
        if cluster_ids.max() < 0:
            return []
        all_cluster_ids = np.full(self._weights.n_rows, -1)
        in_scope = np.zeros(self._weights.n_rows, bool)
        all_cluster_ids[members], in_scope[members] = cluster_ids, True
        siblings = SiblingClusters(all_cluster_ids, in_scope)
        phrases, keywords = find_phrase_candidates(self._phrases, self._weights, siblings)
        combined = map(add, find_section_candidates(self._sections, siblings), phrases, strict=True)
        ranked = (
            sorted(candidates, key=attrgetter("score"), reverse=True) for candidates in combined
        )
        return list(
            map(
                LabelCandidates,
                ranked,
                keywords,
                np.bincount(cluster_ids + 1)[1:].tolist(),
                strict=True,
            )
        )

    def label_clusters(
        self, candidates: list[LabelCandidates], used_labels: Iterable[Label], thresholds: Array
    ) -> list[Label | None]:
        """Return each cluster's label, or None if no candidate meets its entry in `thresholds`.

        `thresholds` is an (n_clusters,) array of LabelThreshold. No label repeats one of
        `used_labels`.
        """
        acceptable = list(
            map(LabelCandidates.filter_candidates, candidates, thresholds.tolist(), strict=True)
        )
        return self._choose_labels(acceptable, [label.stems for label in used_labels])

    def label_topics(self, cluster_ids: Array, used_labels: Iterable[str]) -> list[Label | None]:
        """Return a label or None for each cluster in the (n_results,) `cluster_ids`.

        A cluster without a candidate that meets the STRICT threshold gets a list of up to three
        phrases.
        """
        candidates, used_stems = [], [*map(self._extract_stems, used_labels)]
        for cluster_id, cluster_candidates in enumerate(
            self.find_candidates(np.arange(len(cluster_ids)), cluster_ids)
        ):
            members = (cluster_ids == cluster_id).astype(np.float32)
            compound = build_compound_candidate(
                cluster_candidates.candidates, members, self._extract_stems, used_stems
            )
            strict = cluster_candidates.filter_candidates(LabelThreshold.STRICT).candidates
            candidates.append(replace(cluster_candidates, candidates=[*strict, compound]))
        return self._choose_labels(candidates, used_stems)

    def _choose_labels(
        self, candidates: list[LabelCandidates], used_stems: list[StemSet]
    ) -> list[Label | None]:
        """Choose labels that repeat neither `used_stems`, "Other", nor the only site's name."""
        reserved_stems = [self._extract_stems(OTHER_LABEL), *self._sole_site_stems, *used_stems]
        return choose_labels(candidates, self._extract_stems, reserved_stems, self._generic_stems)

    def group_by_label(self, members: Array, is_unassigned: Array) -> Array:
        """Group the unassigned results that share a section, a list or a title phrase.

        `members` (positions) and `is_unassigned` are (n_members,). Return an (n_groups, n_members)
        mask. Groups are chosen greedily, largest first, and do not overlap.
        """
        mask_sets = (
            build_leaf_masks(self._sections, self._weights.n_rows),
            build_title_phrase_masks(self._phrases),
        )
        masks, groups = np.vstack(mask_sets)[:, members], []
        # Skip a name that mostly occurs outside `is_unassigned`, as it would not be distinctive.
        masks = masks[2 * (masks & is_unassigned).sum(axis=1) >= masks.sum(axis=1)] & is_unassigned
        while (sizes := masks.sum(axis=1)).max(initial=0) >= _MIN_GROUP_SIZE:
            groups.append(masks[sizes.argmax()].copy())
            masks &= ~groups[-1]
        return np.array(groups, bool).reshape(-1, len(members))


def _collect_sections(structure: SiteStructure) -> list[SiteSection]:
    """Return the lists and sections that have a usable name and at least two results."""
    subsection_sizes = Counter[Path]()
    for path, items in structure.sections.items():
        subsection_sizes[path[:-1]] += len(items)
    lists = (
        SiteSection(clean_title(name), items, (), True)
        for (_, name), items in structure.lists.items()
    )
    sections = (
        SiteSection(clean_title(path[-1]), items, path, 2 * subsection_sizes[path] < len(items))
        for path, items in structure.sections.items()
    )
    return [
        section
        for section in chain(lists, sections)
        if len(section.item_indices) > 1 and is_usable_name(section.name)
    ]


def is_usable_name(title: str) -> bool:
    """Return whether `title` has a letter, and is not a placeholder such as "<no title>"."""
    return bool(_NAME_PATTERN.match(title))


@lru_cache(10_000)
def clean_title(title: str) -> str:
    """Return `title` without its numbering and, if it is long, without its subtitle."""
    name = title[numbering.end() :] if (numbering := _NUMBERING_PATTERN.match(title)) else title
    return _SUBTITLE_SEPARATOR.split(name)[0] if len(name) > _MAX_NAME_LENGTH else name


@lru_cache(10_000)
def _extract_stems(text: str, language: str) -> StemSet:
    """Return the stems of the words of `text`, without stop words unless it has only those."""
    words, stop_words = fold_words(split_words(text)[0]), get_text_stop_words(language)
    return frozenset(
        compute_stems([word for word in words if word not in stop_words] or words, language)
    )
