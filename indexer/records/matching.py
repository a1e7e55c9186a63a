"""Decides which stored record, if any, each incoming row is a new version of.

A wrong match overwrites a record, and a missed one leaves a duplicate. So weak evidence, such as an
equal title, counts only after most rows have shown that the file is a version of the stored one.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from operator import ne
from typing import Self

from rapidfuzz.distance import Indel

from indexer.store.records import Record
from indexer.util.digest import compute_digest

_TEXT_PREFIX_CHARACTERS = 200
_MIN_PREFIX_SIMILARITY = 0.85
_MIN_SAME_TITLE_FRACTION = 0.9


@dataclass(frozen=True, slots=True, eq=False)
class Signature:
    """The attributes by which records are compared.

    `text`, `byline` (authors and date) and `extra_fields` are digests, or 0 if empty.
    """

    id: str
    source: str
    key: str
    url: str
    title: str
    text: int
    byline: int
    extra_fields: int
    text_prefix: str

    @classmethod
    def from_record(cls, record: Record) -> Self:
        page, extra_texts = record.page, sorted(record.page.secondary_texts)
        return cls(
            *(page.id, record.source, record.key, page.url, page.title),
            text=compute_digest(page.text) if page.text else 0,
            byline=compute_digest(page.authors, page.published) if page.authors else 0,
            extra_fields=compute_digest(extra_texts) if extra_texts else 0,
            text_prefix=page.text[:_TEXT_PREFIX_CHARACTERS],
        )

    def get_content(self) -> tuple[Hashable, ...]:
        """Return a value that is equal for records with identical content."""
        return self.url, self.title, self.text, self.byline, self.extra_fields


#: Maps an incoming row to the stored record that it replaces.
type Matches = dict[Signature, Signature]
#: Returns the value on which rows are matched, or a falsy value if it does not apply to the row.
type Feature = Callable[[Signature], Hashable]

# These identify a record whichever file it is in: it is equal, or is the same cited work.
_GLOBAL_FEATURES: tuple[Feature, ...] = (
    Signature.get_content,
    lambda row: row.byline and row.url and (row.url, row.title),
    lambda row: row.byline and row.text and (row.url, row.title, row.text, row.byline),
)
# These identify a record within one file, whatever its other columns hold.
_FILE_FEATURES: tuple[Feature, ...] = (
    lambda row: row.url and (row.url, row.title),
    lambda row: (row.url, row.title, row.text, row.byline),
)
# One of these survives an edit of the URL, the title, the text or the authors.
_EDIT_FEATURES: tuple[Feature, ...] = (
    lambda row: row.text and (row.title, row.text),
    lambda row: row.title and (row.title, row.byline),
    lambda row: row.text and (row.text, row.byline),
)


def match_by_key(rows: Iterable[Signature], stored: Iterable[Signature], verify: bool) -> Matches:
    """Pair `rows` with the `stored` records of one source that have the same key.

    Unrelated files often use the same ids. So with `verify`, return no pairs unless most of them
    have similar content, or nearly all have the same title.
    """
    pairs = _match_by_features([lambda row: row.key], rows, stored)
    if not verify or 2 * sum(starmap(_has_similar_content, pairs.items())) > len(pairs):
        return pairs
    same_title_count = sum(bool(new.title) and new.title == old.title for new, old in pairs.items())
    return pairs if same_title_count >= _MIN_SAME_TITLE_FRACTION * len(pairs) else {}


def match_within_file(rows: Iterable[Signature], stored: Iterable[Signature]) -> Matches:
    """Pair `rows` with `stored` records that differ from them only in their other columns."""
    return _match_by_features(_GLOBAL_FEATURES + _FILE_FEATURES, rows, stored)


def match_by_content(
    rows: Sequence[Signature],
    stored: Sequence[Signature],
    known_matches: Matches,
    is_same_path: bool,
) -> Matches:
    """Pair `rows` with the `stored` records of one source, both in file order.

    `known_matches` holds this source's matches by key, and is included in the result.
    `is_same_path` is whether `stored` came from the same file as `rows`.
    """
    certain = _match_by_features(_GLOBAL_FEATURES, rows, stored, known_matches)
    likely = _match_by_features(_FILE_FEATURES, rows, stored, certain)
    edit_features = (*_EDIT_FEATURES, lambda row: is_same_path and row.extra_fields)
    unique_features = [_restrict_to_unique(feature, rows, stored) for feature in edit_features]
    pairs = {
        new: old
        for new, old in _match_by_features(unique_features, rows, stored, likely).items()
        if new in likely or _is_plausible_edit(new, old)
    }
    # Cited works often share a title such as "Editorial", so they alone are no evidence.
    has_evidence = likely or (is_same_path and not any(row.byline for row in pairs))
    margin = 2 * len(pairs) - min(len(rows), len(stored))
    if not (has_evidence and margin >= (0 if is_same_path else 1)):
        return likely if is_same_path else certain
    return _match_by_position(rows, stored, pairs) if is_same_path else pairs


def _has_similar_content(first: Signature, second: Signature) -> bool:
    """Return whether two records have nearly the same text prefix, or no text and one title."""
    if not (first.text_prefix and second.text_prefix):
        return bool(first.title) and first.title == second.title
    similarity = Indel.normalized_similarity(first.text_prefix.split(), second.text_prefix.split())
    return similarity >= _MIN_PREFIX_SIMILARITY


def _is_plausible_edit(new: Signature, old: Signature) -> bool:
    """Return whether `new` keeps the title or text of `old`, or differs from it in only one part.

    Cited works with different URLs are always different records.
    """
    if new.byline and new.url and old.url and new.url != old.url:
        return False
    keeps_content = (new.title and new.title == old.title) or (new.text and new.text == old.text)
    return (
        bool(keeps_content) or sum(map(ne, new.get_content(), old.get_content(), strict=True)) <= 1
    )


def _restrict_to_unique(feature: Feature, *groups: Iterable[Signature]) -> Feature:
    """Return a version of `feature` that gives None for values repeated within any of `groups`."""
    counts = (Counter(map(feature, group)) for group in groups)
    repeated = {value for group in counts for value, count in group.items() if count > 1}
    return lambda row: None if feature(row) in repeated else feature(row)


def _match_by_features(
    features: Iterable[Feature],
    rows: Iterable[Signature],
    stored: Iterable[Signature],
    known_matches: Mapping[Signature, Signature] = {},
) -> Matches:
    """Extend `known_matches` with the unmatched pairs that agree on a feature, tried in order."""
    pairs, rows, stored = dict(known_matches), list(rows), list(stored)
    for feature in features:
        matched, candidates = set(pairs.values()), defaultdict[Hashable, deque[Signature]](deque)
        for old in stored:
            if old not in matched and (value := feature(old)):
                candidates[value].append(old)
        for new in rows:
            if new not in pairs and (queue := candidates.get(feature(new))):
                pairs[new] = queue.popleft()
    return pairs


def _match_by_position(
    rows: Sequence[Signature], stored: Sequence[Signature], known_matches: Matches
) -> Matches:
    """Extend `known_matches` like a diff: pair unmatched rows that follow the same match."""
    anchors = _find_anchors(rows, known_matches) | _find_anchors(
        stored, {old: old for old in known_matches.values()}
    )
    pairs = _match_by_features(
        [lambda row: not row.byline and anchors[row]], rows, stored, known_matches
    )
    return {
        new: old
        for new, old in pairs.items()
        if new in known_matches or _is_plausible_edit(new, old)
    }


def _find_anchors(rows: Collection[Signature], matches: Matches) -> dict[Signature, Hashable]:
    """Map each of `rows` to the match of the last matched row before it, or to "start"."""
    anchor: Hashable = "start"
    return {row: (anchor := matches.get(row, anchor)) for row in rows}
