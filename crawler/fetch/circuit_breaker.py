"""Ends a crawl whose server responds to every request with 429 or 503."""

from http import HTTPStatus

from scrapy.http import Response

from crawler.errors import PauseError
from crawler.fetch.responses import get_header
from crawler.fetch.throttle import Throttle

MAX_TOTAL_WAIT_SECONDS = 30
MAX_FAILURES_WITHOUT_PROBE = 6
FAILURES_BEFORE_PROBE = 3


class CircuitBreaker:
    """Counts consecutive busy responses, and makes `throttle` back off after each.

    `probe_url` is a page that the server has served in this crawl, if there is one. Requesting it
    again distinguishes a busy server from a few URLs that always return 503. Status 429 is about
    the client and not the URL, so it needs no probe.
    """

    def __init__(self, throttle: Throttle) -> None:
        self.probe_url: str | None = None
        self.failure_count = 0
        self._throttle = throttle
        self._total_wait = 0.0
        self._is_rate_limited = False

    @property
    def due_probe_url(self) -> str | None:
        """The URL to request before any other, if the server may be busy as a whole."""
        is_due = self.failure_count >= FAILURES_BEFORE_PROBE or self._is_wait_exceeded
        return self.probe_url if is_due and not self._is_rate_limited else None

    @property
    def _is_wait_exceeded(self) -> bool:
        return self._total_wait > MAX_TOTAL_WAIT_SECONDS

    def record_success(self) -> None:
        """Reset the counters after a response that is not 429 or 503."""
        self.failure_count, self._total_wait = 0, 0

    def record_failure(self, response: Response, count_at_request: int) -> None:
        """Record a busy response, and raise `PauseError` if the crawl should end.

        `count_at_request` is `failure_count` at the time when the request was sent. Requests that
        were in flight together count as one failure.
        """
        retry_after = get_header(response, "Retry-After")
        pause = self._throttle.apply_retry_after(retry_after)
        if count_at_request < self.failure_count:
            return
        wait = self._throttle.increment_backoff(retry_after)
        self.failure_count += 1
        self._is_rate_limited = response.status == HTTPStatus.TOO_MANY_REQUESTS
        # The first Retry-After of a server that was serving pages is a rate limit, so it is obeyed.
        if self.failure_count > 1 or not self.probe_url:
            self._total_wait += wait
        if self.probe_url:
            is_site_wide = self._is_rate_limited or response.url == self.probe_url
            is_unavailable = self._is_wait_exceeded and is_site_wide
        else:
            is_unavailable = (
                self._is_wait_exceeded or self.failure_count >= MAX_FAILURES_WITHOUT_PROBE
            )
        if is_unavailable:
            suffix = f", and asks for a pause of {pause:,.0f} s" if pause >= 1 else ""
            raise PauseError(pause, f"the server is unavailable (HTTP {response.status}){suffix}")
