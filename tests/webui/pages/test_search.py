import csv
import json

import pytest
from playwright.sync_api import expect

from tests.webui.conftest import HOSTILE_TITLE

ALL_WORDS = "mouse jaguar python mercury java crane"


def get_result_urls(page):
    return page.locator(".result .address").all_inner_texts()


def get_cluster_link(page, label):
    return page.get_by_role("navigation", name="Clusters").get_by_role("link", name=label)


def test_search_cluster_selection_and_browser_history_work_together(page):
    page.goto("/")
    expect(page.get_by_label("Query")).to_be_focused()
    page.keyboard.type("python")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("25 results")
    expect(page.locator(".snippet mark").first).to_contain_text("python", ignore_case=True)

    page.evaluate("window.notReloaded = true")
    get_cluster_link(page, "Monty Python").click()
    expect(page.locator("h1")).to_contain_text("Monty Python")
    assert len(get_result_urls(page)) == 8 and all(
        "/comedy/" in url for url in get_result_urls(page)
    )
    assert page.evaluate("window.notReloaded")
    expect(page.locator(".result .chip").first).to_contain_text("%")

    filtered_url = page.url
    page.go_back()
    expect(page.locator("h1")).to_have_text("25 results")
    page.goto(filtered_url)
    expect(page.locator("h1")).to_contain_text("Monty Python")
    page.locator(".result h2 a").first.click()
    page.wait_for_url("**/python/comedy/*")


def test_clicking_a_treemap_tile_selects_its_cluster(page):
    page.goto("/?q=python")
    page.locator(".map a", has_text="Snake").click()
    expect(get_cluster_link(page, "Snake")).to_have_attribute("aria-current", "true")
    assert all("/snake/" in url for url in get_result_urls(page))


def test_selecting_a_large_cluster_expands_its_subclusters(page):
    query_string = f"q={ALL_WORDS}&limit=200&algorithm=kmeans&p.clusters=8"
    clusters = page.request.get(f"/api/search?{query_string}&subclusters=true").json()["clusters"]
    number = next(n for n, cluster in enumerate(clusters, 1) if "subclusters" in cluster)
    page.goto(f"/?{query_string}")
    page.locator(f"#cluster-{number}").click()
    subcluster_link = page.locator(".subclusters a").first
    size = subcluster_link.locator(".count").inner_text()
    subcluster_link.click()
    expect(page.locator("h1")).to_contain_text(f"{size} results")
    expect(subcluster_link).to_have_attribute("aria-current", "true")


def test_search_within_a_cluster_narrows_it_or_falls_back_to_all_members(page):
    page.goto("/?q=jaguar")
    get_cluster_link(page, "Fender").click()
    expect(page.locator("h1")).to_contain_text("Fender")
    members = get_result_urls(page)
    page.get_by_label("Words to find in this cluster").fill("tremolo OR rainforest")
    page.get_by_role("button", name="Search within this cluster").click()
    expect(page.locator("h1")).to_contain_text("with “tremolo")
    assert set() < set(get_result_urls(page)) < set(members)
    page.get_by_label("Words to find in this cluster").fill("rainforest")
    page.keyboard.press("Enter")
    expect(page.locator("#missed")).to_contain_text("None of these results has “rainforest”")
    assert get_result_urls(page) == members


def test_paging_shows_every_result_once(page):
    page.goto("/?q=python")
    seen_urls = get_result_urls(page)
    for number in (2, 3):
        page.get_by_role("link", name="Next").click()
        expect(page.locator(".pager")).to_contain_text(f"Page {number} of 3")
        seen_urls += get_result_urls(page)
    assert len(set(seen_urls)) == len(seen_urls) == 25
    page.go_back()
    expect(page.locator(".pager")).to_contain_text("Page 2 of 3")


def test_the_algorithm_and_the_number_of_results_can_be_switched(page):
    page.goto(f"/?q={ALL_WORDS}")
    page.get_by_label("Clusters from the best").select_option("50")
    page.wait_for_url("**limit=50")
    page.get_by_label("Algorithm").select_option("asm")
    page.wait_for_url("**algorithm=asm**")
    assert set(page.locator(".chip .membership").all_inner_texts()) == {"100%"}


def test_results_export_as_json_and_csv(page):
    page.goto("/?q=python")
    exports = {}
    for name in ("JSON", "CSV"):
        with page.expect_download() as download:
            page.get_by_role("link", name=name, exact=True).click()
        exports[name] = download.value.path().read_text(encoding="utf-8-sig")
    rows = list(csv.DictReader(exports["CSV"].splitlines()))
    assert {row["id"] for row in rows} == {
        result["id"] for result in json.loads(exports["JSON"])["results"]
    }
    assert sum(row["cluster"] == "Monty Python" for row in rows) == 8


def test_html_in_indexed_text_and_queries_is_escaped(page):
    page.goto("/?q=wombat")
    assert HOSTILE_TITLE in page.locator(".result h2").all_inner_texts()
    assert page.locator(".result h2 a, .result b, main img, main script").count() == 0
    for path in ("/compare?q=wombat", f"/?q={HOSTILE_TITLE}&cluster=1"):
        page.goto(path)
        assert page.locator("main img, main script").count() == 0


def test_query_input_and_clusters_are_keyboard_accessible(page):
    page.goto("/?q=python")
    page.locator("#cluster-2").focus()
    page.keyboard.press("Enter")
    expect(page.locator("#cluster-2[aria-current]")).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_label("Query")).to_be_focused()
    expect(page.get_by_label("Query")).to_have_value("python")


def test_search_and_filtering_work_without_javascript(browser, site):
    page = browser.new_context(java_script_enabled=False).new_page()
    page.goto(site.url)
    page.get_by_label("Query").fill("python")
    page.keyboard.press("Enter")
    get_cluster_link(page, "Snake").click()
    expect(page.locator("h1")).to_contain_text("Snake")
    page.get_by_label("Algorithm").select_option("asm")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url("**algorithm=asm**")


def test_empty_index_shows_instructions_until_documents_are_added(
    page, violations, serving, run, tmp_path
):
    with serving(tmp_path) as server:
        page.goto(f"{server.url}?q=otter")
        expect(page.locator("main")).to_contain_text("formicary crawl")
        assert not violations()
        (tmp_path / "a.csv").write_text("title\nSea otter")
        run("add", "a.csv")
        page.reload()
        expect(page.locator("h1")).to_have_text("1 result")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1400), ("dark", 390)])
@pytest.mark.parametrize(
    "path",
    [
        "/",
        f"/?q={ALL_WORDS}&limit=200",
        f"/?q={ALL_WORDS}&algorithm=kmeans&p.clusters=3&cluster=Other",
        "/?q=qqqqq",
        "/?q=a&limit=100000",
        "/missing",
        "/signin",
        "/compare",
        f"/compare?q={ALL_WORDS}&c=asm&a.seed=1",
    ],
)
def test_every_page_is_accessible_and_fits_the_screen(page, violations, path, scheme, width):
    page.expects_refusal = True
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    page.goto(path)
    assert not violations()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_suggestions_are_chosen_by_keyboard_or_mouse(page, violations):
    page.goto("/")
    # Filled at once, so that no delayed response replaces the list while it is being checked.
    page.get_by_label("Query").fill("m")
    expect(page.get_by_role("option")).to_have_count(8)
    assert not violations()
    page.get_by_label("Query").fill("monty py")
    expect(page.get_by_role("option").first).to_have_text("monty python")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url("**q=monty+python")
    page.get_by_label("Query").fill("jagu")
    page.get_by_role("option", name="jaguar", exact=True).click()
    page.wait_for_url("**q=jaguar")


def test_a_misspelling_is_corrected_and_a_result_leads_to_more_like_it(page):
    page.goto("/?q=orgami")
    expect(page.locator(".correction")).to_contain_text("These are the results for origami")
    first_url = get_result_urls(page)[0]
    page.get_by_role("link", name="More like this").first.click()
    page.wait_for_url("**q=like**")
    assert first_url not in get_result_urls(page) and "/origami/" in get_result_urls(page)[0]


def test_spelling_correction_and_exclusion_can_be_disabled(page):
    page.goto("/?q=orgami")
    page.get_by_role("link", name="orgami", exact=True).click()
    expect(page.locator("h1")).to_contain_text("No page matches")
    page.goto("/?q=crane -paper")
    expect(page.locator(".correction")).to_contain_text("Pages with paper are left out")
    page.get_by_role("link", name="Search for all the words").click()
    expect(page.locator(".address").first).to_contain_text("/origami/")


def test_a_filter_shows_its_count_and_narrows_the_results(page):
    page.goto("/?q=python wombat otter")
    page.locator(".facet a", has_text="otters.example 1").click()
    expect(page.locator("h1")).to_have_text("1 result")
