"""The word lookups that spelling correction and completion need from a backend."""

from collections.abc import Iterable
from typing import Protocol


class Vocabulary(Protocol):
    """The words of an index, restricted to the pages that pass a query's filters."""

    def count_pages(self, texts: list[str]) -> list[int]:
        """Return the document frequency of each word or space-separated phrase in `texts`."""

    def find_similar_words(self, word: str, max_edits: int) -> Iterable[str]:
        """Return the words that start with `word` or are within `max_edits`, most likely first."""

    def find_completions(self, prefix: str) -> Iterable[str]:
        """Return the most frequent words that start with `prefix`."""

    def has_completions(self, prefix: str) -> bool:
        """Return whether any word starts with `prefix`."""

    def find_next_words(self, previous_word: str, separator: int, prefix: str) -> list[str]:
        """Return the words that start with `prefix` and follow `previous_word` and `separator`."""
