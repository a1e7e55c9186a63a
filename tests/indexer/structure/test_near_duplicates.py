from indexer.page import Page
from indexer.structure.near_duplicates import find_copies


def test_similar_text_is_a_duplicate_only_at_a_similar_url():
    urls = [f"https://example.org/{path}" for path in ("shop/red", "shop/red/print", "news/other")]
    pages = {url: Page(url, url, "Acme", "The same few words on each page") for url in urls}
    assert find_copies(dict.fromkeys(urls, "Acme"), pages.get) == {urls[1]: urls[0]}
