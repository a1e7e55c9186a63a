import json
import threading
import time
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener, urlopen

import pytest
from playwright.sync_api import expect

from tests.servers import Server, build_html_reply, fetch_url


def fetch_status(url, data=None, headers=None, opener=None):
    return fetch_url(url, data and urlencode(data).encode(), headers, opener).status


def wait_until_indexed(server, word):
    for _ in range(300):
        url = f"{server.url}api/search?q={word}"
        if fetch_status(url) == 200 and json.load(urlopen(url))["total"]:
            return
        time.sleep(0.1)
    pytest.fail(f"{word} was not indexed within the timeout")


@pytest.fixture
def remote():
    with Server() as server:
        server.routes |= {
            "/": build_html_reply("Otters", "/b", "/gone"),
            "/b": build_html_reply("Badgers"),
        }
        yield server


def test_a_site_is_watched_recrawled_and_stopped(page, violations, serving, remote, tmp_path):
    (tmp_path / "config.yaml").write_text(f"sites: ['{remote.url}']")
    with serving(tmp_path) as server:
        wait_until_indexed(server, "badgers")
        page.goto(server.signin)
        expect(page.locator(".facts").first).to_contain_text("in 1 day")
        assert "token" not in page.url and not violations()
        page.get_by_role("link", name="1 failed").click()
        expect(page.locator("tbody")).to_contain_text(f"{remote.origin}/gone")
        expect(page.locator("tbody")).to_contain_text("404")
        assert not violations()

        page.go_back()
        remote.routes["/b"] = build_html_reply("Beavers")
        page.get_by_role("button", name="Recrawl").click()
        expect(page.get_by_role("link", name="1 changed")).to_be_visible(timeout=30_000)
        wait_until_indexed(server, "beavers")

        release_event = threading.Event()
        remote.fallback = lambda path: release_event.wait(60) and build_html_reply("Late")
        page.get_by_role("button", name="Recrawl").click()
        expect(page.locator(".state")).to_contain_text("Crawling", timeout=30_000)
        assert not violations()
        wait_until_indexed(server, "otters")
        page.get_by_role("button", name="Stop").click()
        expect(page.locator(".failure")).to_contain_text("stopped", timeout=30_000)
        release_event.set()
        wait_until_indexed(server, "beavers")
        page.goto("about:blank")


def test_serve_recrawls_on_schedule_and_follows_the_config_file(serving, remote, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(f"sites:\n- {{url: '{remote.url}', recrawl: 1s}}\n")
    with serving(tmp_path) as server, Server() as second_remote:
        wait_until_indexed(server, "badgers")
        remote.routes["/b"] = build_html_reply("Beavers")
        wait_until_indexed(server, "beavers")
        second_remote.routes["/"] = build_html_reply("Herons")
        config.write_text(config.read_text() + f"- '{second_remote.url}'\n")
        wait_until_indexed(server, "herons")


@pytest.mark.parametrize(
    "path", ["sites", "api/sites", "sites/log", "sites/lookup", "start", "signin?token=é"]
)
def test_admin_pages_need_the_token_even_on_loopback(site, path):
    assert fetch_status(site.url + path.replace("é", "%C3%A9")) == 403


def test_the_token_can_be_typed_in_or_sent_as_a_bearer(page, violations, site):
    token = site.signin.partition("=")[2]
    assert fetch_status(f"{site.url}api/sites", headers={"Authorization": f"Bearer {token}"}) == 200
    assert fetch_status(f"{site.url}api/sites", headers={"Authorization": "Bearer wrong"}) == 403
    page.expects_refusal = True
    page.goto("/sites")
    assert not violations()
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Sites")


def test_changes_require_a_post_with_the_csrf_token(site, sample):
    admin_opener = build_opener(HTTPCookieProcessor(CookieJar()))
    assert fetch_status(site.signin, opener=admin_opener) == 200
    recrawl_url, form = f"{site.url}sites/recrawl", {"site": sample.url}
    assert fetch_status(recrawl_url, form) == 403
    assert fetch_status(recrawl_url, form, opener=admin_opener) == 400
    assert fetch_status(recrawl_url, form | {"csrf": "guess"}, opener=admin_opener) == 400
    assert fetch_status(f"{recrawl_url}?{urlencode(form)}", opener=admin_opener) == 405


def test_unknown_host_names_are_rejected(serving, tmp_path):
    (tmp_path / "config.yaml").write_text("web: {hosts: [search.example.org]}")
    with serving(tmp_path) as server:
        status_by_host = {
            host: fetch_status(server.url, headers={"Host": host})
            for host in ("localhost:1", "[::1]:1", "Search.Example.org", "evil.example", "[oops")
        }
    assert list(status_by_host.values()) == [200, 200, 200, 400, 400]
