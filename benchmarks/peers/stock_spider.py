"""A CrawlSpider as Scrapy's manual writes one, which reads pages with Beautiful Soup.

python -m benchmarks.peers.stock_spider PAGES.jsonl URL ... [--index DIRECTORY]
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from bs4 import BeautifulSoup
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

from benchmarks.harness import read_json_lines

# The rest are Scrapy's defaults, which have no delay. None of these slows it.
SETTINGS = {
    "LOG_LEVEL": "ERROR",
    "HTTPPROXY_ENABLED": False,
    "METAREFRESH_ENABLED": False,  # it could lead off the site
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}


class StockSpider(CrawlSpider):
    name = "stock"

    def __init__(self, seeds: list[str]) -> None:
        # `allowed_domains` ignores ports and paths, so the links are confined as well.
        links = LinkExtractor(allow=[f"^{re.escape(seed)}" for seed in seeds])
        self.rules = [Rule(links, callback="parse_page", follow=True)]
        super().__init__(
            start_urls=seeds, allowed_domains=[urlsplit(seed).hostname for seed in seeds]
        )

    def parse_page(self, response: Response) -> Iterator[dict[str, str]]:
        if isinstance(response, HtmlResponse):
            soup = BeautifulSoup(response.text, "lxml")
            title = soup.title.get_text() if soup.title else ""
            yield {"url": response.url, "title": title, "text": soup.get_text(" ", strip=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    parser.add_argument("seeds", nargs="+")
    parser.add_argument("--index", type=Path)
    arguments = parser.parse_args()
    feeds = {arguments.pages: {"format": "jsonlines", "overwrite": True}}
    process = AsyncCrawlerProcess({**SETTINGS, "FEEDS": feeds})
    process.crawl(StockSpider, arguments.seeds)
    process.start()
    if arguments.index:
        # Imported late, so that a crawl alone is not charged for it.
        from benchmarks.peers.stock_whoosh import write_stock_index

        pages = read_json_lines(arguments.pages)
        write_stock_index(
            arguments.index, ((page["url"], page["title"], page["text"]) for page in pages)
        )


if __name__ == "__main__":
    main()
