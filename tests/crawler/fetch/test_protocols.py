"""HTTP, proxies and robots.txt, checked against their specifications."""

import base64
import string
import time
from urllib.parse import quote

import pytest

from crawler.fetch.robots import RobotsRules
from crawler.fetch.throttle import _parse_retry_after
from tests.servers import Reply, build_html_reply, build_redirect


@pytest.mark.parametrize(
    "headers",
    [{"Content-Security-Policy": "x" * 30_000}, {f"X-{n}": "y" for n in range(140)}],
)
def test_long_and_many_headers_are_read(crawler, server, headers):
    server.routes["/"] = Reply("<p>Otters", headers=headers)
    assert crawler.run().added == 1


def test_link_refresh_disposition_and_robots_headers_are_applied(crawler, server):
    server.routes = {
        "/": build_html_reply("Home", "a", "copy", "moved", "file", "hidden"),
        "/a": Reply("<p>Otters"),
        "/copy": Reply(
            "<p>Otters.", headers={"Link": '</s.css>; rel=preload, </a>; rel="canonical"'}
        ),
        "/moved": Reply("<p>Moved", headers={"Refresh": "0; url=/new"}),
        "/new": build_html_reply("New"),
        "/file": Reply(
            "Notes",
            headers={"Content-Disposition": "attachment; filename*=UTF-8''caf%C3%A9.txt"},
            content_type="text/plain",
        ),
        "/hidden": Reply("<a href=never>Secret</a>", headers={"X-Robots-Tag": "noindex;nofollow"}),
    }
    crawler.run()
    assert set(crawler.pages()) == {"/", "/a", "/new", "/file"}
    assert (crawler.pages()["/file"].title, "/never" in server.requested) == ("café.txt", False)


def test_a_date_with_no_zone_is_in_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        seconds = _parse_retry_after(time.asctime(time.gmtime(time.time() + 100)))
    time.tzset()
    assert seconds == pytest.approx(100, abs=5)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_schemeless_proxy_receives_an_encoded_password_and_407_is_reported(
    crawler, server, monkeypatch, scheme
):
    monkeypatch.setenv(f"{scheme}_proxy", server.origin.replace("http://", "ant:a%2Fb%40c@"))
    monkeypatch.setenv("no_proxy", "unrelated.test")
    server.fallback = lambda path: Reply(status=407)
    assert (
        "the proxy wants another user name and password"
        in crawler.run(f"{scheme}://ants.test/").error
    )
    encoded_credentials = server.log[0].headers["Proxy-Authorization"].removeprefix("Basic ")
    assert base64.b64decode(encoded_credentials) == b"ant:a/b@c"


@pytest.mark.parametrize(
    ("agent", "is_obeyed"),
    [
        ("Formicary/0.1", True),
        ("FORMICARY", True),
        ("* # all", True),
        ("form", False),
        ("formicary-x", False),
    ],
)
def test_a_robots_txt_group_applies_only_if_the_whole_product_token_matches(agent, is_obeyed):
    robots = RobotsRules(f"User-agent: {agent}\nDisallow: /".encode())
    assert bool(robots.get_rejection_reason("https://example.org/a")) == is_obeyed


def test_robots_txt_with_any_2xx_status_applies_to_the_original_query_order(crawler, server):
    server.routes = {
        "/": build_html_reply("Home", "w?title=A&action=edit"),
        "/w?action=edit&title=A": build_html_reply("Edit"),
    }
    assert crawler.run().added == 2
    server.routes["/robots.txt"] = Reply("User-agent: *\nDisallow: /*&action=edit", status=203)
    server.log.clear()
    assert crawler.run().removed == 1
    assert not [path for path in server.requested if "edit" in path]


@pytest.mark.parametrize(
    ("href", "path"),
    [
        (r"sub\page.html", "/sub/page.html"),
        (r"\a\..\sub\page.html?dir=c:\x", "/sub/page.html?dir=c:%5Cx"),
    ],
)
def test_a_backslash_before_the_query_is_a_slash(crawler, server, href, path):
    server.routes = {"/": build_html_reply("Home", href), path: build_html_reply("Page")}
    crawler.run()
    assert set(crawler.pages()) == {"/", path}


@pytest.mark.parametrize(
    ("href", "location"),
    [
        ("/p?b=1&a=2", "/p?b=1&a=2"),
        ("/p/ant%40hill", "/p/ant%40hill"),
        ("/p?q=%7e%2f", "/p?q=%7e%2f"),
        ("/p", "/p;jsessionid=1?utm_source=x"),
        ("/p", "/caf\xe9"),
        ("/p", "/café".encode().decode("latin-1")),
    ],
)
def test_a_redirect_is_followed_to_the_exact_url(crawler, server, href, location):
    path = quote(location, safe=string.punctuation, encoding="latin-1")
    server.routes = {"/": build_html_reply("Home", href), path: build_html_reply("Target")}
    server.fallback = lambda path: build_redirect(location) if path[1] == "p" else Reply(status=404)
    report = crawler.run()
    assert (report.added, report.failed) == (2, 0)
    assert crawler.run().unchanged == 2


def test_an_equivalent_redirect_obeys_robots_txt_and_cannot_loop(crawler, server):
    server.routes = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /*?b="),
        "/": build_html_reply("Home", "p?a=1&b=2", "q?a=1&c=2"),
        "/p?a=1&b=2": build_redirect("/p?b=2&a=1"),
        "/q?a=1&c=2": build_redirect("/q?c=2&a=1"),
        "/q?c=2&a=1": build_redirect("/q?a=1&c=2"),
    }
    crawler.run()
    assert "/p?b=2&a=1" not in server.requested
    assert crawler.get_logged_reasons("failed") == {"/q?a=1&c=2": "HTTP 301"}


@pytest.mark.parametrize(("status", "page_count"), [(203, 2), (201, 2), (206, 0)])
def test_a_complete_2xx_response_is_read(crawler, server, status, page_count):
    server.routes = {
        path: Reply(body, status)
        for path, body in {
            "/": "<p>Ants",
            "/sitemap.xml": f"{server.url}a",
            "/a": "<p>Bees",
        }.items()
    }
    assert crawler.run().added == page_count
