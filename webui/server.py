"""Runs the application in worker processes that Gunicorn starts and supervises."""

import os
import socket

from flask import Flask
from gunicorn.app.base import BaseApplication

from indexer.util.errors import FormicaryError
from webui.worker import WaitressWorker

_MAX_WORKERS = 8


class Server:
    """An HTTP server. It binds on construction, to report a port in use before any slow work."""

    def __init__(self, host: str, port: int) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            reason = (
                os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown address"
            )
            raise FormicaryError(
                f"Cannot listen on {host}, port {port}: {reason}. Choose another --port or --host."
            ) from None
        self.host, self.port = host, self._socket.getsockname()[1]
        url_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url_host = f"[{url_host}]" if ":" in url_host else url_host
        self.url = f"http://{url_host}:{self.port}/"

    def close(self) -> None:
        """Release the port, unless `serve_app` has passed the socket to Gunicorn."""
        self._socket.close()

    def serve_app(self, app: Flask) -> None:
        """Serve `app`, and return when the server receives a signal to stop."""
        master_pid = os.getpid()
        settings = {
            "bind": f"fd://{self._socket.detach()}",
            "workers": min(os.process_cpu_count() or 1, _MAX_WORKERS),
            "worker_class": WaitressWorker,
            "graceful_timeout": 5,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        try:
            _GunicornApplication(app, settings).run()
        except SystemExit as system_exit:
            # Workers are forked, and must not run the caller's cleanup code.
            if os.getpid() != master_pid:
                os._exit(system_exit.code if isinstance(system_exit.code, int) else 0)
            if system_exit.code:
                raise


class _GunicornApplication(BaseApplication):  # type: ignore[misc]
    """Runs `app` under Gunicorn with `settings` instead of a config file."""

    def __init__(self, app: Flask, settings: dict[str, object]) -> None:
        self._app, self._settings = app, settings
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._settings.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app
