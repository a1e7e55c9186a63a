"""Helpers that read data, run the server, time calls and print tables."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

TOKEN = "benchmark"
FORMICARY_COMMAND = [sys.executable, "-m", "formicary"]


def read_json_lines(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def time_call(call: Callable[..., object], *arguments: object) -> float:
    """Return the wall-clock seconds that `call(*arguments)` takes."""
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def measure_process(command: Sequence[str | Path], directory: Path) -> tuple[float, int]:
    """Run `command` in `directory`, and return its seconds and its peak RSS in MB, by GNU time."""
    started = time.perf_counter()
    timed_command = ["/usr/bin/time", "--format", "%M", *command]
    completed = subprocess.run(
        timed_command, cwd=directory, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - started, int(completed.stderr.split()[-1]) // 1024


def measure_process_tree(command: Sequence[str | Path], directory: Path) -> tuple[float, int]:
    """Run `command`, and return its seconds and the sampled peak MB of its process tree."""
    started, peak = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=directory, stdout=sys.stderr) as process:
        while process.poll() is None:
            peak = max(peak, get_private_megabytes(process.pid))
            time.sleep(0.05)
    return time.perf_counter() - started, peak


def get_private_megabytes(pid: int) -> int:
    """Return the anonymous RSS in MB of process `pid` and its descendants. Linux only.

    This excludes memory-mapped files, such as the index.
    """
    with suppress(OSError, IndexError):  # the process may have exited
        threads = Path(f"/proc/{pid}/task").iterdir()
        children = [
            child for thread in threads for child in (thread / "children").read_text().split()
        ]
        status = Path(f"/proc/{pid}/status").read_text()
        own_megabytes = int(status.partition("RssAnon:")[2].split()[0]) // 1024
        return own_megabytes + sum(get_private_megabytes(int(child)) for child in children)
    return 0


@contextmanager
def run_server(directory: Path) -> Iterator[tuple[str, int]]:
    """Run `formicary serve` in `directory`, and yield its URL and process id."""
    command = [*FORMICARY_COMMAND, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().split()[-1], server.pid
        finally:
            server.terminate()


def measure_latencies(url: str, paths: list[str], body: bytes | None = None) -> list[float]:
    """Request each of `paths` on one connection, and return the seconds that each took."""
    headers = {"Authorization": f"Bearer {TOKEN}"}
    times = []
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        for path in paths:
            started = time.perf_counter()
            connection.request("POST" if body else "GET", f"/{path}", body, headers)
            response = connection.getresponse()
            content = response.read()
            times.append(time.perf_counter() - started)
            assert response.status == 200, (path, content[-500:])
    return times


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print `title` and a Markdown table."""
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        cells = map(_format_cell, row)
        print(f"| {' | '.join(cells)} |", flush=True)


def _format_cell(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
