"""Read access to the topic tree that an index stores."""

from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.query.clauses import QueryError


class Topic(msgspec.Struct):
    """A topic, which `id` identifies in URLs. `examples` are the ids of its most typical pages.

    A topic with `is_rest` holds the pages that match none of its sibling topics.
    """

    id: str
    label: str
    size: int
    keywords: list[str]
    examples: list[str]
    subtopics: list[Topic]
    is_rest: bool = False


class Topics(msgspec.Struct):
    """The topic tree. Each page is in one topic, and in one of that topic's subtopics, if any."""

    pages: int
    topics: list[Topic]

    def find_path(self, topic_id: str) -> list[Topic]:
        """Return the topics from the top level down to `topic_id`, or raise NoSuchTopicError."""
        path, level = [], self.topics
        while found := next(
            (topic for topic in level if f"{topic_id}/".startswith(f"{topic.id}/")), None
        ):
            path.append(found)
            level = found.subtopics
        if not path or path[-1].id != topic_id:
            raise NoSuchTopicError(topic_id)
        return path


class StoredTopics(msgspec.Struct):
    """The serialized tree. `leaves` maps each topic id to its half-open range of leaf numbers."""

    topics: Topics
    leaves: dict[str, tuple[int, int]]


class NoSuchTopicError(QueryError):
    def __init__(self, topic_id: str) -> None:
        super().__init__(f"There is no topic “{topic_id}”. The topics may have changed.")


def read_topics(index: Index) -> Topics:
    """Return the topic tree of `index`, which is empty if none was built."""
    return _decode_topics(index).topics


def compute_topic_mask(index: Index, topic_id: str) -> Array:
    """Return an (n_pages,) mask of the pages in a topic, or raise NoSuchTopicError."""
    if not index.topics or not (leaf_range := _decode_topics(index).leaves.get(topic_id)):
        raise NoSuchTopicError(topic_id)
    return np.asarray(
        (index.topics.leaves >= leaf_range[0]) & (index.topics.leaves < leaf_range[1])
    )


def walk_topics(topics: Iterable[Topic]) -> Iterator[Topic]:
    """Yield `topics` and all their descendants in preorder."""
    for topic in topics:
        yield topic
        yield from walk_topics(topic.subtopics)


def _decode_topics(index: Index) -> StoredTopics:
    if not index.topics:
        return StoredTopics(Topics(len(index), []), {})
    return msgspec.msgpack.decode(index.topics.tree.data, type=StoredTopics)
