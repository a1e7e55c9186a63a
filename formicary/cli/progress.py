"""Displays the progress of long operations."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from time import monotonic

import click

from indexer.util.progress import ProgressCallback

_LOG_INTERVAL_SECONDS = 5


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    """Yield a callback that shows progress on stderr: bars on a TTY, or else periodic lines."""
    with ExitStack() as stack:
        # Rich is slow to import, so the display is created at the first progress report.
        get_display = cache(
            lambda: (
                stack.enter_context(_show_progress_bars())
                if sys.stderr.isatty()
                else _create_progress_logger()
            )
        )
        yield lambda stage, done, total: get_display()(stage, done, total)


@contextmanager
def _show_progress_bars() -> Iterator[ProgressCallback]:
    """Yield a callback that draws one progress bar for each stage."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        get_task = cache(bars.add_task)
        yield lambda stage, done, total: bars.update(get_task(stage), completed=done, total=total)


def _create_progress_logger() -> ProgressCallback:
    """Return a callback that prints at most one line every `_LOG_INTERVAL_SECONDS`."""
    last_logged = monotonic()

    def log_progress(stage: str, done: int, total: int | None) -> None:
        nonlocal last_logged
        if monotonic() - last_logged > _LOG_INTERVAL_SECONDS:
            last_logged = monotonic()
            click.echo(f"{stage}: {done:,}" + (f" of {total:,}" if total else ""), err=True)

    return log_progress
