"""Serves directories with nginx on loopback, so that the server is never the bottleneck."""

import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    types {{ text/html html; text/plain txt md; text/javascript js; }}
    default_type application/octet-stream;
    sendfile on;
    log_format status $status;
    access_log statuses.log status;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; root sites; }}
}}
"""


class Nginx(NamedTuple):
    urls: dict[str, str]
    log: Path

    def read_statuses(self) -> list[int]:
        """Return the status code of every response so far."""
        return [int(status) for status in self.log.read_text().split()]


@contextmanager
def run_nginx(prefix: Path, directories: Mapping[str, Path]) -> Iterator[Nginx]:
    """Serve each of `directories` under its key. nginx keeps its own files in `prefix`."""
    (prefix / "sites").mkdir(parents=True)
    for name, directory in directories.items():
        (prefix / "sites" / name).symlink_to(directory.resolve(strict=True))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (prefix / "nginx.conf").write_text(_CONFIGURATION.format(port=port))
    command = ["nginx", "-p", str(prefix), "-c", "nginx.conf", "-e", "errors.log"]
    with subprocess.Popen(command) as server:
        try:
            # nginx writes this file once it is listening.
            while not (prefix / "nginx.pid").exists():
                if server.poll() is not None:
                    raise ChildProcessError("nginx did not start")
                time.sleep(0.01)
            urls = {name: f"http://127.0.0.1:{port}/{name}/" for name in directories}
            yield Nginx(urls, prefix / "statuses.log")
        finally:
            server.terminate()
