"""Fetches a URL, conditionally if possible (RFC 9110, 13.1), and classifies the result."""

import secrets
import time
from http import HTTPStatus
from typing import TYPE_CHECKING

from msgspec.structs import replace
from scrapy.http import Response as HttpResponse

from crawler.discovery.scope import Scope
from crawler.errors import CredentialsError, SeedError, SiteNotFoundError
from crawler.fetch.client import SiteClient
from crawler.fetch.conditional_headers import build_conditional_headers
from crawler.fetch.responses import (
    AUTH_FAILURE_STATUSES,
    FetchError,
    SkippedError,
    get_redirect_target,
    is_html,
)
from crawler.fetch.robots import RobotsRules, parse_directives
from crawler.recrawl import removals
from crawler.recrawl.credentials import CredentialCheck
from crawler.recrawl.journal import GONE_STATUSES, REFUSAL_STATUSES, Journal
from crawler.recrawl.parsing import (
    NOINDEX,
    STORED_HEADERS,
    Obstacle,
    ParsedResponse,
    parse_response,
)
from crawler.recrawl.soft_404 import Soft404Detector, has_not_found_title, is_not_found_notice
from indexer.extract.pool import ReaderPool
from indexer.page import Page
from indexer.store.outcome import Outcome
from indexer.store.site_pages import StoredResponse, compute_content_digest
from indexer.store.visits import FetchState, Visit
from indexer.util.errors import FormicaryError
from indexer.util.urls import sort_query

if TYPE_CHECKING:
    from crawler.fetch.renderer import Renderer


class ConditionalFetcher:
    """Compares each URL with its record in `journal`, and returns the outcome as a Visit."""

    def __init__(
        self,
        client: SiteClient,
        pool: ReaderPool,
        journal: Journal,
        renderer: Renderer | None,
    ) -> None:
        self._renderer = renderer
        self._client, self._site = client, client.site
        self._pool, self._journal = pool, journal
        self._extraction_key = self._site.extraction_key
        self._home_url = ""
        self._credential_check = CredentialCheck(client, journal.stored_pages)
        self._soft_404: Soft404Detector | None = None

    async def visit_home(self, url: str) -> Visit:
        """Visit the home page at `url`. Raise FormicaryError if it is missing or fails.

        A page that is served but is not indexable, such as a redirect, is not an error.
        """
        self._home_url = url
        visit = await self._fetch_and_classify(url, None)
        if visit.state.status in GONE_STATUSES:
            error_class = SeedError if self._journal.stored_pages else SiteNotFoundError
            raise error_class(f"{visit.reason}. Check the address")
        if visit.state.status in REFUSAL_STATUSES and self._journal.stored_pages:
            return visit  # Each stored page is then checked for the same status.
        if visit.state.status in REFUSAL_STATUSES:
            raise FormicaryError(
                f"{visit.reason}. If it needs credentials, see `login` and `auth_env`"
            )
        if visit.outcome == Outcome.FAILED or not visit.state.status:
            raise SeedError(visit.reason)
        return visit

    def configure_soft_404(
        self, home_url: str, scope: Scope, robots: RobotsRules, is_suspected: bool
    ) -> None:
        """Set up soft 404 detection. Call this once `scope` is known, before `visit_url`.

        `is_suspected` means that the server has returned HTML for robots.txt or a sitemap.
        """

        async def fetch_nonexistent_page() -> Page | None:
            url = f"{scope.directory_url}no-such-page-{secrets.token_hex(6)}"
            page, target = await self._fetch_sample_page(url, scope, robots)
            if target and target != home_url:
                page = (await self._fetch_sample_page(target, scope, robots))[0]
                return page if page and has_not_found_title(page) else None
            return page

        self._soft_404 = Soft404Detector(fetch_nonexistent_page, is_suspected)

    async def visit_url(self, url: str, lastmod: str | None) -> Visit:
        """Return a recent visit of `url` if it can be reused, and otherwise fetch `url`.

        `lastmod` is the value from the sitemap, or None if no sitemap lists `url`.
        """
        return self._journal.find_reusable_visit(url, lastmod) or await self._fetch_and_classify(
            url, lastmod
        )

    async def _fetch_and_classify(self, url: str, lastmod: str | None) -> Visit:
        """Request `url` with its stored validators, and classify the response by its status."""
        previous = self._journal.get_previous_visit(url)
        # A nofollow header can be removed without a change of the page's validators.
        is_nofollow = previous.state.obstacle == Obstacle.NOFOLLOW
        # The text of a rendered page can also change without them, because scripts fetch it.
        is_rendered = (
            self._renderer
            and (stored := self._journal.get_response(url))
            and "html" in stored.get_header("content-type")
        )
        validators = ("", "") if is_nofollow or is_rendered else self._journal.get_validators(url)
        state = FetchState(self._extraction_key, time.time(), lastmod=lastmod or "")
        state = replace(state, is_listed=lastmod is not None)
        try:
            response = await self._fetch_and_render(url, build_conditional_headers(*validators))
        except SkippedError as error:
            return self._journal.build_pageless_visit(url, str(error), state)
        except FetchError as error:
            return self._journal.build_failed_visit(url, str(error), state, is_transient=True)
        state = replace(state, status=response.status)

        if response.status == HTTPStatus.OK:
            return await self._parse_and_classify(
                url, _to_stored_response(response, self._site.has_credentials), state
            )
        if response.status == HTTPStatus.NOT_MODIFIED and any(validators):
            return await self._handle_not_modified(previous, response, state)
        if link := get_redirect_target(response, keep_query_order=True):
            target = sort_query(link)
            state = replace(
                state,
                links=[link],
                redirect=target,
                signature=removals.compute_redirect_signature(target),
            )
            return self._journal.build_pageless_visit(url, f"redirects to {target}", state)
        reason = f"HTTP {response.status}"
        if await self._is_credential_failure(url, response.status):
            state = replace(state, obstacle=Obstacle.CREDENTIALS)
            return self._journal.build_failed_visit(url, reason, state, is_transient=True)
        if (
            url in self._journal.stored_pages
            and response.status in GONE_STATUSES | REFUSAL_STATUSES
        ):
            return self._journal.build_pageless_visit(
                url, reason, replace(state, is_refusal=response.status in REFUSAL_STATUSES)
            )
        return self._journal.build_failed_visit(url, reason, state, is_transient=False)

    async def _fetch_and_render(self, url: str, headers: dict[str, str]) -> HttpResponse:
        """Fetch `url` with `headers`, and render it if it is HTML and rendering is enabled."""
        response = await self._client.fetch_url(url, headers)
        if self._renderer and response.status == HTTPStatus.OK and is_html(response):
            return await self._renderer.render_page(url, response)
        return response

    async def _handle_not_modified(
        self, previous: Visit, response: HttpResponse, state: FetchState
    ) -> Visit:
        """Handle a 304 `response`: reuse the `previous` visit, or parse the stored body again."""
        url = previous.url
        robots_tags = _to_stored_response(response).headers["x-robots-tag"]
        if self._journal.is_store_current(previous) and not parse_directives(robots_tags):
            state = replace(
                previous.state,
                fetched=state.fetched,
                lastmod=state.lastmod,
                is_listed=state.is_listed,
            )
            return self._journal.build_unchanged_visit(replace(previous, state=state))
        stored = self._journal.get_response(url)
        assert stored
        headers = stored.headers | ({"x-robots-tag": robots_tags} if robots_tags else {})
        return await self._parse_and_classify(url, replace(stored, headers=headers), state)

    async def _parse_and_classify(
        self, url: str, response: StoredResponse, state: FetchState
    ) -> Visit:
        """Parse `response`, and classify the page as added, changed, unchanged or not indexable."""
        parsed = await parse_response(url, response, self._site, self._pool)
        if parsed.is_transient:
            return self._journal.build_failed_visit(url, parsed.reason, state, is_transient=True)
        page, is_refusal = parsed.displayed_page, parsed.reason == NOINDEX
        if page and await self._is_soft_404(parsed):
            state = replace(
                state, is_refusal=is_refusal, signature=removals.compute_title_signature(page)
            )
            reason = parsed.reason or "the site's page for an unknown address"
            return self._journal.build_pageless_visit(url, reason, state)
        state = replace(
            state,
            etag=response.get_header("etag"),
            last_modified=response.get_header("last-modified"),
            links=parsed.links,
            canonical=parsed.canonical,
            has_response=parsed.reading is not None,
            has_page=not parsed.reason,
            is_refusal=is_refusal,
            obstacle=parsed.obstacle,
        )
        stored = self._journal.stored_pages.get(url)
        if parsed.reason or not page:
            signature = parsed.refresh_url and removals.compute_redirect_signature(
                parsed.refresh_url
            )
            if is_refusal and stored and page:
                signature = removals.compute_refusal_signature(self._journal.get_page(url), page)
            visit = self._journal.build_pageless_visit(
                url, parsed.reason, replace(state, signature=signature)
            )
            return replace(visit, reading=parsed.reading)
        if not stored or stored.digest == compute_content_digest(page):
            return Visit(
                url, Outcome.UNCHANGED if stored else Outcome.ADDED, "", state, parsed.reading
            )
        # If the response is the same, the change results from the site's settings.
        is_reparsed = state.status == HTTPStatus.NOT_MODIFIED
        signature = (
            ""
            if is_reparsed
            else removals.compute_edit_signature(self._journal.get_page(url), page)
        )
        return Visit(url, Outcome.CHANGED, "", replace(state, signature=signature), parsed.reading)

    async def _is_soft_404(self, parsed: ParsedResponse) -> bool:
        """Return whether the page in `parsed` is an error page that was served with status 200."""
        page = parsed.displayed_page
        if not self._soft_404 or not page or page.url == self._home_url or page.filetype != "html":
            return False
        return (
            is_not_found_notice(page)
            if "#" in page.url
            else await self._soft_404.is_error_page(page)
        )

    async def _fetch_sample_page(
        self, url: str, scope: Scope, robots: RobotsRules
    ) -> tuple[Page | None, str | None]:
        """Return the page at `url` and its redirect target, or None for either. Record nothing."""
        if url not in scope or robots.get_rejection_reason(url):
            return None, None
        try:
            response = await self._fetch_and_render(url, {})
        except FetchError:
            return None, None
        if response.status != HTTPStatus.OK:
            return None, get_redirect_target(response)
        return (
            await parse_response(url, _to_stored_response(response), self._site, self._pool)
        ).displayed_page, None

    async def _is_credential_failure(self, url: str, status: int) -> bool:
        """Return whether invalid credentials caused `status` for the stored page at `url`.

        Raise CredentialsError if they are rejected at the home page.
        """
        if status not in AUTH_FAILURE_STATUSES or not self._site.has_credentials:
            return False
        if url == self._home_url:
            variables = ", ".join(self._site.secret_variables)
            raise CredentialsError(
                f"HTTP {status}: it does not accept the credentials in {variables}"
            )
        if url not in self._journal.stored_pages or self._journal.accepts_removals:
            return False
        return not await self._credential_check.verify_credentials(self._home_url, url)


def _to_stored_response(response: HttpResponse, signed_in: bool = False) -> StoredResponse:
    """Convert `response` to its stored form, which keeps only the headers that parsing needs."""
    headers = {
        name: [value.decode(errors="replace") for value in response.headers.getlist(name)]
        for name in STORED_HEADERS
    }
    return StoredResponse(headers, response.body, signed_in)
