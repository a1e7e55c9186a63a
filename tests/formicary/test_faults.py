"""After any failure of a writer, the last published index works and the next run completes."""

import json
import random
import resource
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.request import urlopen

import pytest

from formicary import Formicary
from indexer.index.reader import Index
from search.backends.searcher import IndexSearcher
from search.query.parser import parse_query_string
from search.request import SearchOptions
from tests.conftest import COMMAND
from tests.forked_commands import start_command
from tests.servers import Server, build_html_reply

pytestmark = pytest.mark.process

PAGE_COUNT = 120


def build_text(number, version):
    words = random.Random(number).choices([f"w{n}" for n in range(2000)], k=150)
    return f"every v{version} {' '.join(words)}"


def build_records(version, count=PAGE_COUNT):
    return [{"id": str(n), "text": build_text(n, version)} for n in range(count)]


def count_published_matches(directory, query):
    """Count the matches of `query` in the index on disk, without triggering a repair."""
    return (
        IndexSearcher(Index.open(directory / "data" / "index"))
        .retrieve_pages(SearchOptions(query, 5), parse_query_string(query))
        .total
    )


class WriteScenario:
    """A data directory with version 0 of some pages, and a command that updates some to 1."""

    def __init__(self, directory, command, changed_fraction, server, page_count):
        changed, self._page_count = int(changed_fraction * page_count), page_count
        self.directory, self.command, self.changed = directory / "work", command, changed
        self._server = server
        self.collection, self._pristine = Formicary(self.directory / "data"), directory / "pristine"
        if command == ["crawl"]:
            server.routes["/"] = build_html_reply("Home", *(f"/{n}" for n in range(page_count)))
            server.routes |= {
                f"/{n}": build_html_reply(str(n), body=build_text(n, 0)) for n in range(page_count)
            }
            self.collection.crawl([server.url])
            server.routes |= {
                f"/{n}": build_html_reply(str(n), body=build_text(n, 1)) for n in range(changed)
            }
        else:
            self.collection.add(build_records(0, page_count))
        (self.directory / "new.json").write_text(json.dumps(build_records(1, changed)))
        shutil.copytree(self.directory, self._pristine)

    def has_started_writing(self):
        if self.command == ["crawl"]:
            return bool(self._server.log)
        return (self.directory / "data" / "pages.sqlite-shm").exists()

    def start_forked(self):
        """Return the process once it has started writing, so that no kill is wasted on start-up."""
        self._server.log.clear()
        process = start_command(self.directory, self.command)
        while process.is_alive() and not self.has_started_writing():
            time.sleep(0.001)
        return process

    def start_subprocess(self, **options):
        return subprocess.Popen([*COMMAND, *self.command], cwd=self.directory, text=True, **options)

    def check_finish_and_reset(self):
        assert count_published_matches(self.directory, "every") == self._page_count
        assert count_published_matches(self.directory, "v1") in (0, self.changed)
        assert self.collection.status().stored >= self._page_count
        if self.command == ["crawl"]:
            self.collection.crawl()
        else:
            self.collection.add(build_records(1, self.changed))
        assert (
            count_published_matches(self.directory, "v1"),
            count_published_matches(self.directory, "every"),
        ) == (
            self.changed,
            self._page_count,
        )
        self.collection.reindex()
        assert len(list(self.directory.glob("data/index/build-*"))) == 1
        shutil.rmtree(self.directory)
        shutil.copytree(self._pristine, self.directory)


SCENARIOS = {
    "small add": (["add", "new.json"], 0.1),
    "large add": (["add", "new.json"], 1),
    "reindex": (["reindex"], 0),
    "small crawl": (["crawl"], 0.1),
    "large crawl": (["crawl"], 1),
}


@pytest.fixture
def page_count():
    return PAGE_COUNT


@pytest.fixture(params=SCENARIOS)
def scenario(request, tmp_path, page_count):
    with Server() as server:
        yield WriteScenario(tmp_path, *SCENARIOS[request.param], server, page_count)


@pytest.mark.parametrize("page_count", [30])
def test_a_kill_at_any_moment_loses_nothing(scenario):
    process, started = scenario.start_forked(), time.monotonic()
    process.join()
    assert process.exitcode == 0
    duration, rng = time.monotonic() - started, random.Random(0)
    scenario.check_finish_and_reset()
    kill_count = 0
    for tenth in range(10):
        process = scenario.start_forked()
        time.sleep(0.8 * duration * (tenth + rng.random()) / 10)
        process.kill()
        process.join()
        kill_count += process.exitcode < 0
        scenario.check_finish_and_reset()
    assert kill_count


@pytest.mark.parametrize("max_file_size", [40_000, 100_000])
def test_a_full_disk_gives_a_one_line_error_and_loses_nothing(scenario, max_file_size):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))

    with scenario.start_subprocess(preexec_fn=limit_file_size, stderr=subprocess.PIPE) as process:
        (line,) = process.stderr.read().splitlines()
    assert process.returncode == 1 and ("page store" in line or "Cannot write the index" in line)
    scenario.check_finish_and_reset()


def test_queries_during_updates_see_a_consistent_index(serving, collection, tmp_path):
    collection.add(build_records(0))
    with serving(tmp_path) as server, ThreadPoolExecutor(3) as threads:

        def write_updates():
            for version in range(1, 13):
                collection.add(build_records(version, count=PAGE_COUNT if version % 4 == 0 else 10))

        def collect_totals():
            totals = set()
            while not writing.done():
                totals.add(json.load(urlopen(f"{server.url}api/search?q=every"))["total"])
            return totals

        writing = threads.submit(write_updates)
        readers = [threads.submit(collect_totals) for _ in range(2)]
        writing.result()
        assert [reader.result() for reader in readers] == [{PAGE_COUNT}] * 2
    assert len(list(tmp_path.glob("data/index/build-*"))) == 1


def test_a_server_rebuilds_an_index_that_is_deleted_under_it(serving, collection, tmp_path):
    collection.add(build_records(0))
    with serving(tmp_path):
        shutil.rmtree(tmp_path / "data" / "index")
        for _ in range(300):
            if (tmp_path / "data" / "index" / "manifest.json").exists():
                break
            time.sleep(0.1)
    assert count_published_matches(tmp_path, "every") == PAGE_COUNT
