"""Conversion of the stored topic tree to the API's topics, with ids, sizes and examples."""

import unicodedata

import numpy as np

from indexer.index.reader import Index
from indexer.util.arrays import Array, select_top_k
from search.responses import OTHER_LABEL
from search.topics.division import Subtopic, TopicSplit
from search.topics.tree import StoredTopics, Topic, Topics

N_EXAMPLES = 5


def summarize_topics(
    index: Index, split: TopicSplit, leaves: Array, typicality: Array
) -> StoredTopics:
    """Return the topics below `split`, largest first at each level, without empty ones.

    `leaves` and `typicality` are (n_pages,): each page's leaf number, and its rank in that leaf.
    """
    (pages,) = index.live.nonzero()
    leaf_ranges: dict[str, tuple[int, int]] = {}
    pages = pages[np.argsort(leaves[pages], kind="stable")]
    sorted_leaves = leaves[pages]

    def build_topics(split: TopicSplit, prefix: str, rest_label: str) -> list[Topic]:
        labeled = [
            build_topic(child, child.label, prefix) for child in split.subtopics if child.label
        ]
        rest = build_topic(split.rest, rest_label if labeled else "All pages", prefix)
        rest.is_rest = True
        return [
            topic for topic in [*sorted(labeled, key=lambda topic: -topic.size), rest] if topic.size
        ]

    def build_topic(subtopic: Subtopic, label: str, prefix: str) -> Topic:
        topic_id, leaf_range = prefix + _build_slug(label), (subtopic.first_leaf, subtopic.end_leaf)
        while topic_id in leaf_ranges:
            topic_id += "-"
        leaf_ranges[topic_id] = leaf_range
        topic_pages = np.sort(pages[slice(*sorted_leaves.searchsorted(leaf_range))])
        examples = index.pages.ids.take(
            topic_pages[select_top_k(typicality[topic_pages], N_EXAMPLES)]
        )
        children = (
            build_topics(subtopic.below, f"{topic_id}/", f"More in {label}")
            if subtopic.below
            else []
        )
        return Topic(topic_id, label, len(topic_pages), subtopic.keywords, examples, children)

    return StoredTopics(Topics(len(pages), build_topics(split, "", OTHER_LABEL)), leaf_ranges)


def _build_slug(label: str) -> str:
    """Return `label` in lowercase, with hyphens between its runs of letters, marks and digits."""
    kept = (
        character if unicodedata.category(character)[0] in "LMN" else " "
        for character in label.lower()
    )
    return "-".join("".join(kept).split()) or "topic"
