"""A refusal applies immediately, a mass removal is held, and neither deletes a stored page."""

import time

import pytest
from msgspec.structs import replace

from crawler.settings import Site
from indexer.store.pages import PageStore
from tests.servers import Reply, build_html_reply, build_redirect

NAMES = [f"p{a}{b}" for a in "abcde" for b in "abcdefgh"]


def build_healthy_routes():
    return {"/": build_html_reply("Home", *NAMES)} | {
        f"/{name}": build_html_reply(name) for name in NAMES
    }


@pytest.fixture
def site(crawler, server):
    server.routes = build_healthy_routes()
    assert crawler.run().added == 41
    return crawler


def get_retry_delay(site):
    return site.states()[0].next_crawl - time.time()


def list_downloaded_paths(server):
    return [entry.path for entry in server.log if entry.status == 200]


def test_a_bad_deploy_is_held_and_reported_and_changes_no_page(site, server, run, tmp_path):
    before = site.pages()
    server.routes = {"/": build_html_reply("Welcome to nginx")}
    (tmp_path / "config.yaml").write_text(f"sites: ['{server.url}']")
    result = run("crawl")
    assert result.returncode == 1
    assert "41 of the 41 pages" in result.stderr and "--accept-removals" in result.stderr
    assert (site.pages(), site.get_logged_reasons("held")["/paa"]) == (before, "HTTP 404")
    assert 0 < get_retry_delay(site) <= 120
    server.routes = build_healthy_routes()
    assert (site.run().unchanged, site.pages()) == (41, before)


REMOVAL_SCENARIOS = {
    "gone": lambda: {f"/{name}": Reply(status=410) for name in NAMES[:25]},
    "sent home": lambda: {f"/{name}": build_redirect("/") for name in NAMES[:25]},
    "unlinked": lambda: {"/": build_html_reply("Home", *NAMES[25:])},
    "emptied": lambda: {f"/{name}": Reply("<p></p>") for name in NAMES[:25]},
}


@pytest.mark.parametrize("scenario", REMOVAL_SCENARIOS)
def test_edits_and_additions_apply_while_a_removal_is_held_until_it_is_accepted(
    site, server, scenario
):
    server.routes |= REMOVAL_SCENARIOS[scenario]()
    server.routes |= {"/peh": build_html_reply("Renamed", "new"), "/new": build_html_reply("New")}
    report = site.run()
    assert (report.held, report.added, report.changed, report.removed) == (25, 1, 1, 0)
    assert (len(site.pages()), site.pages()["/peh"].title) == (42, "Renamed")
    assert site.run(accept_removals=True).error is None
    assert (len(site.pages()), len(site.list_stored_paths())) == (17, 42)


@pytest.mark.parametrize("body", ["", "<h1>{}</h1>", "{} 500"])
def test_pages_that_keep_only_their_titles_are_held(site, server, body):
    before = site.pages()
    server.routes |= {f"/{name}": build_html_reply(name, body=body.format(name)) for name in NAMES}
    assert (site.run().held, site.pages()) == (40, before)


def test_three_confirming_crawls_over_a_day_apply_a_held_removal(site, server):
    def backdate_holds_by_a_day():
        with PageStore(site.path) as store, store.open_transaction():
            visits = store.get_visits(server.url)
            for visit in [
                visits.get(server.origin + path, pending=False) for path in build_healthy_routes()
            ]:
                since = visit.state.held_since and visit.state.held_since - 86_400
                visits.put_pending(replace(visit, state=replace(visit.state, held_since=since)))
            visits.commit_pending()

    server.routes |= REMOVAL_SCENARIOS["gone"]()
    assert site.run().held == 25
    backdate_holds_by_a_day()
    assert [site.run().held, site.run().removed] == [25, 25]

    server.routes = build_healthy_routes()
    site.run()
    server.routes |= REMOVAL_SCENARIOS["gone"]()
    assert [site.run().held for _ in range(4)] == [25] * 4


@pytest.mark.parametrize(("count", "held"), [(10, 0), (11, 11)])
def test_removal_of_up_to_a_quarter_of_the_pages_is_not_held(site, server, count, held):
    for name in NAMES[:count]:
        del server.routes[f"/{name}"]
    assert site.run().held == held


def test_pages_that_redirect_to_new_urls_are_not_held(site, server):
    server.routes |= {f"/{name}": build_redirect(f"/new/{name}") for name in NAMES}
    server.routes |= {f"/new/{name}": build_html_reply(name, body="Rewritten") for name in NAMES}
    report = site.run()
    assert (report.error, report.added, report.removed) == (None, 40, 40)


@pytest.mark.parametrize("status", [401, 403, 451])
def test_refused_pages_are_removed_immediately_and_edits_are_indexed(site, server, status):
    server.routes |= {f"/{name}": Reply(status=status) for name in NAMES[:25]}
    server.routes["/peh"] = build_html_reply("peh", body="Edited at last")
    report = site.run()
    assert (report.error, report.removed, report.changed) == (None, 25, 1)
    assert f"refused (HTTP {status}): 25 pages" in report.notes[0]
    assert (site.collection.search("edited paa").total, len(site.list_stored_paths())) == (1, 41)


def add_noindex_header(routes):
    return {
        path: Reply(reply.body, headers={"X-Robots-Tag": "noindex"})
        for path, reply in routes.items()
    }


@pytest.mark.parametrize(
    ("routes", "cause"),
    [
        (add_noindex_header(build_healthy_routes()), "noindex"),
        (
            build_healthy_routes() | {"/robots.txt": Reply("User-agent: *\nDisallow: /")},
            "robots.txt",
        ),
        (dict.fromkeys(build_healthy_routes(), Reply(status=403)), "HTTP 403"),
    ],
)
def test_a_whole_site_that_refuses_is_hidden_reported_and_tried_again_soon(
    site, server, routes, cause
):
    before, server.routes = site.pages(), routes
    report = site.run()
    assert (cause in report.error, report.removed) == (True, 41)
    assert (site.pages(), len(site.list_stored_paths())) == ({}, 41)
    assert 0 < get_retry_delay(site) <= 120
    server.routes = build_healthy_routes()
    assert (site.run_scheduled().added, site.pages()) == (41, before)


def test_x_robots_tag_applies_although_the_etag_is_unchanged(crawler, server):
    def build_response(path):
        is_etag_current = server.request_headers["If-None-Match"] == "1"
        return Reply(
            *(("", 304) if is_etag_current else ("<p>Otters", 200)), {"ETag": "1", **extra}
        )

    server.validators, server.routes = (
        False,
        dict.fromkeys(["/robots.txt", "/sitemap.xml"], Reply()),
    )
    server.fallback, page_counts = build_response, []
    for extra in ({}, {"X-Robots-Tag": "noindex"}, {}):  # noqa: B007
        crawler.run()
        page_counts.append(len(crawler.pages()))
    assert page_counts == [1, 0, 1]


def test_noindex_persists_after_a_failure_and_a_304_without_the_header(crawled, server):
    def serve_noindex_page(path):
        if path != "/bees":
            return Reply(status=404)
        is_conditional = "If-None-Match" in server.request_headers
        return (
            Reply(status=304)
            if is_conditional
            else add_noindex_header({path: build_html_reply("Bees")})[path]
        )

    for reply in (add_noindex_header(server.routes)["/bees"], Reply(status=500), None):
        server.routes["/bees"], server.fallback = reply, serve_noindex_page
        crawled.run()
        assert "/bees" not in crawled.pages()


def test_a_removed_page_is_restored_by_a_304_or_deleted_after_30_days(site, server, caplog):
    del server.routes["/paa"], server.routes["/pab"]
    site.run()
    site.backdate_store(days=29)
    server.routes["/paa"] = build_html_reply("paa")
    server.log.clear()
    assert (site.run().added, list_downloaded_paths(server), len(site.list_stored_paths())) == (
        1,
        [],
        41,
    )
    site.backdate_store(days=2)
    site.run()
    assert site.list_stored_paths() == build_healthy_routes().keys() - {"/pab"}
    assert "Deleted 1 pages" in caplog.text


def test_pages_that_are_no_longer_excluded_are_restored_without_requests(site, server):
    site.run(exclude=("pa",))
    server.log.clear()
    collection = site.configure(replace(site.collection.config.sites[0], exclude=()))
    assert (collection.search("about").total, server.log) == (41, [])


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize("is_home_open", [False, True])
def test_rejected_credentials_are_an_error_and_remove_no_page(
    crawler, server, monkeypatch, is_home_open, status
):
    def serve_protected_page(path):
        is_signed_in = server.request_headers["Authorization"] == "Basic YTpi"
        if (is_signed_in and path not in forbidden_paths) or (is_home_open and path == "/"):
            return build_healthy_routes().get(path, Reply(status=404))
        return Reply(status=status)

    server.fallback, forbidden_paths = serve_protected_page, set()
    monkeypatch.setenv("LOGIN", "a:b")
    crawler.run(auth_env="LOGIN")
    monkeypatch.setenv("LOGIN", "a:expired")
    assert "does not accept the credentials in LOGIN" in crawler.run(auth_env="LOGIN").error
    assert len(crawler.pages()) == 41
    monkeypatch.setenv("LOGIN", "a:b")
    forbidden_paths.add("/paa")
    assert crawler.run(auth_env="LOGIN").removed == 1


@pytest.mark.parametrize("reply", [Reply(status=410), build_redirect("http://localhost:1/login")])
def test_removal_of_a_whole_site_is_held_until_accepted(crawled, server, reply):
    server.routes = dict.fromkeys(server.routes, reply)
    report = crawled.run()
    assert (report.held, len(crawled.pages())) == (5, 5)
    assert f"--accept-removals {server.url}" in report.notes[0]
    crawled.run(accept_removals=True)
    assert (crawled.pages(), len(crawled.list_stored_paths())) == ({}, 5)


@pytest.mark.parametrize("status", [404, 500])
def test_refusals_are_applied_although_the_seed_fails(crawled, server, status):
    server.routes |= {"/": Reply(status=status), "/bees": Reply(status=403)}
    assert f"HTTP {status}" in crawled.run().error
    assert crawled.pages().keys() == crawled.list_stored_paths() - {"/bees"}


def test_accepting_a_reported_removal_accepts_no_other(site, server, other_server):
    other_server.routes = build_healthy_routes()
    collection = site.configure(Site(server.url), Site(other_server.url))
    server.routes |= REMOVAL_SCENARIOS["gone"]()
    collection.crawl()
    other_server.routes |= REMOVAL_SCENARIOS["gone"]()
    reports = collection.crawl(accept_removals=True)
    assert [(report.removed, report.held) for report in reports] == [(25, 0), (0, 25)]


def test_distinct_pages_that_share_a_canonical_link_are_not_duplicates(crawler, server):
    head = '<link rel="canonical" href="/paa">'
    server.routes = build_healthy_routes() | {
        f"/{name}": build_html_reply(name, head=head) for name in NAMES[:21]
    }
    assert crawler.run().added == 41


def test_a_page_with_more_text_than_its_canonical_is_not_a_duplicate(crawler, server):
    text = "Otters eat crabs, fish, eels, frogs and sometimes water birds."
    server.routes = {"/": build_html_reply("Home", "a", "b"), "/a": build_html_reply("A")}
    server.routes["/b"] = build_html_reply("B", body=text, head='<link rel="canonical" href="a">')
    assert crawler.run().added == 3


NOINDEX_TAG = '<meta name="robots" content="noindex, nofollow">'


@pytest.mark.parametrize(
    "build_notice",
    [
        lambda path: build_html_reply("Maintenance", head=NOINDEX_TAG),
        lambda path: add_noindex_header(
            {path: build_html_reply("Back soon", body=f"{path} is offline.")}
        )[path],
        lambda path: build_html_reply(
            "Down", body="Please try again later. " * 60, head=NOINDEX_TAG
        ),
    ],
)
@pytest.mark.parametrize("is_catch_all", [True, False])
def test_a_site_wide_noindex_notice_is_held(site, server, build_notice, is_catch_all):
    before = site.pages()
    server.routes = {path: build_notice(path) for path in build_healthy_routes()}
    if is_catch_all:
        server.fallback = build_notice
    report = site.run()
    assert (report.held, report.removed, site.pages()) == (41, 0, before)
    assert report.has_removal_to_accept
    assert site.run(accept_removals=True).removed == 41


@pytest.mark.parametrize(
    "build_page",
    [
        lambda name: build_html_reply(
            "Staging", body=f"<p>All about {name}.</p>", head=NOINDEX_TAG
        ),
        lambda name: build_html_reply(
            f"Draft of {name}", body=f"Rewritten {name}", head=NOINDEX_TAG
        ),
    ],
)
def test_edited_pages_that_become_noindex_are_removed_at_once(site, server, build_page):
    server.routes |= {f"/{name}": build_page(name) for name in NAMES}
    report = site.run()
    assert (report.held, report.removed, set(site.pages())) == (0, 40, {"/"})
    assert "refused (marked noindex): 40 pages" in report.notes[0]


def test_one_noindex_notice_is_obeyed_while_other_removals_are_held(site, server):
    server.routes |= REMOVAL_SCENARIOS["gone"]() | {
        "/peh": build_html_reply("Withdrawn", head=NOINDEX_TAG)
    }
    assert site.run().held == 25
    assert site.get_logged_reasons("removed") == {"/peh": "marked noindex"}
