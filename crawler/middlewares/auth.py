"""Adds the secret headers of a site's `auth_env` and `headers_env` settings."""

import os
from functools import cached_property

from scrapy import Request
from w3lib.http import basic_auth_header

from crawler.discovery.scope import is_same_site
from crawler.fetch.client import SEND_CREDENTIALS
from crawler.middlewares.base import SiteMiddleware
from indexer.util.errors import FormicaryError


class AuthHeadersMiddleware(SiteMiddleware):
    """Adds the secret headers to requests for the site's own server, unless they are anonymous."""

    @cached_property
    def _secret_headers(self) -> dict[str, str]:
        # Read on first use, so that an unset variable fails this site's crawl and no other.
        headers = {
            name.title(): read_secret(variable) for name, variable in self.site.headers_env.items()
        }
        if self.site.auth_env:
            user, _, password = read_secret(self.site.auth_env).partition(":")
            headers["Authorization"] = basic_auth_header(user, password, "utf-8").decode()
        return headers

    def process_request(self, request: Request) -> None:
        if (
            self._secret_headers
            and request.meta.get(SEND_CREDENTIALS)
            and is_same_site(self.site.url, request.url)
        ):
            for name, value in self._secret_headers.items():
                request.headers.setdefault(name, value)


def read_secret(variable: str) -> str:
    """Return the stripped value of the environment `variable`. Raise FormicaryError if unset."""
    if variable not in os.environ:
        raise FormicaryError(f"the environment variable {variable} is not set")
    return os.environ[variable].strip()
