"""A Gunicorn worker that handles HTTP with Waitress.

Gunicorn's own workers read a request in the thread that handles it, so a few slow clients would
occupy every thread. Waitress passes only complete requests to a thread, and buffers the responses.
"""

import logging
import os
import resource
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from gunicorn.workers.base import Worker
from waitress import wasyncore
from waitress.server import create_server
from waitress.task import ErrorTask

from webui.settings import MAX_BODY_BYTES, MAX_HEADER_BYTES

THREAD_COUNT = 4
MAX_CONNECTIONS = 1000
IDLE_TIMEOUT_SECONDS = 30
_LOCK_TIMEOUT_SECONDS = 0.1
_ACCEPT_DELAY_SECONDS = 0.0002  # for each open connection
_MAX_ACCEPT_DELAY_FACTOR = 10
_TRUSTED_PROXIES = ("127.0.0.1", "::1")


class WaitressWorker(Worker):  # type: ignore[misc]
    def run(self) -> None:
        """Run the event loop until Gunicorn stops this worker or the master process exits."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        # A connection may need a further file descriptor, to buffer a large body.
        max_connections = min(MAX_CONNECTIONS, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 3)
        self._request_lock = threading.Lock()
        connections: dict[int, Any] = {}
        server: Any = create_server(
            self._call_application,
            connections,
            sockets=[listener.sock for listener in self.sockets],
            threads=THREAD_COUNT,
            connection_limit=2 * max_connections,
            channel_timeout=IDLE_TIMEOUT_SECONDS,
            cleanup_interval=IDLE_TIMEOUT_SECONDS // 3,
            max_request_header_size=MAX_HEADER_BYTES,
            max_request_body_size=MAX_BODY_BYTES + 1,
            url_prefix=os.environ.get("SCRIPT_NAME", ""),
            clear_untrusted_proxy_headers=False,
            ident="Formicary",
        )
        server.channel_class.error_task_class = _JsonErrorTask
        server.handle_accept = partial(_accept_after_delay, server, server.handle_accept)
        while self.alive and self.ppid == os.getppid():
            self.notify()
            wasyncore.loop(timeout=1, use_poll=True, map=connections, count=1)
            if len(server.active_channels) > max_connections:
                _close_oldest_idle_channel(list(server.active_channels.values()))
        server.task_dispatcher.shutdown()

    def _call_application(self, environ: dict[str, Any], start_response: Any) -> Any:
        """Call the WSGI application, trusting X-Forwarded-Proto only from loopback."""
        if (
            environ["REMOTE_ADDR"] in _TRUSTED_PROXIES
            and environ.get("HTTP_X_FORWARDED_PROTO") == "https"
        ):
            environ["wsgi.url_scheme"] = "https"
        # Contention for the GIL halves throughput, so a lock serializes the requests. Its timeout
        # keeps a slow request from blocking the others.
        has_lock = self._request_lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS)
        try:
            return self.wsgi(environ, start_response)
        finally:
            if has_lock:
                self._request_lock.release()


def _accept_after_delay(server: Any, accept: Callable[[], None]) -> None:
    """Call `accept` after a delay that grows with the open connections, to balance the workers."""
    time.sleep(min(len(server.active_channels), _MAX_ACCEPT_DELAY_FACTOR) * _ACCEPT_DELAY_SECONDS)
    accept()


def _close_oldest_idle_channel(channels: list[Any]) -> None:
    """Close the least recently active idle channel, so that idle clients cannot block new ones."""
    if idle_channels := [channel for channel in channels if not channel.requests]:
        min(idle_channels, key=lambda channel: channel.last_activity).handle_close()


class _JsonErrorTask(ErrorTask):  # type: ignore[misc]
    """Rejects a malformed or oversized request with an error in the API's JSON format."""

    def execute(self) -> None:
        error: Any = self.request.error
        message_by_status = {
            413: f"A request body can have at most {MAX_BODY_BYTES:,} bytes.",
            431: f"A request's URL and headers can have at most {MAX_HEADER_BYTES:,} bytes.",
        }
        body = msgspec.json.encode({"error": message_by_status.get(error.code, f"{error.reason}.")})
        self.status, self.content_length = f"{error.code} {error.reason}", len(body)
        self.response_headers += [("Content-Type", "application/json"), ("Connection", "close")]
        self.close_on_finish = True
        self.write(body)
