"""Topics of any number of raw documents, computed through a temporary index."""

from collections.abc import Sequence

import numpy as np

from clustering.algorithms.registry import Method
from indexer.index.build import build_temporary_index
from indexer.page import Page
from indexer.util.progress import ProgressCallback
from search.clusters.external import MAX_TEXT_CHARACTERS, ExternalDocument, extract_plain_text
from search.query.parser import parse_query_string
from search.ranking.dot_product import collect_terms, rank_pages
from search.ranking.matches import Matcher
from search.responses import Cluster, Clusters, Member
from search.topics.build import find_topics
from search.topics.tree import Topic, compute_topic_mask, read_topics


def cluster_as_topics(
    documents: Sequence[ExternalDocument],
    query: str,
    method: Method,
    subclusters: bool,
    model: str,
    progress: ProgressCallback,
) -> Clusters:
    """Build a topic tree of `documents`, and return it as Clusters with memberships of 1.

    Each document is in one cluster at each level. The terms of `query` are ignored, `subclusters`
    includes the lower levels, and `model` names an embedding model or is empty.
    """
    pages = (
        Page(
            str(number),
            title=extract_plain_text(document.title),
            text=extract_plain_text(document.snippet),
        )
        for number, document in enumerate(documents)
    )
    with build_temporary_index(pages, len(documents), model, progress) as index:
        query_matches = rank_pages(
            index, Matcher(index), parse_query_string(query[:MAX_TEXT_CHARACTERS], False), 1
        ).matches
        index.topics = find_topics(index, None, progress, method, collect_terms(query_matches))

        def get_positions(topic: Topic) -> list[int]:
            return list(np.flatnonzero(compute_topic_mask(index, topic.id)).tolist())

        def build_cluster(topic: Topic) -> Cluster:
            members = [Member(position, 1.0) for position in get_positions(topic)]
            children = list(map(build_cluster, topic.subtopics if subclusters else []))
            return Cluster(topic.label, members, topic.keywords, int(topic.examples[0]), children)

        topics = read_topics(index).topics
        rest = [topic for topic in topics if topic.is_rest]
        other = [position for topic in rest for position in get_positions(topic)]
        return Clusters([build_cluster(topic) for topic in topics if topic not in rest], other)
