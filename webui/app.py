"""The Flask application factory, with the security headers and the error handlers."""

from collections.abc import Sequence

from flask import Flask, Response, make_response, render_template, request
from werkzeug.exceptions import HTTPException

from indexer.util.errors import FormicaryError, OutdatedIndexError, UnavailableError
from search.backends.base import EmptyIndexError
from webui.access import AccessControl
from webui.api import routes
from webui.backend import Backend
from webui.cors import install_cors
from webui.pages import compare, files, profiles, queries, search, sites
from webui.pages.filters import build_settings_link
from webui.state import get_page_state
from webui.template_filters import TEMPLATE_FILTERS

_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # Do not leak the query to the sites that results link to.
    "Referrer-Policy": "same-origin",
}


def create_app(
    backend: Backend, access: AccessControl, example_queries: Sequence[str] = ()
) -> Flask:
    """Create the app that serves the pages and the API. The home page lists `example_queries`."""
    engine = backend.engine
    engine.resolve_file_url = lambda file_url: backend.resolve_file_url(
        file_url, files.build_download_url
    )
    app = Flask(__name__)
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(TEMPLATE_FILTERS)
    app.register_blueprint(search.create_blueprint(backend, example_queries))
    app.register_blueprint(compare.create_blueprint(engine))
    app.register_blueprint(routes.create_blueprint(backend))
    app.register_blueprint(sites.create_blueprint(access, backend))
    app.register_blueprint(files.create_blueprint(backend))
    app.register_blueprint(queries.create_blueprint(access, backend))
    app.register_blueprint(profiles.create_blueprint(access, engine, backend.profiles_path))

    @app.context_processor
    def get_global_context() -> dict[str, object]:
        return {
            "title": backend.web.title,
            "get_warnings": backend.get_warnings,
            "settings_link": build_settings_link(get_page_state(engine)),
        }

    app.before_request(backend.refresh_state)
    app.after_request(_add_security_headers)  # the first hook to be registered runs last
    install_cors(app, backend)
    access.install_hooks(app, backend.is_private)
    app.register_error_handler(FormicaryError, _handle_formicary_error)
    app.register_error_handler(HTTPException, _handle_http_error)
    return app


def _add_security_headers(response: Response) -> Response:
    for name, value in _SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _handle_formicary_error(error: FormicaryError) -> Response:
    """Respond with 503 if a service is unavailable, 409 if the index is unusable, else 400."""
    if isinstance(error, UnavailableError):
        return _make_error_response(str(error), 503)
    status = 409 if isinstance(error, EmptyIndexError | OutdatedIndexError) else 400
    return _make_error_response(str(error), status)


def _handle_http_error(error: HTTPException) -> Response:
    return _make_error_response(error.description or error.name, error.code or 500)


def _make_error_response(message: str, status: int) -> Response:
    """Return `message` as JSON for a request to the API, and as an HTML page otherwise."""
    if request.path.startswith("/api/"):
        return routes.make_json_response({"error": message}, status)
    return make_response(render_template("error.html", message=message, status=status), status)
