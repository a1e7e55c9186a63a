"""The main paths in Firefox, behind nginx with TLS and a path prefix, on a private https site."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.opensearch_nodes import find_free_ports
from tests.servers import Server
from tests.sites import SUBJECTS, generate_prose, make_article, make_listing

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {certificate};
        ssl_certificate_key {certificate};
        location /search/ {{
            proxy_pass {upstream};
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto $scheme;
        }}
    }}
}}
"""
# Nothing listens at this proxy, so Firefox reaches no server but those on loopback.
OFFLINE_PREFERENCES = {"network.proxy.type": 1, "network.proxy.failover_direct": False} | {
    f"network.proxy.{scheme}{part}": value
    for scheme in ("http", "ssl")
    for part, value in (("", "127.0.0.1"), ("_port", 9))
}


@contextmanager
def run_process(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield
        finally:
            process.terminate()


def wait_for_port(port, timeout=120):
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise TimeoutError(f"Nothing listens on port {port} after {timeout} seconds.")


@contextmanager
def run_proxy(nginx, directory, certificate, upstream):
    (port,) = find_free_ports(1)
    settings = NGINX_CONFIG.format(
        port=port, certificate=certificate, upstream=upstream.rstrip("/")
    )
    (directory / "nginx.conf").write_text(settings)
    with run_process([nginx, "-p", directory, "-c", "nginx.conf", "-e", "errors.log"]):
        wait_for_port(port)
        yield f"https://127.0.0.1:{port}/search/"


@contextmanager
def run_firefox(executable, profile, has_scripts):
    (port,) = find_free_ports(1)
    settings = OFFLINE_PREFERENCES | {"marionette.port": port, "javascript.enabled": has_scripts}
    profile.mkdir()
    lines = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in settings.items()
    )
    (profile / "user.js").write_text("\n".join(lines))
    command = [executable, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with run_process(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        # Marionette's own polling leaks a socket for each refused connection.
        wait_for_port(port)
        browser = Marionette(port=port)
        browser.start_session({"acceptInsecureCerts": True})
        browser.set_window_rect(width=1400, height=1000)
        yield BrowserDriver(browser, has_scripts)
        browser.delete_session()


class BrowserDriver:
    def __init__(self, browser, has_scripts):
        self.browser, self._has_scripts = browser, has_scripts

    def wait_for_element(self, selector, text="", should_reload=False):
        def find_element(browser):
            if should_reload and not self._has_scripts:
                browser.refresh()
            elements = browser.find_elements(By.CSS_SELECTOR, selector)
            return next(
                (element for element in elements if text in element.text),
                None,
            )

        ignored_exceptions = [errors.StaleElementException]
        return Wait(self.browser, 40, ignored_exceptions=ignored_exceptions).until(
            find_element, message=selector + text
        )

    def submit_text(self, selector, text):
        self.wait_for_element(selector).send_keys(Keys.CONTROL + "a")
        self.wait_for_element(selector).send_keys(text + Keys.ENTER)

    def select_option(self, selector, text):
        self.wait_for_element(f"{selector} option", text).click()
        if not self._has_scripts:
            self.wait_for_element("button", "Apply").click()


@pytest.mark.parametrize("has_scripts", [True, False])
@pytest.mark.browser
def test_adding_searching_comparing_and_recrawling(
    require, serving, certificate, tmp_path, monkeypatch, has_scripts
):
    nginx = require(shutil.which("nginx"), "NGINX")
    executable = require(shutil.which("firefox-esr"), "FIREFOX")
    monkeypatch.setenv("SCRIPT_NAME", "/search")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    pages = {
        f"/{subject}{n}": make_article(
            f"All about {subject} {n}", f"{generate_prose(subject, n)} A hobby."
        )
        for subject in SUBJECTS
        for n in range(12)
    }
    with (
        Server(certificate) as site,
        serving(tmp_path) as server,
        run_proxy(nginx, tmp_path, certificate, server.url) as public_url,
        run_firefox(executable, tmp_path / "profile", has_scripts) as driver,
    ):
        site.routes = pages | {"/": make_listing("Pastimes", dict.fromkeys(pages, "Page"))}
        driver.browser.navigate(public_url)
        driver.submit_text("[name=token]", server.signin)
        driver.submit_text("#url", site.url)
        driver.wait_for_element("h2", "127.0.0.1")
        driver.wait_for_element("#arrivals", "49 pages", should_reload=True)
        (cookie,) = driver.browser.get_cookies()
        assert (cookie["secure"], cookie["path"]) == (True, "/search")

        driver.wait_for_element("#to-search").click()
        driver.wait_for_element(".topics a", "Boats").click()
        driver.wait_for_element("h1", "Boats")
        driver.wait_for_element(".trail a").click()
        driver.wait_for_element("h1", "Search 49 pages")
        driver.submit_text("#query", "hobby")
        driver.wait_for_element(".clusters a", "Birds").click()
        driver.wait_for_element("h1", "Birds")
        driver.wait_for_element("#next").click()
        driver.wait_for_element(".pager", "Page 2 of 2")
        driver.submit_text("#within", "qqqq")
        driver.wait_for_element("#missed")
        driver.select_option("#algorithm", "Ants (ASM)")
        driver.wait_for_element("#remove-settings", "Ants (ASM)")

        driver.wait_for_element("#pages a", "Compare").click()
        driver.wait_for_element("#settings-a summary").click()
        driver.submit_text("#a-steps", "999")
        driver.wait_for_element(".problem", "from 1 to 200")
        driver.select_option("#side-b", "k-means")
        driver.wait_for_element("h2", "Inside B: k-means")
        driver.wait_for_element("#panel-b summary", "Bread").click()
        driver.wait_for_element("#panel-b li", "All about bread")

        site.routes["/birds0"] = make_article("Herons", "Herons wade.")
        driver.wait_for_element("#pages a", "Sites").click()
        driver.wait_for_element("button", "Recrawl").click()
        driver.wait_for_element(".facts a[aria-label='1 changed']", should_reload=True)
        driver.wait_for_element("button", "Sign out").click()
        driver.wait_for_element("#pages a", "Sign in")
        assert driver.browser.get_url() == public_url
