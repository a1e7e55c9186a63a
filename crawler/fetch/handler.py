"""Scrapy's aiohttp download handler, with two of its limits lifted.

Scrapy does not export the class, which is one reason why its version is pinned.
"""

from functools import partial

from scrapy import Request
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler
from scrapy.crawler import Crawler

# These match browsers. A Content-Security-Policy alone can exceed aiohttp's 8,190 bytes.
MAX_HEADER_BYTES, MAX_HEADERS = 256 * 1024, 1000


class DownloadHandler(AiohttpDownloadHandler):
    """Accepts large response headers, and a proxy password that contains a slash."""

    experimental = False

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._session.request = partial(  # type: ignore[method-assign]
            self._session.request,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    def _extract_proxy_url_with_creds(self, request: Request) -> str | None:
        # Scrapy leaves a slash in the password unquoted, which would end the URL's authority.
        if not (proxy := super()._extract_proxy_url_with_creds(request)) or "@" not in proxy:
            return proxy
        scheme, _, rest = proxy.partition("://")
        credentials, _, host = rest.rpartition("@")
        return f"{scheme}://{credentials.replace('/', '%2F')}@{host}"
