"""Site administration through the web UI alone."""

import os
import signal
import subprocess
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from formicary import Formicary
from formicary.web_backend import WebBackend
from tests.servers import Reply, Server, build_html_reply
from tests.webui.pages.test_sites import fetch_status, wait_until_indexed

LONG_TIMEOUT = {"timeout": 30_000}


@pytest.fixture
def remote():
    with Server() as server:
        pages = {
            f"/{n}": build_html_reply(f"Badger {n}", body=f"Sett number {n}") for n in range(30)
        }
        server.routes = pages | {"/": build_html_reply("Otters", *pages, "/gone")}
        yield server


@pytest.fixture
def admin_server(page, serving, tmp_path):
    """Run a server without a config file, and sign `page` in as its admin."""
    page.expects_refusal = True
    with serving(tmp_path) as server:
        page.goto(server.signin)
        yield server
        page.goto("about:blank")


def add_site(page, url):
    page.get_by_label("Address of a site").fill(url)
    page.keyboard.press("Enter")


def test_site_can_be_added_edited_inspected_and_removed(page, violations, admin_server, remote):
    page.goto(admin_server.url)
    add_site(page, "not a site")
    expect(page.locator(".problem")).to_contain_text("not an http or https address")
    expect(page.get_by_label("Address of a site")).to_have_value("not a site")
    add_site(page, remote.origin.removeprefix("http://"))
    expect(page.locator("#arrivals")).to_contain_text("31 pages can be searched", **LONG_TIMEOUT)
    assert not violations()

    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Name").fill("Wild life")
    page.get_by_label("Recrawl every").fill("sometimes")
    page.get_by_label("No addresses that match").fill("/1\n(")
    page.get_by_label("Leave out of the text").fill("p[")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".problem")).to_have_count(3)
    assert not violations()
    page.get_by_label("Recrawl every").fill("2 Weeks")
    page.get_by_label("No addresses that match").fill("/1$\n\n/2$")
    page.get_by_label("Leave out of the text").fill("")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".site h2")).to_have_text("Wild life")
    expect(page.locator(".facts").first).to_contain_text("29", **LONG_TIMEOUT)
    expect(page.locator(".facts").first).to_contain_text("in 14 days", **LONG_TIMEOUT)
    wait_until_indexed(admin_server, "badger+site:%22wild+life%22")

    page.get_by_role("link", name="1 failed").click()
    expect(page.locator("tbody")).to_contain_text(f"linked from {remote.url}")
    page.get_by_role("link", name="Look up one address").click()
    page.get_by_label("Why is this address not in the results?").fill(f"{remote.url}1")
    page.keyboard.press("Enter")
    expect(page.locator("#finding")).to_contain_text("matches exclude")
    assert not violations()

    page.goto(f"{admin_server.url}sites")
    add_site(page, remote.url)
    expect(page.locator(".problem")).to_contain_text("is a site already")
    page.get_by_role("link", name="Remove", exact=True).click()
    page.get_by_role("button", name="Remove it").click()
    expect(page.locator(".site")).to_have_count(0, **LONG_TIMEOUT)
    page.wait_for_function(
        "async url => (await fetch(url)).status === 409", arg="/api/search?q=badger"
    )


def test_unreachable_site_shows_an_error_and_its_url_can_be_edited(page, admin_server, remote):
    with Server() as closed:
        pass
    add_site(page, closed.url)
    expect(page.locator(".failure")).to_contain_text("that its server is running", **LONG_TIMEOUT)
    assert "Errno" not in page.content()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Address", exact=True).fill(remote.url)
    page.keyboard.press("Enter")
    wait_until_indexed(admin_server, "badger")
    expect(page.locator(".site")).to_have_count(1, **LONG_TIMEOUT)


def test_a_held_removal_is_accepted(page, admin_server, remote):
    add_site(page, remote.url)
    expect(page.locator(".facts").first).to_contain_text("in 1 day", **LONG_TIMEOUT)
    remote.routes = {"/": remote.routes["/"], "/robots.txt": Reply()}
    page.get_by_role("button", name="Recrawl").click()
    expect(page.locator(".failure")).to_contain_text(
        "“Accept the removal” carries it out", **LONG_TIMEOUT
    )
    page.get_by_role("button", name="Accept the removal").click()
    expect(page.get_by_role("link", name="30 removed")).to_be_visible(**LONG_TIMEOUT)


def test_invalid_config_is_reported_and_a_queued_crawl_can_be_stopped(
    page, admin_server, remote, tmp_path
):
    config = tmp_path / "config.yaml"
    config.write_text("sitez: []")
    page.goto(f"{admin_server.url}sites")
    expect(page.locator("#live .note")).to_contain_text("unknown key sitez")
    add_site(page, remote.url)
    expect(page.locator(".state")).to_contain_text("once the problem above is mended")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".failure")).to_contain_text("stopped")

    with Server() as listed:
        listed.routes["/"] = build_html_reply("Herons")
        config.write_text(f"sites: ['{listed.url}']")
        wait_until_indexed(admin_server, "herons")
    expect(page.locator("#live .note")).to_have_count(0)
    assert remote.requested == []
    card = page.locator(".site", has_text="from config.yaml")
    expect(card.get_by_role("link", name="Edit")).to_have_count(0)
    card.get_by_role("link", name="Remove", exact=True).click()
    expect(page.locator("main")).to_contain_text("Take it out of sites there")


def test_scheduler_failure_and_server_shutdown_are_reported(browser, serving, remote, tmp_path):
    (tmp_path / "config.yaml").write_text(
        f"sites: ['{remote.url}']\nscrapy: {{DOWNLOADER_MIDDLEWARES: {{no.such.Thing: 1}}}}"
    )
    page = browser.new_page()
    with serving(tmp_path) as server:
        page.goto(server.signin)
        expect(page.locator("#live .note")).to_contain_text(
            "Cannot use the scrapy settings", **LONG_TIMEOUT
        )
        scheduler_pid = subprocess.check_output(
            ["pgrep", "-P", str(server.process.pid), "-f", "recrawl"]
        )
        os.kill(int(scheduler_pid), signal.SIGKILL)
        expect(page.locator("#live .note")).to_contain_text("The process that crawls has ended")
    expect(page.locator("#offline")).to_contain_text("The server does not answer", **LONG_TIMEOUT)
    page.close()


def test_sign_in_redirects_back_and_sessions_are_separate_per_server(page, site, admin_server):
    page.goto("/?q=python&algorithm=asm")
    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Token").fill(site.signin)
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=python&algorithm=asm")
    assert page.goto(f"{admin_server.url}start").status == page.goto("/sites").status == 200
    page.get_by_role("button", name="Sign out").click()
    assert (page.goto("/sites").status, page.goto(f"{admin_server.url}start").status) == (403, 200)


def test_token_from_the_environment_is_not_printed(serving, tmp_path, monkeypatch):
    monkeypatch.setenv("FORMICARY_TOKEN", "chosen")
    with serving(tmp_path) as server:
        assert server.signin == f"{server.url}signin" and fetch_status(server.signin) == 200


@pytest.mark.parametrize(
    "path", ["sites", "start", "sites/edit", "sites/remove", "sites/accept", "signout"]
)
def test_post_without_a_csrf_token_is_rejected(page, site, sample, path):
    url, form = (
        f"{site.url}{path}?{urlencode({'site': sample.url})}",
        {"site": sample.url, "url": "localhost:1"},
    )
    assert fetch_status(url, form) == (200 if path == "signout" else 403)
    page.goto(site.signin)
    assert page.request.post(url, form=form).status == 400


def test_a_name_from_the_config_is_the_facet_and_a_filter(remote, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(f"sites: ['{remote.url}']")
    Formicary.from_config(config).crawl()
    assert Formicary.from_config(config).search("badger site:otters").total == 30
    config.write_text(f"sites: [{{url: '{remote.url}', name: Wiki}}]")
    collection = Formicary.from_config(config)
    assert collection.search("badger").facets["site"] == {"Wiki": 30}
    totals = [
        collection.search(f"badger site:{site_filter}").total
        for site_filter in ("wiki", remote.origin, "otters")
    ]
    assert totals == [30, 30, 0] and collection.search("badger", site="Wiki").total == 30


def test_private_flag_is_preserved_by_the_site_forms(remote, tmp_path):
    (config := tmp_path / "config.yaml").write_text(
        f"sites: [{{url: '{remote.url}', public: false}}]"
    )
    Formicary.from_config(config).crawl()
    config.write_text("sites: []")
    Formicary.from_config(config).repair()
    backend = WebBackend(config, config.parent)
    backend.save_site({"url": remote.url})
    assert backend.is_private() and backend.get_site_fields(remote.url)["private"]
    backend.save_site(backend.get_site_fields(remote.url) | {"recrawl": "2d"}, remote.url)
    backend.collection.repair()
    assert backend.is_private()

    backend.save_site({"url": remote.url}, remote.url)
    backend.collection.repair()
    assert not backend.is_private()
    backend.save_site({"url": remote.url, "private": "on"}, remote.url)
    assert backend.is_private()  # before the index is updated


def test_accepting_removals_deletes_only_the_previously_held_pages(remote, collection):
    collection.crawl([remote.url])
    for number in range(10):
        del remote.routes[f"/{number}"]
    assert collection.crawl()[0].held == 10
    remote.routes = {"/": build_html_reply("Otters")}
    collection.request_recrawl(remote.url, accept_removals=True)
    (report,) = collection.crawl_due()
    assert (report.removed, report.held) == (10, 20)


def test_adding_a_site_to_the_config_cancels_its_removal(remote, tmp_path):
    (config := tmp_path / "config.yaml").write_text("{}")
    Formicary.from_config(config).crawl([remote.url])
    WebBackend(config, config.parent).request_removal(remote.url)
    config.write_text(f"sites: ['{remote.url}']")
    assert not Formicary.from_config(config).status().sites[0].removal_requested
