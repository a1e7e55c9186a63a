"""Limits the rate and the concurrency of a site's requests, and backs off from a busy server."""

import asyncio
import time
from contextlib import ExitStack
from http import HTTPStatus
from typing import NamedTuple

from scrapy import Request
from scrapy.http import Response

from crawler.fetch.circuit_breaker import CircuitBreaker
from crawler.fetch.client import EXIT_STACK, SiteClient
from crawler.fetch.responses import BUSY_STATUSES, FetchError
from crawler.fetch.throttle import Throttle
from crawler.middlewares.base import SiteMiddleware
from crawler.scrapy_settings import MAX_IN_FLIGHT

_ATTEMPT = "formicary_throttle_attempt"
_IS_PROBE = "formicary_throttle_probe"


class _Attempt(NamedTuple):
    """A request that has passed the throttle. Closing `slot` releases its concurrency slot."""

    url: str
    start_time: float
    failure_count: int
    slot: ExitStack


class ThrottleMiddleware(SiteMiddleware):
    """Holds each request until `throttle` and `circuit_breaker` allow it, and updates both.

    Scrapy's DOWNLOAD_DELAY and AutoThrottle cannot do this: a request that is queued in one of
    Scrapy's download slots would ignore a Retry-After header that arrives in the meantime.
    """

    def __init__(self, client: SiteClient) -> None:
        super().__init__(client)
        self.throttle = Throttle(self.site.delay_seconds)
        self.circuit_breaker = CircuitBreaker(self.throttle)
        self._slots = asyncio.Semaphore(MAX_IN_FLIGHT)
        self._next_request_lock = asyncio.Lock()

    async def process_request(self, request: Request) -> None:
        if _ATTEMPT in request.meta:  # It has waited already, and a middleware has rewritten it.
            return
        slot = ExitStack()
        if EXIT_STACK in request.meta and _IS_PROBE not in request.meta:
            await self._slots.acquire()
            slot.callback(self._slots.release)
            # Scrapy calls neither method below if another middleware replaces the request.
            request.meta[EXIT_STACK].push(slot)
            async with self._next_request_lock:
                await self._wait_until_available()
                await self.throttle.wait_for_delay()
        else:
            # A probe, or a middleware's own request, is sent on behalf of a request that holds a
            # slot and possibly the lock. Waiting for either could deadlock.
            await self.throttle.wait_for_delay()
        failure_count = self.circuit_breaker.failure_count
        request.meta[_ATTEMPT] = _Attempt(request.url, time.monotonic(), failure_count, slot)

    def process_response(self, request: Request, response: Response) -> Response:
        if not (attempt := request.meta.pop(_ATTEMPT, None)):
            return response
        if response.status in BUSY_STATUSES:
            self.circuit_breaker.record_failure(
                response.replace(url=attempt.url), attempt.failure_count
            )
        elif response.status != HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            self.circuit_breaker.record_success()
            self.throttle.record_latency(time.monotonic() - attempt.start_time)
        attempt.slot.close()
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if attempt := request.meta.pop(_ATTEMPT, None):
            attempt.slot.close()

    async def _wait_until_available(self) -> None:
        """After repeated busy responses, request only the probe URL until it is served again."""
        while probe_url := self.circuit_breaker.due_probe_url:
            failure_count = self.circuit_breaker.failure_count
            if await self._send_probe(probe_url):
                # If it is also served without the backoff, only particular URLs are busy.
                backoff, self.throttle.backoff = self.throttle.backoff, 0
                if not await self._send_probe(probe_url):
                    self.throttle.backoff = 2 * backoff
            elif self.circuit_breaker.failure_count == failure_count:  # neither 429 nor 503
                return

    async def _send_probe(self, url: str) -> bool:
        """Request `url` once, and return whether the response was usable."""
        request = self.client.build_request(url)
        request.meta.update({_IS_PROBE: True, "dont_retry": True})
        try:
            await self.client.download_request(request)
        except FetchError:
            return False
        return True
