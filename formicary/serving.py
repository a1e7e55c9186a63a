"""The `serve` and `demo` commands."""

import os
import secrets
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from formicary.cli import progress
from formicary.cli.output import print_line
from formicary.collection import Formicary
from formicary.data_directory import DataDirectory
from formicary.recrawl_process import run_scheduler
from formicary.web_backend import WebBackend
from indexer.embeddings.model import load_embedder
from indexer.util.errors import FormicaryError
from webui.access import AccessControl
from webui.app import create_app
from webui.server import Server

TOKEN_VARIABLE, READER_TOKEN_VARIABLE = "FORMICARY_TOKEN", "FORMICARY_READER_TOKEN"


def run_server(server: Server, config_path: Path | None, examples: Sequence[str] = ()) -> None:
    """Serve the web UI and the API with `server`, and run the scheduler, until interrupted.

    `examples` are queries to suggest on the home page.
    """
    # The server's processes share the last valid config and the sessions through this directory.
    with tempfile.TemporaryDirectory(prefix="formicary-", ignore_cleanup_errors=True) as directory:
        _start_server(server, config_path, examples, Path(directory))


def _start_server(
    server: Server, config_path: Path | None, examples: Sequence[str], runtime_directory: Path
) -> None:
    """Repair the index, set up the access tokens, print the sign-in URL, and serve the app."""
    backend = WebBackend(config_path, runtime_directory)
    collection = backend.collection
    if model := collection.engine.model:
        load_embedder(model)  # load it before forking, to fail early and to share one copy
    with progress.show_progress() as report_progress:
        collection.repair(report_progress)
    configured_token = os.environ.get(TOKEN_VARIABLE, "").strip()
    reader_token = os.environ.get(READER_TOKEN_VARIABLE, "").strip()
    if reader_token and reader_token == configured_token:
        raise FormicaryError(f"{READER_TOKEN_VARIABLE} must differ from {TOKEN_VARIABLE}.")
    hosts = (server.host, *backend.web.hosts)
    token = configured_token or secrets.token_urlsafe(24)
    access = AccessControl(token, hosts, server.port, runtime_directory, reader_token)
    app = create_app(backend, access, examples)
    print_line(f"Formicary is at {server.url}")
    if configured_token:  # never print it, to keep it out of logs
        print_line(f"To manage sites, give the value of {TOKEN_VARIABLE} at {server.url}signin")
    else:
        print_line(f"To manage sites, open {server.url}signin?token={access.token}")
    if any(site.private for site in collection.sites()):
        print_line(f"A site is private, so searching needs that token or ${READER_TOKEN_VARIABLE}.")
    with run_scheduler(config_path, DataDirectory(collection.data_dir), runtime_directory):
        server.serve_app(app)


def run_demo(server: Server, open_browser: bool) -> None:
    """Crawl the sample site into a temporary directory, and serve it with `server`.

    The server forks its workers, so this process must start no threads before it.
    """
    from formicary.sample.site import EXAMPLE_QUERIES, serve_sample_in_subprocess

    with (
        serve_sample_in_subprocess(f"{server.url}widget.js") as site,
        tempfile.TemporaryDirectory(prefix="formicary-") as directory,
    ):
        config_path = Path(directory, "config.yaml")
        config_path.write_text(f"sites: ['{site}']")
        with progress.show_progress() as report_progress:
            (report,) = Formicary.from_config(config_path).crawl(progress=report_progress)
        if report.error:
            raise FormicaryError(report.error)
        print_line(f"Crawled {report.added} sample pages. Try {', '.join(EXAMPLE_QUERIES)}.")
        print_line(f"The sample site, with the search box on its pages: {site}")
        if open_browser:
            command = [sys.executable, "-P", "-m", "webbrowser", server.url]
            os.posix_spawn(sys.executable, command, os.environ)
        run_server(server, config_path, EXAMPLE_QUERIES)
