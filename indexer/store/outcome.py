"""The outcome of crawling one URL."""

from enum import StrEnum


class Outcome(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"
    UNCHANGED = "unchanged"
    FAILED = "failed"
    SKIPPED = "skipped"
    HELD = "held"  # its removal is deferred, because it is part of a mass removal
