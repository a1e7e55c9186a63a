"""The search page's controls, as they behave in a browser."""

import csv
import re

import pytest
from playwright.sync_api import expect

from formicary import Formicary
from tests.sites import make_records
from tests.webui.pages.test_search import ALL_WORDS, get_cluster_link, get_result_urls

SUBCLUSTERS_PATH = f"/?q={ALL_WORDS}&algorithm=kmeans&p.clusters=8"
FIND_SMALL_TARGETS_SCRIPT = """[...document.querySelectorAll(
  'button, select, summary, input:not([type=hidden]), .button, .chip[href], .clusters a, #pages a'
)].filter(node => node.checkVisibility())
  .map(node => [node.outerHTML, node.getBoundingClientRect()])
  .filter(([, box]) => box.width < 43.5 || box.height < 43.5).map(([html]) => html)"""


def intercept_requests(page, pattern):
    """Suspend requests that match `pattern`, and return the list that collects their routes."""
    pending_routes = []
    page.route(pattern, lambda route: pending_routes.append(route))
    return pending_routes


def wait_until(page, condition):
    while not condition():
        page.wait_for_timeout(10)


def test_a_filter_shows_by_name_and_can_be_removed(page):
    page.goto("/?q=python wombat otter")
    unfiltered_heading = page.locator("h1").inner_text()
    page.locator(".facet a", has_text="otters.example").click()
    expect(page.locator("h1")).to_have_text("1 result")
    expect(page.get_by_label("Query")).to_have_value("python wombat otter")
    expect(page.locator("#remove-site")).to_be_focused()
    with page.expect_response("**/api/suggest*") as response_info:
        page.get_by_label("Query").fill("py")
    assert response_info.value.json() == {"suggestions": []}
    page.get_by_label("Query").fill("ot")
    expect(page.locator("#suggestions li")).to_have_text(["otter"])
    page.get_by_label("Query").fill("python")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("No page matches")
    page.get_by_role("link", name="Remove Site: otters.example").click()
    expect(page.locator("h1")).to_have_text("25 results")
    assert unfiltered_heading != "25 results"
    page.goto("/?q=python&lang=en")
    expect(page.locator("#remove-lang")).to_contain_text("Language: English")


def test_pagination_continues_past_the_limit_and_keeps_the_focus(page):
    page.goto(f"/?q={ALL_WORDS}&page=9")
    labels = page.locator(".clusters a").all_inner_texts()
    page.locator("#next").focus()
    for number in (10, 11, 12):
        page.keyboard.press("Enter")
        expect(page.locator(".pager")).to_contain_text(f"Page {number} of")
    expect(page.locator("#next")).to_be_focused()
    assert (
        len(get_result_urls(page)) == 10 and page.locator(".clusters a").all_inner_texts() == labels
    )


def test_csv_export_matches_the_displayed_results(page):
    page.goto("/?q=python")
    get_cluster_link(page, "Monty Python").click()
    expect(page.locator(".export")).to_contain_text("these 8 results")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["url"].removeprefix("http://") for row in rows] == get_result_urls(page)


def test_cluster_url_survives_reordering_and_reports_a_missing_cluster(page, serving, tmp_path):
    collection = Formicary(tmp_path / "data")
    birds = [
        record | {"title": f"Bird watching {n}"}
        for n, record in enumerate(make_records(8, ["birds"], "hobby"))
    ]
    collection.add(birds + make_records(6, ["boats"], "hobby"))
    with serving(tmp_path) as server:
        page.goto(f"{server.url}?q=hobby")
        page.locator("#cluster-1").click()
        expect(page.locator("h1")).to_contain_text("Bird watching")
        collection.add(make_records(12, ["bread"], "hobby"))
        page.reload()
        expect(page.locator("#cluster-2[aria-current]")).to_contain_text("Bird watching")
        collection.remove_records(record["id"] for record in birds)
        page.reload()
        expect(page.locator(".note")).to_contain_text("no cluster named “Bird watching”")
        expect(page.locator("h1")).to_have_text("18 results")


def test_changing_the_algorithm_reclusters_and_preserves_focus_and_input(page):
    page.goto("/?q=python")
    page.get_by_label("Query").fill("jagu")
    page.get_by_label("Algorithm").focus()
    page.get_by_label("Algorithm").select_option("asm")
    page.wait_for_url("**/?q=python&algorithm=asm")
    expect(page.get_by_label("Algorithm")).to_be_focused()
    expect(page.get_by_label("Query")).to_have_value("jagu")
    expect(page.locator("#remove-settings")).to_contain_text("Ants (ASM)")


def test_primary_members_precede_secondary_members(page):
    query_string = f"q={ALL_WORDS}&algorithm=nerf&p.clusters=4&limit=200"
    clusters = page.request.get(f"/api/search?{query_string}").json()["clusters"]
    strongest_memberships = {}
    for number, cluster in enumerate(clusters):
        for member in cluster["members"]:
            strongest_memberships[member["index"]] = max(
                strongest_memberships.get(member["index"], (0, 0)), (member["membership"], number)
            )
    number = next(
        n
        for n, cluster in enumerate(clusters)
        if strongest_memberships[cluster["members"][0]["index"]][1] != n
    )
    page.goto(f"/?{query_string}")
    page.locator(f"#cluster-{number + 1}").click()
    expect(page.locator(".result .chip .label").first).to_have_text(clusters[number]["label"])


def test_more_like_this_names_its_source(page):
    page.goto("/?q=origami")
    title = page.locator(".result h2").first.inner_text()
    page.get_by_role("link", name="More like this").first.click()
    expect(page.locator("h1")).to_contain_text(f"like “{title}”")


def test_on_a_phone_filters_and_subclusters_are_in_view(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/?q=python wombat otter")
    expect(page.locator(".facet a").first).to_be_in_viewport()
    query_string = f"q={ALL_WORDS}&algorithm=kmeans&p.clusters=8"
    clusters = page.request.get(f"/api/search?{query_string}&subclusters=true").json()["clusters"]
    label = [cluster["label"] for cluster in clusters if "subclusters" in cluster][-1]
    page.goto(f"{SUBCLUSTERS_PATH}&cluster={label}")
    expect(page.locator(".subclusters a").first).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/?q=python wombat otter&cluster=Monty Python&p.seed=1",
        "/compare?q=python&a.seed=1",
        "/sites",
    ],
)
def test_on_a_phone_targets_are_44_pixels(page, site, path):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(site.signin)
    page.goto(path)
    assert page.evaluate(FIND_SMALL_TARGETS_SCRIPT) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_escape_restores_the_typed_query_and_stale_suggestions_are_ignored(page):
    page.goto("/")
    query_input = page.get_by_label("Query")
    query_input.fill("jagu")
    expect(page.get_by_role("option").first).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(query_input).to_have_value("jaguar")
    page.keyboard.press("Escape")
    expect(query_input).to_have_value("jagu")

    pending_routes = intercept_requests(page, "**/api/suggest?q=merc")
    query_input.fill("merc")
    wait_until(page, lambda: pending_routes)
    query_input.fill("pyth")
    expect(page.get_by_role("option").first).to_have_text("python")
    with page.expect_response("**/api/suggest?q=merc"):
        pending_routes[0].continue_()
    page.keyboard.press("ArrowDown")
    expect(query_input).to_have_value("python")


def test_navigation_sets_aria_busy_and_back_restores_the_scroll_position(page):
    page.goto(f"/?q={ALL_WORDS}")
    page.locator("#next").scroll_into_view_if_needed()
    scroll_offset, pending_routes = page.evaluate("scrollY"), intercept_requests(page, "**page=2")
    page.locator("#next").click()
    expect(page.locator("main")).to_have_attribute("aria-busy", "true")
    wait_until(page, lambda: pending_routes)
    pending_routes[0].continue_()
    expect(page.locator(".pager")).to_contain_text("Page 2 of")
    assert scroll_offset > 500 and page.evaluate("scrollY") == 0
    assert page.locator("main").get_attribute("aria-busy") is None
    page.go_back()
    expect(page.locator(".pager")).to_contain_text("Page 1 of")
    assert page.evaluate("scrollY") == scroll_offset


@pytest.mark.parametrize(
    "invalid_argument", ["page=0", "page=x", "limit=1e9", "algorithm=no", "p.sd2=2"]
)
def test_invalid_url_argument_shows_a_notice_and_uses_the_default(page, invalid_argument):
    page.goto(f"/?q=python&{invalid_argument}")
    expect(page.locator("h1")).to_have_text("25 results")
    expect(page.locator(".note")).to_have_text(
        re.compile("must be a (whole )?number from|no algorithm")
    )
