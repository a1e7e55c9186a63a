"""Crawls one web site: its seed, its sitemaps, its links, and then its remaining stored pages."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from http import HTTPStatus
from typing import TYPE_CHECKING, NamedTuple

from crawler.discovery.frontier import Candidate, Frontier
from crawler.discovery.scope import Scope, UrlPatterns, is_same_site
from crawler.discovery.sitemaps import SitemapResult, read_sitemaps
from crawler.errors import SeedError, SiteNotFoundError
from crawler.fetch.client import SiteClient
from crawler.fetch.responses import MAX_REDIRECTS, FetchError, UnreachableError
from crawler.fetch.robots import DISALLOWED_REASON, RobotsRules
from crawler.fetch.sign_out import SIGN_OUT_REASON, is_page_named_sign_out, is_sign_out_url
from crawler.middlewares.guard import ScopeGuardMiddleware
from crawler.middlewares.login import LoginMiddleware
from crawler.middlewares.robotstxt import RobotsTxtMiddleware
from crawler.middlewares.throttle import ThrottleMiddleware
from crawler.recrawl.conditional_fetcher import ConditionalFetcher
from crawler.recrawl.credentials import CredentialCheck
from crawler.recrawl.journal import Journal
from crawler.recrawl.summary import (
    CrawlSummary,
    add_credentials_error,
    describe_blocked_requests,
    describe_ignored_sitemaps,
    summarize_crawl,
    summarize_failure,
)
from crawler.scrapy_settings import MAX_IN_FLIGHT
from indexer.extract.pool import ReaderPool
from indexer.store.outcome import Outcome
from indexer.store.visits import FetchState, Visit
from indexer.util.errors import FormicaryError
from indexer.util.urls import get_root_url, normalize_url

if TYPE_CHECKING:
    from crawler.fetch.renderer import Renderer

# This exceeds the number of concurrent downloads, so that downloading and parsing overlap.
WORKER_COUNT = 3 * MAX_IN_FLIGHT
FAILURES_BEFORE_RECHECK = 16


class _ResolvedSeed(NamedTuple):
    """The home page that the seed URL leads to, with the scope and the rules that apply there."""

    home: Visit
    scope: Scope
    robots: RobotsRules


class SiteCrawl:
    """One crawl of the site of `client`. It parses in `pool`, and records results in `journal`."""

    def __init__(self, client: SiteClient, pool: ReaderPool, journal: Journal) -> None:
        self._client, self._site, self._journal = client, client.site, journal
        guard = client.crawler.get_downloader_middleware(ScopeGuardMiddleware)
        assert guard
        self._guard = guard
        # Each of these is None if it is disabled.
        self._login_middleware = client.crawler.get_downloader_middleware(LoginMiddleware)
        self._robots_middleware = client.crawler.get_downloader_middleware(RobotsTxtMiddleware)
        self._throttle_middleware = client.crawler.get_downloader_middleware(ThrottleMiddleware)
        self._renderer = _create_renderer(client) if self._site.render else None
        self._fetcher = ConditionalFetcher(client, pool, journal, self._renderer)
        self._queue = asyncio.Queue[Candidate]()
        self._consecutive_failures = 0
        self._urls_by_status = defaultdict[int, set[str]](set)

    @property
    def queue_size(self) -> int:
        return self._queue.qsize()

    async def crawl_pages(self) -> CrawlSummary:
        """Crawl the site and return the summary. Raise FormicaryError if the crawl ends early."""
        if not self._renderer:
            return await self._crawl_from_seed()
        async with self._renderer:
            summary = await self._crawl_from_seed()
        renderer_notes = describe_blocked_requests(self._renderer.blocked_requests)
        return replace(summary, notes=(*summary.notes, *renderer_notes))

    async def _crawl_from_seed(self) -> CrawlSummary:
        """Visit the linked, the listed and the stored pages, and commit the journal."""
        try:
            home, scope, robots = await self._resolve_seed()
        except SeedError as error:
            if not self._journal.stored_pages:
                raise
            return await self._check_stored_pages(error)
        frontier = Frontier(
            self._site, scope, robots, self._queue, home.url, self._get_session_rejection_reason
        )
        if self._throttle_middleware:
            self._throttle_middleware.circuit_breaker.probe_url = home.url
        self._guard.url_filter = frontier.get_rejection_reason
        self._configure_renderer(scope, robots)
        self._journal.record_visit(home)
        frontier.add_links(Candidate(home.url), home.state.links)
        sitemaps = await read_sitemaps(self._client, robots, scope, self._site.max_pages)
        is_soft_404_suspected = robots.is_html or sitemaps.has_html_response
        self._fetcher.configure_soft_404(home.url, scope, robots, is_soft_404_suspected)
        frontier.add_links(Candidate(home.url), self._collect_sitemap_urls(sitemaps))

        async def visit_and_follow(candidate: Candidate) -> None:
            lastmod = sitemaps.lastmods.get(candidate.url)
            visit = await self._visit_url(candidate.url, lastmod, home.url)
            frontier.add_links(candidate, visit.state.links)

        await self._drain_queue(visit_and_follow)

        # A stored page without inbound links is requested too: it may be deleted or forbidden.
        skip_reasons, unlinked_urls = frontier.skip_reasons, set()
        for url in self._journal.stored_pages.keys() - frontier.accepted_urls - skip_reasons.keys():
            if reason := frontier.get_rejection_reason(url):
                skip_reasons[url] = reason
            else:
                unlinked_urls.add(url)
                self._queue.put_nowait(Candidate(url))
        await self._drain_queue(lambda candidate: self._visit_url(candidate.url, None, home.url))

        for url, reason in skip_reasons.items():
            self._journal.skip_url(url, reason, is_refusal=reason == DISALLOWED_REASON)
        unauthorized_url = await self._find_rejected_url(home.url)
        stats = self._journal.commit_crawl(home.url, unlinked_urls)
        summary = summarize_crawl(self._site, home, stats, list(skip_reasons.values()))
        if unauthorized_url:
            summary = add_credentials_error(summary, self._site, unauthorized_url)
        sitemap_notes = describe_ignored_sitemaps(sitemaps.ignored)
        return replace(summary, notes=(*summary.notes, *sitemap_notes))

    def _get_session_rejection_reason(self, url: str) -> str | None:
        """Return why `url` must not be requested with the site's credentials, or None."""
        if is_page_named_sign_out(url):  # The client requests it without credentials.
            return None
        if self._login_middleware:
            return self._login_middleware.get_rejection_reason(url)
        return SIGN_OUT_REASON if self._site.has_credentials and is_sign_out_url(url) else None

    async def _find_rejected_url(self, home_url: str) -> str | None:
        """Return a new URL with status 401, if the secret headers grant access to no page."""
        if not (self._site.auth_env or self._site.headers_env) or self._journal.accepts_removals:
            return None
        new_urls = self._urls_by_status[HTTPStatus.UNAUTHORIZED] - self._journal.stored_pages.keys()
        if not (url := min(new_urls, default=None)):
            return None
        check = CredentialCheck(self._client, self._urls_by_status[HTTPStatus.OK])
        return None if await check.verify_credentials(home_url, url) else url

    async def _check_stored_pages(self, error: SeedError) -> CrawlSummary:
        """After the seed failed with `error`, check which stored pages are deleted or forbidden."""
        home_url = self._journal.home_url

        async def check_page(candidate: Candidate) -> None:
            state = self._journal.get_previous_visit(candidate.url).state
            lastmod = state.lastmod if state.is_listed else None
            await self._visit_url(candidate.url, lastmod, home_url)

        for url in self._journal.stored_pages.keys() - self._journal.seen_urls:
            self._queue.put_nowait(Candidate(url))
        await self._drain_queue(check_page)
        stats = self._journal.commit_crawl(home_url, set(), is_seed_failing=True)
        return summarize_failure(self._site, error, stats)

    async def _resolve_seed(self) -> _ResolvedSeed:
        """Follow the seed's redirects to the home page, reading each origin's robots.txt first."""
        if not (seed_url := normalize_url(self._site.url)):
            raise SiteNotFoundError("the address is malformed")
        url = seed_url
        robots_by_root: dict[str, RobotsRules] = {}
        for _ in range(MAX_REDIRECTS + 1):
            if (root_url := get_root_url(url)) not in robots_by_root:
                robots_by_root[root_url] = await self._load_robots(root_url)
            robots = robots_by_root[root_url]
            if robots.get_rejection_reason(url):
                raise SeedError(f"{DISALLOWED_REASON}. Allow `User-agent: Formicary` there")
            self._configure_renderer(Scope(self._site, seed_url, url), robots)
            visit = await self._fetcher.visit_home(url)
            if not (target := visit.state.redirect):
                scope = Scope(self._site, seed_url, url, visit.state.links)
                return _ResolvedSeed(visit, scope, robots)
            if not is_same_site(url, target) or target not in Scope(self._site, seed_url, target):
                raise SeedError(
                    f"it redirects out of the site, to {target}. Crawl that address instead or, if "
                    "it is a sign-in page, give credentials with `login` or `headers_env`"
                )
            url = target
        raise SeedError("it redirects too many times")

    def _configure_renderer(self, scope: Scope, robots: RobotsRules) -> None:
        """Restrict the requests of rendered pages to `scope`, `robots` and `render_hosts`."""

        def get_rejection_reason(url: str, is_script: bool) -> str | None:
            if get_root_url(url) != get_root_url(scope.directory_url):
                return None if scope.matches_render_hosts(url) else "another host"
            # An application in one directory may load its scripts from anywhere on its server.
            if not (is_script or url in scope or scope.matches_render_hosts(url)):
                return "outside the site"
            return (
                robots.get_rejection_reason(url)
                or UrlPatterns(self._site).get_exclusion_reason(url)
                or self._get_session_rejection_reason(url)
            )

        if self._renderer:
            self._renderer.url_filter = get_rejection_reason
            self._renderer.root_url = get_root_url(scope.directory_url)

    async def _load_robots(self, root_url: str) -> RobotsRules:
        """Return the robots.txt rules of `root_url`, after applying them to the stored pages.

        Their Crawl-delay is applied too. If RobotsTxtMiddleware is disabled, they allow every URL.
        """
        if not self._robots_middleware:
            return RobotsRules()
        try:
            robots: RobotsRules = await self._robots_middleware.fetch_rules(root_url)
        except UnreachableError as error:
            raise SiteNotFoundError(str(error)) from error
        except FetchError as error:
            raise FormicaryError(f"{error}, when asked for robots.txt") from error
        self._client.robots = robots
        for url in self._journal.stored_pages:
            if url.startswith(root_url) and robots.get_rejection_reason(url):
                self._journal.skip_url(url, DISALLOWED_REASON, is_refusal=True)
        if self._throttle_middleware:
            self._throttle_middleware.throttle.set_min_delay(robots.crawl_delay)
        return robots

    def _collect_sitemap_urls(self, sitemaps: SitemapResult) -> list[str]:
        """Record the failures in `sitemaps`, and return the URLs of the listed pages.

        If `sitemaps` is incomplete, the pages that were listed in the previous crawl are included.
        """
        previous_urls = [] if sitemaps.is_complete else self._journal.list_previous_sitemap_urls()
        for url, failure in sitemaps.failures.items():
            if failure.is_declared or previous_urls:
                state = FetchState(is_transient=failure.is_transient)
                reason = f"sitemap: {failure.reason}"
                self._journal.record_visit(Visit(url, Outcome.FAILED, reason, state))
        sitemaps.lastmods |= {url: "" for url in previous_urls if url not in sitemaps.lastmods}
        return [*sitemaps.links, *previous_urls]

    async def _visit_url(self, url: str, lastmod: str | None, home_url: str) -> Visit:
        """Visit `url` and record the result. After many consecutive failures, check `home_url`."""
        visit = await self._fetcher.visit_url(url, lastmod)
        self._journal.record_visit(visit)
        self._urls_by_status[visit.state.status].add(url)
        is_failure = visit.state.is_transient
        self._consecutive_failures = self._consecutive_failures + 1 if is_failure else 0
        if self._consecutive_failures >= FAILURES_BEFORE_RECHECK:
            self._consecutive_failures = 0
            await self._fetcher.visit_home(home_url)  # This raises if the site is down.
        return visit

    async def _drain_queue(self, handler: Callable[[Candidate], Awaitable[object]]) -> None:
        """Call `handler` on each queued candidate, in WORKER_COUNT tasks, until none is left."""

        async def run_worker() -> None:
            while True:
                await handler(await self._queue.get())
                self._queue.task_done()

        tasks = [asyncio.create_task(run_worker()) for _ in range(WORKER_COUNT)]
        tasks.append(asyncio.create_task(self._queue.join()))
        try:
            # The workers never return, so either the queue is done or one of them has raised.
            await next(asyncio.as_completed(tasks))
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


def _create_renderer(client: SiteClient) -> Renderer:
    """Return a renderer that uses `client`. Raise FormicaryError if Playwright is missing."""
    try:
        from crawler.fetch.renderer import Renderer
    except ImportError:
        raise FormicaryError(
            "`render` needs the `render` extra: pip install 'formicary[render]'"
        ) from None
    return Renderer(client)
