import csv
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.sites import make_records
from tests.webui.pages.test_navigation import wait_until
from webui import query_log
from webui.query_log import QueryCount, QueryLog


def test_queries_are_counted_once_and_shown_to_the_admin(
    page, violations, serving, collection, tmp_path
):
    collection.add(make_records(15, common_text="hobby"))
    (tmp_path / "config.yaml").write_text(
        "web: {title: Otter <search>}\nsearch: {pins: {hobby: [boats-3]}}"
    )
    with serving(tmp_path) as server:
        page.goto(server.url)
        expect(page.locator(".brand")).to_have_text("Otter <search>")
        for query in ("=Zebras", "harbuor", "Hobby"):
            page.get_by_label("Query").fill("")
            page.keyboard.type(query)
            page.keyboard.press("Enter")
            page.wait_for_url(f"**{query[1:]}")
        expect(page.locator(".result h2").first).to_contain_text("Pinned")
        for control in ("#next", "#previous", "#cluster-1", "#cluster-all"):
            with page.expect_navigation():
                page.locator(control).click()
        page.reload()
        for arguments in ("q=hobby", "q=hobby&offset=10", "q=hob&prefix=true", "q=keel&log=false"):
            page.request.get(f"{server.url}api/search?{arguments}")

        page.goto(server.signin)
        wait_until(
            page,
            lambda: page.request.get(f"{server.url}api/queries").json()["days"][-1]["count"] >= 4,
        )
        report = page.request.get(f"{server.url}api/queries").json()
        assert [(entry["query"], entry["count"]) for entry in report["top"]] == [
            ("hobby", 2),
            ("=zebras", 1),
            ("harbuor", 1),
        ]
        page.get_by_role("link", name="Queries").click()
        page.get_by_role("link", name="7 days").click()
        expect(page.locator("h1")).to_have_text("4 queries 25% with no results")
        expect(page.locator("#no-results tbody")).to_have_text("=zebras 1", use_inner_text=True)
        expect(page.locator("#corrected tbody")).to_contain_text("harbuor → harbour")
        assert not violations()
        rows = csv.reader(page.request.get(f"{server.url}api/queries.csv").text().splitlines())
        assert list(rows)[2] == ["'=zebras", "1", "1", ""]


def test_counting_can_be_turned_off(page, serving, indexed, tmp_path):
    indexed("otter")
    (tmp_path / "config.yaml").write_text("web: {query_log: false}")
    with serving(tmp_path) as server:
        page.goto(f"{server.url}?q=otter")
        page.goto(server.signin)
        page.get_by_role("link", name="Queries").click()
        expect(page.locator("h1")).to_have_text("0 queries")
        expect(page.locator(".note")).to_contain_text("not being counted")


@pytest.mark.parametrize("failure", ["locked", "damaged"])
def test_unwritable_query_log_does_not_block_searches(page, serving, indexed, failure):
    path = indexed("otter").data_dir / "queries.sqlite"
    with serving(path.parents[1]) as server, closing(sqlite3.connect(path)) as connection:
        if failure == "locked":
            connection.execute("BEGIN EXCLUSIVE")
        else:
            path.write_text("not a database " * 100)
        for _ in range(5):
            assert page.request.get(f"{server.url}api/search?q=otter").json()["total"] == 1
            page.wait_for_timeout(150)


def test_only_days_and_counts_are_kept_and_for_ninety_days(tmp_path, monkeypatch):
    log, today = QueryLog(tmp_path / "queries.sqlite"), query_log._get_utc_date()
    for age_days, query in ((90, "forgotten"), (89, "old"), (0, "  New  one ")):
        monkeypatch.setattr(
            query_log, "_get_utc_date", lambda age_days=age_days: today - timedelta(age_days)
        )
        log.record_query(query, None, 1)
        log.flush_counts()
    assert log.build_report(90, 10).top == [QueryCount("new one", 1), QueryCount("old", 1)]
    assert log.build_report(89, 10).top == [QueryCount("new one", 1)]
    assert b"forgotten" not in (tmp_path / "queries.sqlite").read_bytes()
    assert (tmp_path / "queries.sqlite").stat().st_mode & 0o077 == 0
