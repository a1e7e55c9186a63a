"""Formicary connects only to the configured sites, as shown by a trace of its system calls."""

import os
import re
import shutil
import signal
import subprocess
import time
from urllib.request import urlopen

import pytest

from indexer.embeddings.model import load_embedder
from indexer.settings import SemanticSettings
from tests.conftest import COMMAND
from tests.servers import Server, build_html_reply

TELEMETRY_DELAY_SECONDS = 12  # ONNX Runtime would first report nine seconds after it is loaded


@pytest.mark.process
def test_crawling_indexing_and_serving_in_semantic_mode(require, tmp_path):
    strace = require(shutil.which("strace"), "STRACE")
    load_embedder(SemanticSettings().model)  # which downloads the model, if need be
    # What is on by default must be turned off by Formicary, and not by the test's environment.
    environment = {
        k: v for k, v in os.environ.items() if not re.search("TELEMETRY|OFFLINE|^CI$", k)
    }

    def start_traced_command(name, *arguments):
        calls = [
            "-f",
            "--seccomp-bpf",
            "-e",
            "trace=connect,sendto,sendmmsg",
            "-o",
            f"{name}.trace",
        ]
        command = [strace, *calls, *COMMAND, name, *arguments]
        return subprocess.Popen(
            command,
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
            process_group=0,
        )

    with Server() as site:
        site.routes["/"] = build_html_reply(
            "Cars", "http://elsewhere.invalid/", body="<p>A saloon.</p>"
        )
        config = f"{{sites: [{{url: '{site.url}', recrawl: 1s}}], semantic: {{enabled: true}}}}"
        (tmp_path / "config.yaml").write_text(config)
        for command in (["crawl"], ["reindex"], ["search", "automobile"]):
            with start_traced_command(*command) as process:
                process.stdout.read()
            assert process.returncode == 0
        with start_traced_command("serve", "--port", "0") as server:
            try:
                assert b"Cars" in urlopen(f"{server.stdout.readline().split()[-1]}?q=car").read()
                time.sleep(TELEMETRY_DELAY_SECONDS)
                assert any(site.requested.count("/") > 2 or time.sleep(0.1) for _ in range(300))
            finally:
                os.killpg(server.pid, signal.SIGKILL)
    calls = "".join(trace.read_text() for trace in tmp_path.glob("*.trace"))
    addresses = re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', calls)
    assert {f"http://{host}:{port}" for port, host in addresses} == {site.origin}
