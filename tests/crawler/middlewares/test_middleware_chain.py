"""The built-in middlewares can be disabled, and they cooperate with a user's middleware."""

from itertools import count

import pytest
from scrapy import Request

from crawler.scrapy_settings import MAX_IN_FLIGHT
from crawler.settings import Site
from formicary import Formicary
from formicary.config import Config
from indexer.store.pages import PageStore
from tests.crawler.middlewares.test_login import PASSWORD, Portal, build_login_form
from tests.servers import Reply, build_html_reply


class SigningMiddleware:
    """Replaces each request with a copy that has a serial number and the cookie that it saw."""

    def __init__(self):
        self.serial_numbers = count()

    def process_request(self, request):
        if request.meta.get("is_signed"):
            return None
        signed = request.replace(meta=request.meta | {"is_signed": True})
        signed.headers.appendlist("X-Serial", str(next(self.serial_numbers)))
        signed.headers["X-Seen-Cookie"] = request.headers.get("Cookie") or ""
        return signed


class ReplacingMiddleware:
    """Replaces each request with a new one that has none of its metadata."""

    def process_request(self, request):
        return None if "is_new" in request.meta else Request(request.url, meta={"is_new": True})


@pytest.fixture
def crawl(tmp_path, server):
    def run_crawl(middlewares, **site_settings):
        site = Site(server.url, **site_settings)
        config = Config(sites=[site], scrapy={"DOWNLOADER_MIDDLEWARES": middlewares})
        (report,) = Formicary(tmp_path, config).crawl()
        return report

    return run_crawl


SIGNING = {f"{__name__}.SigningMiddleware": 500}


@pytest.mark.parametrize("is_enabled", [True, False])
@pytest.mark.parametrize(
    ("name", "has_effect"),
    [
        ("retry.RetryMiddleware", lambda server: server.requested.count("/error") == 3),
        ("robotstxt.RobotsTxtMiddleware", lambda server: "/private" not in server.requested),
        ("cookies.CookiesMiddleware", lambda server: server.log[-1].headers["Cookie"]),
        ("auth.AuthHeadersMiddleware", lambda server: server.log[-1].headers["X-Key"]),
    ],
)
def test_a_middleware_can_be_disabled(crawl, server, monkeypatch, name, has_effect, is_enabled):
    monkeypatch.setenv("KEY", "secret")
    server.routes = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /private"),
        "/": build_html_reply("Home", "error", "private"),
        "/error": Reply(status=500),
    }
    server.routes["/"].headers["Set-Cookie"] = "seen=1"
    middlewares = {} if is_enabled else {f"crawler.middlewares.{name}": None}
    assert crawl(middlewares, headers_env={"X-Key": "KEY"}).added == 1
    assert bool(has_effect(server)) == is_enabled


def test_throttling_and_sign_in_can_be_disabled(crawl, server):
    server.routes = {
        "/robots.txt": Reply("User-agent: *\nCrawl-delay: 9000"),
        "/": build_html_reply("Home"),
    }
    names = ["throttle.ThrottleMiddleware", "login.LoginMiddleware"]
    middlewares = {f"crawler.middlewares.{name}": None for name in names}
    assert crawl(middlewares, login=build_login_form("/login")).added == 1
    assert "/login" not in server.requested


def test_each_retry_is_signed_again_and_has_current_cookies(crawl, server):
    replies = (Reply(status=500, headers={"Set-Cookie": f"n={number}"}) for number in count())
    server.routes = {
        "/": build_html_reply("Home", "a"),
        "/robots.txt": Reply(),
        "/sitemap.xml": Reply(),
    }
    server.fallback = lambda path: next(replies)
    crawl(SIGNING)
    attempts = [entry.headers for entry in server.log if entry.path == "/a"]
    assert [headers["X-Seen-Cookie"] for headers in attempts] == ["", "n=0", "n=1"]
    assert [len(headers.get_all("X-Serial")) for headers in attempts] == [1, 1, 1]
    assert len({headers["X-Serial"] for headers in attempts}) == 3


def test_a_corrupt_compressed_body_is_retried(crawl, server):
    replies = iter(
        [Reply(b"not gzip", headers={"Content-Encoding": "gzip"}), build_html_reply("Home")]
    )
    server.routes = {"/robots.txt": Reply(), "/sitemap.xml": Reply()}
    server.fallback = lambda path: next(replies)
    assert crawl({}).added == 1


def test_a_configured_cookie_header_takes_precedence(crawl, server, monkeypatch):
    monkeypatch.setenv("COOKIE", "session=configured")
    server.routes = {"/": build_html_reply("Home", "a"), "/a": build_html_reply("A")}
    server.routes["/"].headers["Set-Cookie"] = "session=anonymous"
    crawl({}, headers_env={"Cookie": "COOKIE"})
    assert {entry.headers["Cookie"] for entry in server.log} == {"session=configured"}


@pytest.mark.parametrize("name", ["SigningMiddleware", "ReplacingMiddleware"])
def test_a_replaced_request_releases_its_slot(crawl, server, name):
    paths = [f"/{number}" for number in range(3 * MAX_IN_FLIGHT)]
    server.routes = {"/": build_html_reply("Home", *paths)} | {
        path: build_html_reply(path) for path in paths
    }
    assert crawl({f"{__name__}.{name}": 500}).added == 1 + len(paths)


def test_a_rewritten_request_does_not_block_a_sign_in(crawl, server, monkeypatch):
    monkeypatch.setenv("WIKI_USER", "keeper")
    monkeypatch.setenv("WIKI_PASSWORD", PASSWORD)
    Portal(server, Portal.build_form_reply)
    assert crawl(SIGNING, login=build_login_form("/login")).added == 31


def test_a_stop_cancels_the_requests_that_wait_in_the_throttle(crawl, server, tmp_path):
    def request_stop(path):
        with PageStore(tmp_path / "pages.sqlite") as store:
            store.crawls.request_stop(server.url)
        return Reply(status=429, headers={"Retry-After": "300"})

    server.routes = {
        "/": build_html_reply("Home", *"abc"),
        "/robots.txt": Reply(),
        "/sitemap.xml": Reply(),
    }
    server.fallback = request_stop
    crawl({}, delay=0.1)
    assert server.requested == ["/robots.txt", "/", "/sitemap.xml", "/a"]
