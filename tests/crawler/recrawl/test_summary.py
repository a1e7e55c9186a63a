"""A crawl that indexes little reports why, and a crawl that fails is retried."""

import time

import pytest

from crawler.settings import Site
from tests.pdfs import build_pdf
from tests.servers import Reply, build_html_reply


@pytest.mark.parametrize(
    ("home", "advice"),
    [
        (
            build_html_reply("Staging", head='<meta name="robots" content="noindex">'),
            "Remove that from its robots",
        ),
        (
            build_html_reply("App", body='<div id="app"></div><script src="a.js"></script>'),
            "needs JavaScript",
        ),
        (build_html_reply("Sign in", body='<form><input type="password"></form>'), "`login`"),
        (Reply(status=401), "`auth_env`"),
        (Reply("{}", content_type="application/json"), "not a document (application/json)"),
    ],
)
def test_a_seed_without_content_reports_advice_in_the_error_and_the_status(
    run, server, home, advice
):
    server.routes["/"] = home
    result = run("crawl", server.url)
    assert (result.returncode, advice in result.stderr) == (1, True)
    assert advice in run("status").stdout


def test_reaching_max_pages_is_reported(run, server, tmp_path):
    server.routes = {"/": build_html_reply("Home", *"abcde")} | {
        f"/{name}": build_html_reply(name) for name in "abcde"
    }
    (tmp_path / "config.yaml").write_text(f"sites: [{{url: '{server.url}', max_pages: 2}}]")
    assert "4 addresses are over `max_pages`. Raise it" in run("crawl").stdout


def get_minutes_to_next_crawl(crawler):
    return round((crawler.states()[0].next_crawl - time.time()) / 60)


def test_a_failed_crawl_is_retried_with_exponential_backoff(crawler, server):
    server.fallback = lambda path: Reply(status=500)
    retry_delays = [
        crawler.run(recrawl="1w").error and get_minutes_to_next_crawl(crawler) for _ in range(3)
    ]
    server.routes = {"/": build_html_reply("Home"), "/robots.txt": Reply()}
    assert crawler.run(recrawl="1w").error is None
    assert [*retry_delays, get_minutes_to_next_crawl(crawler)] == [2, 8, 32, 7 * 24 * 60]


def test_a_long_retry_after_delays_the_next_crawl(crawler, server):
    server.routes["/"] = Reply(status=503, headers={"Retry-After": "7200"})
    crawler.run()
    assert get_minutes_to_next_crawl(crawler) == 120


def test_a_failed_page_is_retried_soon_without_refetching_the_others(crawler, server):
    server.routes = {
        "/": build_html_reply("Home", "a", "b"),
        "/a": build_html_reply("A"),
        "/b": Reply(status=500),
    }
    assert (crawler.run().error, get_minutes_to_next_crawl(crawler)) == (None, 2)
    server.routes["/b"] = build_html_reply("B")
    server.log.clear()
    assert (crawler.run_scheduled().added, get_minutes_to_next_crawl(crawler)) == (1, 24 * 60)
    assert "/a" not in server.requested


@pytest.mark.usefixtures("crawler_subprocess")
def test_a_file_whose_parsing_timed_out_is_downloaded_again(crawler, server):
    slow = build_pdf(*["Otters swim."] * 200_000)
    server.routes = {
        "/": build_html_reply("Home", "a.pdf"),
        "/a.pdf": Reply(slow, content_type="application/pdf"),
    }
    crawler.configure(Site(server.url, timeout=0.5)).crawl()
    assert (crawler.get_logged_reasons("failed"), get_minutes_to_next_crawl(crawler)) == (
        {"/a.pdf": "takes over 0.5 s to read"},
        2,
    )
    server.log.clear()
    crawler.run_scheduled()
    assert [entry.status for entry in server.log if entry.path == "/a.pdf"] == [200]


def test_retry_after_overrides_a_shorter_recrawl_interval(crawler, server):
    server.routes["/"] = Reply(status=429, headers={"Retry-After": "7200"})
    crawler.run(recrawl="30m")
    (state,) = crawler.states()
    assert state.next_crawl > state.finished + 7000
