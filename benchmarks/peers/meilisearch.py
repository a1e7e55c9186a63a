"""Runs Meilisearch with its defaults, on the titles, headings and text that Formicary extracted."""

import json
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from indexer.page import Page


class Meilisearch(NamedTuple):
    """A running server. `search_top_ten` returns the page ids of a query's top ten results."""

    url: str
    search_top_ten: Callable[[str], list[str]]

    def build_snippets_path(self, query: str) -> str:
        """Return the request path for ten titles, each with a highlighted 32-word snippet."""
        parameters = {"q": query, "limit": 10, "attributesToRetrieve": "id,title", "cropLength": 32}
        parameters |= {"attributesToCrop": "text", "attributesToHighlight": "text"}
        return f"indexes/pages/search?{urlencode(parameters)}"


@contextmanager
def run_meilisearch(program: Path, directory: Path, pages: list[Page]) -> Iterator[Meilisearch]:
    """Start Meilisearch in `directory`, index `pages`, and yield the server."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"

    def call_api(path: str, body: object = None, method: str | None = None) -> Any:
        data, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        with urlopen(Request(f"http://{address}/{path}", data, headers, method=method)) as response:
            return json.load(response)

    def search_top_ten(query: str) -> list[str]:
        parameters = {"q": query, "limit": 10, "attributesToRetrieve": ["id"]}
        return [pages[hit["id"]].id for hit in call_api("indexes/pages/search", parameters)["hits"]]

    command = [program, "--no-analytics", "--http-addr", address]
    devnull = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=directory, stdout=devnull, stderr=devnull) as server:
        try:
            while server.poll() is None and not _is_responding(lambda: call_api("health")):
                time.sleep(0.1)
            fields = {"searchableAttributes": ["title", "headings", "text"]}
            call_api("indexes/pages/settings", fields, "PATCH")
            task = call_api(
                "indexes/pages/documents",
                list(map(_build_document, range(len(pages)), pages, strict=True)),
            )
            while (status := call_api(f"tasks/{task['taskUid']}")["status"]) != "succeeded":
                assert status != "failed"
                time.sleep(0.2)
            yield Meilisearch(f"http://{address}/", search_top_ten)
        finally:
            server.terminate()


def _is_responding(call: Callable[[], object]) -> bool:
    with suppress(OSError):
        return bool(call())
    return False


def _build_document(number: int, page: Page) -> dict[str, object]:
    lines = page.text.split("\n")
    headings = [lines[section.line] for section in page.sections]
    return {"id": number, "title": page.title, "headings": headings, "text": page.text}
