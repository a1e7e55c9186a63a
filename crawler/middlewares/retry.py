"""Retries a request after a transient failure, as Scrapy's `RETRY_*` settings specify."""

from scrapy import Request
from scrapy.downloadermiddlewares import retry

from crawler.fetch.responses import get_proxy_failure_reason

_ORIGINAL_REQUEST = "formicary_retry_request"


class RetryMiddleware(retry.RetryMiddleware):
    """Scrapy's RetryMiddleware, changed to retry a request as it was when it first arrived here.

    The subsequent middlewares therefore add current cookies and signatures to each attempt.
    """

    def process_request(self, request: Request) -> None:
        if _ORIGINAL_REQUEST not in request.meta:
            request.meta[_ORIGINAL_REQUEST] = request.copy()

    def _retry(self, request: Request, reason: str | Exception | type[Exception]) -> Request | None:
        """Return the next attempt, or None if none is left or a proxy rejected its credentials."""
        if isinstance(reason, Exception) and get_proxy_failure_reason(reason):
            return None
        return super()._retry(request.meta.get(_ORIGINAL_REQUEST, request), reason)
