"""Serves the files of indexed directories as downloads."""

import os
import re
from urllib.parse import quote

from flask import Blueprint, Response, abort, request, send_file

from indexer.extract.media_types import BINARY, MEDIA_TYPE_BY_EXTENSION, OFFICE_MEDIA_TYPES, PDF
from indexer.util.file_urls import unquote_path
from indexer.util.urls import FILE_SCHEME
from webui.backend import Backend


def build_download_url(path: str) -> str:
    """Return the absolute URL at which this server serves the file at the URL-encoded `path`."""
    return f"{request.url_root}files/{path}"


def create_blueprint(backend: Backend) -> Blueprint:
    """Create the blueprint for /files/."""
    blueprint = Blueprint("files", __name__)

    @blueprint.get("/files/<path:_>")
    def download_file(_: str) -> Response:
        # Quote the raw bytes, since a file name need not be valid UTF-8.
        quoted_path = quote(request.environ["PATH_INFO"].removeprefix("/files/").encode("latin-1"))
        try:
            file = backend.open_file(FILE_SCHEME + quoted_path)
        except OSError:
            abort(404, "This file is not in the results, or its directory cannot be accessed.")
        path = unquote_path(quoted_path)
        media_type = MEDIA_TYPE_BY_EXTENSION.get(path.suffix.lower())
        response = send_file(
            file,
            media_type if media_type in (PDF, *OFFICE_MEDIA_TYPES) else BINARY,
            as_attachment=True,
            download_name=re.sub(r"[\x00-\x1f\ud800-\udfff]", "_", path.name),
        )
        response.content_length = os.fstat(file.fileno()).st_size
        response.headers["Content-Security-Policy"] = "sandbox; default-src 'none'"
        return response

    return blueprint
