"""Conditional requests to a real Apache, whose compression modules alter ETags."""

import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from crawler.fetch.conditional_headers import build_conditional_headers
from tests.opensearch_nodes import find_free_ports

APACHE = Path("/usr/sbin/apache2")
CONFIG = """
ServerName localhost
Listen 127.0.0.1:{port}
User nobody
Group nogroup
PidFile pid
ErrorLog error.log
CustomLog access.log "%U %>s %{{ETag}}o"
DocumentRoot {root}
ForceType text/html
SetOutputFilter DEFLATE
"""


@pytest.fixture
def apache(require):
    """Yields the URL of the server and its document root."""
    require(APACHE.exists(), "APACHE")
    (port,) = find_free_ports(1)
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        root.chmod(0o755)
        modules = "".join(
            f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n"
            for name in ("mpm_prefork", "authz_core", "deflate")
        )
        (root / "httpd.conf").write_text(modules + CONFIG.format(port=port, root=root))
        with subprocess.Popen([APACHE, "-X", "-d", root, "-f", "httpd.conf"]) as process:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/", root
            process.kill()


@pytest.mark.process
def test_apache_with_mod_deflate_returns_304_until_the_page_changes(crawler, apache):
    url, root = apache
    page = root / "page"
    page.write_text("<p>" + "Ants farm aphids. " * 50)
    page.chmod(0o644)
    assert crawler.run(f"{url}page").added == 1
    assert crawler.run(f"{url}page").unchanged == 1
    page.write_text("<p>" + "Ants farm fungus and aphids. " * 50)
    assert crawler.run(f"{url}page").changed == 1
    log = [line.split() for line in (root / "access.log").read_text().splitlines()]
    responses = [(status, etag) for path, status, etag in log if path == "/page"]
    assert [status for status, _ in responses] == ["200", "304", "200"]
    assert "-gzip" in responses[0][1]


@pytest.mark.parametrize(
    ("etag", "expected"),
    [('W/"5-a-br"', 'W/"5-a-br", W/"5-a"'), ('"a-gzip-b"', '"a-gzip-b"'), ("", None)],
)
def test_an_etag_is_also_sent_without_its_content_coding(etag, expected):
    assert build_conditional_headers(etag, "").get("If-None-Match") == expected
