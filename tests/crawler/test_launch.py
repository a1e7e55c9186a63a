import subprocess
import sys
import threading

import pytest

from indexer.util.errors import FormicaryError
from tests.servers import Reply, Server, build_html_reply

TIMEOUT_SECONDS = 30


@pytest.fixture
def client_disconnected(server):
    """Serve a site whose third page never ends. Return an event that is set on disconnection."""
    disconnected = threading.Event()

    def stream_forever():
        try:
            while not disconnected.wait(0.05):
                yield b" "
        finally:
            disconnected.set()

    server.routes = {"/": build_html_reply("Home", "a"), "/a": build_html_reply("A", "stall")}
    server.fallback = lambda path: (
        Reply(stream_forever()) if path == "/stall" else Reply(status=404)
    )
    return disconnected


def test_new_url_is_stored_as_a_site_until_removed(crawler, server):
    server.routes, collection = {"/": build_html_reply("Home")}, crawler.collection
    collection.crawl([server.origin.removeprefix("http://")])
    assert [(report.site, report.unchanged) for report in collection.crawl()] == [(server.url, 1)]
    collection.remove_site(server.origin)
    assert (crawler.list_stored_paths(), collection.crawl()) == (set(), [])
    with pytest.raises(FormicaryError, match="not a known site"):
        collection.remove_site(server.url)


def test_unreachable_seed_gives_a_one_line_error_and_is_not_stored(crawler, server):
    with Server() as closed:
        pass
    server.routes = {"/": build_html_reply("Home")}
    unreachable_report, reachable_report = crawler.collection.crawl([closed.url, server.url])
    assert unreachable_report.error.startswith(f"Could not crawl {closed.url}: cannot connect")
    assert "\n" not in unreachable_report.error
    assert (reachable_report.added, reachable_report.error) == (1, None)
    assert [state.url for state in crawler.states()] == [server.url]


def test_overlapping_sites_index_a_shared_page_once_in_any_crawl_order(crawler, server):
    server.routes = {"/": build_html_reply("Home", "docs/"), "/docs/": build_html_reply("Docs")}
    sites = [server.url, f"{server.url}docs/"]
    crawler.collection.crawl(sites)
    before = crawler.list_fingerprints()
    assert len(before) == 2
    crawler.collection.crawl(sites[::-1])
    assert crawler.list_fingerprints() == before
    crawler.collection.remove_site(sites[1])
    assert set(crawler.pages()) == {"/", "/docs/"}


@pytest.mark.parametrize(("is_requested", "requests"), [(False, 1), (True, 2)])
def test_stopped_crawl_keeps_its_pages_and_is_resumed_unless_a_recrawl_is_requested(
    crawler, server, client_disconnected, is_requested, requests
):
    running_states, collection = [], crawler.collection

    def stop_at_the_stall(stage, done, total):
        if done == 2 and stage.startswith("Crawling"):
            running_states.extend(collection.sites())
            collection.request_stop(server.url)

    (report,) = collection.crawl([server.url], stop_at_the_stall)
    assert (
        running_states[0].progress.visited,
        running_states[0].pages,
        running_states[0].finished,
    ) == (2, 2, None)
    assert (report.added, "stopped" in report.error) == (2, True)
    assert (crawler.states()[0].progress, collection.crawl_due()) == (None, [])

    server.routes["/stall"] = build_html_reply("At last")
    if is_requested:
        collection.request_recrawl(server.url)
    assert crawler.run_scheduled().error is None
    assert set(crawler.pages()) == {"/", "/a", "/stall"}
    assert server.requested.count("/a") == requests


@pytest.mark.usefixtures("crawler_subprocess")
def test_interrupted_recrawl_removes_nothing(crawler, server, client_disconnected):
    def raise_interrupt(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    server.routes |= {
        "/": build_html_reply("Home", "a", "b"),
        "/b": build_html_reply("B"),
        "/stall": build_html_reply("Quick"),
    }
    crawler.run()
    del server.routes["/b"], server.routes["/stall"]
    with pytest.raises(KeyboardInterrupt):
        crawler.collection.crawl(progress=raise_interrupt)
    (state,) = crawler.states()
    assert (state.pages, state.progress, "interrupted" in state.report.error) == (4, None, True)


@pytest.mark.process
def test_crawler_dies_with_its_parent_and_the_next_search_finds_what_it_stored(
    crawler, server, client_disconnected
):
    program = (
        "import sys, formicary; formicary.Formicary(sys.argv[1])"
        ".crawl([sys.argv[2]], lambda stage, done, total: print(done, flush=True))"
    )
    command = [sys.executable, "-c", program, crawler.folder, server.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as parent:
        assert any(line == "2\n" and "/stall" in server.requested for line in parent.stdout)
        parent.kill()
    assert client_disconnected.wait(TIMEOUT_SECONDS)
    assert crawler.collection.search("about").total == 2


def test_recrawl_request_is_pending_until_a_crawl_starts(crawled, server):
    crawled.collection.request_recrawl(server.url)
    assert crawled.states()[0].recrawl_requested
    crawled.run()
    assert not crawled.states()[0].recrawl_requested
