"""Cross-origin resource sharing (CORS) for the read-only API endpoints.

Flask-CORS fixes its allowed origins at startup. These are evaluated for each request, because they
follow the config file, the crawled sites and whether the index is private.
"""

from flask import Flask, Response, request

from indexer.util.errors import FormicaryError
from webui.backend import Backend

_CORS_ENDPOINTS = {
    "api.get_results",
    "api.get_results_csv",
    "api.get_suggestions",
    "api.get_topics",
    "api.get_comparison",
    "api.get_openapi_document",
}


def install_cors(app: Flask, backend: Backend) -> None:
    """Let public sites and `web.origins` read the API of `app`, unless the index is private.

    Preflight requests and credentials are never allowed, so other origins have the visitor role.
    """

    def is_origin_allowed(origin: str) -> bool:
        configured = backend.web.origins
        try:
            is_listed = (
                "*" in configured or origin in configured or origin in backend.get_public_origins()
            )
            return is_listed and not backend.is_private()
        except FormicaryError:
            return False

    @app.after_request
    def add_cors_headers(response: Response) -> Response:
        if request.endpoint in _CORS_ENDPOINTS and request.method != "OPTIONS":
            response.vary.add("Origin")
            if request.origin and is_origin_allowed(request.origin):
                response.access_control_allow_origin = request.origin
        return response
