"""Conversion between the files of a crawled directory and their URLs.

A URL such as file://share-3f2a9c/reports/q1.pdf does not reveal the directory's path to visitors.
"""

import errno
import os
import re
import stat
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote_to_bytes

from indexer.util.urls import FILE_SCHEME, get_site_facet_value

_HIDDEN = re.compile(
    r"\.|~\$|#.*#$|(\$RECYCLE\.BIN|System Volume Information|lost\+found|__MACOSX|@eaDir|#recycle"
    r"|Thumbs\.db|desktop\.ini)$",
    re.IGNORECASE,
)


def is_hidden_name(name: str) -> bool:
    """Return whether the file `name` is a dotfile, a lock file or operating system metadata."""
    return bool(_HIDDEN.match(name))


def build_file_url(seed: str, path: Path) -> str:
    """Return the URL of the file at the relative `path` in the directory whose URL is `seed`."""
    return f"{FILE_SCHEME}{get_site_facet_value(seed)}/{quote(os.fsencode('/'.join(path.parts)))}"


def split_file_url(url: str) -> tuple[str, str]:
    """Split a file `url` into its `site` facet value and its percent-encoded relative path."""
    site, _, quoted_path = url.removeprefix(FILE_SCHEME).partition("/")
    return site, quoted_path


def unquote_path(quoted_path: str) -> Path:
    """Decode the percent-encoded `quoted_path`, which need not be valid UTF-8."""
    return Path(os.fsdecode(unquote_to_bytes(quoted_path)))


def open_file_under_root(root: Path, path: Path) -> BinaryIO:
    """Open the regular file at `root / path` for binary reading.

    Raise OSError if that fails, or if the path resolves to a hidden file or to one outside `root`.
    """
    real_path, real_root = Path(os.path.realpath(root / path)), os.path.realpath(root)
    if not real_path.is_relative_to(real_root) or any(
        map(is_hidden_name, real_path.relative_to(real_root).parts)
    ):
        raise PermissionError(errno.EACCES, "a link that leads out of the folder")
    # Without O_NONBLOCK, opening a FIFO would block until it has a writer.
    descriptor = os.open(real_path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise PermissionError(errno.EACCES, "not an ordinary file")
    return os.fdopen(descriptor, "rb")
