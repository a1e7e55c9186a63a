import shutil
import stat
import threading

import pytest

from formicary import Formicary, FormicaryError
from indexer.page import Page
from indexer.store.pages import PageStore
from tests.sites import put_pages
from webui.query_log import QueryLog


def test_a_backup_is_private_and_restores_to_a_searchable_collection(run, sample, tmp_path):
    data_directory = shutil.copytree(sample.folder / "data", tmp_path / "data")
    (tmp_path / "config.yaml").write_text("web: {title: Miscellany}")
    (data_directory / "profiles.json").write_text("{}")
    query_log = QueryLog(data_directory / "queries.sqlite")
    query_log.record_query("mouse", None, 1)
    query_log.flush_counts()
    expected = run("search", "mouse", "--json").stdout

    assert run("backup", "backups/monday").returncode == 0
    (backup,) = (tmp_path / "backups").iterdir()
    assert {
        path.name: stat.S_IMODE(path.stat().st_mode) for path in [backup, *backup.iterdir()]
    } == {
        "monday": 0o700,
        **dict.fromkeys(["pages.sqlite", "queries.sqlite", "profiles.json", "config.yaml"], 0o600),
    }

    shutil.rmtree(data_directory)
    shutil.copytree(backup, data_directory)
    assert run("search", "mouse", "--json").stdout == expected
    assert [entry.query for entry in query_log.build_report(2, 10).top] == ["mouse"]
    with PageStore(data_directory / "pages.sqlite") as store:
        assert store._database.fetch_value("PRAGMA journal_mode") == "wal"


def test_a_backup_is_one_snapshot_however_often_the_store_is_written(collection, tmp_path):
    collection.add({"id": str(number), "text": "otter"} for number in range(3000))
    write_count = 0

    def write_during_backup(stage, done, total):
        nonlocal write_count
        write_count += 1
        with PageStore(collection.store_path) as store:
            put_pages(store, [Page(f"late-{write_count}", text="otter")])

    collection.backup(tmp_path / "backup", write_during_backup)
    assert 1 < write_count < 100
    assert Formicary(tmp_path / "backup").search("otter").total == 3000


def test_a_backup_does_not_wait_for_an_open_transaction(indexed, tmp_path):
    collection = indexed("otter")
    with PageStore(collection.store_path) as store, store.open_transaction():
        store.records.delete_records(["0"])
        thread = threading.Thread(target=collection.backup, args=[tmp_path / "backup"])
        thread.start()
        thread.join(timeout=30)
        assert Formicary(tmp_path / "backup").search("otter").total == 1


def test_a_backup_overwrites_nothing(indexed, tmp_path):
    collection = indexed("otter")
    with pytest.raises(FormicaryError, match="data exists"):
        collection.backup(collection.data_dir)
    with pytest.raises(FormicaryError, match="nothing to back up"):
        Formicary(tmp_path / "missing").backup(tmp_path / "backup")


@pytest.mark.parametrize(
    "arguments", [["status"], ["add", "a.csv"], ["reindex"], ["search", "otter"], ["backup", "b"]]
)
@pytest.mark.parametrize("state", ["empty", "missing"])
def test_a_missing_or_empty_store_is_an_error_and_the_index_is_kept(
    indexed, run, tmp_path, arguments, state
):
    collection = indexed("otter")
    (tmp_path / "a.csv").write_text("title\nvole")
    original = collection.store_path.read_bytes()
    collection.store_path.write_bytes(b"") if state == "empty" else collection.store_path.unlink()
    assert f"{collection.store_path} is {state}" in run(*arguments).stderr
    collection.store_path.write_bytes(original)
    assert collection.engine.get_summary().pages == collection.search("otter").total == 1
