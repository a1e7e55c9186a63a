"""Renders pages in Chromium. The browser has no network access: the client sends its requests."""

import asyncio
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from http import HTTPStatus
from importlib.resources import files
from typing import NamedTuple, Self
from urllib.parse import urldefrag, urlsplit

from playwright.async_api import Browser, Error, Page, Request, Route, async_playwright
from scrapy.http import Response

from crawler.fetch.client import SiteClient
from crawler.fetch.responses import (
    AUTH_FAILURE_STATUSES,
    MAX_REDIRECTS,
    FetchError,
    SkippedError,
    get_header,
    get_redirect_target,
)
from indexer.util.errors import FormicaryError
from indexer.util.urls import get_root_url, normalize_url, strip_query

# The headless shell comes first, because it opens a page with a third of the CPU time.
_CHROMIUM_EXECUTABLES = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)
_CHROMIUM_ARGUMENTS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--no-proxy-server",
    "--js-flags=--max-old-space-size=512",
]
_FETCHED_RESOURCE_TYPES = ("script", "xhr", "fetch")
_MIN_IDLE_MILLISECONDS = 100
_POLL_SECONDS = 0.05
_MAX_SETTLE_SECONDS = 2.5  # after the last request; a clock or a carousel is never idle
_MAX_ERROR_TEXT_LENGTH = 100  # characters, as in "Something went wrong"
_MAX_REQUESTS = 300  # per page
_MAX_CACHE_BYTES = 100_000_000
_CLOSE_TIMEOUT_SECONDS = 5


@dataclass
class _RenderState:
    """The state of one page while it is rendered.

    Attributes:
        raw_response: The page's response before any script has run.
        is_loaded: Whether `raw_response` has been passed to the browser.
        request_count: The number of requests that the page's scripts have made.
        pending_count: The number of the page's requests that are in progress.
        last_request_time: The monotonic time at which the last request ended.
        redirect_url: The URL that the page navigated to, if any.
        error_message: The error of a failed request, which fails the page.
        denial_reason: Why a request was blocked or denied. This fails only a page with little text.
        has_missing_resource: Whether a request had status 404.
    """

    url: str
    raw_response: Response
    is_loaded: bool = False
    request_count: int = 0
    pending_count: int = 0
    last_request_time: float = 0
    redirect_url: str = ""
    error_message: str = ""
    denial_reason: str = ""
    has_missing_resource: bool = False


class _Snapshot(NamedTuple):
    """The URL, the serialized DOM and the start of the main text, after the scripts have run."""

    url: str
    markup: str = ""
    main_text: str = ""


class Renderer:
    """Runs the scripts of pages in a pool of browser tabs. Use it as an async context manager.

    Attributes:
        url_filter: Takes a URL and whether it is a script file. Returns why it must not be
            requested, or None if it may be.
        root_url: The root of the only server that receives the site's credentials.
        blocked_requests: The number of blocked requests by URL, or by root URL for other servers.
    """

    def __init__(self, client: SiteClient) -> None:
        self._site, self._client = client.site, client
        self.url_filter: Callable[[str, bool], str | None] = lambda url, is_script: "not yet known"
        self.root_url = get_root_url(self._site.url)
        self.blocked_requests = Counter[str]()
        self._tab_slots = asyncio.Semaphore(2 * (os.process_cpu_count() or 1))
        self._launch_lock = asyncio.Lock()
        self._download_cache: dict[str, asyncio.Task[Response]] = {}
        self._cached_bytes = 0
        self._blank_pages: list[Page] = []
        self._state_by_page: dict[Page, _RenderState] = {}
        self._browser: Browser | None = None

    async def __aenter__(self) -> Self:
        self._exit_stack = AsyncExitStack()
        self._playwright = await self._exit_stack.enter_async_context(async_playwright())
        return self

    async def __aexit__(self, *exception: object) -> None:
        for task in self._download_cache.values():
            task.cancel()
        await self._exit_stack.aclose()

    async def render_page(self, url: str, raw_response: Response) -> Response:
        """Return the HTML that the scripts of `raw_response` build, or a redirect if they leave."""
        state = _RenderState(url, raw_response)
        async with self._tab_slots:
            try:
                page = await self._acquire_blank_page()
                snapshot = await self._render_and_release(page, state)
            except TimeoutError:
                raise FetchError(f"its scripts take over {self._site.timeout:g} s") from None
            except Error as error:
                raise FetchError(f"the browser failed: {error.message.splitlines()[0]}") from None
        return self._build_response(state, snapshot)

    async def _acquire_blank_page(self) -> Page:
        """Return a blank tab, reused if possible: opening one takes longer than most scripts."""
        while self._blank_pages:
            if not (page := self._blank_pages.pop()).is_closed():
                return page
        context = await (await self._get_browser()).new_context(
            service_workers="block", accept_downloads=False, user_agent=self._client.user_agent
        )
        await context.add_init_script(files(__package__).joinpath("render.js").read_text("utf-8"))
        await context.route(
            "**/*", lambda route: self._handle_route(route, self._state_by_page.get(page))
        )
        page = await context.new_page()
        return page

    async def _render_and_release(self, page: Page, state: _RenderState) -> _Snapshot:
        """Render in the tab `page`. Then return the tab to the pool, or close it if that fails."""
        self._state_by_page[page] = state
        try:
            snapshot = await self._load_page(page, state)
            if len(page.context.pages) == 1:
                with suppress(Error):
                    await page.goto("about:blank", timeout=1000 * _CLOSE_TIMEOUT_SECONDS)
                    self._blank_pages.append(page)
            return snapshot
        finally:
            del self._state_by_page[page]
            if page not in self._blank_pages:
                with suppress(Error, TimeoutError):
                    await asyncio.wait_for(page.context.close(), _CLOSE_TIMEOUT_SECONDS)

    async def _load_page(self, page: Page, state: _RenderState) -> _Snapshot:
        """Load `state.url` in the tab `page`, and take a snapshot once its scripts are idle."""
        async with asyncio.timeout(self._site.timeout) as timeout:
            await page.goto(state.url, wait_until="commit", timeout=0)
            while not state.redirect_url:
                await asyncio.sleep(_POLL_SECONDS)
                if state.pending_count:  # Download time does not count against the timeout.
                    timeout.reschedule((timeout.when() or 0) + _POLL_SECONDS)
                    continue
                network_idle_seconds = time.monotonic() - state.last_request_time
                dom_idle_milliseconds = await page.evaluate(
                    "document.readyState == 'complete' && formicary.getIdleMilliseconds()"
                )
                is_idle = (
                    min(dom_idle_milliseconds, 1000 * network_idle_seconds)
                    >= _MIN_IDLE_MILLISECONDS
                    and not state.pending_count
                )
                if is_idle or network_idle_seconds > _MAX_SETTLE_SECONDS:
                    return _Snapshot(page.url, *await page.evaluate("formicary.takeSnapshot()"))
        return _Snapshot(state.url)

    def _build_response(self, state: _RenderState, snapshot: _Snapshot) -> Response:
        """Convert `snapshot` to a response. Raise FetchError if the page is incomplete."""
        has_moved = urlsplit(snapshot.url).path != urlsplit(state.url).path
        if target := state.redirect_url or (has_moved and normalize_url(snapshot.url)):
            return Response(state.url, HTTPStatus.FOUND, {"Location": target})
        has_little_text = len(snapshot.main_text) < _MAX_ERROR_TEXT_LENGTH
        # A partially rendered page must not replace a complete stored one.
        if error_message := state.error_message or (has_little_text and state.denial_reason):
            raise FetchError(error_message)
        if has_little_text and state.has_missing_resource and "404" in snapshot.main_text:
            return Response(state.url, HTTPStatus.NOT_FOUND)
        if len(body := snapshot.markup.encode(errors="replace")) > self._site.max_bytes:
            raise SkippedError(f"larger than {self._site.max_bytes:,} bytes")
        # The original validators are dropped, because they do not cover what scripts fetch.
        headers = {
            name: state.raw_response.headers.getlist(name) for name in ("X-Robots-Tag", "Link")
        }
        return Response(
            state.url, headers=headers | {"Content-Type": "text/html; charset=utf-8"}, body=body
        )

    async def _handle_route(self, route: Route, state: _RenderState | None) -> None:
        """Fulfill or abort the browser request that `route` has intercepted."""
        request, response = route.request, None
        if state is None:  # a page that is being closed
            with suppress(Error):
                await route.abort("aborted")
            return
        state.pending_count += 1
        try:
            if request.is_navigation_request():
                response = self._handle_navigation(route, state)
            elif (
                request.resource_type in _FETCHED_RESOURCE_TYPES
                and state.request_count < _MAX_REQUESTS
            ):
                state.request_count += 1
                response = await self._fetch_resource(request, state)
            elif request.resource_type == "stylesheet":  # some scripts wait for theirs
                response = Response(request.url, headers={"Content-Type": "text/css"})
        except SkippedError:
            pass
        except (FetchError, FormicaryError) as error:
            state.error_message = f"{strip_query(request.url)}: {error}"
        finally:
            state.pending_count -= 1
            state.last_request_time = time.monotonic()
        with suppress(Error):  # The tab may have been closed.
            if response is None:
                await route.abort("aborted")
                return
            headers = {
                "Content-Type": get_header(response, "Content-Type"),
                "Access-Control-Allow-Origin": "*",
            }
            await route.fulfill(status=response.status, headers=headers, body=response.body)

    def _handle_navigation(self, route: Route, state: _RenderState) -> Response | None:
        """Return the page's response for the first navigation, and None for any other.

        A main-frame navigation is recorded as a redirect. The crawl follows redirects and frames
        by its own rules.
        """
        if not state.is_loaded:
            state.is_loaded = True
            return state.raw_response
        with suppress(Error):  # a window that is only being opened has no frame
            frame, target = route.request.frame, normalize_url(route.request.url)
            is_main_frame = frame is frame.page.context.pages[0].main_frame
            if is_main_frame and target and target != urldefrag(state.url).url:
                state.redirect_url = target
        return None

    async def _fetch_resource(self, request: Request, state: _RenderState) -> Response | None:
        """Fetch a script's `request`, following redirects. Return None if it is blocked."""
        url, is_script = (
            normalize_url(request.url, keep_query_order=True),
            request.resource_type == "script",
        )
        for _ in range(MAX_REDIRECTS):
            if not url:
                break
            is_same_origin = get_root_url(url) == self.root_url
            if request.method not in ("GET", "HEAD") or self.url_filter(url, is_script):
                self.blocked_requests[
                    strip_query(url) if is_same_origin else get_root_url(url)
                ] += 1
                if is_same_origin and request.method == "GET":
                    state.denial_reason = f"its scripts may not fetch {strip_query(url)}"
                break
            if url not in self._download_cache:
                self._download_cache[url] = asyncio.create_task(self._download_resource(url))
            response = await asyncio.shield(self._download_cache[url])
            state.has_missing_resource |= response.status == HTTPStatus.NOT_FOUND
            if response.status in AUTH_FAILURE_STATUSES:
                state.denial_reason = f"{strip_query(url)}: HTTP {response.status}"
            if not (url := get_redirect_target(response, keep_query_order=True)):
                return response
        return None

    async def _download_resource(self, url: str) -> Response:
        """Download `url`, and cache it if _MAX_CACHE_BYTES allows. Pages share most scripts."""
        is_cached = False
        try:
            response = await self._client.fetch_url(
                url, {"Accept": "*/*"}, anonymous=get_root_url(url) != self.root_url
            )
            is_cached = self._cached_bytes + len(response.body) <= _MAX_CACHE_BYTES
            self._cached_bytes += len(response.body) if is_cached else 0
            return response
        finally:
            if not is_cached:
                del self._download_cache[url]

    async def _get_browser(self) -> Browser:
        """Return the browser, launching it if it is not running."""
        async with self._launch_lock:
            if not (self._browser and self._browser.is_connected()):
                self._browser = await self._launch_browser()
                self._exit_stack.push_async_callback(self._browser.close)
            return self._browser

    async def _launch_browser(self) -> Browser:
        executable = next(filter(None, map(shutil.which, _CHROMIUM_EXECUTABLES)), None)
        try:
            return await self._playwright.chromium.launch(
                executable_path=executable,  # None selects Playwright's own build.
                args=_CHROMIUM_ARGUMENTS,
                chromium_sandbox=os.geteuid() != 0,  # The sandbox does not run as root.
                env={
                    name: value
                    for name, value in os.environ.items()
                    if name in ("PATH", "HOME", "LANG", "TMPDIR")
                },
            )
        except Error as error:
            cause = error.message.splitlines()[0] if executable else "it is not installed"
            raise FormicaryError(f"`render` needs Chromium, and {cause}") from None
