"""A crawl gives up on a server that is busy as a whole, but not for a few busy URLs."""

import asyncio
import time
from types import SimpleNamespace

import pytest
from scrapy.http import Response

from crawler.fetch import throttle
from crawler.fetch.circuit_breaker import CircuitBreaker
from crawler.middlewares import throttle as throttle_middleware
from crawler.scrapy_settings import build_scrapy_settings
from tests.servers import Reply, build_html_reply

PATHS = [f"/p{number}" for number in range(12)]


@pytest.fixture
def clock(monkeypatch):
    """Replaces the throttle's clock. `now` is the total time that it has slept."""
    clock = SimpleNamespace(now=0.0)

    async def advance_clock(seconds):
        clock.now += max(seconds, 1e-6)

    # Concurrent responses would race with the clock.
    monkeypatch.setattr(throttle_middleware, "MAX_IN_FLIGHT", 1)
    monkeypatch.setattr(throttle, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(
        throttle, "asyncio", SimpleNamespace(sleep=advance_clock, Lock=asyncio.Lock)
    )
    return clock


@pytest.fixture
def site(crawler, server, clock):
    server.routes = {"/": build_html_reply("Home", *PATHS)} | {
        path: build_html_reply(path) for path in PATHS
    }
    assert crawler.run().added == 13
    return crawler


@pytest.mark.parametrize(
    ("status", "retry_after", "max_seconds"), [(503, "", 7), (429, "", 7), (503, "300", 0)]
)
def test_a_server_that_is_always_busy_ends_the_crawl_early(
    site, server, clock, status, retry_after, max_seconds
):
    expected_pages = site.pages()
    server.routes = dict.fromkeys(server.routes, Reply("", status, {"Retry-After": retry_after}))
    assert f"HTTP {status}" in site.run().error
    assert clock.now <= max_seconds
    assert site.pages() == expected_pages
    assert site.states()[0].next_crawl - time.time() == pytest.approx(
        int(retry_after or 120), abs=9
    )


@pytest.mark.parametrize(("status", "is_home_cached"), [(503, False), (429, True)])
def test_a_server_that_becomes_busy_during_the_crawl_ends_it(
    site, server, clock, status, is_home_cached
):
    def start_outage(path):
        if not is_home_cached:
            server.routes.clear()
        return Reply(status=status)

    expected_pages = site.pages()
    server.routes = {"/": server.routes["/"], "/robots.txt": Reply(), "/sitemap.xml": Reply()}
    server.fallback = start_outage
    assert f"HTTP {status}" in site.run().error
    assert (clock.now < 35, site.pages()) == (True, expected_pages)


@pytest.mark.parametrize("retry_after", [0, 60])
def test_urls_that_are_always_busy_do_not_end_the_crawl(site, server, clock, retry_after):
    server.routes |= dict.fromkeys(PATHS[:5], Reply("", 503, {"Retry-After": str(retry_after)}))
    server.routes[PATHS[-1]] = Reply(status=410)
    report = site.run()
    assert (report.error, report.failed, report.removed) == (None, 5, 1)
    max_attempts = 1 + build_scrapy_settings({})["RETRY_TIMES"]
    assert clock.now < 5 * max_attempts * (retry_after + 1)


@pytest.mark.parametrize(
    ("status", "interval", "retry_after"),
    [(429, 120, "120"), (429, 2, ""), (503, 0.5, ""), (503, 2, "")],
)
def test_a_rate_limit_does_not_end_the_crawl(site, server, clock, status, interval, retry_after):
    routes, served_at = server.routes, [-interval]

    def limit_rate(path):
        if clock.now - served_at[-1] < interval - 1e-3:
            return Reply("", status, {"Retry-After": retry_after})
        served_at.append(clock.now)
        return routes[path]

    server.routes = {"/robots.txt": Reply(), "/sitemap.xml": Reply()}
    server.fallback = limit_rate
    report = site.run()
    assert (report.error, len(site.pages())) == (None, 13)
    assert report.failed <= 3  # a page fails if each of its attempts hits the limit


def test_responses_that_were_in_flight_together_are_one_failure():
    breaker = CircuitBreaker(site_throttle := throttle.Throttle(delay=0))
    for _ in range(8):
        breaker.record_failure(Response("http://ants.test/", 503), count_at_request=0)
    assert (breaker.failure_count, site_throttle.backoff) == (1, throttle.FIRST_BACKOFF_SECONDS)
