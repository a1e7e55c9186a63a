"""Scrapy's settings: Formicary's defaults, overridden by the `scrapy` section of the config."""

from collections.abc import Mapping
from importlib import metadata
from typing import Any

MAX_IN_FLIGHT = 8

# Requests pass through these in ascending order, and responses in descending order. Those below
# 100 complete and delay a request before a user's middleware sees it. Their order matters: a
# repeated request is throttled again, cookies are read after the delay, and the first middleware
# to set a header takes precedence.
_MIDDLEWARES = {
    "crawler.middlewares.login.LoginMiddleware": 10,
    "crawler.middlewares.retry.RetryMiddleware": 20,
    "crawler.middlewares.throttle.ThrottleMiddleware": 30,
    "crawler.middlewares.auth.AuthHeadersMiddleware": 40,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 50,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 60,
    "crawler.middlewares.cookies.CookiesMiddleware": 70,
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": 590,
    "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware": 750,
    # This and the scope guard run last, so that they check the URL that will be sent.
    "crawler.middlewares.robotstxt.RobotsTxtMiddleware": 1_000_001,
}
_FIXED_MIDDLEWARES = {"crawler.middlewares.guard.ScopeGuardMiddleware": 1_000_000}

# No extension or middleware runs unless it is named here or by the user, so there is no telnet
# console or remote control. Only the download handlers for http and https are enabled.
_DEFAULT_SETTINGS: dict[str, Any] = {
    "EXTENSIONS_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
    "DOWNLOAD_HANDLERS": dict.fromkeys(["data", "file", "ftp", "ftps", "s3"])
    | dict.fromkeys(["http", "https"], "crawler.fetch.handler.DownloadHandler"),
    "DOWNLOADER_MIDDLEWARES_BASE": _MIDDLEWARES,
    "DOWNLOADER_MIDDLEWARES": {},
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,  # so that a DecompressionError is retried
    "RETRY_TIMES": 2,
    "RETRY_HTTP_CODES": [429, *range(500, 1000)],
    "RETRY_EXCEPTIONS": [
        "scrapy.exceptions.DecompressionError",
        "scrapy.exceptions.DownloadFailedError",
        "scrapy.exceptions.ResponseDataLossError",
        "scrapy.exceptions.UnsupportedURLSchemeError",
    ],
    "DEFAULT_REQUEST_HEADERS": {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"},
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "CONCURRENT_REQUESTS_PER_DOMAIN": MAX_IN_FLIGHT,
    "RESPONSE_MAX_ACTIVE_SIZE": 0,  # already bounded by the worker count times `max_bytes`
    "LOG_ENABLED": False,
}
# The crawl follows redirects itself, because Scrapy's rules would let them leave the site's scope.
_FIXED_SETTINGS: dict[str, Any] = {
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "TWISTED_REACTOR_ENABLED": False,
}


def validate_scrapy_settings(user_settings: Mapping[str, Any]) -> None:
    """Raise ValueError if one of `user_settings` is lowercase, fixed, or of the wrong type."""
    for name, value in user_settings.items():
        if name != name.upper():
            raise ValueError(f"Scrapy's settings are in capitals: `{name.upper()}`")
        if name in _FIXED_SETTINGS and value != _FIXED_SETTINGS[name]:
            raise ValueError(
                f"The crawler depends on Scrapy's `{name}` being {_FIXED_SETTINGS[name]}"
            )
        if isinstance(_DEFAULT_SETTINGS.get(name), dict) and not isinstance(value, dict):
            raise ValueError(f"Scrapy's `{name}` must be a mapping")


def build_scrapy_settings(user_settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return the defaults with `user_settings` applied. Mappings are merged, not replaced."""
    settings = dict(_DEFAULT_SETTINGS)
    for name, value in user_settings.items():
        settings[name] = settings[name] | value if isinstance(settings.get(name), dict) else value
    settings["DOWNLOADER_MIDDLEWARES"] = settings["DOWNLOADER_MIDDLEWARES"] | _FIXED_MIDDLEWARES
    if not settings.get("USER_AGENT"):
        version = metadata.version("formicary")
        settings["USER_AGENT"] = f"Formicary/{version} (self-hosted search engine)"
    return settings | _FIXED_SETTINGS
