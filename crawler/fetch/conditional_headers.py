"""Builds the headers of a conditional request (RFC 9110, 13.1)."""

import re

_ENCODING_SUFFIX = re.compile(r'-(?:gzip|br|deflate|zstd)(?="$)')


def build_conditional_headers(etag: str, last_modified: str) -> dict[str, str]:
    """Return the headers for the stored validators. Either validator may be empty.

    By default, Apache's mod_deflate and mod_brotli append the content coding to the ETag that they
    send, but Apache compares If-None-Match with the original. So both forms are listed.
    """
    etags = dict.fromkeys([etag, _ENCODING_SUFFIX.sub("", etag)])
    headers = {"If-None-Match": ", ".join(etags), "If-Modified-Since": last_modified}
    return {name: value for name, value in headers.items() if value}
