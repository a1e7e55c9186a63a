"""An in-memory index of a few pages, so that another backend's hits can use the local pipeline."""

from pathlib import Path

import numpy as np

from indexer.index.array_store import ArrayFile, ArrayStore
from indexer.index.manifest import Manifest
from indexer.index.postings import write_postings
from indexer.index.reader import Index
from indexer.index.term_vectors import append_term_vectors
from indexer.index.writer import SegmentWriter
from indexer.page import Page
from indexer.settings import IndexSettings
from indexer.util.arrays import Array


def build_memory_index(pages: list[Page]) -> Index:
    """Index `pages` with the default weighting, without writing any file."""
    arrays = _MemoryArrayStore()
    manifest = Manifest(build="", weighting=IndexSettings().weighting, built_pages=len(pages))
    arrays.append_rows("live", np.ones(len(pages), bool))
    arrays.append_rows("fingerprints", np.zeros(len(pages), np.int64))
    writer = SegmentWriter(arrays, manifest.facets, languages=None)
    writer.add_pages(pages)
    segment = writer.finish_segment()
    write_postings(arrays, manifest, segment)
    append_term_vectors(arrays, segment)
    return Index(arrays, manifest)


class _MemoryArrayStore(ArrayStore):
    def __init__(self) -> None:
        super().__init__(Path(), {})
        self._files: dict[str, bytes] = {}

    def _map_file(self, entry: ArrayFile) -> bytes:
        return self._files[entry.file]

    def _append_to_file(self, entry: ArrayFile, rows: Array) -> None:
        self._files[entry.file] = self._files.get(entry.file, b"") + rows.tobytes()
