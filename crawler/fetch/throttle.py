"""Spaces requests by the site's delay, its latency, and Retry-After (RFC 9110, 10.2.3)."""

import asyncio
import time
from datetime import UTC
from email.utils import parsedate_to_datetime

from crawler.errors import PauseError

MAX_PAUSE_SECONDS = 600
FIRST_BACKOFF_SECONDS = 0.1
MAX_BACKOFF_SECONDS = 10


class Throttle:
    """Enforces an interval of at least `delay` seconds between the requests to one site.

    Attributes:
        server_crawl_count: The number of running crawls of the same server, in any process. They
            share the delay, so the interval is multiplied by this number.
        backoff: The minimum interval in seconds that results from recent busy responses.
    """

    def __init__(self, delay: float) -> None:
        self._delay = delay
        self.server_crawl_count = 1
        self._latency = 0.0
        self.backoff = 0.0
        self._last_request_time = self._paused_until = float("-inf")
        self._lock = asyncio.Lock()

    async def wait_for_delay(self) -> None:
        """Sleep until the caller may send one request. Callers proceed in FIFO order."""
        async with self._lock:
            # The response to another request may extend the delay during the sleep.
            while (remaining := self._compute_next_request_time() - time.monotonic()) > 0:
                await asyncio.sleep(remaining)
            self._last_request_time = time.monotonic()

    def set_min_delay(self, delay: float) -> None:
        """Increase the delay to `delay` seconds, unless it is longer already."""
        self._delay = max(self._delay, _validate_pause(delay))

    def record_latency(self, latency: float) -> None:
        """Add a response's `latency` in seconds to the moving average, and halve the backoff."""
        self._latency = (self._latency + latency) / 2
        self.backoff = self.backoff / 2 if self.backoff > FIRST_BACKOFF_SECONDS else 0

    def increment_backoff(self, retry_after: str) -> float:
        """Double the backoff, apply `retry_after`, and return the longer of the two in seconds."""
        self.backoff = min(max(2 * self.backoff, FIRST_BACKOFF_SECONDS), MAX_BACKOFF_SECONDS)
        return max(self.backoff, self.apply_retry_after(retry_after))

    def apply_retry_after(self, retry_after: str) -> float:
        """Pause all requests as the header value `retry_after` says, and return the seconds."""
        seconds = _validate_pause(_parse_retry_after(retry_after))
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        return seconds

    def _compute_next_request_time(self) -> float:
        # A configured delay of zero also turns off the adaptation to latency.
        interval = max(self._delay, self.backoff, self._latency if self._delay else 0)
        interval *= max(self.server_crawl_count, 1)
        return max(self._last_request_time + interval, self._paused_until)


def _validate_pause(seconds: float) -> float:
    """Return `seconds`. Above MAX_PAUSE_SECONDS, raise PauseError to reschedule the crawl."""
    if seconds > MAX_PAUSE_SECONDS:
        raise PauseError(seconds)
    return seconds


def _parse_retry_after(retry_after: str) -> float:
    """Convert a Retry-After value (seconds or a date) to seconds from now, or 0 if invalid."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        retry_time = parsedate_to_datetime(retry_after)
    except ValueError, OverflowError:
        return 0
    # An HTTP date is in UTC, even in the asctime format, which has no time zone.
    return retry_time.replace(tzinfo=retry_time.tzinfo or UTC).timestamp() - time.time()
