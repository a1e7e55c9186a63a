"""Follows every link and uses every control of the search and compare pages."""

import csv
import json
import re
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
from bs4 import BeautifulSoup

QUERIES = [
    "python",
    "mouse jaguar python mercury java crane",
    "NOT NULL otter",
    "wombat python(",
    'crane -paper "sandhill',
    "orgami",
    "otter",
    "wombat & otter #1 100% a+b?",
    "lang:en merc*",
]


@pytest.fixture
def fetch_page(site):
    connection = HTTPConnection(urlsplit(site.url).netloc)

    def fetch_path(path):
        connection.request("GET", path)
        response = connection.getresponse()
        body = response.read().decode("utf-8-sig")
        assert response.status == 200, path
        return body if path.startswith("/api/") else BeautifulSoup(body, "lxml")

    yield fetch_path
    connection.close()


def parse_count(text):
    """Return the last count of results or pages in `text`."""
    return int(re.findall(r"(\d[\d,]*) (?:result|page)", text)[-1].replace(",", ""))


def iter_links(page):
    """Yield (path, displayed count or None) for each internal link of `page`."""
    for link in page.select("main a[href^='/'], #pages a[href^='/']"):
        count, title = link.select_one(".count"), link.select_one("title")
        count_text = count.text if count else title.text.rpartition(": ")[2] if title else None
        yield link["href"], count_text and int(count_text.replace(",", ""))


def iter_form_urls(page):
    """Yield each GET form's URL: unchanged, and with each option or input changed in turn."""
    for form in page.select("main form:not([method])"):
        values = {field["name"]: field.get("value", "") for field in form.select("input[name]")}
        menus = {menu["name"]: menu.select("option") for menu in form.select("select[name]")}
        for name, options in menus.items():
            selected = next(
                (option for option in options if option.has_attr("selected")), options[0]
            )
            values[name] = selected.get("value", selected.text)
        changes = [
            {name: option.get("value", option.text)} for name in menus for option in menus[name]
        ]
        changes += [{field["name"]: "qqqq"} for field in form.select("input[name=within]")]
        changes += [{field["name"]: field["max"]} for field in form.select("input[type=number]")]
        yield from (f"{form['action']}?{urlencode(values | change)}" for change in [{}, *changes])


def check_link(fetch_page, path, expected_count, referrer_page):
    """Check the response for `path` against the linking page. Return it if it is HTML."""
    target_page = fetch_page(path)
    if path.startswith("/api/"):
        rows = (
            csv.DictReader(target_page.splitlines(True))
            if ".csv" in path
            else json.loads(target_page)["results"]
        )
        assert len({row["id"] for row in rows}) == parse_count(
            referrer_page.select_one("h1").text
        ), path
        return None
    heading = target_page.select_one("h1").text
    # Only an uncorrected typo, or a page without shared terms, may lead to an empty result list.
    if not ("correct=false" in path or path.startswith("/signin") or "No page is like" in heading):
        assert target_page.select(".result, .side, .topics, .examples a"), path
    if expected_count:
        assert parse_count(heading) == expected_count, path
    return target_page


@pytest.mark.parametrize("start", [*(f"/?{urlencode({'q': query})}" for query in QUERIES), "/"])
def test_every_link_and_control_leads_to_the_displayed_result_count(fetch_page, start):
    seen, pages = {start}, [fetch_page(start)]
    for depth in range(2):
        next_pages = []
        for page in pages:
            controls = [(path, None) for path in iter_form_urls(page)] if len(seen) < 150 else []
            for path, count in [*iter_links(page), *controls]:
                is_skipped = (
                    depth and ("like%3A" in path or "/compare?" in path) and len(seen) > 150
                )
                if (path, count) not in seen and not is_skipped:
                    seen.add((path, count))
                    target_page = check_link(fetch_page, path, count, page)
                    is_same_query = "like%3A" not in path and (path, count) not in controls
                    next_pages += [target_page] if target_page and is_same_query else []
        pages = next_pages
    assert len(seen) > 10


def test_cluster_pages_add_up_to_its_size_and_list_clustered_members_first(fetch_page):
    query = urlencode({"q": QUERIES[1], "limit": 50})
    response, total = json.loads(fetch_page(f"/api/search?{query}")), 0
    first_page = fetch_page(f"/?{query}")
    for link, cluster in zip(
        first_page.select(".clusters li:not(.all) > a"), response["clusters"], strict=False
    ):
        page, titles = fetch_page(link["href"]), []
        while True:
            titles += [heading.text.strip() for heading in page.select(".result h2")]
            if not (next_link := page.select_one("#next")):
                break
            page = fetch_page(next_link["href"])
        member_titles = {
            response["results"][member["index"]]["title"] for member in cluster["members"]
        }
        assert set(titles[: len(member_titles)]) == member_titles and len(titles) == int(
            link.select_one(".count").text
        )
        total += len(titles)
    assert total > len(response["results"])
