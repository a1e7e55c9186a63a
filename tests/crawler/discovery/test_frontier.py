"""Crawler traps are cut off, and large finite sites are crawled in full."""

import uuid
from itertools import pairwise
from urllib.parse import unquote

import pytest

from tests.servers import Reply, build_html_reply, build_redirect


@pytest.mark.parametrize(
    "form", ["{};jsessionid={}", "{}?PHPSESSID={}", "{}?sid={}", "(S({1}))/{0}"]
)
def test_a_session_id_in_each_link_is_left_out(crawler, server, form):
    def build_page(path):
        return build_html_reply(path, *("/" + form.format(name, uuid.uuid4().hex) for name in "ab"))

    server.fallback = lambda path: (
        build_page(path) if path in ("/", "/a", "/b") else Reply(status=404)
    )
    crawler.run()
    assert (set(crawler.pages()), len(server.log)) == ({"/", "/a", "/b"}, 5)


@pytest.mark.parametrize(
    "build_reply",
    [
        lambda path: build_html_reply("Page not found", "a/", "b/", body=f"Nothing is at {path}."),
        lambda path: build_html_reply(
            "Hoppsan", "a/", "b/", body=f"Begäran {uuid.uuid4().hex}1 misslyckades."
        ),
        lambda path: build_html_reply("Home", "real", "x/", "y/"),
        lambda path: (
            build_html_reply("Error 404") if path == "/oops" else build_redirect("/oops", 302)
        ),
    ],
)
def test_an_error_page_with_status_200_is_not_indexed_or_followed(crawler, server, build_reply):
    server.routes = {
        "/": build_html_reply("Home", "real", "x/", "y/"),
        "/real": build_html_reply("Real"),
    }
    server.routes["/robots.txt"] = Reply("")
    server.fallback = build_reply
    assert crawler.run().error is None
    assert (set(crawler.pages()), len(server.log) < 20) == ({"/", "/real"}, True)


def test_a_page_about_errors_is_not_a_soft_404(crawler, server):
    server.routes = {
        "/": build_html_reply("Home", "a"),
        "/a": build_html_reply("Fixing 404 Not Found"),
    }
    assert crawler.run().added == 2


def test_lists_and_articles_that_differ_only_in_their_queries_are_all_found(crawler, server):
    for n in range(50):
        server.routes[f"/?p={n}"] = build_html_reply(f"Article {n}")
        server.routes[f"/?paged={n}"] = build_html_reply(f"List {n}", f"?p={n}", f"?paged={n + 1}")
    server.routes["/"] = build_html_reply("Home", "?paged=0")
    assert crawler.run().added == 101


def test_a_guessed_sitemap_that_always_fails_keeps_no_page(crawled, server):
    server.routes |= {"/": build_html_reply("Home", "ants"), "/sitemap.xml": Reply(status=500)}
    server.routes["/bees"] = Reply(status=410)
    assert crawled.run().failed == 0
    assert set(crawled.pages()) == {"/", "/ants", "/ants/queen"}


@pytest.mark.parametrize(
    "failure", [Reply(status=403), Reply(status=404), build_html_reply("Sign in")]
)
def test_pages_known_only_from_a_sitemap_that_fails_stay_while_they_exist(crawler, server, failure):
    server.routes = {
        "/robots.txt": Reply(f"Sitemap: {server.url}map"),
        "/map": Reply(f"{server.url}island\n{server.url}sunk"),
        "/": build_html_reply("Home"),
        "/island": build_html_reply("Island", "hut"),
        "/hut": build_html_reply("Hut"),
        "/sunk": build_html_reply("Sunk"),
    }
    crawler.run()
    server.routes |= {"/map": failure, "/sunk": Reply(status=410)}
    for _ in range(2):
        crawler.run()
        assert set(crawler.pages()) == {"/", "/island", "/hut"}


COLORS = ["red", "blue", "green", "black", "white"]


def serve_listing(server, colors, separator, title="Shirts"):
    def build_page(path):
        if not path.startswith("/shop"):
            return Reply(status=404)
        query = unquote(path).partition("=")[2]
        selected = query.split(separator) if query else []
        links = [f"?colour={separator.join([*selected, c])}" for c in colors if c not in selected]
        items = (f"<p>The {c} shirt is woven from {c} cotton.</p>" for c in selected or colors)
        return build_html_reply(title.format(" ".join(selected)), *links, body="".join(items))

    server.routes, server.fallback = {"/": build_html_reply("Home", "shop")}, build_page


@pytest.mark.parametrize(
    ("colors", "separator", "title", "max_requests"),
    [
        (COLORS, ",", "Shirts", 32),
        (COLORS, "|", "Shirts in {}", 32),
        (COLORS, "&colour=", "Shirts", 32),
        (COLORS, ".", "Shirts {}", 1 + 5 + 30),
        ([f"shade{number}" for number in range(10)], ",", "Shirts", 1 + 10 + 30),
    ],
)
def test_filters_that_add_values_are_bounded_and_give_one_result(
    crawler, server, colors, separator, title, max_requests
):
    serve_listing(server, colors, separator, title)
    crawler.run(max_variants=30)
    assert sum(path.startswith("/shop") for path in server.requested) <= max_requests
    assert [hit.url for hit in crawler.collection.search("cotton").results] == [f"{server.url}shop"]


def test_page_names_that_extend_each_other_are_not_variants(crawler, server):
    names = ["guide", "guide:setup", "guide:setup:linux", "guide:setup:linux_arm"]
    server.routes = {"/": build_html_reply("Home", "?id=guide")}
    for name, child in pairwise([*names, "guide"]):
        server.routes[f"/?id={name}"] = build_html_reply(name, f"?id={child}")
    assert crawler.run(max_variants=0).added == 5
