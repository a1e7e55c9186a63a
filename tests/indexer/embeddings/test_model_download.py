"""Download errors, against a fake hub on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants, file_download

from formicary import FormicaryError
from indexer.embeddings.model import Embedder

FILE_HEADERS = {"X-Repo-Commit": "a" * 40, "ETag": '"weights"', "Content-Length": "1000"}


class HubHandler(BaseHTTPRequestHandler):
    """Sends the server's `status` and `headers` for every file, and a body of 10 bytes."""

    def do_HEAD(self):
        self.send_response(self.server.status)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"0123456789")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), HubHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        # The client derives these from HF_ENDPOINT and HF_HOME when it is imported.
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", constants.DEFAULT_ETAG_TIMEOUT)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr(file_download.time, "sleep", lambda seconds: None)
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "headers", "message"),
    [
        (404, {"X-Error-Code": "EntryNotFound"}, r"has no .*model\.onnx for the model acme/tiny"),
        (404, {}, r"has no .*model\.onnx for the model acme/tiny"),
        (401, {"X-Error-Code": "RepoNotFound"}, "Repository Not Found"),
        (403, {"X-Error-Code": "GatedRepo"}, "gated repo"),
        (503, {}, "503 Service Unavailable"),
        (200, FILE_HEADERS, r"model_quantized\.onnx .*received 10 bytes, expected 1000"),
    ],
    ids=["no-onnx-file", "mirror", "no-model", "gated", "outage", "truncated"],
)
def test_a_failed_download_names_its_cause_in_one_line(hub, status, headers, message):
    hub.status, hub.headers = status, headers
    with pytest.raises(FormicaryError, match=message) as error:
        Embedder("acme/tiny")
    assert "\n" not in str(error.value) and "Internet connection" not in str(error.value)
