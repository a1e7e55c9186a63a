"""Reloads the config file when it changes, in each process of a running server."""

import pickle
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from formicary.collection import Formicary
from formicary.config import DEFAULT_FILE
from indexer.util.errors import FormicaryError

# An editor empties a file before it writes it, so a change counts only after this delay.
_DEBOUNCE_SECONDS = 0.5

type _FileVersion = tuple[float, int, int]


class LiveConfig:
    """Provides the collection for the latest valid version of the config file at `path`.

    While the file is invalid, `error` has the message. The processes of one server share the last
    valid version through a file in `runtime_directory`, because an idle worker may never have read
    it.
    """

    def __init__(self, path: Path | None, runtime_directory: Path) -> None:
        self._path, self._shared_path = path, runtime_directory / "config.pickle"
        self._lock = threading.Lock()
        self._file_version = _get_version(path or DEFAULT_FILE)
        self._collection = Formicary.from_config(path)
        self._write_shared_config()
        self._shared_version: _FileVersion | None = None
        self.error = ""

    def get_collection(self) -> Formicary:
        """Return the current collection, after reloading the config file if it has changed."""
        with self._lock:
            version = _get_version(self._path or DEFAULT_FILE)
            is_debouncing = 0 <= time.time() - version[0] < _DEBOUNCE_SECONDS
            if version != self._file_version and not is_debouncing:
                self._file_version = version
                self._reload_file()
            if self.error or is_debouncing:
                self._load_shared_config()
            return self._collection

    def _reload_file(self) -> None:
        """Open the collection from the config file and share its config, or else set `error`."""
        try:
            self._collection, self.error = Formicary.from_config(self._path), ""
        except FormicaryError as error:
            self.error = str(error)
        else:
            self._write_shared_config()

    def _write_shared_config(self) -> None:
        """Write the current config atomically to the file that the server's processes share."""
        collection = self._collection
        with suppress(OSError):  # A full disk must not stop searches.
            with NamedTemporaryFile(dir=self._shared_path.parent, delete=False) as file:
                pickle.dump((collection.data_dir, collection.config, collection.config_file), file)
            Path(file.name).replace(self._shared_path)

    def _load_shared_config(self) -> None:
        """Switch to the config in the shared file, if another process has changed it."""
        if (version := _get_version(self._shared_path)) != self._shared_version:
            self._shared_version = version
            with suppress(OSError):
                data_directory, config, config_file = pickle.loads(self._shared_path.read_bytes())
                if config != self._collection.config:
                    self._collection = Formicary(data_directory, config, config_file=config_file)


def _get_version(path: Path) -> _FileVersion:
    """Return the change time, inode and size of `path`, or zeros if it does not exist."""
    try:
        file_status = path.stat()
    except OSError:
        return 0, 0, 0
    return file_status.st_ctime, file_status.st_ino, file_status.st_size
