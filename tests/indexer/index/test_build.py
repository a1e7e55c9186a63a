import errno
import os
import random
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from formicary import Formicary, FormicaryError
from indexer.index.build import build_draft
from indexer.index.checksums import verify_checksums
from indexer.index.manifest import Manifest
from indexer.index.reader import Index
from indexer.settings import BuildOptions
from indexer.store.pages import PageStore

WORDS = [f"w{n}" for n in range(40)]


def make_record(number, seed=0):
    words = random.Random(f"{number} {seed}").choices(WORDS, k=12)
    return {"id": str(number), "title": words[0], "text": " ".join(words[1:])}


def search_ids(collection, query):
    return {result.id for result in collection.search(query, 2000).results}


def open_index(collection):
    return Index.open(collection.data_dir / "index")


@pytest.fixture
def populated(collection):
    collection.add(map(make_record, range(100)))
    return collection


def test_updates_find_what_a_full_build_finds(populated):
    for seed in range(1, 4):
        populated.add(
            [
                make_record(seed, seed),
                make_record(100 + seed),
                {"id": "x", "text": f"new{seed} word"},
            ]
        )
    populated.add([{"id": "wordless", "text": "..."}])
    assert open_index(populated).manifest.updates == 4
    queries = [*WORDS, '"w1 w2"', "new1", '"new3 word"', "new*", "title:w5", "+w1 -w2"]
    updated = [search_ids(populated, query) for query in queries]

    populated.reindex()
    assert open_index(populated).manifest.updates == 0
    assert updated == [search_ids(populated, query) for query in queries]
    assert (search_ids(populated, "new1"), search_ids(populated, "new3")) == (set(), {"x"})


GERMAN = "Der Mieter und die Wohnung sind nicht in dem Haus, aber wir haben sie auch gesehen"


def test_a_short_record_gets_the_collection_language_in_updates_and_full_builds(collection):
    collection.add({"id": str(n), "text": f"{GERMAN} {n}"} for n in range(20))
    collection.add([{"id": "short", "text": "Günstige Zeitungen kaufen"}])
    assert (open_index(collection).manifest.updates, search_ids(collection, "Zeitung")) == (
        1,
        {"short"},
    )
    collection.reindex()
    assert search_ids(collection, "Zeitung") == {"short"}


def test_short_records_are_reindexed_when_the_collection_language_changes(collection):
    collection.add({"id": str(n), "text": f"Günstige Zeitungen {n}"} for n in range(20))
    collection.add({"id": f"long{n}", "text": f"{GERMAN} {n}"} for n in range(2))
    assert len(search_ids(collection, "Zeitung")) == 20


def test_an_index_from_another_stemmer_is_rebuilt(populated):
    manifest = populated.data_dir / "index" / "manifest.json"
    before = open_index(populated).manifest.build
    manifest.write_text(manifest.read_text().replace("PyStemmer ", "PyStemmer 0."))
    assert Formicary(populated.data_dir).status().pages == 100
    assert open_index(populated).manifest.build != before


def test_a_page_that_changes_back_is_found_once(populated):
    for text in ("apple", "pear", "apple"):
        populated.add([{"id": "fruit", "text": text}])
    assert [result.id for result in populated.search("apple pear").results] == ["fruit"]


def test_only_what_changed_is_indexed(populated):
    populated.add(map(make_record, range(100)))
    assert open_index(populated).manifest.updates == 0
    populated.add([make_record(7, seed=1)])
    assert len(open_index(populated).live) == 101


def test_high_churn_causes_a_full_build_and_deletes_the_old_build(populated):
    populated.add(make_record(number, seed=1) for number in range(50))
    assert len(open_index(populated).live) == 100
    assert len(list((populated.data_dir / "index").glob("build-*"))) == 1


def test_an_open_index_stays_readable_after_it_is_replaced(populated):
    old = open_index(populated)
    populated.add([make_record(0, seed=1)])
    populated.reindex()
    assert old.pages.ids.take(old.get_postings(*old.terms.get("w1"))[0][0])


def test_a_reader_sees_a_new_index_without_being_reopened(populated):
    assert not search_ids(populated, "zebra")
    Formicary(populated.data_dir).add([{"id": "z", "text": "zebra"}])
    assert search_ids(populated, "zebra") == {"z"}


@pytest.mark.parametrize(
    "file_pattern", ["manifest.json", "*/token_terms.*.bin", "*/built_weights.*.bin"]
)
@pytest.mark.parametrize("corrupt", [Path.unlink, lambda file: file.write_bytes(b"{")])
def test_a_deleted_or_damaged_index_is_rebuilt_by_the_next_search(populated, file_pattern, corrupt):
    before = search_ids(populated, "w1")
    corrupt(next((populated.data_dir / "index").glob(file_pattern)))
    assert search_ids(Formicary(populated.data_dir), "w1") == before


def clear_first_block(file):
    with file.open("r+b") as stream:
        stream.write(bytes(min(4096, file.stat().st_size)))


@pytest.mark.parametrize(
    "file_pattern", ["*/built_weights.*", "*/page_text.*", "*/built_positions.*", "*/*.toc"]
)
def test_corruption_that_preserves_the_file_size_causes_a_rebuild(populated, file_pattern):
    before, build = populated.search("w1"), open_index(populated).manifest.build
    clear_first_block(next((populated.data_dir / "index").glob(file_pattern)))
    assert Formicary(populated.data_dir).search("w1") == before
    assert open_index(populated).manifest.build != build


def test_verify_detects_corruption_that_preserves_timestamps(populated):
    before, directory = populated.search("w1"), populated.data_dir / "index"
    manifest = open_index(populated).manifest
    clear_first_block(file := next(directory.glob("*/built_weights.*")))
    changed_ns = file.stat().st_ctime_ns
    manifest.checksums[file.name] = replace(manifest.checksums[file.name], changed_ns=changed_ns)
    manifest.publish(directory)
    assert populated.search("w1") != before
    populated.verify()
    assert populated.search("w1") == before


def test_a_build_is_synced_before_the_previous_build_is_deleted(populated, monkeypatch):
    directory, synced, fsync = populated.data_dir / "index", set(), os.fsync
    old = directory / open_index(populated).manifest.build

    def record_fsync(descriptor):
        if old.exists():
            synced.add(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", record_fsync)
    populated.reindex()
    files = [directory, *directory.rglob("*")]
    assert not [path for path in files if path.stat().st_ino not in synced]


def test_a_lone_surrogate_is_stored_and_can_be_removed(populated):
    populated.add([{"id": "a\ud800", "text": "zebra \udc00"}, {"id": "a\ud801", "text": "zebra"}])
    populated.remove_records(["a\ud800"])
    assert populated.search("zebra").total == 1


def test_a_corrupt_toc_causes_a_full_build_at_the_next_update(populated):
    (toc_path,) = (populated.data_dir / "index").glob("*/*.toc")
    toc_path.write_bytes(b"{")
    populated.add([{"id": "0", "text": "zebra"}])
    assert search_ids(populated, "zebra") == {"0"}


def test_a_new_weighting_causes_a_full_build_and_persists(populated):
    with PageStore(populated.store_path) as store:
        draft = build_draft(store, populated.data_dir / "index", BuildOptions("bm25"))
    assert draft.added_page_count == 100
    draft.publish()
    populated.reindex()
    assert open_index(populated).manifest.weighting == "bm25"


def test_checksums_exclude_bytes_left_by_an_interrupted_update(populated):
    (text,) = (populated.data_dir / "index").glob("build-*/page_text.*")
    with text.open("ab") as file:
        file.write(b"of an update that was never published")
    with PageStore(populated.store_path) as store:  # `remove_records` would force a full build
        store.records.delete_records(["1"])
    populated.catch_up()
    populated.add([make_record(100)])
    verify_checksums(text.parent, open_index(populated).manifest.checksums, read_all=True)


def test_a_long_result_list_has_the_clusters_of_its_top_500(collection):
    collection.add(map(make_record, range(900)))
    short, long = (collection.search(" ".join(WORDS), limit) for limit in (500, 900))
    assert [cluster.label for cluster in short.clusters] == [
        cluster.label for cluster in long.clusters
    ]
    clustered = {member.index for cluster in long.clusters for member in cluster.members}
    assert sorted([*clustered, *long.other]) == list(range(900))


def test_a_draft_is_invisible_until_it_is_published(populated):
    directory = populated.data_dir / "index"
    with PageStore(populated.store_path) as store:
        assert build_draft(store, directory) is None
        store.records.delete_records(["1"])
        draft = build_draft(store, directory)
    assert (len(draft.previous_index), len(draft.index)) == (100, 99)
    assert len(open_index(populated)) == populated.whoosh_index().doc_count() == 100
    draft.publish()
    assert len(open_index(populated)) == populated.whoosh_index().doc_count() == 99


def test_a_failure_between_the_toc_and_the_manifest_causes_a_full_build(populated, monkeypatch):
    def raise_disk_full(manifest, directory):
        raise OSError(errno.ENOSPC, "No space left on device")

    old_build = open_index(populated).manifest.build
    with monkeypatch.context() as patch, pytest.raises(FormicaryError, match="Cannot write"):
        patch.setattr(Manifest, "publish", raise_disk_full)
        populated.add([{"id": "z", "text": "zebra"}])
    assert len(open_index(populated)) == 100
    populated.catch_up()
    assert search_ids(populated, "zebra") == {"z"}
    assert open_index(populated).manifest.build != old_build


def test_an_update_widens_term_ids_and_keeps_offsets_beyond_16_bits(populated):
    old_index, words = open_index(populated), [f"x{n}" for n in range(70_000)]
    old_terms = old_index.tokens.terms.to_array()
    populated.add([{"id": "long", "text": " ".join(words)}])
    index = open_index(populated)
    assert index.manifest.updates == 1
    assert (old_index.tokens.terms.codes.itemsize, index.tokens.terms.codes.itemsize) == (2, 4)
    assert index.tokens.terms[: len(old_terms)].to_array().tolist() == old_terms.tolist()
    tokens = np.arange(index.pages.body_starts[-1], index.pages.body_ends[-1])
    assert index.get_spellings(tokens) == words
    assert search_ids(populated, '"x69998 x69999"') == {"long"}
