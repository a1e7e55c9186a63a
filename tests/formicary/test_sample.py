import re
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

from resiliparse.parse.html import HTMLTree

from formicary.sample.site import EXAMPLE_QUERIES, serve_sample


def fetch_page(site: str, path: str) -> str:
    # A proxy set in the environment could not reach this loopback server.
    with build_opener(ProxyHandler({})).open(urljoin(site, path), timeout=10) as response:
        return response.read().decode()


def extract_links(tree: HTMLTree) -> list[str]:
    return [anchor["href"] for anchor in tree.body.query_selector_all("a")]


def test_every_link_resolves_to_a_page_about_its_word() -> None:
    with serve_sample() as site:
        assert "Allow: /" in fetch_page(site, "/robots.txt")
        paths = extract_links(HTMLTree.parse(fetch_page(site, "/")))
        assert len(paths) == len(set(paths)), "two titles share a slug"
        articles = {path: HTMLTree.parse(fetch_page(site, path)) for path in paths if path != "/"}

    assert {path.split("/")[1] for path in articles} == set(EXAMPLE_QUERIES)
    for path, tree in articles.items():
        assert re.fullmatch(r"/[a-z]+/[a-z]+/[a-z0-9-]+\.html", path)
        assert path.split("/")[1] in tree.body.query_selector("main").text.lower(), path
        assert set(extract_links(tree)) <= set(paths), path
