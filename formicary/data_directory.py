"""The layout and permissions of a data directory, and the markers of unindexed changes."""

import os
import re
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from indexer.util.errors import FormicaryError

_OWN_ENTRY_PATTERN = re.compile(
    r"(pages|queries)\.sqlite.*|profiles\.(json|\d+\.new)|index|locks|writer\.lock"
)
_MARKER_PREFIX = "unindexed-"
_UPDATE_REQUEST_PREFIX = f"{_MARKER_PREFIX}request-"


@dataclass(frozen=True)
class DataDirectory:
    """The files of one collection, under `path`.

    A marker is an empty file in `lock_directory`, which signals to all processes that the page
    store has changes that the index lacks.
    """

    path: Path

    @property
    def store_path(self) -> Path:
        return self.path / "pages.sqlite"

    @property
    def index_directory(self) -> Path:
        return self.path / "index"

    @property
    def profiles_path(self) -> Path:
        return self.path / "profiles.json"

    @property
    def query_log_path(self) -> Path:
        return self.path / "queries.sqlite"

    @property
    def lock_directory(self) -> Path:
        return self.path / "locks"

    def create_directories(self) -> None:
        """Create the data directory and its subdirectories, accessible only to their owner."""
        try:
            for directory in (self.path, self.index_directory, self.lock_directory):
                directory.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise FormicaryError(f"Cannot create {error.filename}: {error.strerror}.") from None
        self.restrict_permissions()

    def restrict_permissions(self) -> None:
        """Remove group and other permissions from Formicary's entries in the directory.

        The directory itself keeps its mode if it also has other entries.
        """
        with suppress(OSError):  # only the owner may change permissions
            entries = list(self.path.iterdir())
            own_entries = [entry for entry in entries if _OWN_ENTRY_PATTERN.fullmatch(entry.name)]
            for entry in [*own_entries, self.path] if own_entries == entries else own_entries:
                if (mode := stat.S_IMODE(entry.stat().st_mode)) & 0o077:
                    entry.chmod(mode & 0o700)

    @contextmanager
    def mark_unindexed_changes(self) -> Iterator[None]:
        """Hold a locked marker during a `with` block that writes to the page store.

        If the block raises or the process is killed, the marker remains, and
        `find_abandoned_markers` returns it.
        """
        from filelock import FileLock  # slow to import, and searching does not need it

        marker = self.lock_directory / f"{_MARKER_PREFIX}{uuid.uuid4().hex}"
        with FileLock(f"{marker}.lock"):
            try:
                marker.touch()
            except OSError as error:
                raise FormicaryError(
                    f"Cannot write in {self.lock_directory}: {error.strerror}."
                ) from None
            yield
            self.remove_marker(marker)

    def request_index_update(self, is_private: bool = False) -> None:
        """Create a marker that makes the next repair update the index.

        If `is_private`, also create `privacy_marker`.
        """
        (self.lock_directory / f"{_UPDATE_REQUEST_PREFIX}{uuid.uuid4().hex}").touch()
        if is_private:
            self.privacy_marker.touch()

    @cached_property
    def privacy_marker(self) -> Path:
        """A marker that exists while the index may have private pages that it treats as public."""
        return self.lock_directory / f"{_MARKER_PREFIX}private"

    def find_abandoned_markers(self) -> list[Path]:
        """Return the markers that no running writer has locked, whose changes need indexing."""
        markers = [self.lock_directory / name for name in self._list_marker_names(_MARKER_PREFIX)]
        return [marker for marker in markers if _is_unlocked(marker) and marker.exists()]

    def list_update_requests(self) -> list[str]:
        """Return the names of the pending markers that `request_index_update` has created."""
        return self._list_marker_names(_UPDATE_REQUEST_PREFIX)

    def _list_marker_names(self, prefix: str) -> list[str]:
        """Return the sorted names of the markers that start with `prefix`, without lock files."""
        try:
            names = os.listdir(self.lock_directory)  # noqa: PTH208 - faster, and runs on each search
        except OSError:
            return []
        return sorted(name for name in names if name.startswith(prefix) and "." not in name)

    def remove_marker(self, marker: Path) -> None:
        """Delete `marker` and its lock file, if they exist."""
        for file in (marker, Path(f"{marker}.lock")):
            file.unlink(missing_ok=True)


def _is_unlocked(marker: Path) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(f"{marker}.lock", blocking=False):
            return True
    except Timeout, OSError:
        return False
