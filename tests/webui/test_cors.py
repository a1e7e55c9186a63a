import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from formicary import Formicary, FormicaryError
from formicary.config import load_config
from tests.servers import Server, build_html_reply


def fetch_allowed_origin(server, path, origin, method="GET"):
    """Request `path` as the admin from `origin`, and return Access-Control-Allow-Origin."""
    token = server.signin.partition("=")[2]
    with closing(HTTPConnection(urlsplit(server.url).netloc)) as connection:
        connection.request(
            method, path, headers={"Origin": origin, "Authorization": f"Bearer {token}"}
        )
        headers = connection.getresponse().headers
    assert "Access-Control-Allow-Credentials" not in headers
    return headers["Access-Control-Allow-Origin"]


def test_public_sites_and_listed_origins_may_read_until_a_site_is_private(serving, tmp_path):
    config, search_path = tmp_path / "config.yaml", "/api/search?q=otters"
    with Server() as remote:
        remote.routes["/docs/"] = build_html_reply("Otters")
        settings = "web: {title: Otter search, origins: [WWW.Example.org:443/page]}\n"
        config.write_text(settings)
        Formicary.from_config(config).crawl([f"{remote.url}docs/"])
        with serving(tmp_path) as server:
            for origin in (remote.origin, "https://www.example.org"):
                for path in (search_path, "/api/topics", "/api/suggest?q=o", "/api/search?q="):
                    assert fetch_allowed_origin(server, path, origin) == origin
                for path in ("/api/sites", "/api/queries", "/api/profiles", "/sites", "/?q=otters"):
                    assert fetch_allowed_origin(server, path, origin) is None
                assert fetch_allowed_origin(server, search_path, origin, "OPTIONS") is None
            for origin in (
                "http://www.example.org",
                "https://example.org",
                "null",
                "http://127.0.0.1:1",
            ):
                assert fetch_allowed_origin(server, search_path, origin) is None

            config.write_text(f"{settings}sites: [{{url: '{remote.url}docs/', public: false}}]")
            for _ in range(200):
                if fetch_allowed_origin(server, search_path, "https://www.example.org"):
                    time.sleep(0.1)
            assert fetch_allowed_origin(server, search_path, "https://www.example.org") is None


@pytest.mark.parametrize("origin", ["ftp://example.org", "https://*.example.org", "https://"])
def test_invalid_origin_in_the_config_is_rejected(tmp_path, origin):
    (tmp_path / "config.yaml").write_text(f"web: {{origins: ['{origin}']}}")
    with pytest.raises(FormicaryError, match="is not an origin"):
        load_config(tmp_path / "config.yaml")
