"""A private site's content is never served to a client without a token."""

import json
import os
import stat
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from tests.servers import Server, build_html_reply, fetch_url

PATHS = ["", "?q=salaries", "compare?q=salaries", "api/search?q=salaris", "api/search.csv?q=sal*"]
PATHS += ["api/suggest?q=sal", "api/compare?q=salaries"]


def fetch_status_and_text(url, token=None, **headers):
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    response = fetch_url(url, headers=headers)
    return response.status, response.text


def wait_for_status(status, url):
    """Poll `url`, and return whether it responds with `status` within 30 seconds."""
    return any(fetch_status_and_text(url)[0] == status or time.sleep(0.1) for _ in range(300))


@pytest.fixture
def private_server(run, serving, tmp_path, monkeypatch):
    """Serve the index of a site with credentials. `configure_site` changes its settings."""

    def configure_site(**settings):
        site = {"url": remote.url, "recrawl": "never", **settings}
        (tmp_path / "config.yaml").write_text(json.dumps({"sites": [site]}))

    for name, value in {
        "KEY": "k",
        "FORMICARY_TOKEN": "admin",
        "FORMICARY_READER_TOKEN": "reader",
    }.items():
        monkeypatch.setenv(name, value)
    with Server() as remote:
        remote.routes["/"] = build_html_reply("Confidential salaries")
        configure_site(headers_env={"X-Key": "KEY"})
        run("crawl")
        with serving(tmp_path) as server:
            server.configure_site = configure_site
            yield server


def test_private_index_enforces_visitor_reader_and_admin_roles(private_server, run):
    for path in PATHS:
        for token in (None, "wrong"):
            status, body = fetch_status_and_text(private_server.url + path, token)
            assert (status, "Confidential" in body) == (403, False), path
        assert [
            fetch_status_and_text(private_server.url + path, token)[0]
            for token in ("reader", "admin")
        ] == [200, 200]
    for path in ("sites", "api/sites", "profiles"):
        assert [
            fetch_status_and_text(private_server.url + path, token)[0]
            for token in ("reader", "admin")
        ] == [403, 200]
    assert "Confidential" in run("search", "salaries").stdout


def test_pages_fetched_with_credentials_are_private_unless_public_is_true(private_server, run):
    search_url = f"{private_server.url}api/search?q=salaries"
    private_server.configure_site(headers_env={"X-Key": "KEY"}, public=True)
    assert wait_for_status(200, search_url)
    private_server.configure_site()
    assert wait_for_status(403, search_url)
    run("crawl")
    assert fetch_status_and_text(search_url)[0] == 200, (
        "the pages have now been fetched without credentials"
    )


def test_reader_sign_in_redirects_to_the_requested_page(private_server, page):
    page.expects_refusal, requested_urls = True, []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto(f"{private_server.url}?q=salaries")
    page.get_by_label("Token").fill("reader")
    page.keyboard.press("Enter")
    expect(page.locator(".result h2")).to_have_text("Confidential salaries")
    assert not [url for url in requested_urls if "reader" in url]
    assert page.goto(f"{private_server.url}sites").status == 403


def test_cookie_is_secure_behind_tls_and_sign_in_has_no_open_redirect(private_server):
    def sign_in(**headers):
        headers["Content-Type"] = "application/x-www-form-urlencoded"
        with closing(HTTPConnection(private_server.url.split("/")[2])) as connection:
            connection.request("POST", "/signin", "token=admin&next=//example.org/", headers)
            response = connection.getresponse()
        return "Secure" in response.headers["Set-Cookie"], response.headers["Location"]

    assert sign_in() == (False, "/sites")
    assert sign_in(**{"X-Forwarded-Proto": "https"}) == (True, "/sites")


def test_data_directory_permissions_are_restricted_to_the_owner(run, run_subprocess, tmp_path):
    def get_group_and_other_modes():
        return {
            stat.S_IMODE(path.stat().st_mode) & 0o077
            for path in (data_directory, *data_directory.iterdir())
        }

    data_directory = tmp_path / "data"
    (tmp_path / "a.csv").write_text("title\nOtters")
    run_subprocess("add", "a.csv", preexec_fn=lambda: os.umask(0))
    assert get_group_and_other_modes() == {0}
    for path in (data_directory, *data_directory.iterdir()):
        path.chmod(0o755)
    run("search", "otters")
    assert get_group_and_other_modes() == {0}
    (data_directory / "index.html").touch(0o644)
    run("search", "otters")
    assert (data_directory / "index.html").stat().st_mode & 0o044


def test_site_becomes_private_while_the_index_is_locked(private_server, tmp_path):
    search_url = f"{private_server.url}api/search?q=salaries"
    private_server.configure_site(headers_env={"X-Key": "KEY"}, public=True)
    assert wait_for_status(200, search_url)
    with FileLock(tmp_path / "data/writer.lock"):
        private_server.configure_site(headers_env={"X-Key": "KEY"})
        assert wait_for_status(403, search_url)
