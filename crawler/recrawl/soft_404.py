"""Detects "Page not found" responses with status 200, by probing a URL that cannot exist."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from urllib.parse import unquote, urlsplit

from indexer.page import Page

_NOT_FOUND_PATTERN = re.compile(
    r"\b404\b|not found|no such page|nicht gefunden|introuvable|non trouv|no encontrad|non trovat"
    r"|não encontrad|niet gevonden|не найден|見つかりません|未找到|找不到",
    re.IGNORECASE,
)
_MAX_NOTICE_LENGTH = 200  # characters
_WORD_WITH_DIGITS = re.compile(r"\b[^\W\d]*+\d\w*")  # such as a time or a request's id


class Soft404Detector:
    """Recognizes the soft 404 page of one site.

    `fetch_probe_page` returns the page that the site serves for a nonexistent URL, or None. It is
    called at most once, and only on suspicion: the site served HTML for a guessed URL
    (`is_suspected`), a title says "not found", or two pages have the same title.
    """

    def __init__(
        self, fetch_probe_page: Callable[[], Awaitable[Page | None]], is_suspected: bool
    ) -> None:
        self._fetch_probe_page, self._is_suspected = fetch_probe_page, is_suspected
        self._seen_titles: set[str] = set()
        self._probe_lock = asyncio.Lock()
        self._has_probed = False
        self._error_page_content: tuple[str, str] | None = None

    async def is_error_page(self, page: Page) -> bool:
        """Return whether `page` has the same content as the site's page for a nonexistent URL."""
        self._is_suspected |= page.title in self._seen_titles or has_not_found_title(page)
        self._seen_titles.add(page.title)
        if not self._is_suspected:
            return False
        async with self._probe_lock:
            if not self._has_probed:
                probe_page, self._has_probed = await self._fetch_probe_page(), True
                self._error_page_content = _normalize_content(probe_page) if probe_page else None
        return (
            self._error_page_content is not None
            and self._error_page_content == _normalize_content(page)
        )


def has_not_found_title(page: Page) -> bool:
    """Return whether the title of `page` says "not found", in any of several languages."""
    return bool(_NOT_FOUND_PATTERN.search(page.title))


def is_not_found_notice(page: Page) -> bool:
    """Return whether the text of `page` is only a short "not found" message.

    This is the test for hash routes, for which a server cannot return status 404.
    """
    return len(page.text) < _MAX_NOTICE_LENGTH and bool(_NOT_FOUND_PATTERN.search(page.text))


def _normalize_content(page: Page) -> tuple[str, str]:
    """Return the (title, text) of `page`, without its own URL or words that contain digits.

    They are removed from the title only if that title reports a missing page.
    """
    parts = urlsplit(page.url)
    url_forms = [page.url, f"{parts.path}?{parts.query}", parts.path, parts.path[1:]]

    def strip_request_details(text: str) -> str:
        for url_form in url_forms:
            if len(url_form) > 1:
                text = re.sub(
                    rf"(?<!\w)(?:{re.escape(url_form)}|{re.escape(unquote(url_form))})(?!\w)",
                    "",
                    text,
                )
        return _WORD_WITH_DIGITS.sub("", text)

    # Other titles are kept whole: if each is only its page's URL, stripping would make all equal.
    title = strip_request_details(page.title) if has_not_found_title(page) else page.title
    return title, strip_request_details(page.text)
