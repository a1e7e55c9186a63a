"""The scheduler process, which applies config changes and recrawls sites while `serve` runs."""

import os
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crawler.parent_watch import exit_with_parent
from formicary.cli import output
from formicary.collection import Formicary
from formicary.data_directory import DataDirectory
from formicary.live_config import LiveConfig
from formicary.schedule import find_due_sites
from indexer.store.site_state import CrawlReport
from indexer.util.errors import FormicaryError
from webui.query_log import QueryLog

_PID_VARIABLE = "FORMICARY_SCHEDULER"
_POLL_SECONDS = 1
_RETRY_SECONDS = 60
_VERIFY_INTERVAL_SECONDS = 3600


@contextmanager
def run_scheduler(
    config_path: Path | None, data_directory: DataDirectory, runtime_directory: Path
) -> Iterator[None]:
    """Run the scheduler in a child process for the duration of the `with` block."""
    command = [sys.executable, "-P", "-m", __name__, str(runtime_directory), str(config_path or "")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
        os.environ[_PID_VARIABLE] = str(process.pid)  # for the workers, which are forks
        try:
            yield
        finally:
            process.kill()
            _get_error_path(data_directory, process.pid).unlink(missing_ok=True)


def get_scheduler_error(data_directory: DataDirectory) -> str:
    """Return the current errors of this server's scheduler process, or "" if it has none."""
    pid = int(os.environ[_PID_VARIABLE])
    try:
        os.kill(pid, 0)
        return _get_error_path(data_directory, pid).read_text("utf-8")
    except ProcessLookupError:
        return "The process that crawls has ended. Restart `formicary serve`."
    except OSError:
        return ""


def _get_error_path(data_directory: DataDirectory, pid: int) -> Path:
    """Return the file through which the scheduler process `pid` reports its errors."""
    return data_directory.lock_directory / f"problem-{pid}.txt"


class _Scheduler:
    """Polls for due sites, and crawls each batch in its own thread so that none blocks another."""

    def __init__(self, config_path: Path | None, runtime_directory: Path) -> None:
        self._live_config = LiveConfig(config_path, runtime_directory)
        self._data_directory = DataDirectory(self._live_config.get_collection().data_dir)
        self._running_urls: set[str] = set()
        self._verified_at = self._failed_at = float("-inf")
        self._errors_by_heading: dict[str, str] = {}

    def run_forever(self) -> None:
        while True:
            with self._report_errors("Recrawling is paused"):
                self._poll_once()
            time.sleep(_POLL_SECONDS)

    def _poll_once(self) -> None:
        """Maintain the index, perform requested site removals, and start the due crawls."""
        collection = self._live_config.get_collection()
        if time.monotonic() - self._failed_at > _RETRY_SECONDS:
            with self._report_errors("Indexing is paused for a minute"):
                self._maintain_index(collection)
        states = collection.sites()
        configured_sites = collection.config.sites if collection.config else []
        with self._report_errors("A site removal is delayed"):
            for state in states:
                if state.removal_requested:
                    collection.remove_site(state.url)
        if self._live_config.error:
            raise FormicaryError(self._live_config.error)
        if urls := [
            url for url in find_due_sites(states, configured_sites) if url not in self._running_urls
        ]:
            self._running_urls.update(urls)
            threading.Thread(target=self._crawl_sites, args=(collection, urls), daemon=True).start()

    def _maintain_index(self, collection: Formicary) -> None:
        """Repair the index, or fully verify it every `_VERIFY_INTERVAL_SECONDS`."""
        started = time.monotonic()
        try:
            if started - self._verified_at > _VERIFY_INTERVAL_SECONDS:
                collection.verify()
                with suppress(FormicaryError):  # the Queries page reports this error
                    # Writing also deletes expired queries.
                    QueryLog(self._data_directory.query_log_path).flush_counts()
                self._verified_at = started
            else:
                collection.repair()
        except Exception:
            self._failed_at, self._verified_at = time.monotonic(), float("-inf")
            raise

    def _crawl_sites(self, collection: Formicary, urls: list[str]) -> None:
        """Crawl the due sites at `urls`. After an error, delay their retry by `_RETRY_SECONDS`."""
        unfinished_urls, retry_delay = set(urls), _RETRY_SECONDS

        def handle_report(report: CrawlReport) -> None:
            # This site may fall due again while a slower one still runs.
            output.print_crawl_reports([report], include_errors=True)
            unfinished_urls.discard(report.site)
            self._running_urls.discard(report.site)

        with self._report_errors("Crawling is paused for a minute"):
            collection.crawl_due(only=urls, on_report=handle_report)
            retry_delay = 0
        time.sleep(retry_delay)
        self._running_urls -= unfinished_urls

    @contextmanager
    def _report_errors(self, heading: str) -> Iterator[None]:
        """Catch an exception in the block, and report it on stderr and on the Sites page.

        The message stays on that page until a block with the same `heading` succeeds.
        """
        message = ""
        try:
            yield
        except FormicaryError as error:
            message = f"{heading}: {error}"
        except Exception as error:
            message = f"{heading}, because of a bug in Formicary: {error!r}."
            if message != self._errors_by_heading.get(heading):
                traceback.print_exc()
        if message != self._errors_by_heading.get(heading, ""):
            self._errors_by_heading[heading] = message
            if message:
                output.print_line(message, err=True)
            with suppress(OSError):  # the error may be a full disk
                text = " ".join(filter(None, self._errors_by_heading.values()))
                _get_error_path(self._data_directory, os.getpid()).write_text(text, "utf-8")


if __name__ == "__main__":
    exit_with_parent()
    output.install_log_handler()
    while True:
        with suppress(FormicaryError):  # the config is invalid, which the Sites page reports
            _Scheduler(Path(sys.argv[2]) if sys.argv[2] else None, Path(sys.argv[1])).run_forever()
        time.sleep(_POLL_SECONDS)
