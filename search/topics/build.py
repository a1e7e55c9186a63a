"""Building an index's topic tree, or updating the previous tree with the new pages."""

from dataclasses import dataclass

import msgspec
import numpy as np

from clustering.algorithms.registry import DEFAULT_ALGORITHM, Method
from indexer.analysis.languages import normalize_case
from indexer.analysis.tokenizer import split_words
from indexer.index.columns import TopicColumns
from indexer.index.reader import Index
from indexer.util.arrays import Array
from indexer.util.progress import ProgressCallback, ignore_progress
from search.features.page_features import PageFeatures
from search.features.term_weights import TermWeights
from search.ranking.matches import Matcher
from search.topics.by_content import find_cluster_topics
from search.topics.by_outline import find_section_topics
from search.topics.division import TopicSplit
from search.topics.summary import summarize_topics
from search.topics.tree import StoredTopics, walk_topics

SAMPLE_SIZE_BY_DEPTH = (800, 300, 150)
MIN_SPLIT_SIZE_BY_DEPTH = (6, 40, 80)
# The topics are rebuilt once more than this fraction of the pages was added or removed.
_MAX_CHURN = 0.25
# The pages outside the chosen sections are clustered only if there are at least this many.
_MIN_UNSECTIONED_PAGES = 20


class TopicModel(msgspec.Struct):
    """The stored state from which an update assigns new pages to the existing topics.

    division: the top-level split.
    sizes: each topic's page count when the model was built, by topic id.
    pages: the collection's page count when the model was built.
    sites: the keys of the sites' names.
    churn: the number of pages added or removed since then.
    """

    division: TopicSplit
    sizes: dict[str, int]
    pages: int
    sites: list[int]
    churn: int = 0


def find_topics(
    index: Index,
    previous_index: Index | None = None,
    progress: ProgressCallback = ignore_progress,
    method: Method | None = None,
    query_terms: Array | None = None,
) -> TopicColumns:
    """Return the topic tree of `index`, and each page's leaf topic.

    Reuse the topics of `previous_index`, which `index` replaces, if they are still valid.
    `query_terms` are term ids that all pages share, and are ignored.
    """
    terms = np.empty(0, int) if query_terms is None else query_terms
    features = PageFeatures(index, terms, bool(index.manifest.model))
    method = method or Method.from_name(DEFAULT_ALGORITHM)
    if previous_index is not None and (
        updated := _TopicBuilder(features, method, progress).update_topics(previous_index)
    ):
        return updated
    return _TopicBuilder(features, method, progress).build_topics()


@dataclass
class _TopicBuilder:
    """Assigns each page of an index to a leaf topic. An instance serves one build or update."""

    features: PageFeatures
    method: Method
    progress: ProgressCallback

    def __post_init__(self) -> None:
        self._index, self._leaf_count = self.features.index, 0
        self._leaves = np.full(len(self._index.live), -1, np.int32)
        self._typicality = np.zeros(len(self._index.live), np.float32)

    def build_topics(self) -> TopicColumns:
        """Build the topic tree from scratch."""
        canonical_pages = _find_canonical_pages(self._index)
        (pages,) = self._index.live.nonzero()
        unassigned = pages[canonical_pages[pages] == pages]
        split = self._find_split(unassigned, []) or TopicSplit()
        self._build_subtree(split, unassigned, [])
        self._leaves[pages] = self._leaves[canonical_pages[pages]]
        stored = summarize_topics(self._index, split, self._leaves, self._typicality)
        return self._serialize_topics(
            stored,
            TopicModel(split, _get_topic_sizes(stored), len(pages), _get_site_keys(self._index)),
        )

    def update_topics(self, previous_index: Index) -> TopicColumns | None:
        """Keep the topics of `previous_index`, and assign the new pages to them.

        Return None if those topics no longer describe the collection.
        """
        index = self._index
        if (
            not previous_index.topics
            or previous_index.manifest.model_digest != index.manifest.model_digest
        ):
            return None
        model = msgspec.msgpack.decode(previous_index.topics.samples.data, type=TopicModel)
        current_pages, previous_pages = _match_pages(index, previous_index)
        model.churn += max(len(index), len(previous_index)) - len(current_pages)
        if model.churn > _MAX_CHURN * model.pages or model.sites != _get_site_keys(index):
            return None
        has_lost_text = not np.isin(
            previous_index.fingerprints[previous_index.live], index.fingerprints[index.live]
        ).all()
        if has_lost_text and not _prune_keywords(model.division, Matcher(index)):
            return None
        self._leaves[current_pages] = previous_index.topics.leaves[previous_pages]
        self._typicality[current_pages] = previous_index.topics.typicality[previous_pages]
        canonical_pages = _find_canonical_pages(index)
        (new_pages,) = (index.live & (self._leaves < 0)).nonzero()
        self._assign_pages(model.division, new_pages[canonical_pages[new_pages] == new_pages])
        self._leaves[new_pages] = self._leaves[canonical_pages[new_pages]]
        stored = summarize_topics(index, model.division, self._leaves, self._typicality)
        sizes = _get_topic_sizes(stored)
        # A topic loses half of its pages if its subject was removed or its section was renamed.
        is_any_lost = any(2 * sizes.get(topic, 0) < size for topic, size in model.sizes.items())
        return None if is_any_lost else self._serialize_topics(stored, model)

    def _build_subtree(self, split: TopicSplit, pages: Array, ancestor_labels: list[str]) -> None:
        """Assign `pages` to the subtopics of `split`, and split those recursively.

        Leaves are numbered depth-first, so that each topic covers a contiguous range.
        """
        subtopic_indices = split.assign_pages(self.features, pages)
        for subtopic_index, subtopic in enumerate([*split.subtopics, split.rest]):
            members = pages[subtopic_indices == subtopic_index]
            path = [*ancestor_labels, subtopic.label]
            subtopic.first_leaf = self._leaf_count
            subtopic.below = self._find_split(members, path) if subtopic.label else None
            if subtopic.below:
                self._build_subtree(subtopic.below, members, path)
            else:
                self._add_to_leaf(members, self._leaf_count)
                self._leaf_count += 1
                self.progress("Finding topics", int((self._leaves >= 0).sum()), len(self._index))
            subtopic.end_leaf = self._leaf_count

    def _assign_pages(self, split: TopicSplit, pages: Array) -> None:
        """Pass `pages` down the existing tree from `split` to their leaves."""
        subtopic_indices = split.assign_pages(self.features, pages)
        subtopics = [*split.subtopics, split.rest]
        for subtopic_index in np.unique(subtopic_indices).tolist():
            if child_split := subtopics[subtopic_index].below:
                self._assign_pages(child_split, pages[subtopic_indices == subtopic_index])
            else:
                self._add_to_leaf(
                    pages[subtopic_indices == subtopic_index], subtopics[subtopic_index].first_leaf
                )

    def _find_split(self, pages: Array, ancestor_labels: list[str]) -> TopicSplit | None:
        """Split `pages` into subtopics: by site sections, and the remainder by clustering.

        Return None at the maximum depth, for too few pages, or if no subtopic is found.
        """
        depth = len(ancestor_labels)
        if depth == len(SAMPLE_SIZE_BY_DEPTH) or len(pages) < MIN_SPLIT_SIZE_BY_DEPTH[depth]:
            return None
        split = TopicSplit(find_section_topics(self.features, pages, ancestor_labels))
        site_metadata = self._index.placements
        unsectioned = pages[split.assign_pages(self.features, pages) == len(split.parts)]
        unsectioned = unsectioned[
            site_metadata.is_part[unsectioned] | ~site_metadata.is_listing[unsectioned]
        ]
        if len(unsectioned) >= (
            _MIN_UNSECTIONED_PAGES if split.parts else MIN_SPLIT_SIZE_BY_DEPTH[0]
        ):
            used_labels = [*ancestor_labels, *(section.label for section in split.parts)]
            found = find_cluster_topics(
                self.features, self.method, unsectioned, SAMPLE_SIZE_BY_DEPTH[depth], used_labels
            )
            split.clusters, split.sample = found
        return split if split.subtopics else None

    def _add_to_leaf(self, pages: Array, leaf: int) -> None:
        """Add `pages` to `leaf`, and recompute the typicality of all its pages.

        Typicality is a normalized rank within the leaf, so a topic lists each leaf's top pages
        first.
        """
        if not len(pages):
            return
        self._leaves[pages] = leaf
        index = self._index
        (pages,) = (self._leaves == leaf).nonzero()
        centrality = TermWeights.from_pages(
            index, pages, self.features.query_terms
        ).compute_centrality()
        is_listing_or_copy = index.placements.is_listing[pages] | (
            index.placements.copy_ranks[pages] > 0
        )
        order = np.lexsort((index.pages.keys[pages], -centrality, is_listing_or_copy))
        self._typicality[pages[order]] = 1 - (np.arange(len(pages)) + 1) / (len(pages) + 1)
        self._typicality[pages[is_listing_or_copy]] = 0

    def _serialize_topics(self, stored: StoredTopics, model: TopicModel) -> TopicColumns:
        """Return the index columns, with `stored` and `model` encoded as MessagePack."""
        packed = (
            np.frombuffer(msgspec.msgpack.encode(struct), np.uint8) for struct in (stored, model)
        )
        return TopicColumns(self._leaves, self._typicality, *packed)


def _prune_keywords(split: TopicSplit, matcher: Matcher) -> bool:
    """Remove the keywords below `split` that no longer occur in any page.

    Return False if a cluster's label no longer occurs either, in which case the tree is invalid.
    """

    def is_indexed(text: str) -> bool:
        return not text or bool(matcher.match_phrase(split_words(normalize_case(text))[0]).terms)

    for subtopic in split.subtopics:
        subtopic.keywords = list(filter(is_indexed, subtopic.keywords))
    return all(is_indexed(cluster.label) for cluster in split.clusters) and all(
        _prune_keywords(subtopic.below, matcher) for subtopic in split.subtopics if subtopic.below
    )


def _match_pages(index: Index, previous_index: Index) -> tuple[Array, Array]:
    """Return two aligned arrays of page numbers, for the pages that are in both indexes.

    An edited page is included only if its title and sections are unchanged.
    """
    current_pages, previous_pages = np.flatnonzero(index.live), np.flatnonzero(previous_index.live)
    _, current_indices, previous_indices = np.intersect1d(
        index.pages.keys[current_pages],
        previous_index.pages.keys[previous_pages],
        return_indices=True,
    )
    current_pages, previous_pages = current_pages[current_indices], previous_pages[previous_indices]
    is_same = index.fingerprints[current_pages] == previous_index.fingerprints[previous_pages]
    edited, edited_previous = current_pages[~is_same], previous_pages[~is_same]
    titles = zip(
        index.pages.titles.take(edited),
        previous_index.pages.titles.take(edited_previous),
        strict=True,
    )
    has_same_sections = (
        index.placements.parts[edited] == previous_index.placements.parts[edited_previous]
    ).all(axis=1)
    is_same[~is_same] = has_same_sections & np.array([new == old for new, old in titles], bool)
    return current_pages[is_same], previous_pages[is_same]


def _find_canonical_pages(index: Index) -> Array:
    """Return the (n_pages,) preferred page among each page's copies and translations.

    A page gets the topic of that page.
    """
    site_metadata, canonical_pages = index.placements, np.arange(len(index.live))
    (related,) = (index.live & (site_metadata.families != 0)).nonzero()
    related = related[np.lexsort((index.pages.keys[related], site_metadata.copy_ranks[related]))]
    _, first_indices, family_indices = np.unique(
        site_metadata.families[related], return_index=True, return_inverse=True
    )
    canonical_pages[related] = related[first_indices[family_indices]]
    return canonical_pages


def _get_site_keys(index: Index) -> list[int]:
    """Return the ascending keys of the names of the sites that have live pages."""
    return [key for key in np.unique(index.placements.parts[index.live, 0]).tolist() if key]


def _get_topic_sizes(stored: StoredTopics) -> dict[str, int]:
    """Return the page count of each topic by id, without the remainder topics."""
    return {
        topic.id: topic.size for topic in walk_topics(stored.topics.topics) if not topic.is_rest
    }
