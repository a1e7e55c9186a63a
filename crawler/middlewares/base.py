"""The base class of the middlewares that depend on the site's settings."""

from typing import Self

from scrapy.crawler import Crawler

from crawler.fetch.client import SiteClient


class SiteMiddleware:
    """A downloader middleware for one crawl of one site. Each site has its own Scrapy crawler."""

    def __init__(self, client: SiteClient) -> None:
        self.client, self.site = client, client.site

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.spider.client)  # type: ignore[union-attr]
