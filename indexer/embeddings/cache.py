"""An SQLite cache of embeddings, so that a rebuilt or interrupted index does not recompute them."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from indexer.embeddings.model import Embedder
from indexer.util.arrays import Array
from indexer.util.errors import FormicaryError

_COMMIT_BATCH_SIZE = 100


class VectorCache:
    def __init__(self, path: Path, embedder: Embedder) -> None:
        self._path, self._embedder = path, embedder
        self._used_keys: set[bytes] = set()

    def embed_texts(self, texts: list[str], on_progress: Callable[[int], None]) -> Array:
        """Return the embeddings of `texts`, of shape (texts, dimensions), computing uncached ones.

        `on_progress` is called after each computed batch with the number of embeddings available.
        """
        keys = [
            hashlib.sha256(f"{self._embedder.digest} {t}".encode()).digest()[:16] for t in texts
        ]
        self._used_keys.update(keys)
        with self._open_connection() as connection:
            query = "SELECT key, vector FROM vectors WHERE key = ?"
            blobs = dict(row for key in keys for row in connection.execute(query, [key]))
            missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in blobs}
            pending = list(missing)
            for start in range(0, len(pending), _COMMIT_BATCH_SIZE):
                batch = pending[start : start + _COMMIT_BATCH_SIZE]
                vectors = self._embedder.embed_texts(missing[key] for key in batch)
                new_blobs = {
                    key: vector.tobytes() for key, vector in zip(batch, vectors, strict=True)
                }
                connection.executemany("REPLACE INTO vectors VALUES (?, ?)", new_blobs.items())
                connection.commit()
                blobs |= new_blobs
                on_progress(len(blobs))
        return np.array([np.frombuffer(blobs[key], np.float32) for key in keys])

    def delete_unused(self) -> None:
        """Delete the cached embeddings that `embed_texts` has not returned from this instance."""
        with self._open_connection() as connection:
            stale = [
                row
                for row in connection.execute("SELECT key FROM vectors")
                if row[0] not in self._used_keys
            ]
            connection.execute("PRAGMA secure_delete = ON")
            connection.executemany("DELETE FROM vectors WHERE key = ?", stale)
            connection.commit()

    @contextmanager
    def _open_connection(self) -> Iterator[sqlite3.Connection]:
        """Open the cache database, and convert SQLite errors to FormicaryError."""
        try:
            with closing(sqlite3.connect(self._path)) as connection:
                connection.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
                )
                yield connection
        except sqlite3.Error as error:
            raise FormicaryError(
                f"Cannot use {self._path}, which is safe to delete: {error}."
            ) from None
