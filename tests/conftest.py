import datetime
import gc
import ipaddress
import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import settings

from formicary import Formicary
from formicary.cli import commands
from formicary.sample.site import serve_sample
from tests import opensearch_nodes as nodes

pytest_plugins = ["tests.plugins.in_process_crawl", "tests.plugins.markers"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

COMMAND = [sys.executable, "-m", "formicary"]
PYTHON_WARNING = re.compile(r"\wWarning: ")


def pytest_configure(config):
    # By default, the collector would scan the imported modules again and again.
    gc.set_threshold(50_000)
    # The warning filters of pyproject.toml apply to child processes too.
    os.environ["PYTHONWARNINGS"] = ",".join(config.getini("filterwarnings"))


@pytest.fixture
def collection(tmp_path):
    return Formicary(tmp_path / "data")


@pytest.fixture
def indexed(collection):
    """Adds pages, given as texts or as records, with ids that count from 0."""

    def add_pages(*pages):
        records = [{"text": page} if isinstance(page, str) else page for page in pages]
        collection.add({"id": str(number)} | record for number, record in enumerate(records))
        return collection

    return add_pages


@pytest.fixture
def run(tmp_path, capfd):
    """Runs the command line in `tmp_path`, in this process."""

    def run_command(*arguments):
        arguments, exit_code = ["formicary", *map(str, arguments)], 0
        capfd.readouterr()
        with pytest.MonkeyPatch.context() as monkeypatch:
            monkeypatch.chdir(tmp_path)
            monkeypatch.setattr(sys, "argv", arguments)
            monkeypatch.setattr(signal, "signal", lambda *arguments: None)
            monkeypatch.setattr(logging.getLogger("formicary"), "handlers", [])
            try:
                commands.main()
            except SystemExit as system_exit:
                exit_code = system_exit.code
        return subprocess.CompletedProcess(arguments, exit_code, *capfd.readouterr())

    return run_command


@pytest.fixture
def run_subprocess(tmp_path):
    """Runs the command line in `tmp_path`, in a child process."""

    def run_command(*arguments, **options):
        result = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
            **options,
        )
        assert not PYTHON_WARNING.search(result.stderr), result.stderr
        return result

    return run_command


@pytest.fixture
def certificate(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=loopback")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    signed = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path = tmp_path / "loopback.pem"
    path.write_bytes(private + signed.public_bytes(pem))
    return path


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample site, being served, and crawled into ./data of a directory."""
    directory = tmp_path_factory.mktemp("sample")
    with serve_sample() as url:
        collection = Formicary(directory / "data")
        (report,) = collection.crawl(url)
        assert report.error is None
        yield SimpleNamespace(folder=directory, url=url, collection=collection)


@pytest.fixture(scope="session")
def serving():
    """Runs `formicary serve`, or `demo`, in a directory, on a free port."""

    @contextmanager
    def start_server(directory, *command):
        arguments = [*COMMAND, *(command or ["serve"]), "--port", "0"]
        with (
            tempfile.TemporaryFile("w+") as stderr,
            subprocess.Popen(
                arguments, cwd=directory, stdout=subprocess.PIPE, stderr=stderr, text=True
            ) as process,
        ):
            try:
                url = next(line for line in process.stdout if " is at " in line).split()[-1]
                signin = next(process.stdout).split()[-1]
                yield SimpleNamespace(url=url, signin=signin, process=process)
            finally:
                process.terminate()
                process.wait()
                stderr.seek(0)
                sys.stderr.write(error_output := stderr.read())
            assert not PYTHON_WARNING.search(error_output)

    return start_server


@pytest.fixture(scope="session")
def opensearch(require):
    """The URL of a real OpenSearch node."""
    require(nodes.HOME.exists(), "OPENSEARCH")
    with nodes.start_cluster(nodes.find_free_ports(1)) as (node,):
        yield node.url


@pytest.fixture(scope="session")
def require():
    """Skips the test if a tool is missing, or fails it in CI, where nothing may be skipped."""

    def require_tool(found, name):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} IS NOT INSTALLED")
        return found

    return require_tool
