"""How much of the index a writer rebuilds."""

from enum import Enum, auto


class PublishMode(Enum):
    #: Index only the pages that have changed.
    UPDATE = auto()
    #: Do a full build, so that no file retains the text of a deleted page.
    PURGE = auto()
    #: Like PURGE, and also recompute all derived data, including site structure and topics.
    REBUILD = auto()
