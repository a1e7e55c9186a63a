"""The search widget, embedded in a cross-origin page with conflicting CSS and a strict CSP."""

import gzip
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from formicary import Formicary
from tests.servers import Reply, Server, build_html_reply
from tests.sites import SUBJECTS, generate_prose, make_article, make_listing
from tests.webui.conftest import HOSTILE_TITLE
from tests.webui.pages.test_navigation import intercept_requests, wait_until

HOSTILE_CSS = """
    html { font-size: 40px } body { font-size: 16px; overflow: hidden; transform: scale(1) }
    * { color: #003 !important; line-height: 3 !important; letter-spacing: 4px; direction: rtl }
    dialog, input, ul, li, a, mark, button, :not(:defined) { display: none !important }
    :root { --formicary-accent: rgb(0, 80, 0) }
"""
HOST_SCRIPT = "addEventListener('keydown', ({key}) => (document.title += key))"


@pytest.fixture(scope="module")
def deployment(serving, tmp_path_factory):
    directory = tmp_path_factory.mktemp("widget")
    pages = {
        f"/{version}/{subject}{n}": make_article(
            f"All about {subject} {n}", f"{generate_prose(subject, n)} A hobby."
        )
        for version, subjects in (("1.0", ["clocks"]), ("2.0", list(SUBJECTS)[:3]))
        for subject in subjects
        for n in range(8)
    }
    with Server() as host:
        host.routes = pages | {"/": make_listing("Pastimes", dict.fromkeys(pages, "Page"))}
        collection = Formicary(directory / "data")
        collection.crawl([host.url])
        collection.add(
            [{"url": "javascript:alert(3)", "title": HOSTILE_TITLE, "text": "😀 wombat"}]
        )
        with serving(directory) as server:
            origin = server.url.rstrip("/")
            policy = (
                f"default-src 'none'; script-src 'self' {origin}; connect-src {origin}; "
                "style-src 'self'; img-src data:; require-trusted-types-for 'script'"
            )

            def make_host_page(attributes):
                head = '<link rel=stylesheet href="/a.css"><link rel=icon href="data:,">'
                head += '<script src="/a.js"></script>'
                head += f'<script src="{origin}/widget.js" {attributes} defer></script>'
                body = build_html_reply(
                    "Host", body="<main><h1>Host</h1><p id=own>Find</p></main>", head=head
                ).body
                return Reply(
                    body.replace("<html", "<html lang=en", 1),
                    headers={"Content-Security-Policy": policy},
                )

            host.routes |= {
                "/host": make_host_page(""),
                "/limited": make_host_page(f'data-site="{host.url}1.0/" data-trigger="#own"'),
                "/a.css": Reply(HOSTILE_CSS, content_type="text/css"),
                "/a.js": Reply(HOST_SCRIPT, content_type="text/javascript"),
            }
            yield SimpleNamespace(url=f"{host.url}host", host=host, server=server)


def get_result_titles(page):
    return page.locator("formicary-search .title")


def test_widget_is_keyboard_operable_and_isolated_from_the_host_page(page, violations, deployment):
    page.goto(deployment.url)
    page.keyboard.press("/")
    page.keyboard.type("hob")
    expect(page.get_by_role("status")).to_have_text("32 results")
    expect(page.locator("mark").first).to_have_text("hobby")
    expect(get_result_titles(page).first).to_have_css("color", "rgb(0, 80, 0)")
    expect(get_result_titles(page).first).to_have_css("letter-spacing", "normal")
    expect(page.get_by_role("button", name="Boats")).to_contain_text("8")
    assert not violations()

    page.get_by_role("button", name="Boats").press("Enter")
    expect(page.get_by_role("status")).to_have_text("8 results")
    assert all("boats" in title for title in get_result_titles(page).all_inner_texts())
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert page.title() == "Host" and page.evaluate("document.styleSheets.length") == 1

    page.keyboard.press("Control+k")
    page.keyboard.type("keel")
    expect(page.locator("mark").first).to_have_text("keel")
    second_url = page.locator("formicary-search li > a").nth(1).get_attribute("href")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url(second_url)


@pytest.mark.parametrize(
    ("scheme", "background"), [("light", "255, 255, 255"), ("dark", "33, 31, 29")]
)
def test_widget_fits_a_phone_and_follows_dark_mode(
    page, violations, deployment, scheme, background
):
    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme=scheme)
    page.goto(deployment.url)
    if scheme == "dark":
        page.evaluate("document.documentElement.style.setProperty('--formicary-accent', '#9e9')")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("searchbox").fill("hobby")
    expect(page.get_by_role("button", name="All")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_css("background-color", f"rgb({background})")
    assert page.get_by_role("dialog").bounding_box() == {
        "x": 0,
        "y": 0,
        "width": 360,
        "height": 640,
    }
    assert all(
        button.bounding_box()["height"] >= 44 for button in page.locator("dialog button").all()
    )
    assert not violations()
    page.get_by_role("button", name="More results").click()
    expect(get_result_titles(page)).to_have_count(20)
    assert len(set(get_result_titles(page).all_inner_texts())) == 20


def test_data_site_filters_results_and_data_trigger_opens_the_dialog(page, deployment):
    page.goto(f"{deployment.host.url}limited")
    expect(page.get_by_role("button")).to_have_count(0)
    page.locator("#own").click()
    page.keyboard.type("hobby")
    expect(page.get_by_role("status")).to_have_text("8 results")
    page.keyboard.press("Enter")
    page.wait_for_url("**/1.0/clocks*")


def test_html_in_results_is_escaped(page, deployment):
    page.goto(deployment.url)
    page.keyboard.press("/")
    page.keyboard.type("womb")
    expect(get_result_titles(page)).to_have_text(HOSTILE_TITLE)
    expect(page.locator("mark")).to_have_text("wombat")
    assert page.locator("dialog img, dialog script, dialog li a[href]").count() == 0


def test_stale_response_does_not_replace_a_newer_one(page, deployment):
    page.goto(deployment.url)
    # Simulate a response that is already in flight when its request is aborted.
    page.evaluate("AbortController.prototype.abort = () => {}")
    page.keyboard.press("/")
    pending_routes = intercept_requests(page, "**/api/search?q=keel&*")
    page.get_by_role("searchbox").fill("keel")
    wait_until(page, lambda: pending_routes)
    page.get_by_role("searchbox").fill("womb")
    expect(get_result_titles(page)).to_have_count(1)
    with page.expect_event("requestfinished", lambda request: "keel" in request.url):
        pending_routes[0].continue_()
    page.wait_for_timeout(100)
    assert get_result_titles(page).all_inner_texts() == [HOSTILE_TITLE]


def test_unreachable_server_shows_an_error_message(browser, deployment):
    page = browser.new_page()
    page.goto(deployment.url)
    page.route("**/api/**", lambda route: route.abort("connectionrefused"))
    page.keyboard.press("/")
    page.keyboard.type("keel")
    expect(page.get_by_role("status")).to_contain_text("Search is not available")
    page.unroute_all()
    page.keyboard.type(" ")
    expect(get_result_titles(page).first).to_be_visible()
    page.close()


def test_only_the_final_typed_query_is_logged(page, deployment):
    page.goto(deployment.url)
    page.keyboard.press("/")
    page.keyboard.type("zebras", delay=30)
    expect(page.get_by_role("status")).to_contain_text("No page matches “zebras”")
    page.keyboard.press("Escape")
    headers = {"Authorization": f"Bearer {deployment.server.signin.partition('=')[2]}"}

    def fetch_logged_queries():
        report = page.request.get(f"{deployment.server.url}api/queries", headers=headers).json()
        return [entry for entry in report["top"] if entry["query"].startswith("z")]

    wait_until(page, fetch_logged_queries)
    assert fetch_logged_queries() == [{"query": "zebras", "count": 1}]


def test_the_script_is_small_and_its_tag_is_on_the_sites_page(page, site):
    assert len(gzip.compress(page.request.get("/widget.js").body())) < 15_000
    page.goto(site.signin)
    expect(page.locator("#tag")).to_have_text(f'<script src="{site.url}widget.js" defer></script>')


def test_search_page_shows_the_widget_as_a_dropdown(page, violations):
    page.goto("/")
    page.get_by_label("Query").fill("monty pyt")
    expect(page.get_by_role("option")).to_have_count(2)
    expect(page.locator("formicary-search").get_by_role("button", name="All")).to_be_visible()
    assert not violations()
    for _ in range(3):
        page.keyboard.press("ArrowDown")
    expect(page.locator("formicary-search li > a").first).to_be_focused()
    expect(page.get_by_label("Query")).to_have_value("monty pyt")
    page.keyboard.press("Escape")
    expect(get_result_titles(page)).to_have_count(0)
    page.keyboard.type("h")
    get_result_titles(page).first.click()
    page.wait_for_url("**/python/comedy/**")
