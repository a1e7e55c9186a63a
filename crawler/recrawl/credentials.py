"""Distinguishes a page that is forbidden from credentials that are no longer valid."""

import asyncio
from bisect import bisect
from collections.abc import Collection
from http import HTTPStatus

from crawler.fetch.client import SiteClient
from crawler.fetch.responses import FetchError

_SAMPLE_SIZE = 8


class CredentialCheck:
    """Tests the site's credentials against `page_urls`.

    They are valid if some page is accessible with them and not without. A public page is no proof.
    """

    def __init__(self, client: SiteClient, page_urls: Collection[str]) -> None:
        self._client, self._page_urls = client, page_urls
        self._has_searched = False
        self._protected_url: str | None = None
        self._search_lock = asyncio.Lock()

    async def verify_credentials(self, home_url: str, denied_url: str) -> bool:
        """Return whether the credentials are valid, although access to `denied_url` was denied."""
        async with self._search_lock:
            if not self._has_searched:
                self._protected_url = await self._find_protected_url(home_url, denied_url)
                self._has_searched = True
                return self._protected_url is not None
        # The page is requested again, because the credentials may expire during the crawl.
        return bool(self._protected_url and await self._is_accessible(self._protected_url))

    async def _find_protected_url(self, home_url: str, denied_url: str) -> str | None:
        """Return a URL that is accessible only with the credentials, or None if none is found.

        Try `home_url`, the _SAMPLE_SIZE neighbors of `denied_url` in sort order, and then as many
        evenly spaced URLs.
        """
        urls = sorted(url for url in self._page_urls if url != denied_url)
        index = bisect(urls, denied_url)
        neighbors = urls[max(index - _SAMPLE_SIZE // 2, 0) :][:_SAMPLE_SIZE]
        for url in dict.fromkeys([home_url, *neighbors, *urls[:: len(urls) // _SAMPLE_SIZE + 1]]):
            if (
                await self._is_accessible(url)
                and await self._is_accessible(url, anonymous=True) is False
            ):
                return url
        return None

    async def _is_accessible(self, url: str, anonymous: bool = False) -> bool | None:
        """Return whether `url` has status 200, or None if the request fails."""
        try:
            response = await self._client.fetch_url(url, anonymous=anonymous)
        except FetchError:
            return None
        return response.status == HTTPStatus.OK
