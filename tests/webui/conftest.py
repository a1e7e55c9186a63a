import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from formicary import Formicary

AXE_PATH = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
HIDE_DOCUMENT_SCRIPT = (
    "void Object.defineProperty(document, 'hidden', {value: true, configurable: true})"
)
HOSTILE_TITLE = "<script>alert(1)</script></title><img src=x onerror=alert(2)> wombat"


@pytest.fixture(scope="session")
def site(sample, serving, tmp_path_factory):
    """Run a server whose index has the sample site and a few records with injection payloads."""
    directory = tmp_path_factory.mktemp("site")
    shutil.copytree(sample.folder / "data", directory / "data")
    Formicary(directory / "data").add(
        {"id": f"bad{n}", "url": "javascript:alert(3)", "title": title, "text": "=wombat <b>burrow"}
        for n, title in enumerate([HOSTILE_TITLE] * 3 + ["=cmd|' /C calc'!A0 wombat"])
    )
    Formicary(directory / "data").add([{"url": "https://otters.example/", "text": "otter"}])
    with serving(directory) as server:
        yield server


@pytest.fixture(scope="module")
def browser(require):
    """Launch Chromium. Playwright's event loop must end before other modules' tests run."""
    # The headless shell opens a page with a third of the full browser's CPU time.
    paths = map(shutil.which, ["chromium-headless-shell", "chromium", "chromium-browser"])
    path = require(next(filter(None, paths), None), "CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, site):
    """Open a page that fails the test on a console error, a dialog or a non-loopback request."""
    context = browser.new_context(base_url=site.url, viewport={"width": 1400, "height": 900})
    page, errors = context.new_page(), []
    page.set_default_timeout(10_000)
    page.expects_refusal = False

    def record_console_error(message):
        is_expected = page.expects_refusal and "responded with a status of 4" in message.text
        if message.type == "error" and not is_expected:
            errors.append(message.text)

    page.on("console", record_console_error)
    page.on("pageerror", errors.append)
    page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: "//127.0.0.1:" in request.url or errors.append(request.url))
    yield page
    context.close()
    assert not errors


@pytest.fixture
def violations(page, require):
    """Return a function that lists the page's serious and critical axe-core violations."""
    source = require(AXE_PATH.exists() and AXE_PATH.read_text(), "AXE-CORE")

    def find_violations():
        page.evaluate(source)
        # A page that polls the server would change during the check, unless it is hidden.
        page.evaluate(HIDE_DOCUMENT_SCRIPT)
        results = page.evaluate("axe.run({preload: false})")["violations"]
        page.evaluate("delete document.hidden")
        serious = [
            violation for violation in results if violation["impact"] in ("serious", "critical")
        ]
        return [(violation["id"], violation["nodes"][0]["html"]) for violation in serious]

    return find_violations
