import asyncio
import threading
import time
from types import SimpleNamespace

import pytest

from crawler.fetch import throttle
from crawler.fetch.robots import parse_directives
from crawler.scrapy_settings import MAX_IN_FLIGHT
from crawler.settings import Site
from tests.servers import Reply, build_html_reply, build_redirect


@pytest.fixture
def clock(monkeypatch):
    """Replaces the throttle's clock with one that advances only during a sleep."""
    clock = SimpleNamespace(now=0.0)

    async def advance_clock(seconds):
        clock.now += seconds

    def get_time():
        return clock.now

    monkeypatch.setattr(throttle, "time", SimpleNamespace(monotonic=get_time, time=get_time))
    monkeypatch.setattr(
        throttle, "asyncio", SimpleNamespace(sleep=advance_clock, Lock=asyncio.Lock)
    )
    return clock


def test_failing_robots_txt_allows_nothing(crawler, server):
    server.routes = {"/robots.txt": Reply(status=503), "/": build_html_reply("Home")}
    assert "HTTP 503" in crawler.run().error
    assert set(server.requested) == {"/robots.txt"}


def test_robots_txt_that_redirects_off_the_site_allows_nothing(crawled, server, other_server):
    pages = crawled.pages()
    server.routes["/robots.txt"] = build_redirect(f"{other_server.url}robots.txt")
    assert f"to {other_server.url}robots.txt, when asked for robots.txt" in crawled.run().error
    assert (server.requested, other_server.requested) == (["/robots.txt"], [])
    assert crawled.pages() == pages


def test_robots_txt_is_followed_within_the_site(crawler, server):
    server.routes = {
        "/robots.txt": build_redirect("/rules"),
        "/rules": Reply("User-agent: *\nDisallow: /private"),
        "/": build_html_reply("Home", "private"),
    }
    crawler.run()
    assert crawler.get_logged_reasons("skipped") == {"/private": "forbidden by robots.txt"}


def test_robots_txt_is_obeyed_despite_invalid_utf_8(crawler, server):
    rules = b"# caf\xe9\nUser-agent: *\nDisallow: /*.zip$\nDisallow: /private\n"
    server.routes = {
        "/robots.txt": Reply(rules),
        "/": build_html_reply("Home", "a.zip", "a.zip.html", "private"),
    }
    server.routes["/a.zip.html"] = build_html_reply("About the archive")
    crawler.run()
    assert set(crawler.pages()) == {"/", "/a.zip.html"}
    assert crawler.get_logged_reasons("skipped") == dict.fromkeys(
        ["/a.zip", "/private"], "forbidden by robots.txt"
    )


def test_crawl_delay_reaches_the_throttle(crawler, server):
    server.routes = {"/robots.txt": Reply(b"# caf\xe9\nUser-agent: *\nCrawl-delay: 9000")}
    assert "a pause of 9,000 s" in crawler.run().error
    assert server.requested == ["/robots.txt"]


def test_noindex_and_nofollow_are_obeyed(crawler, server):
    tagged = build_html_reply("Tagged")
    tagged.headers["X-Robots-Tag"] = "noindex"
    server.routes = {
        "/": build_html_reply(
            "Home", "hub", "end", "tagged", body='<a rel="nofollow" href="never">x</a>'
        ),
        "/hub": build_html_reply("Hub", "leaf", head='<meta name="ROBOTS" content="NOINDEX">'),
        "/end": build_html_reply("End", "never", head='<meta name="formicary" content="nofollow">'),
        "/tagged": tagged,
        "/leaf": build_html_reply("Leaf"),
    }
    for _ in range(2):
        crawler.run()
        assert set(crawler.pages()) == {"/", "/end", "/leaf"}
        assert crawler.get_logged_reasons("skipped") == dict.fromkeys(
            ["/hub", "/tagged"], "marked noindex"
        )
    assert "/never" not in server.requested


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("none", {"noindex", "nofollow"}),
        ("otherbot: noindex, nofollow", set()),
        ("otherbot: nofollow, Formicary: noindex", {"noindex"}),
        ("max-snippet: 20, noindex", {"noindex"}),
        ("max-image-preview:none", set()),
        ("noindex max-snippet:-1", {"noindex"}),
        ("max-snippet: -1 NOINDEX max-image-preview: none", {"noindex"}),
        ("max-snippet:, nofollow", {"nofollow"}),
        ("unavailable_after: Friday, 25-Jun-10 15:00:00 GMT noindex", {"noindex"}),
        ("unknown-limit:5 noindex", {"noindex"}),
        ("nofollow otherbot/2.1: max-snippet:5 noindex", {"nofollow"}),
    ],
)
def test_directives_for_other_crawlers_are_ignored(value, expected):
    assert parse_directives([value]) & {"noindex", "nofollow"} == expected


def test_requests_in_flight_are_limited(crawler, server):
    slots, excess_paths = threading.Semaphore(MAX_IN_FLIGHT), []

    def serve_slow_page(path):
        if slots.acquire(blocking=False):
            time.sleep(0.05)
            slots.release()
        else:
            excess_paths.append(path)
        return build_html_reply(path)

    server.routes = {"/": build_html_reply("Home", *map(str, range(30)))}
    server.fallback = serve_slow_page
    assert crawler.run().added == 31
    assert excess_paths == []


def test_busy_response_is_retried(crawler, server):
    replies = iter([Reply(status=429, headers={"Retry-After": "0"}), build_html_reply("Busy")])
    server.routes = {
        "/": build_html_reply("Home", "busy"),
        "/robots.txt": Reply(),
        "/sitemap.xml": Reply(),
    }
    server.fallback = lambda path: next(replies)
    assert crawler.run().added == 2


def test_long_retry_after_ends_the_crawl(crawler, server):
    server.routes = {"/": Reply(status=503, headers={"Retry-After": "7200"})}
    assert "a pause of 7,200 s" in crawler.run().error
    assert server.requested.count("/") == 1


@pytest.mark.parametrize(
    ("event", "expected_delay"),
    [
        (lambda limiter: None, 1),
        (lambda limiter: limiter.set_min_delay(2), 2),
        (lambda limiter: limiter.set_min_delay(0.1), 1),
        (lambda limiter: limiter.record_latency(latency=10), 5),
        (lambda limiter: limiter.increment_backoff("30"), 30),
        (lambda limiter: limiter.increment_backoff("Thu, 01 Jan 1970 00:00:45 GMT"), 45),
        (lambda limiter: limiter.increment_backoff("soon"), 1),
    ],
)
def test_next_request_waits_for_the_maximum_of_all_delays(clock, event, expected_delay):
    limiter = throttle.Throttle(delay=1)
    asyncio.run(limiter.wait_for_delay())
    event(limiter)
    asyncio.run(limiter.wait_for_delay())
    assert clock.now == expected_delay


def test_secret_headers_are_sent_only_to_their_own_site(crawler, server, other_server, monkeypatch):
    monkeypatch.setenv("LOGIN", "ant:hill")
    monkeypatch.setenv("TOKEN", "sugar")
    server.routes = other_server.routes = {"/": build_html_reply("Home", other_server.url)}
    private = Site(server.url, auth_env="LOGIN", headers_env={"X-Token": "TOKEN"})
    crawler.configure(private, Site(other_server.url)).crawl()

    def get_secret_headers(receiver):
        return {
            (entry.headers["Authorization"], entry.headers["X-Token"]) for entry in receiver.log
        }

    assert get_secret_headers(server) == {("Basic YW50OmhpbGw=", "sugar")}
    assert get_secret_headers(other_server) == {(None, None)}
    assert server.log[0].headers["User-Agent"].startswith("Formicary/")
    assert b"sugar" not in crawler.path.read_bytes()


def test_missing_secret_is_named(crawler, server):
    assert "NO_SUCH_LOGIN is not set" in crawler.run(auth_env="NO_SUCH_LOGIN").error
    assert server.requested == []
