"""Render the sample site and serve it on the loopback interface."""

import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files

import yaml
from flask import Flask, Response, abort
from werkzeug.serving import WSGIRequestHandler, make_server

from crawler.parent_watch import exit_with_parent

EXAMPLE_QUERIES: tuple[str, ...] = ("mouse", "jaguar", "python", "mercury", "java", "crane")


@dataclass(frozen=True)
class _Page:
    path: str
    title: str
    text: str


class _QuietHandler(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        """Drop the request log, which would bury the demo's own output."""


def _read_resource(name: str) -> str:
    return files("formicary.sample").joinpath(name).read_text(encoding="utf-8")


def _make_slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower().replace("'", "")))


def _load_senses() -> dict[str, list[_Page]]:
    """Map each sense's display name to its pages."""
    return {
        sense["name"]: [
            _Page(
                f"/{word}/{directory}/{_make_slug(page['title'])}.html", page["title"], page["text"]
            )
            for page in sense["pages"]
        ]
        for word in EXAMPLE_QUERIES
        for directory, sense in yaml.safe_load(_read_resource(f"{word}.yaml"))["senses"].items()
    }


def _create_app(widget: str) -> Flask:
    """Return the site's Flask app. Its pages load the script at the URL `widget`, if given."""
    app = Flask(__name__, static_folder=None)
    environment = app.jinja_env.overlay(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(_read_resource("page.html.jinja"), {"widget": widget})
    senses = _load_senses()

    # The home page's own text avoids the example words, so it stays out of their results.
    documents = {
        "/": template.render(
            title="The Small Miscellany",
            text="Short articles about things that share a name and little else.",
            links=senses,
        )
    }
    for pages in senses.values():
        for page in pages:
            related = [other for other in pages if other is not page]
            documents[page.path] = template.render(
                title=page.title, text=page.text, links={"Related pages": related}
            )

    @app.get("/robots.txt")
    def get_robots_txt() -> Response:
        return Response("User-agent: *\nAllow: /\n", mimetype="text/plain")

    @app.get("/")
    @app.get("/<path:path>")
    def get_document(path: str = "") -> str:
        return documents.get(f"/{path}") or abort(404)

    return app


@contextmanager
def serve_sample(widget: str = "") -> Iterator[str]:
    """Serve the site on a free port and yield its home page's URL, which ends in a slash.

    Articles live at /WORD/SENSE/slug.html, so a page's sense can be read from its URL.
    Its pages load the search box from the address `widget`.
    """
    server = make_server(
        "127.0.0.1", 0, _create_app(widget), threaded=True, request_handler=_QuietHandler
    )
    # Shutting down waits for the next poll, half a second away by default.
    thread = threading.Thread(
        target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True
    )
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


@contextmanager
def serve_sample_in_subprocess(widget: str) -> Iterator[str]:
    """Run `serve_sample(widget)` in a child process, and yield its home page's URL."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, widget],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,  # The parent handles SIGINT.
    ) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


if __name__ == "__main__":
    exit_with_parent()
    with serve_sample(sys.argv[1]) as home_url:
        print(home_url, flush=True)
        threading.Event().wait()
