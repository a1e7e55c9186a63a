"""Real web servers on loopback, whose answers a test can change between requests."""

import hashlib
import json
import ssl
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, build_opener


@dataclass
class Reply:
    """A body that is an iterable is streamed, with no Content-Length."""

    body: str | bytes | Iterable[bytes] = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    content_type: str = "text/html"


@dataclass
class Exchange:
    path: str
    headers: Message
    status: int


@dataclass
class FetchedResponse:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self):
        return json.loads(self.body)


def fetch_url(url: str, data: bytes | None = None, headers=None, opener=None) -> FetchedResponse:
    """Send a request, by POST if there is `data`, and return the response whatever its status."""
    try:
        response = (opener or build_opener()).open(Request(url, data, headers or {}))
    except HTTPError as error:
        response = error
    with response:
        return FetchedResponse(response.status, response.headers, response.read())


def build_html_reply(title: str, *links: str, body: str | None = None, head: str = "") -> Reply:
    anchors = " ".join(f'<a href="{link}"></a>' for link in links)
    body = f"<p>All about {title}.</p>" if body is None else body
    return Reply(f"<html><head><title>{title}</title>{head}</head><body>{body}{anchors}</body>")


def build_redirect(location: str, status: int = 301) -> Reply:
    return Reply(status=status, headers={"Location": location})


class Server:
    """Answers from `routes`, keyed by path and query, or else by calling `fallback` with those.

    With `validators` on, it sends ETags and honours If-None-Match. `certificate` is a PEM file
    with a key, and makes it speak https.
    """

    def __init__(self, certificate: Path | None = None) -> None:
        self.routes: dict[str, Reply] = {}
        self.fallback: Callable[[str], Reply] = lambda path: Reply(status=404)
        self.validators = True
        self.log: list[Exchange] = []
        self._request = threading.local()
        self._httpd = _Httpd(("127.0.0.1", 0), _Handler)
        self._httpd.owner = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._httpd.socket = context.wrap_socket(self._httpd.socket, server_side=True)
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{self._httpd.server_port}"
        self.url = f"{self.origin}/"

    def __enter__(self) -> Server:
        threading.Thread(target=self._httpd.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._httpd.shutdown()
        self._httpd.server_close()

    @property
    def request_headers(self) -> Message:
        """For `fallback`: those of the request that it is answering."""
        return self._request.headers

    @property
    def request_body(self) -> bytes:
        return self._request.body

    @property
    def requested(self) -> list[str]:
        return [exchange.path for exchange in self.log]


class _Httpd(ThreadingHTTPServer):
    request_queue_size = 64
    owner: Server


class _Handler(BaseHTTPRequestHandler):
    server: _Httpd

    def do_POST(self) -> None:
        self.server.owner._request.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def do_GET(self) -> None:
        owner = self.server.owner
        owner._request.headers = self.headers
        reply = owner.routes.get(self.path) or owner.fallback(self.path)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        status, headers = reply.status, {"Content-Type": reply.content_type, **reply.headers}
        if isinstance(body, bytes):
            if owner.validators and status == 200:
                headers["ETag"] = f'"{hashlib.sha256(repr(reply).encode()).hexdigest()}"'
                if self.headers["If-None-Match"] == headers["ETag"]:
                    status, body = 304, b""
            headers.setdefault("Content-Length", str(len(body)))
            body = [body]
        owner.log.append(Exchange(self.path, self.headers, status))
        with suppress(OSError):  # a client may hang up
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in body:
                self.wfile.write(chunk)

    do_CONNECT = do_GET  # noqa: N815 - as http.server names it

    def log_message(self, format: str, *args: object) -> None:
        pass
