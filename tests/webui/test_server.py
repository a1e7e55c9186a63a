"""The server withstands slow or large requests, and supports host names and path prefixes."""

import json
import os
import random
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.servers import fetch_url
from tests.webui.test_access import fetch_status_and_text
from webui.worker import IDLE_TIMEOUT_SECONDS

INCOMPLETE_REQUESTS = [
    b"",
    b"GET /api/search?q=mouse HTTP/1.1\r\nHo",
    b"POST /api/cluster HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\n{",
]


@pytest.mark.parametrize("request_bytes", INCOMPLETE_REQUESTS)
def test_stalled_connections_do_not_block_other_requests(site, request_bytes):
    host, port = site.url.split("/")[2].split(":")
    with ExitStack() as stack:
        stalled = [stack.enter_context(socket.create_connection((host, port))) for _ in range(64)]
        for connection in stalled:
            connection.sendall(request_bytes)
        assert (
            urlopen(f"{site.url}api/search?q=mouse", timeout=IDLE_TIMEOUT_SECONDS / 2).status == 200
        )
        for connection in stalled:  # the server has not closed them
            with pytest.raises(BlockingIOError):
                connection.recv(1, socket.MSG_DONTWAIT)


def make_chinese_body():
    generator, characters = random.Random(0), [chr(code) for code in range(0x4E00, 0x9FA5)]
    texts = ("".join(generator.choices(characters, k=2500)) for _ in range(2000))
    return json.dumps({"documents": [{"snippet": text} for text in texts]}, ensure_ascii=False)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("make_body", "expected_status"),
    [(make_chinese_body, 200), (lambda: '{"documents": [' + "{}," * 16_000_000 + "{}]}", 400)],
)
def test_a_request_needs_under_300_mb(serving, tmp_path, make_body, expected_status):
    with serving(tmp_path) as server:
        actual_status = fetch_url(f"{server.url}api/cluster", make_body().encode()).status
        pid = server.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        process_statuses = (Path(f"/proc/{child}/status").read_text() for child in children)
        peak_kb = max(int(re.search(r"VmHWM:\s*(\d+)", text)[1]) for text in process_statuses)
    assert (actual_status, peak_kb < 300_000) == (expected_status, True), peak_kb


@pytest.mark.parametrize("prefix", ["/search", "/search/"])
def test_script_name_sets_the_path_prefix(serving, indexed, tmp_path, monkeypatch, prefix):
    indexed("otters")
    monkeypatch.setenv("SCRIPT_NAME", prefix)
    with serving(tmp_path) as server:
        status, body = fetch_status_and_text(f"{server.url}search/?q=otters")
    assert (status, 'href="/search/static/base.css"' in body) == (200, True)


def test_configured_host_names_are_accepted(serving, tmp_path):
    (tmp_path / "config.yaml").write_text("web: {hosts: [my_host, Bücher.example]}", "utf-8")
    with serving(tmp_path) as server:
        names = ["my_host:80", "xn--bcher-kva.example", "other_host"]
        assert [fetch_status_and_text(server.url, Host=name)[0] for name in names] == [
            200,
            200,
            400,
        ]


@pytest.mark.skipif(sys.platform != "linux", reason="sets the CPU affinity")
def test_worker_count_follows_the_cpu_affinity(serving, tmp_path):
    original_affinity = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(original_affinity)])
    try:
        with serving(tmp_path) as server:
            fetch_status_and_text(server.url)
            time.sleep(0.3)  # Gunicorn forks its workers up to 0.1 s apart.
            # The recrawl scheduler is also a child, but it runs another module.
            command = ["pgrep", "--count", "--parent", str(server.process.pid), "--full", " serve "]
            assert subprocess.check_output(command) == b"1\n"
    finally:
        os.sched_setaffinity(0, original_affinity)
