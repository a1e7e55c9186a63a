"""Rejected credentials are not sent again until they change or the owner asks for a crawl."""

from urllib.parse import parse_qs

import pytest

from crawler.settings import LoginForm, Site
from tests.servers import Reply, build_html_reply

FORM = "<title>Sign in</title><form method=post><input type=password name=p></form>"
SETTINGS = {
    "form": {"login": LoginForm("/login", {"p": "SECRET"})},
    "basic": {"auth_env": "SECRET"},
    "header": {"headers_env": {"X-Token": "SECRET"}},
}


def serve_protected_site(server, rejection):
    """Serve a site that accepts only the secret `a:b`, and otherwise responds with `rejection`."""

    def build_response(path):
        headers = server.request_headers
        if path == "/login":
            if headers["Content-Length"] in (None, "0"):
                return Reply(FORM)
            is_valid = parse_qs(server.request_body) == {b"p": [b"a:b"]}
            return Reply("<p>Hello", headers={"Set-Cookie": "s=1"}) if is_valid else Reply(FORM)
        if path not in ("/", "/a"):
            return Reply(status=404)
        is_authorized = {"Basic YTpi", "a:b", "s=1"} & set(headers.values())
        return build_html_reply(path, "a") if is_authorized else rejection

    server.fallback = build_response


@pytest.mark.parametrize(
    ("scheme", "rejection", "is_home_open"),
    [
        ("form", Reply(status=403), False),
        ("basic", Reply(status=401), False),
        ("basic", Reply(status=401), True),
        ("header", Reply(status=403), False),
        ("header", Reply(FORM), False),
    ],
)
@pytest.mark.parametrize("was_crawled", [False, True])
def test_scheduled_crawls_stop_until_the_secret_changes(
    crawler, server, monkeypatch, scheme, rejection, is_home_open, was_crawled
):
    serve_protected_site(server, rejection)
    if is_home_open:
        server.routes["/"] = build_html_reply("Home", "a")
    if was_crawled:
        monkeypatch.setenv("SECRET", "a:b")
        assert crawler.run(**SETTINGS[scheme]).added == 2
    monkeypatch.setenv("SECRET", "a:mistyped")
    report = crawler.run(**SETTINGS[scheme])
    assert report.error and "suspended" in report.notes[-1]
    assert not any(b"mistyped" in path.read_bytes() for path in crawler.folder.glob("pages.*"))

    server.log.clear()
    crawler.backdate_store(0, "finished = 1")
    restarted = crawler.configure(Site(server.url, **SETTINGS[scheme]))
    assert (restarted.crawl_due(), server.log) == ([], [])
    monkeypatch.setenv("SECRET", "a:b")
    (report,) = restarted.crawl_due()
    assert (report.error, report.notes, len(crawler.pages())) == (None, (), 2)
    assert crawler.states()[0].next_crawl


def test_a_requested_crawl_tries_once_and_no_retry_is_announced(crawler, server, monkeypatch):
    serve_protected_site(server, Reply(status=401))
    monkeypatch.setenv("SECRET", "a:mistyped")
    crawler.run(**SETTINGS["basic"])
    crawler.collection.request_recrawl(server.url)
    assert [len(crawler.collection.crawl_due()) for _ in range(2)] == [1, 0]
    monkeypatch.delenv("SECRET")  # as in another shell
    assert crawler.states()[0].next_crawl is None


def test_one_unauthorized_page_does_not_suspend_valid_credentials(crawler, server, monkeypatch):
    serve_protected_site(server, Reply(status=401))
    server.routes = {"/": build_html_reply("Home", "a", "admin"), "/admin": Reply(status=401)}
    monkeypatch.setenv("SECRET", "a:b")
    assert crawler.run(**SETTINGS["basic"]).error is None
    assert crawler.states()[0].next_crawl
