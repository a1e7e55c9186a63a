import subprocess
import threading
import time
from contextlib import suppress

import pytest

from formicary import Formicary, FormicaryError
from tests.conftest import COMMAND
from tests.servers import Reply, Server, build_html_reply


@pytest.mark.process
def test_a_slow_crawl_blocks_neither_interim_indexing_nor_other_writers(collection):
    released = threading.Event()

    def count_matches(query):
        with suppress(FormicaryError):
            return collection.search(query).total

    with Server() as slow, Server() as quick, Server() as third:
        slow.routes = {
            "/": build_html_reply("Otters", "/b"),
            "/robots.txt": Reply(),
            "/sitemap.xml": Reply(),
        }
        slow.fallback = lambda path: released.wait(60) and build_html_reply("Badgers")
        quick.routes["/"], third.routes["/"] = build_html_reply("Voles"), build_html_reply("Newts")
        command = [*COMMAND, "crawl", slow.url, quick.url]
        with subprocess.Popen(command, cwd=collection.data_dir.parent) as crawling:
            assert any(count_matches("otters voles") == 2 or time.sleep(0.1) for _ in range(250))
            collection.add([{"id": "1", "text": "herons"}])
            collection.crawl([third.url])
            assert (count_matches("herons newts"), crawling.poll()) == (2, None)
            released.set()
    assert count_matches("otters badgers voles herons newts") == 5


def test_an_unchanged_recrawl_reindexes_nothing(collection):
    with Server() as server:
        server.routes |= {"/": build_html_reply("Otters", "/b"), "/b": build_html_reply("Badgers")}
        collection.crawl([server.url])
        published = (collection.data_dir / "index" / "manifest.json").stat()
        (report,) = collection.crawl()
    assert report.unchanged == 2
    assert (collection.data_dir / "index" / "manifest.json").stat().st_ino == published.st_ino


def test_status_lists_failures_and_a_site_can_be_removed(run, tmp_path):
    with Server() as server:
        server.routes["/"] = build_html_reply("Otters", "/gone")
        run("crawl", server.url)
    assert "Next crawl" in run("status").stdout
    assert run("status", "--list", "failed").stdout.startswith(f"{server.origin}/gone  ")
    run("remove", server.url)
    status = Formicary(tmp_path / "data").status()
    assert (status.pages, status.sites) == (0, [])


@pytest.mark.usefixtures("crawler_subprocess")
def test_an_interrupted_crawl_is_due_at_once(collection):
    def raise_interrupt(stage, done, total):
        raise KeyboardInterrupt

    with Server() as server:
        server.routes["/"] = build_html_reply("Otters")
        collection.crawl([server.url])
        assert collection.crawl_due() == []
        server.fallback = lambda path: time.sleep(2) or build_html_reply("Slow")
        with pytest.raises(KeyboardInterrupt):
            collection.crawl(progress=raise_interrupt)
        server.fallback = lambda path: Reply(status=404)
        assert len(collection.crawl_due()) == 1
