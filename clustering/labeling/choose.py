"""Selection of each cluster's best label candidate that duplicates no other label."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from clustering.labeling.candidates import Candidate, KeywordGetter, LabelThreshold
from clustering.partition import Array

#: The stems of a label's words, without stop words. Labels with equal stems are duplicates.
type StemSet = frozenset[str]

# If a cluster's candidate is already a sibling's label, the two clusters merge, unless the cluster
# has another candidate with this fraction of the score.
_MIN_ALTERNATIVE_RATIO = 0.7
_MIN_COVERAGE_TO_MERGE = 2 / 3
_MAX_COMPOUND_PHRASES = 3
_MIN_COMPOUND_COVERAGE = 0.2
_REDUNDANCY_PENALTY = 0.7


@dataclass(frozen=True)
class Label:
    """A cluster's label. Two labels are equal if their text and stems are.

    fits: (n_items,) degree to which each item matches the label, in [0, 1].
    section_path: the path of the site section that the label names, or ().
    """

    text: str
    stems: StemSet
    get_keywords: KeywordGetter = field(compare=False)
    score: float = field(compare=False)
    fits: Array = field(compare=False)
    section_path: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class LabelCandidates:
    """One cluster's `candidates` by descending score. `size` is its number of members."""

    candidates: Sequence[Candidate]
    get_keywords: KeywordGetter
    size: int

    def filter_candidates(self, threshold: LabelThreshold) -> LabelCandidates:
        """Return a copy with only the candidates that meet `threshold`."""
        acceptable = [
            candidate for candidate in self.candidates if candidate.is_acceptable(threshold)
        ]
        return LabelCandidates(acceptable, self.get_keywords, self.size)

    @property
    def priority(self) -> float:
        """The sort key by which large clusters with good candidates choose their labels first."""
        return float(self.candidates[0].score * self.size**0.5) if self.candidates else 0


def choose_labels(
    clusters: Sequence[LabelCandidates],
    extract_stems: Callable[[str], StemSet],
    used_stems: Iterable[StemSet] = (),
    generic_stems: Container[StemSet] = (),
) -> list[Label | None]:
    """Return a label for each of `clusters`, or None for one without a usable candidate.

    Clusters that get the same label are on one subject, and should be merged. A label may add words
    to one of `used_stems`, but not to a sibling's label. A candidate whose stems are in
    `generic_stems` is skipped, unless it is a section's name.
    """
    used_stems = list(used_stems)
    chosen: dict[int, Label | None] = {}

    def choose_label(cluster_candidates: LabelCandidates) -> Label | None:
        merge_label, min_score = None, 0.0
        for candidate in cluster_candidates.candidates:
            if candidate.score < min_score:
                break
            stems = extract_stems(text := candidate.get_text())
            if not stems or any(stems <= used for used in used_stems):
                continue
            if stems in generic_stems and not candidate.is_section:
                continue
            sibling_labels = filter(None, chosen.values())
            conflicts = (label for label in sibling_labels if _is_nested(label.stems, stems))
            if not (conflict := next(conflicts, None)):
                text = text if candidate.is_section else _capitalize_label(text)
                return Label(
                    text,
                    stems,
                    cluster_candidates.get_keywords,
                    candidate.score,
                    candidate.fits,
                    candidate.path,
                )
            can_merge = candidate.is_in_titles and candidate.coverage >= _MIN_COVERAGE_TO_MERGE
            if can_merge and not merge_label and conflict.stems <= stems:
                merge_label = conflict
                min_score = _MIN_ALTERNATIVE_RATIO * max(candidate.score, conflict.score)
        return merge_label

    for cluster in sorted(range(len(clusters)), key=lambda cluster: -clusters[cluster].priority):
        chosen[cluster] = choose_label(clusters[cluster])
    return [chosen[cluster] for cluster in range(len(clusters))]


def build_compound_candidate(
    candidates: Sequence[Candidate],
    members: Array,
    extract_stems: Callable[[str], StemSet],
    used_stems: Iterable[StemSet],
) -> Candidate:
    """Join a few `candidates` into one, such as "Film, music, awards", repeating no used stem.

    `members` is the cluster's (n_items,) indicator vector.
    """
    # A phrase must also match more than one member.
    min_coverage = max(_MIN_COMPOUND_COVERAGE, 1.5 / members.sum())
    frequent = [candidate for candidate in candidates if candidate.coverage >= min_coverage]
    seen_stems = frozenset[str]().union(*used_stems)
    selected: list[Candidate] = []
    fits = np.zeros(len(members))

    def compute_marginal_score(candidate: Candidate) -> float:
        """Return the score of `candidate`, reduced for members that `selected` already covers."""
        member_fits = members * candidate.fits
        return float(
            (candidate.match + candidate.score)
            * (1 - _REDUNDANCY_PENALTY * (member_fits @ fits) / member_fits.sum())
        )

    for _ in range(_MAX_COMPOUND_PHRASES):
        unused = [
            candidate
            for candidate in frequent
            if not extract_stems(candidate.get_text()) & seen_stems
        ]
        if best := max(unused, key=compute_marginal_score, default=None):
            selected.append(best)
            seen_stems = seen_stems | extract_stems(best.get_text())
            fits = np.maximum(fits, best.fits)
    text = ", ".join(candidate.get_text() for candidate in selected)
    score = sum(candidate.score for candidate in selected)
    return Candidate(
        partial(str, text), fits, 0, score / _MAX_COMPOUND_PHRASES, 0, is_in_titles=False
    )


def _is_nested(first: StemSet, second: StemSet) -> bool:
    """Return whether either set is a subset of the other."""
    return first <= second or second <= first


def _capitalize_label(text: str) -> str:
    """Capitalize `text` if its first word consists of lowercase letters."""
    # Names such as os.path, iPhone and anti-Semitic keep their spelling.
    first_word = text.split(" ", 1)[0].replace("-", "").rstrip(",")
    return text[0].upper() + text[1:] if first_word.isalpha() and first_word.islower() else text
