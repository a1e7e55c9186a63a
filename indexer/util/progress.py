"""The callback through which long-running operations report progress."""

from collections.abc import Callable

#: Called with the stage's name, the number of completed items, and the total if it is known.
type ProgressCallback = Callable[[str, int, int | None], None]


def ignore_progress(stage: str, done: int, total: int | None) -> None:
    """Discard a progress report. This is the default callback."""
