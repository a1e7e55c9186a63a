"""Changing the config deletes nothing. Only `remove` does."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler.settings import Site
from formicary import Formicary, FormicaryError
from formicary.config import Config
from tests.servers import Reply, build_html_reply, build_redirect


def test_a_mistyped_site_is_reported_and_restored_without_requests(crawled, server, run, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(f"sites: ['{server.url}dcos/']")
    assert f"{server.url} is not in the config, so its 5 pages are out" in run("crawl").stderr
    assert "Kept until" in run("status").stdout
    assert (crawled.pages(), len(crawled.list_stored_paths())) == ({}, 5)

    server.log.clear()
    config.write_text(f"sites: ['{server.url}']")
    result = run("search", "about")
    assert "5 pages match" in result.stdout and "its 5 pages are back" in result.stderr
    assert not server.log


def test_an_unconfigured_site_is_deleted_after_30_days_and_records_are_kept(crawled, server):
    collection = crawled.configure()
    collection.add([{"id": "record", "text": "about"}])
    for days, stored in [(29, 6), (2, 1)]:
        crawled.backdate_store(days)
        collection.catch_up()
        assert (collection.search("about").total, len(crawled.list_stored_paths())) == (1, stored)
    assert collection.sites() == []


def test_a_running_server_applies_config_changes(crawled, server, serving, tmp_path):
    def wait_for_page_count(pages):
        return any(
            Formicary(crawled.folder).status().pages == pages or time.sleep(0.1) for _ in range(300)
        )

    config, line = tmp_path / "config.yaml", f"sites: ['{server.url}']"
    config.write_text(line)
    with serving(tmp_path):
        config.write_text("sites:")
        assert wait_for_page_count(0) and len(crawled.list_stored_paths()) == 5
        config.write_text(line)
        assert wait_for_page_count(5)


def test_a_site_in_the_config_cannot_be_removed_until_it_is_taken_out(crawled, server):
    with pytest.raises(FormicaryError, match="Take it out of `sites`"):
        crawled.collection.remove_site(server.url)
    crawled.configure().remove_site(server.url)
    assert crawled.list_stored_paths() == set()


@pytest.mark.parametrize("next_command", ["search", "remove"])
def test_the_next_command_finishes_an_interrupted_remove(
    crawler, server, monkeypatch, next_command
):
    def raise_interrupt(*arguments):
        raise KeyboardInterrupt

    server.routes["/"], collection = build_html_reply("Otters"), crawler.collection
    collection.add([{"text": "voles"}])
    collection.crawl([server.url])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("indexer.index.build.build_draft", raise_interrupt)
        collection.remove_site(server.url)
    if next_command == "remove":
        collection.remove_site(server.url)
    assert (collection.search("otters voles").total, collection.sites()) == (1, [])


def test_seeds_that_differ_by_a_trailing_slash_are_one_site(crawler, server):
    server.routes = {"/git": build_redirect("/git/"), "/git/": build_html_reply("Git")}
    crawler.collection.crawl([f"{server.url}git"])
    assert crawler.collection.crawl([f"{server.url}git/"])[0].unchanged == 1
    assert crawler.configure(Site(f"{server.url}git/")).crawl()[0].unchanged == 1
    assert [(site.url, site.pages) for site in crawler.states()] == [(f"{server.url}git/", 1)]
    assert crawler.pages()["/git/"].site == f"{server.url}git/"


def test_a_site_that_is_listed_twice_is_one_unless_its_settings_differ():
    duplicates = [Site("http://localhost/git"), Site("http://localhost/git/")]
    assert Config(sites=list(duplicates)).sites == duplicates[:1]
    with pytest.raises(ValueError, match="twice"):
        Config(sites=[*duplicates, Site("http://localhost/git", max_pages=3)])


@pytest.mark.parametrize("interim_paths", [[], ["d"]])
def test_a_crawl_that_a_config_change_stops_is_finished_later(crawler, server, interim_paths):
    server.routes = {"/d": build_redirect("/d/"), "/d/": build_html_reply("Home", *"abcdefghij")}
    server.fallback = build_html_reply
    with ThreadPoolExecutor(1) as thread:
        crawling = thread.submit(crawler.run, f"{server.url}d/", delay=0.3)
        while "/d/" not in server.requested:
            time.sleep(0.05)
        crawler.configure(*(Site(server.url + path) for path in interim_paths)).catch_up()
        assert "stopped" in crawling.result().error
    crawler.configure(Site(f"{server.url}d")).catch_up()
    assert [report.error for report in crawler.collection.crawl_due()] == [None]
    assert len(crawler.pages()) == 11


def test_pages_fetched_with_credentials_never_join_a_public_site(crawler, server, monkeypatch):
    def build_response(path):
        if server.request_headers["If-Modified-Since"]:
            return Reply(status=304)
        words = "salaries" if server.request_headers["X-Key"] else "teaser"
        page = build_html_reply(f"{path} {words}", "/staff")
        return Reply(page.body, headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"})

    monkeypatch.setenv("KEY", "k")
    server.validators, server.routes = False, {"/robots.txt": Reply()}
    server.fallback = lambda path: (
        build_response(path) if path in ("/", "/staff") else Reply(status=404)
    )
    crawler.run(headers_env={"X-Key": "KEY"})
    crawler.run(exclude=("staff",))
    collection = crawler.configure(Site(server.url))
    assert (collection.search("salaries").total, crawler.states()[0].private) == (0, False)
    collection.crawl()
    assert [collection.search(word).total for word in ("salaries", "teaser")] == [0, 2]


def test_a_private_site_that_is_crawled_by_url_stays_private(crawled, server):
    crawled.run(public=False)
    crawled.configure().crawl([server.url])
    assert crawled.states()[0].private


def test_a_site_that_becomes_public_omits_its_excluded_pages(crawled, server):
    crawled.run(public=False)
    collection = crawled.configure(Site(server.url, exclude=("/bees",)))
    assert [collection.search(query).total for query in ("title:bees", "title:wasps")] == [0, 1]
