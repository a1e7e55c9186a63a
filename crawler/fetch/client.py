"""Builds the requests of a site's crawl, and maps Scrapy's exceptions to error messages.

Sign-in, retries, throttling, credentials and cookies are applied by `crawler.middlewares`.
"""

import os
import ssl
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from http import HTTPStatus
from urllib.parse import urldefrag, urlsplit
from urllib.request import getproxies, proxy_bypass

from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.discovery.scope import is_same_site
from crawler.fetch.responses import (
    MAX_REDIRECTS,
    FetchError,
    SkippedError,
    UnreachableError,
    get_equivalent_redirect_url,
    get_failure_reason,
    get_proxy_failure_reason,
    get_redirect_target,
)
from crawler.fetch.robots import RobotsRules
from crawler.fetch.sign_out import SIGN_OUT_REASON, is_page_named_sign_out
from crawler.settings import Site, is_loopback
from indexer.util.errors import FormicaryError
from indexer.util.urls import get_url_origin

# Keys of `Request.meta`. A request that a middleware builds from scratch has none of them.
#: True if the request may carry the site's cookies and secret headers.
SEND_CREDENTIALS = "formicary_send_credentials"
#: True if the request needs a session. It is False for the requests that create the session.
REQUIRE_LOGIN = "formicary_require_login"
#: An ExitStack that is closed when the download has ended, including all retries and rewrites.
EXIT_STACK = "formicary_exit_stack"

_FORM_MEDIA_TYPE = "application/x-www-form-urlencoded"


class SiteClient:
    """Sends the requests for one site through Scrapy's downloader middlewares.

    Attributes:
        pending_urls: The URLs that are being downloaded. The crawl has already checked them, so
            the scope and robots.txt middlewares check only other URLs.
        robots: The rules for redirects to an equivalent URL, which this class follows itself.
    """

    def __init__(self, crawler: Crawler, site: Site) -> None:
        self.crawler, self.site = crawler, site
        self.pending_urls = Counter[str]()
        self.robots = RobotsRules()

    @property
    def user_agent(self) -> str:
        settings = self.crawler.settings
        default_headers = settings.getdict("DEFAULT_REQUEST_HEADERS")
        return str(default_headers.get("User-Agent", settings["USER_AGENT"]))

    async def fetch_url(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        max_bytes: int | None = None,
        anonymous: bool = False,
    ) -> Response:
        """GET `url`, without following a redirect to a different URL.

        Cookies and secret headers are omitted if `anonymous` is true or `url` is on another
        server. Raise FetchError if the download fails or the server reports an error.
        """
        send_credentials = not anonymous and is_same_site(self.site.url, url)
        # Without cookies or secrets, the request cannot end the session.
        may_sign_out = (
            send_credentials and self.site.has_credentials and is_page_named_sign_out(url)
        )
        send_credentials = send_credentials and not may_sign_out
        request = self.build_request(url, None, headers, max_bytes, send_credentials)
        request.meta[REQUIRE_LOGIN] = send_credentials
        response = await self.send_request(request, url)
        if may_sign_out and response.status not in (HTTPStatus.OK, HTTPStatus.NOT_MODIFIED):
            raise SkippedError(SIGN_OUT_REASON)
        return response

    async def fetch_with_redirects(self, url: str, max_bytes: int) -> Response:
        """GET `url`, and follow up to MAX_REDIRECTS redirects that stay on the same site."""
        response = await self.fetch_url(url, max_bytes=max_bytes)
        for _ in range(MAX_REDIRECTS):
            target = get_redirect_target(response)
            if not target or not is_same_site(response.url, target):
                break
            response = await self.fetch_url(target, max_bytes=max_bytes)
        return response

    def build_request(
        self,
        url: str,
        form_data: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        max_bytes: int | None = None,
        send_credentials: bool = True,
    ) -> Request:
        """Return a GET request for `url`, or a POST request if URL-encoded `form_data` is given."""
        headers = dict(headers or {})
        if form_data is not None:
            headers |= {
                "Content-Type": _FORM_MEDIA_TYPE,
                "Origin": get_url_origin(url),
                "Referer": url,
            }
        return Request(
            urldefrag(url).url,
            method="GET" if form_data is None else "POST",
            headers=headers,
            body=form_data,
            meta={
                SEND_CREDENTIALS: send_credentials,
                "dont_merge_cookies": not send_credentials,
                "dont_retry": form_data is not None,
                "download_maxsize": max_bytes or self.site.max_bytes,
                "download_timeout": self.site.timeout,
                "proxy": None if is_loopback(url) else _get_proxy_url(url),
                "verbatim_url": True,
            },
        )

    async def send_request(self, request: Request, url: str) -> Response:
        """Download `request`, follow redirects to equivalent URLs, and return a response for `url`.

        The status of a complete 2xx response that has a body is normalized to 200.
        """
        for _ in range(MAX_REDIRECTS + 1):
            response = await self.download_request(request)
            if request.method != "GET" or not (next_url := get_equivalent_redirect_url(response)):
                break
            if next_url == request.url:
                # Some sites set a cookie, and then redirect to the same URL.
                if not (request.meta[SEND_CREDENTIALS] and "Set-Cookie" in response.headers):
                    break
            elif reason := self.robots.get_rejection_reason(next_url):
                raise SkippedError(reason)
            request = request.replace(url=next_url)
        # A browser shows the body of any 2xx response. That of a 206 is incomplete.
        is_success = response.status // 100 == 2 and response.status != HTTPStatus.PARTIAL_CONTENT
        status = HTTPStatus.OK.value if is_success and response.body else response.status
        return response.replace(url=url, status=status)

    async def download_request(self, request: Request) -> Response:
        """Pass a copy of `request` through the middlewares. Raise FetchError if it fails."""
        self.pending_urls[request.url] += 1
        try:
            with ExitStack() as exit_stack:
                response = await self.crawler.engine.download_async(
                    request.replace(meta=request.meta | {EXIT_STACK: exit_stack})
                )
        except FetchError, FormicaryError:
            raise
        except Exception as error:
            raise _convert_exception(error, request) from error
        finally:
            self.pending_urls -= Counter([request.url])
        if reason := get_failure_reason(response):
            raise FetchError(reason)
        # A middleware may have rewritten the URL.
        return response if response.url == request.url else response.replace(url=request.url)


def _convert_exception(error: Exception, request: Request) -> FetchError:
    """Return the FetchError that describes `error`, which the download of `request` raised."""
    match error:
        # Scrapy's own middlewares raise IgnoreRequest only from a decompression limit.
        case exceptions.IgnoreRequest() if not error.__cause__:
            return SkippedError(f"ignored by a middleware: {error}".rstrip(": "))
        case exceptions.IgnoreRequest() | exceptions.DownloadCancelledError():
            return SkippedError(f"larger than {request.meta['download_maxsize']:,} bytes")
        case exceptions.DownloadTimeoutError() | TimeoutError():
            return FetchError(f"no complete answer in {request.meta['download_timeout']:g} s")
        case exceptions.CannotResolveHostError():
            return UnreachableError("the host name was not found. Check its spelling")
        case exceptions.DownloadConnectionRefusedError():
            return UnreachableError(_describe_connection_error(error.__cause__))
        case (
            exceptions.DownloadFailedError()
            | exceptions.ResponseDataLossError()
            | exceptions.DecompressionError()
            | exceptions.UnsupportedURLSchemeError()
        ):
            return FetchError(get_proxy_failure_reason(error) or "a broken or incomplete answer")
        case _:  # raised by a user's middleware or download handler
            return FetchError(f"{type(error).__name__}: {error}")


def _describe_connection_error(error: BaseException | None) -> str:
    """Return the message for the aiohttp connection `error`, with advice on how to fix it."""
    cause = getattr(error, "certificate_error", None) or getattr(error, "os_error", error)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"cannot connect, as its certificate is not trusted ({cause.verify_message.strip('.')})"
            ". For a private authority, name its file in `SSL_CERT_FILE`"
        )
    if isinstance(cause, ssl.SSLError):
        return "cannot connect, as the server does not speak TLS there. Try http instead of https"
    errno = getattr(cause, "errno", None)
    reason = f" ({os.strerror(errno).lower()})" if errno and errno > 0 else ""
    return f"cannot connect{reason}. Check the address, and that its server is running"


def _get_proxy_url(url: str) -> str | None:
    """Return the proxy that the environment sets for `url`, if any.

    As in curl, a proxy without a scheme defaults to http, even for an https `url`.
    """
    parts = urlsplit(url)
    if not (proxy := getproxies().get(parts.scheme)) or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
