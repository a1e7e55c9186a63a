"""Downloads a site's robots.txt (RFC 9309), and enforces its rules."""

from http import HTTPStatus

from scrapy import Request

from crawler.discovery.scope import is_same_site
from crawler.fetch.client import SiteClient
from crawler.fetch.responses import FetchError, ForbiddenRequestError, get_redirect_target
from crawler.fetch.robots import RobotsRules
from crawler.middlewares.base import SiteMiddleware
from indexer.util.urls import normalize_url

MAX_ROBOTS_BYTES = 10_000_000


class RobotsTxtMiddleware(SiteMiddleware):
    """Provides the crawl's robots.txt rules, and applies them to other middlewares' requests.

    The crawl applies the result of `fetch_rules` to its own URLs before it queues them. Scrapy's
    RobotsTxtMiddleware is unsuitable, because it allows every URL if robots.txt is unreachable.
    """

    def __init__(self, client: SiteClient) -> None:
        super().__init__(client)
        self.rules = RobotsRules()

    async def fetch_rules(self, root_url: str) -> RobotsRules:
        """Download the robots.txt at `root_url`, enforce its rules from now on, and return them.

        A missing file allows every URL (2.3.1.3). An unreachable one raises FetchError (2.3.1.4).
        """
        response = await self.client.fetch_with_redirects(f"{root_url}robots.txt", MAX_ROBOTS_BYTES)
        # The target may have the rules, but no request may leave the site.
        if (target := get_redirect_target(response)) and not is_same_site(response.url, target):
            raise FetchError(f"it redirects out of the site, to {target}")
        self.rules = RobotsRules(response.body if HTTPStatus.OK <= response.status < 300 else b"")
        return self.rules

    def process_request(self, request: Request) -> None:
        if request.url in self.client.pending_urls:
            return
        if reason := self.rules.get_rejection_reason(normalize_url(request.url) or ""):
            raise ForbiddenRequestError(request.url, reason)
