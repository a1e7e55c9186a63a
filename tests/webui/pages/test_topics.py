import json

from playwright.sync_api import expect

from tests.sites import make_records


def test_the_home_page_opens_into_topics_that_can_be_searched_within(page, violations):
    page.goto("/")
    tree = page.request.get("/api/topics").json()
    counts = page.locator(".topics > li > a .count").all_inner_texts()
    assert list(map(int, counts)) == [topic["size"] for topic in tree["topics"]]
    page.locator(".map a", has_text="Jaguar").first.click()
    expect(page.locator("h1")).to_contain_text("Jaguar")
    expect(page.locator(".result .address").first).to_contain_text("/jaguar/")
    assert not violations()

    page.get_by_label("Words to find in this topic").fill("engine OR python")
    page.get_by_role("button", name="Search within this topic").click()
    expect(page.locator("#remove-topic")).to_contain_text("Topic: Jaguar")
    assert all("/jaguar/" in url for url in page.locator(".result .address").all_inner_texts())
    page.locator("#remove-topic").click()
    expect(page.locator(".result .address", has_text="/python/").first).to_be_visible()


def test_unknown_topic_shows_a_notice(page):
    for path in ("/topics?topic=gone", "/?q=python&topic=gone", "/compare?q=python&topic=gone"):
        page.goto(path)
        expect(page.locator(".note")).to_contain_text("There is no topic “gone”")


def test_html_export_opens_offline(browser, run, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(make_records(10)))
    run("cluster", "a.json", "--html", "map.html").check_returncode()
    page, requests = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "map.html").as_uri())
    assert page.locator(".map").bounding_box()["height"] > 300
    page.locator(".map a").last.click()
    expect(page.locator("section:target li").first).to_be_in_viewport()
    assert page.locator("section li").count() == 40 and len(requests) == 1
