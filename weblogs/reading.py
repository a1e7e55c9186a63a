"""Streams access logs into page views, and counts the skipped lines by reason."""

import codecs
import gzip
import hashlib
import io
import logging
import sys
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count
from pathlib import Path

from w3lib.encoding import read_bom

from weblogs.filters import is_asset, is_bot, normalize_page_path
from weblogs.line_formats import LineParser, UnreadableLineError

log = logging.getLogger("formicary")

MAX_LINE_CHARACTERS = 100_000
_CHUNK_BYTES = 1 << 22
#: The skip reasons for lines that are well-formed, but are not page views.
FILTER_REASONS = frozenset({"error", "not GET", "asset", "bot"})


class LogError(Exception):
    """A log cannot be analyzed. The message gives the cause."""


@dataclass
class PageViews:
    """Page views as unordered parallel arrays.

    Visitors are integer ids, so client addresses do not leave this module. `skipped` counts the
    other lines by reason, and `without_agent` the views that have no user agent.
    """

    visitors: array[int] = field(default_factory=lambda: array("i"))
    times: array[float] = field(default_factory=lambda: array("d"))
    pages: array[int] = field(default_factory=lambda: array("i"))
    skipped: Counter[str] = field(default_factory=Counter)
    without_agent: int = 0


def read_logs(
    paths: Sequence[Path], progress: Callable[[str, int, int | None], None]
) -> tuple[PageViews, list[tuple[str, str]]]:
    """Return the page views in the logs at `paths`, and the (host, path) of each page id.

    A path of "-" is standard input. Raise LogError if a file is unreadable or has no valid line.
    """
    reader, views, seen_digests = _LogReader(progress), PageViews(), set()
    for path in paths:
        try:
            file_views, digest = reader.read_file(path)
        except (OSError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise LogError(f"Cannot read {path}: {reason}.") from None
        if (
            file_views.skipped
            and not file_views.times
            and not FILTER_REASONS & file_views.skipped.keys()
        ):
            reason = file_views.skipped.most_common(1)[0][0]
            raise LogError(f"No line of {path} can be used as an access log: {reason}.")
        # A file that is given twice counts once, even if one copy is gzipped.
        if digest not in seen_digests:
            seen_digests.add(digest)
            views.visitors += file_views.visitors
            views.times += file_views.times
            views.pages += file_views.pages
            views.skipped += file_views.skipped
            views.without_agent += file_views.without_agent
    return views, list(reader.pages)


class _LogReader:
    """Reads log files, assigning visitor ids and page ids that are consistent across them."""

    def __init__(self, progress: Callable[[str, int, int | None], None]) -> None:
        self._progress, self._line_count = progress, 0
        self._visitor_ids: dict[str, int] = defaultdict(count().__next__)
        self.pages: dict[tuple[str, str], int] = defaultdict(count().__next__)
        self._get_cached_page_id = lru_cache(100_000)(self._get_page_id)

    def read_file(self, path: Path) -> tuple[PageViews, bytes]:
        """Return the page views in the file at `path`, and a hash of its non-empty lines."""
        views, digest, parse_line = PageViews(), hashlib.sha256(), LineParser()
        previous_line_count = self._line_count
        try:
            for lines in _split_lines(_read_text(path)):
                digest.update("".join(f"{line}\n" for line in lines if line).encode())
                self._add_lines(lines, parse_line, views)
                self._line_count += len(lines)
                self._progress("Reading lines", self._line_count, None)
        except EOFError:  # raised by gzip; the complete lines before the end are valid
            views.skipped["truncated file"] += 1
            line_count = f"{self._line_count - previous_line_count:,}"
            log.warning("%s is truncated. Only its first %s lines were read.", path, line_count)
        return views, digest.digest()

    def _add_lines(self, lines: list[str], parse_line: LineParser, views: PageViews) -> None:
        """Append the page views among `lines` to `views`, and count the other lines as skipped."""
        skipped = views.skipped
        for line in lines:
            if len(line) > MAX_LINE_CHARACTERS:
                skipped["too long"] += 1
                continue
            try:
                request = parse_line(line)
            except UnreadableLineError as reason:
                skipped[str(reason)] += 1
                continue
            if request is None:
                continue
            client, forwarded, time, method, host, target, status, agent = request
            if status >= 400:
                skipped["error"] += 1
            elif method != "GET":
                skipped["not GET"] += 1
            elif (page := self._get_cached_page_id(host, target)) is None:
                skipped["asset"] += 1
            elif is_bot(agent):
                skipped["bot"] += 1
            else:
                # Each proxy appends to the list, so the visitor comes first.
                visitor = client if forwarded in ("", "-") else forwarded
                views.visitors.append(self._visitor_ids[_extract_client_address(visitor)])
                views.without_agent += not agent
                views.times.append(time)
                views.pages.append(page)

    def _get_page_id(self, host: str, target: str) -> int | None:
        """Return the id of the page that `host` and `target` identify, or None for an asset."""
        path = normalize_page_path(target)
        host_name = host.lower().removesuffix(":80").removesuffix(":443").removeprefix("www.")
        return None if is_asset(path) else self.pages[host_name, path]


@lru_cache(100_000)
def _extract_client_address(address_list: str) -> str:
    """Return the first address in `address_list` without its port, which varies by connection."""
    first = address_list.partition(",")[0].strip()
    if first.startswith("["):
        return first[1:].partition("]")[0]
    return first.partition(":")[0] if first.count(":") == 1 else first


def _read_text(path: Path) -> Iterator[str]:
    """Yield the file's text in chunks. It is UTF-8 unless it starts with a byte-order mark."""
    with ExitStack() as stack:
        file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        assert isinstance(file, io.BufferedReader)
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        encoding = read_bom(stream.peek(4))[0] or "utf-8"
        # Unlike read, read1 returns all the data of a truncated gzip file before it raises.
        chunks = iter(partial(stream.read1, _CHUNK_BYTES), b"")
        yield from codecs.iterdecode(chunks, encoding, "replace")


def _split_lines(chunks: Iterable[str]) -> Iterator[list[str]]:
    """Yield the lines that each chunk completes, keeping memory bounded for an overlong line."""
    newlines, unfinished = io.IncrementalNewlineDecoder(None, translate=True), ""
    for chunk in chunks:
        # Concatenated logs have a byte-order mark at the start of each part.
        *lines, unfinished = (unfinished + newlines.decode(chunk).replace("\ufeff", "")).split("\n")
        unfinished = unfinished[: MAX_LINE_CHARACTERS + 1]
        yield lines
    yield [unfinished]
