"""A data directory from each earlier release is migrated without data loss.

`version_1/site.py` describes the contents of version 1. Version 2 is that directory after one more
crawl. Version 3 adds a site name, two more files of records, and a query log.
"""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from crawler import site_list
from formicary import Formicary
from indexer.store.pages import PageStore
from tests.indexer.store.version_1.site import NAMES, PORT, build_routes
from tests.servers import Server
from weblogs.report import Report

VERSION_1_DIRECTORY = Path(__file__).with_name("version_1")
KILL_SCRIPT = Path(__file__).with_name("kill_during_migration.py")


@pytest.fixture
def data_directory(tmp_path):
    (tmp_path / "index").mkdir()
    for name in ("pages.sqlite", "profiles.json", "index/manifest.json"):
        shutil.copy(VERSION_1_DIRECTORY / Path(name).name, tmp_path / name)
    return tmp_path


def assert_data_intact(collection):
    assert (collection.status().pages, collection.search("cookies").total) == (7, 0)
    results = {result.title: result for result in collection.search("otters").results}
    assert results.keys() == {"Otters", "A record", *map(str.title, NAMES)}
    assert (results["A record"].id, results["Diet"].snippet[:8]) == ("007", "All that")
    (site,) = collection.sites()
    assert (site.pages, site.report.changed, "interrupted" in site.report.error) == (6, 1, True)
    assert [entry.reason for entry in collection.crawl_log(site.url, "failed")] == ["HTTP 404"]
    assert Report.from_file(collection.profiles_path).sessions == 30


def test_version_1_is_migrated_without_contacting_its_site(data_directory):
    collection = Formicary(data_directory)
    assert_data_intact(collection)
    collection.reindex()
    assert_data_intact(collection)


def test_version_2_is_migrated_without_data_loss(data_directory):
    for name in ("pages.sqlite", "index/manifest.json"):
        shutil.copy(
            VERSION_1_DIRECTORY.with_name("version_2") / Path(name).name, data_directory / name
        )
    collection = Formicary(data_directory)
    assert (collection.status().pages, collection.topics().pages) == (7, 7)
    assert [result.breadcrumbs for result in collection.search("précis").results] == [
        ["Otters"]
    ] * 5
    (site,) = collection.sites()
    assert (site.report.unchanged, site.name) == (6, "")
    with PageStore(collection.store_path) as store:
        assert b"Otter fur" in store.get_site_pages(site.url).get_response(f"{site.url}fur").body


def test_version_3_is_migrated_and_its_records_keep_their_ids(data_directory):
    for name in ("pages.sqlite", "queries.sqlite", "index/manifest.json"):
        shutil.copy(
            VERSION_1_DIRECTORY.with_name("version_3") / Path(name).name, data_directory / name
        )
    collection = Formicary(data_directory)
    assert (collection.status().pages, collection.sites()[0].name) == (10, "Otter club")
    with closing(sqlite3.connect(data_directory / "queries.sqlite")) as connection:
        assert connection.execute("SELECT query, count FROM queries").fetchall() == [("otters", 1)]
    with PageStore(collection.store_path) as store:
        assert site_list.load_all_sites(store, [])[collection.sites()[0].url].exclude == (
            "/drafts/",
        )

    def find_ids(query):
        return sorted(result.id for result in collection.search(query, correct=False).results)

    ids = find_ids("lunch probation tray")
    assert ids == ["1", "c4b7d45359e10813", "d617e9919458ffbc"]
    (data_directory / "a.csv").write_text(
        "name,team,notes\nAda,parsers,owes lunch\nGrace,runtime,x"
    )
    (data_directory / "b.csv").write_text("id,title,text\n1,Printer jam,Solved")
    assert collection.add_files([data_directory / "a.csv", data_directory / "b.csv"]).replaced == 3
    assert (find_ids("parsers runtime solved"), find_ids("lunch probation tray")) == (ids, [])


@pytest.mark.process
def test_a_kill_at_any_step_of_the_migration_loses_nothing(data_directory):
    store = data_directory / "pages.sqlite"
    for step in range(100):
        command = [sys.executable, KILL_SCRIPT, store, str(step)]
        if not subprocess.run(command).returncode:
            break
        with closing(sqlite3.connect(store)) as connection:
            assert connection.execute("PRAGMA user_version").fetchone() == (1,)
    assert 10 < step < 99
    assert_data_intact(Formicary(data_directory))


def test_a_migrated_store_has_the_schema_of_a_new_one(data_directory):
    def read_schema(path):
        with PageStore(path), closing(sqlite3.connect(path)) as connection:
            return {
                name: connection.execute(f"PRAGMA {kind}_xinfo({name})").fetchall()
                for kind, name in connection.execute(
                    "SELECT type, name FROM sqlite_schema"
                ).fetchall()
            }

    assert read_schema(data_directory / "pages.sqlite") == read_schema(
        data_directory / "new" / "pages.sqlite"
    )


def test_the_next_crawl_fills_in_what_version_1_lacked(data_directory):
    store = data_directory / "pages.sqlite"
    with Server() as server:
        old, new = f"127.0.0.1:{PORT}".encode(), server.origin.removeprefix("http://").encode()
        assert len(old) == len(new)
        store.write_bytes(store.read_bytes().replace(old, new))
        server.routes = build_routes()
        collection = Formicary(data_directory)
        (report,) = collection.crawl()
    assert (report.error, report.unchanged, report.changed, report.removed) == (None, 6, 0, 0)
    results = collection.search("précis").results
    assert [result.breadcrumbs for result in results] == [["Otters"]] * len(NAMES)
    assert collection.search("cookies").total == 0
    with PageStore(store) as pages:
        assert (
            b"Otter fur" in pages.get_site_pages(server.url).get_response(f"{server.url}fur").body
        )
