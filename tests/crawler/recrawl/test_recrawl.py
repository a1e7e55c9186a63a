import threading

import pytest

from indexer.store.site_state import CrawlReport
from tests.servers import Reply, build_html_reply, build_redirect


def test_unchanged_site_sends_no_bodies_and_changes_nothing(crawled, server):
    before = crawled.list_fingerprints()
    for _ in range(2):
        assert crawled.run() == CrawlReport(server.url, unchanged=5)
    assert crawled.list_fingerprints() == before
    assert {entry.status for entry in server.log if entry.path in server.routes} == {304}


def test_unchanged_site_without_validators_changes_nothing(crawled, server):
    server.validators = False
    assert crawled.run() == CrawlReport(server.url, unchanged=5)


def test_page_linked_only_from_a_304_page_is_still_checked(crawled, server):
    server.routes["/ants/queen"] = build_html_reply("Queen", "king", body="She lays eggs.")
    server.routes["/ants/king"] = build_html_reply("King")
    assert crawled.run() == CrawlReport(server.url, added=1, changed=1, unchanged=4)
    assert crawled.pages()["/ants/queen"].text == "She lays eggs."


def test_gone_and_unlinked_pages_are_removed(crawled, server):
    server.routes |= {"/ants": Reply(status=404), "/bees": Reply(status=410)}
    crawled.run()
    assert set(crawled.pages()) == {"/", "/wasps"}
    assert crawled.get_logged_reasons("removed") == {
        "/ants": "HTTP 404",
        "/bees": "HTTP 410",
        "/ants/queen": "no longer linked",
    }


@pytest.mark.parametrize(("rule", "remaining"), [("/ants", {"/", "/bees", "/wasps"}), ("/", set())])
def test_disallowed_pages_are_removed_and_restored_once_allowed(crawled, server, rule, remaining):
    server.routes["/robots.txt"] = Reply(f"User-agent: *\nDisallow: {rule}")
    assert crawled.run().removed == 5 - len(remaining)
    assert set(crawled.pages()) == remaining
    del server.routes["/robots.txt"]
    crawled.run()
    assert len(crawled.pages()) == 5


def test_failing_page_and_the_pages_it_links_to_are_kept(crawled, server):
    server.routes["/ants"] = Reply(status=500)
    assert crawled.run() == CrawlReport(server.url, unchanged=4, failed=1)
    assert len(crawled.pages()) == 5


OUTAGES = {
    "server error": lambda path: Reply(status=500),
    "not found": lambda path: Reply(status=404),
    "timeout": lambda path: threading.Event().wait(2) or Reply(),
    "notice": lambda path: build_html_reply("Maintenance"),
    "notice that quotes the path": lambda path: build_html_reply(
        "Back soon", body=f"{path} is resting."
    ),
    "redirect to a notice": lambda path: (
        build_html_reply("Down") if path == "/down" else build_redirect("/down", 302)
    ),
    "notice at home, errors elsewhere": lambda path: (
        build_html_reply("Down") if path in ("/", "/robots.txt") else Reply(status=502)
    ),
}


@pytest.mark.parametrize("outage", OUTAGES)
def test_outage_removes_no_page(crawled, server, outage):
    before = crawled.pages()
    server.routes, server.fallback = {}, OUTAGES[outage]
    assert crawled.run(timeout=1).error
    assert crawled.pages() == before


def test_outage_during_a_crawl_removes_no_page_and_its_visits_are_not_reused(crawled, server):
    before, routes = crawled.pages(), server.routes
    server.routes, server.fallback = {"/": routes["/"]}, OUTAGES["notice"]
    assert "a page titled 'Maintenance'" in crawled.run().error
    assert crawled.pages() == before
    server.routes = routes
    assert crawled.run() == CrawlReport(server.url, unchanged=5)


def test_crawl_aborts_when_the_site_goes_down(crawler, server):
    def start_outage(path):
        server.routes.clear()
        return Reply(status=500)

    server.routes = {"/": build_html_reply("Home", *map(str, range(200))), "/robots.txt": Reply()}
    server.fallback = start_outage
    assert "HTTP 500" in crawler.run().error
    assert len(set(server.requested)) < 100


def test_new_selectors_apply_to_unchanged_pages(crawled, server):
    assert crawled.run(drop="p").changed == 5
    assert {entry.status for entry in server.log if entry.path in server.routes} == {304}


def test_text_repeated_across_the_site_is_hidden_while_it_repeats(crawler, server):
    def publish_and_crawl(names, with_notice):
        for name in names:
            notice = "<div>We use cookies.</div>" if name in with_notice else ""
            body = f"{notice}<h1 id='top'>{name}</h1><h2>See also</h2><p>More on {name}.</p>"
            server.routes[f"/{name}"] = build_html_reply(name, *names, body=body)
        crawler.run(f"{server.url}a")

    publish_and_crawl("abcdef", with_notice="abcdef")
    page = crawler.pages()["/b"]
    assert page.text == "b\nSee also\nMore on b."
    assert [(section.line, section.anchor) for section in page.sections] == [(0, "top"), (1, "")]
    publish_and_crawl("abcdef", with_notice="b")
    assert crawler.pages()["/b"].text.startswith("We use cookies.")


def test_url_variants_and_duplicates_give_one_result(crawler, server):
    url_variants = ["a", "a?utm_source=x", "a#top", "a?copy=1", "dir/", "dir/index.html", "print"]
    server.routes = {
        "/": build_html_reply("Home", *url_variants),
        "/a": build_html_reply("A"),
        "/a?copy=1": build_html_reply("A"),
        "/dir/": build_html_reply("Dir", body="Visitor 1"),
        "/dir/index.html": build_html_reply("Dir", body="Visitor 2"),
        "/print": build_html_reply("A, for print", head='<link rel="canonical" href="/a">'),
    }
    assert crawler.run() == CrawlReport(server.url, added=3, skipped=3)
    assert set(crawler.pages()) == {"/", "/a", "/dir/"}
    assert crawler.run() == CrawlReport(server.url, unchanged=3, skipped=3)

    del server.routes["/a"]
    crawler.run()
    assert set(crawler.pages()) == {"/", "/a?copy=1", "/print", "/dir/"}


def test_mistaken_canonical_links_hide_nothing(crawler, server):
    server.routes = {"/": build_html_reply("Home", "a", "b", "c")}
    for name, canonical in {"a": "/", "b": "/c", "c": "/b"}.items():
        server.routes[f"/{name}"] = build_html_reply(
            name, head=f'<link rel="canonical" href="{canonical}">'
        )
    assert crawler.run().added == 4
