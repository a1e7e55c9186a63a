"""A page and the views that show parts of it are one result."""

import pytest

from indexer.page import Page
from indexer.structure.near_duplicates import find_copies
from tests.servers import build_html_reply

POSTS = [
    "Our queen stopped laying after the late frost in April.",
    "Check whether the workers have built supersedure cells.",
    "I found three capped cells near the bottom bar yesterday.",
    "Then leave that hive closed for at least another month.",
]
BANNER = "You are viewing one reply. Go back to the whole discussion."


def find_views(pages):
    """Map the path of each partial view to its original. `pages` maps paths to (title, lines)."""
    by_url = {
        (url := f"https://example.org{path}"): Page(url, url, title, "\n".join(lines))
        for path, (title, lines) in pages.items()
    }
    copies = find_copies({url: page.title for url, page in by_url.items()}, by_url.get)
    origin_length = len("https://example.org")
    return {url[origin_length:]: original[origin_length:] for url, original in copies.items()}


def test_a_thread_and_its_partial_views_are_one_result(crawler, server):
    views = {f"/discuss?d=1&parent={index}": post for index, post in enumerate(POSTS)}
    server.routes = {
        path: build_html_reply("Frost", body=f"<p>{post}</p>") for path, post in views.items()
    }
    server.routes["/discuss?d=1"] = build_html_reply(
        "Frost", *views, body="<p>" + "<p>".join(POSTS)
    )
    server.routes["/"] = build_html_reply("Home", "discuss?d=1")
    assert crawler.run().added == 6
    for query in ("cells", "supersedure", "frost"):
        urls = [hit.url for hit in crawler.collection.search(query).results]
        assert urls == [f"{server.url}discuss?d=1"]


@pytest.mark.parametrize(
    ("thread", "view", "title"),
    [("/t/1", "/t/1?comment={}&context=0", "Frost"), ("/t?d=1", "/t?d=1&p={}", "Re: Frost")],
)
def test_views_may_have_a_banner_and_several_parameters(thread, view, title):
    views = {view.format(index): (title, [BANNER, post]) for index, post in enumerate(POSTS)}
    assert find_views({thread: ("Frost", POSTS)} | views) == dict.fromkeys(views, thread)


def test_paginated_pages_and_articles_are_not_partial_views():
    pages = {
        "/t?d=1": ("Frost", POSTS[:2]),
        "/t?d=1&page=2": ("Frost", POSTS[2:]),
        "/": ("Apiary", POSTS),
        "/?p=5": ("A late frost | Apiary", POSTS[:1]),
    }
    assert find_views(pages) == {}
