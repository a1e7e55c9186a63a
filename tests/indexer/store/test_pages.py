import sqlite3
from contextlib import closing

import pytest

from indexer.page import Page, Section
from indexer.store.page_rows import DerivedMetadata
from indexer.store.pages import PageStore
from indexer.util.errors import FormicaryError
from tests.sites import put_pages

ANT = Page(
    "ant", "https://example.org/ant", "Ant", "Ant\nSmall.", "en", sections=(Section(0, "a"),)
)
BEE = Page("bee", text="Striped.")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "pages.sqlite"


@pytest.fixture
def store(path):
    with PageStore(path) as store:
        put_pages(store, [ANT, BEE])
        yield store


def test_pages_round_trip_in_the_requested_order(store):
    assert list(store.iter_pages(store.list_fingerprints()[::-1])) == [BEE, ANT]


@pytest.mark.parametrize("site", ["", "https://example.org/"])
def test_page_replaces_the_one_with_its_id(store, site):
    new = Page("bee", text="Buzzing.", site=site)
    put_pages(store, [new])
    assert store.count_pages() == 2
    assert list(store.iter_pages(store.list_fingerprints())) == [ANT, new]


def test_hidden_lines_are_not_searched_and_change_the_fingerprint(store):
    sections = (Section(0, "menu"), Section(1, "bee", 2))
    put_pages(store, [Page("bee", title="B", text="Menu\nBee\nFooter", sections=sections)])
    before = store.list_fingerprints()
    store.get_site_pages("").set_derived("bee", [0, 2], DerivedMetadata(), expected_digest=0)
    (changed,) = set(store.list_fingerprints()) - set(before)
    expected = Page("bee", title="B", text="Bee", sections=(Section(0, "bee", 2),))
    assert list(store.iter_pages([changed])) == [expected]


def test_a_transaction_is_isolated_and_rolled_back_on_error(store, path):
    def generate_batch():
        yield Page("wasp")
        with PageStore(path) as reader:
            assert reader.count_pages() == 2
        raise FormicaryError("bad record")

    with pytest.raises(FormicaryError, match="bad record"):
        put_pages(store, generate_batch())
    assert store.count_pages() == 2


def test_a_full_disk_raises_an_error_and_loses_no_data(store):
    store._database.fetch_value("PRAGMA max_page_count = 50")
    with pytest.raises(FormicaryError, match="disk is full"):
        put_pages(store, [Page("whale", text="blubber " * 100_000)])
    assert list(store.iter_pages(store.list_fingerprints())) == [ANT, BEE]


def test_a_newer_schema_is_rejected_without_modifying_the_file(tmp_path):
    path = tmp_path / "pages.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(FormicaryError, match="newer Formicary"):
        PageStore(path)
    assert path.read_bytes() == before


def test_a_corrupt_file_raises_formicary_error(tmp_path):
    path = tmp_path / "pages.sqlite"
    path.write_text("This is no database. " * 100)
    with pytest.raises(FormicaryError, match="not a database"):
        PageStore(path)


def test_a_corrupt_page_blob_raises_formicary_error(store):
    store._database.execute_statement("UPDATE pages SET page = x'c1'")
    with pytest.raises(FormicaryError, match="damaged"):
        list(store.iter_pages(store.list_fingerprints()))
