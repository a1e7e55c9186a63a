import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from search.clusters.level import Clustering
from tests.webui.pages.test_navigation import intercept_requests, wait_until
from webui.charts.sankey import Sankey
from webui.charts.treemap import Box, layout_boxes


def fill_parameter(page, field_id, text):
    page.locator(f"#settings-{field_id[0]}").evaluate("details => details.open = true")
    page.locator(f"#{field_id}").fill(text)
    page.keyboard.press("Tab")


def test_one_algorithm_is_compared_under_two_settings(page):
    page.goto("/compare?q=python&a=kmeans&b=kmeans")
    expect(page.get_by_role("heading", name="disagree on 0 results")).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("nothing to choose")
    fill_parameter(page, "b-clusters", "2")
    expect(page.locator("#panel-b .found details")).to_have_count(2)
    expect(page.locator(".verdict")).to_have_text(re.compile(r"^A is better than B here: .+"))
    assert page.locator(".moved li:visible").count() >= 8

    # The new algorithm has no parameter named `clusters`.
    page.get_by_label("Algorithm B").select_option("asm")
    page.wait_for_url("**a=kmeans&b=asm")


def test_valid_parameter_is_applied_and_invalid_one_shows_an_inline_error(page, violations):
    page.goto("/compare?q=python")
    fill_parameter(page, "a-sd2", ".5")
    page.wait_for_url("**a.sd2=0.5")
    page.locator("#a-sd2").press("ArrowUp")
    page.wait_for_url("**a.sd2=0.55")
    fill_parameter(page, "a-sd2", "0.9")
    expect(page.locator("#a-sd2-problem")).to_contain_text("must rise")
    expect(page.locator("#a-sd2")).to_have_value("0.9")
    assert not violations()
    fill_parameter(page, "a-vd1", "0.9")
    page.wait_for_url("**a.sd2=0.9&a.vd1=0.9")
    expect(page.locator(".problem")).to_have_count(0)


def test_partial_input_is_neither_submitted_nor_overwritten(page):
    page.goto("/compare?q=python")
    pending_routes = intercept_requests(page, "**/compare?*a.steps=30*")
    fill_parameter(page, "a-steps", "30")
    page.keyboard.type("12")
    wait_until(page, lambda: pending_routes)
    pending_routes[0].continue_()
    page.wait_for_url("**a.steps=30")
    page.unroute_all()
    page.keyboard.type("3")
    expect(page.locator("#a-seed")).to_have_value("123")
    assert len(pending_routes) == 1
    page.keyboard.press("Enter")
    page.wait_for_url("**a.steps=30&a.seed=123")


def test_invalid_parameter_on_one_side_does_not_block_the_other(page):
    page.goto("/compare?q=python")
    fill_parameter(page, "a-steps", "999")
    expect(page.locator(".problem")).to_contain_text("from 1 to 200. These results use 60.")
    page.get_by_label("Algorithm B").select_option("nerf")
    expect(page.get_by_role("heading", name="Inside B: NERF")).to_be_visible()
    expect(page.locator("#a-steps")).to_have_value("999")


def test_settings_persist_across_pages_and_queries_until_reset(page):
    page.goto("/compare?q=python&b=kmeans")
    fill_parameter(page, "b-clusters", "2")
    page.wait_for_url("**b.clusters=2")
    page.get_by_role("link", name="Use B for searching").click()
    expect(page.locator("#remove-settings")).to_contain_text("k-means, clusters 2")
    expect(page.locator(".clusters li:not(.all)")).to_have_count(2)
    for query in ("qqqq", "jaguar"):
        page.get_by_label("Query").fill(query)
        page.keyboard.press("Enter")
        page.wait_for_url(f"**q={query}**")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#a-clusters")).to_have_value("2")
    expect(page.get_by_label("Algorithm B")).to_have_value("hybrid")
    page.get_by_role("link", name="Reset A").click()
    expect(page.locator("#a-clusters")).to_have_value("0")


def test_links_include_pending_input_and_omit_conflicting_parameters(page):
    page.goto("/compare?q=python&a.sd1=0.2&a.sd2=0.6&a.vd2=0.5")
    expect(page.locator(".problem")).to_have_id("a-vd2-problem")
    page.locator("#a-crowd").fill("0.4")
    page.get_by_role("link", name="Use A for searching").click()
    page.wait_for_url("**/?q=python&p.sd1=0.2&p.sd2=0.6&p.crowd=0.4")


def test_removing_a_filter_on_the_no_results_page_shows_the_comparison(page):
    page.goto("/compare?q=python&site=nowhere&algorithm=rfc-mde")
    page.locator("#remove-site").click()
    expect(page.get_by_label("Algorithm B")).to_have_value("hybrid")
    expect(page.locator(".compare")).to_have_css("display", "grid")


def test_the_copied_config_becomes_the_default_without_a_restart(page, serving, indexed, tmp_path):
    indexed("otter river", "otter sea")
    with serving(tmp_path) as server:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.goto(f"{server.url}compare?q=otter&b=asm&b.sd2=0.5")
        page.locator("#copy-config-b").click()
        expect(page.locator("#copy-config-b")).to_have_text("Copied")
        (tmp_path / "config.yaml").write_text(page.evaluate("navigator.clipboard.readText()"))
        url = f"{server.url}api/compare?q=otter"
        wait_until(page, lambda: page.request.get(url).json()["runs"][0]["algorithm"] == "asm")
        page.goto(f"{server.url}compare?q=otter")
        expect(page.locator("#a-sd2")).to_have_value("0.5")
        expect(page.locator(".verdict")).to_contain_text("too few")
        expect(page.get_by_role("cell", name="too few to compare")).to_be_visible()


def test_selected_pair_and_scroll_position_survive_an_update(page):
    page.set_viewport_size({"width": 1400, "height": 500})
    page.goto("/compare?q=python&c=nerf")
    page.get_by_label("Algorithm D").select_option("asm")
    page.get_by_role("link", name="C and D").click()
    expect(page.get_by_role("heading", name="Inside C: NERF")).to_be_attached()
    assert (scroll_offset := page.evaluate("scrollY")) > 100
    page.get_by_label("Algorithm D").evaluate(
        "select => { select.value = 'kmeans';"
        " select.dispatchEvent(new Event('change', {bubbles: true})) }"
    )
    expect(page.get_by_role("heading", name="from C to D")).to_be_attached()
    expect(page.get_by_role("heading", name="Inside D: k-means")).to_be_attached()
    assert abs(page.evaluate("scrollY") - scroll_offset) < 60


def test_cluster_members_are_listed_on_hover_and_by_keyboard(page):
    page.goto("/compare?q=python&a=kmeans&a.clusters=1&b=asm")
    page.locator(".node.target .chip", has_text="Monty").hover()
    expect(page.locator(".ribbon.lit")).to_have_count(1)
    expect(page.locator(".moved li:visible")).to_have_count(8)
    page.locator(".node.source").focus()
    expect(page.locator(".node.target.lit")).to_have_count(3)
    page.keyboard.press("Enter")
    expect(page.locator(".moved")).to_be_focused()
    expect(page.locator(".moved li:visible")).to_have_count(25)
    page.locator("#panel-b summary", has_text="Monty").press("Enter")
    expect(page.locator("#panel-b .found li:visible")).to_have_count(8)


def test_cluster_sizes_match_between_the_panel_and_the_sankey_diagram(page):
    page.goto("/compare?q=mouse jaguar python mercury java crane&a=nerf&a.clusters=4")
    assert page.locator("#panel-a .found ul").count()
    sizes = page.locator("#panel-a .found .count").all_inner_texts()
    assert sizes == page.locator(".node.source .count").all_inner_texts()


def get_circle_centers(page, selector=".ant"):
    script = "ants => ants.map(a => [+a.getAttribute('cx'), +a.getAttribute('cy')])"
    return page.eval_on_selector_all(selector, script)


def test_the_replay_runs_pauses_and_steps(page):
    page.clock.install()
    page.goto("/compare?q=python")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 1"))
    final_positions = get_circle_centers(page)
    page.get_by_role("button", name="Replay").click()
    expect(page.locator(".replay output")).to_have_text("Step 0")
    assert (
        get_circle_centers(page) != final_positions and page.locator(".replay .awake").count() > 5
    )
    page.get_by_role("button", name="Pause").click()
    page.clock.run_for(5_000)
    page.get_by_role("button", name="One step on").click()
    expect(page.locator(".replay output")).to_have_text("Step 1")
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(60_000)
    assert get_circle_centers(page) == final_positions


def test_a_tapped_ant_names_its_result_and_is_followed(browser, site):
    page = browser.new_context(has_touch=True, reduced_motion="reduce").new_page()
    page.goto(f"{site.url}compare?q=python")
    ant = page.locator(".ant").nth(5)
    ant.tap(force=True)
    expect(page.locator("[data-followed] a")).to_have_text(ant.text_content().strip())
    page.get_by_label("Step", exact=True).fill("0")
    assert get_circle_centers(page, "[data-ring]") == get_circle_centers(page)[5:6]
    page.get_by_label("Result to follow").select_option("2")
    assert get_circle_centers(page, "[data-ring]") == get_circle_centers(page)[2:3]


def test_renumbered_clusters_do_not_count_as_disagreement():
    def make_clustering(*primary):
        empty, labels = np.empty(0), [SimpleNamespace(text="label")] * 2
        return Clustering(empty, np.array(primary), empty, empty, labels=labels)

    sankey = Sankey(make_clustering(0, 0, 0, 1, 1, 1, -1), make_clustering(1, 1, 0, 0, 0, -1, -1))
    assert sankey.find_disagreements() == [2, 5]
    assert sum(ribbon.size for ribbon in sankey.layout_ribbons()) == 7


@given(st.lists(st.integers(1, 500), min_size=1, max_size=30))
def test_tiles_fill_the_map_in_proportion_and_do_not_overlap(sizes):
    boxes = layout_boxes(sizes, Box(0, 0, 300, 200))
    for index, (size, box) in enumerate(zip(sizes, boxes, strict=True)):
        assert box.width * box.height == pytest.approx(60_000 * size / sum(sizes))
        assert box.x + box.width < 300.001 and box.y + box.height < 200.001
        for other_box in boxes[:index]:
            x_overlap = min(box.x + box.width, other_box.x + other_box.width) - max(
                box.x, other_box.x
            )
            assert (
                min(
                    x_overlap,
                    min(box.y + box.height, other_box.y + other_box.height)
                    - max(box.y, other_box.y),
                )
                < 0.001
            )
