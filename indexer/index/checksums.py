"""Checksums of a build's files, which detect corruption before it can affect search results."""

import os
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import msgspec

_CHUNK_BYTES = 1 << 22


class Checksum(msgspec.Struct, frozen=True, array_like=True):
    """The CRC-32 of a file's first `size` bytes, and the file's ctime when that was computed."""

    size: int
    crc: int
    changed_ns: int


def sync_and_checksum(
    directory: Path, file_sizes: Mapping[str, int], previous: Mapping[str, Checksum]
) -> dict[str, Checksum]:
    """Flush the files in `file_sizes` and their `directory` to disk, and return their checksums.

    `file_sizes` maps each file name to its number of valid bytes; an interrupted update may have
    left more. Files are append-only, so only the bytes added since `previous` are read.
    """
    checksums = {}
    for name, size in file_sizes.items():
        path, old = directory / name, previous.get(name, Checksum(0, 0, 0))
        changed_ns = path.stat().st_ctime_ns
        if changed_ns != old.changed_ns:
            sync_to_disk(path)
        checksums[name] = Checksum(size, _compute_crc(path, old.size, size, old.crc), changed_ns)
    sync_to_disk(directory)
    return checksums


def verify_checksums(
    directory: Path, checksums: Mapping[str, Checksum], read_all: bool = False
) -> None:
    """Raise OSError if a file in `checksums` is missing, or ValueError if its CRC differs.

    A file whose ctime is unchanged is read only with `read_all`, which thus also detects bit rot.
    """
    for name, checksum in checksums.items():
        path = f"{directory}/{name}"
        changed_ns = os.stat(path).st_ctime_ns  # noqa: PTH116 - pathlib would dominate the time
        if read_all or changed_ns != checksum.changed_ns:
            get_crc = _get_cached_crc.__wrapped__ if read_all else _get_cached_crc
            if get_crc(path, checksum.size, changed_ns) != checksum.crc:
                raise ValueError(f"{name} has changed")


def sync_to_disk(path: Path) -> None:
    """Flush the file or directory at `path` to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@lru_cache(1024)
def _get_cached_crc(path: str, size: int, changed_ns: int) -> int:
    """Return the CRC of the file's first `size` bytes. `changed_ns` is only a cache key."""
    return _compute_crc(Path(path), 0, size, 0)


def _compute_crc(path: Path, start: int, end: int, crc: int) -> int:
    """Return the CRC of the file's first `end` bytes, given the `crc` of its first `start`."""
    if start < end:
        with path.open("rb") as stream:
            stream.seek(start)
            for offset in range(start, end, _CHUNK_BYTES):
                crc = zlib.crc32(stream.read(min(_CHUNK_BYTES, end - offset)), crc)
    return crc
