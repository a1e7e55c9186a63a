"""Copies everything in a data directory that cannot be rebuilt."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from formicary.data_directory import DataDirectory
from indexer.index.checksums import sync_to_disk
from indexer.store.database import BUSY_TIMEOUT_SECONDS, check_store_file
from indexer.util.errors import FormicaryError
from indexer.util.progress import ProgressCallback

_PROGRESS_INTERVAL_INSTRUCTIONS = 10_000
_BYTES_PER_MEGABYTE = 1_000_000


def write_backup(
    source: DataDirectory, config_file: Path | None, destination: Path, progress: ProgressCallback
) -> None:
    """Create `destination` as a data directory that only its owner can read, without the index.

    `destination` must not exist, or must be an empty directory. It appears only when complete.
    """
    check_store_file(source.store_path)
    if not source.store_path.exists():
        raise FormicaryError(f"There is nothing to back up: {source.store_path} does not exist.")
    try:
        if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
            raise FormicaryError(f"{destination} exists. Name a new or empty directory.")
        destination = destination.resolve()
        destination.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{destination.name}-", dir=destination.parent) as name:
            staging_directory = Path(name, "backup")
            staging_directory.mkdir(0o700)
            for database in filter(Path.exists, (source.store_path, source.query_log_path)):
                _copy_database(database, staging_directory / database.name, progress)
            for file in filter(Path.exists, filter(None, (source.profiles_path, config_file))):
                shutil.copyfile(file, staging_directory / file.name)
            for file in staging_directory.iterdir():
                file.chmod(0o600)
                sync_to_disk(file)
            sync_to_disk(staging_directory)
            staging_directory.rename(destination)
        sync_to_disk(destination.parent)
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise FormicaryError(f"Cannot back up {source.path} to {destination}: {cause}.") from None


def _copy_database(source: Path, destination: Path, progress: ProgressCallback) -> None:
    """Copy one snapshot of `source`, which concurrent writes neither restart nor block."""
    total_megabytes = source.stat().st_size // _BYTES_PER_MEGABYTE

    def report_progress() -> None:
        megabytes = destination.stat().st_size // _BYTES_PER_MEGABYTE
        progress(f"Copying {source.name} (MB)", min(megabytes, total_megabytes), total_megabytes)

    destination.touch(0o600)
    with closing(sqlite3.connect(source, timeout=BUSY_TIMEOUT_SECONDS)) as connection:
        connection.set_progress_handler(report_progress, _PROGRESS_INTERVAL_INSTRUCTIONS)
        connection.execute("VACUUM INTO ?", [str(destination)])
