"""Keeps a site's cookies in memory for the duration of one crawl."""

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from crawler.fetch.client import SEND_CREDENTIALS, SiteClient
from crawler.middlewares.base import SiteMiddleware


class CookiesMiddleware(SiteMiddleware):
    """Sends and stores cookies with Scrapy's CookieJar, except for anonymous requests.

    Scrapy's own CookiesMiddleware is unsuitable. It discards a Cookie header from `headers_env`,
    and it downloads the Public Suffix List from a third party when it receives a cookie.
    """

    def __init__(self, client: SiteClient) -> None:
        if not client.crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(client)
        self.jar = CookieJar()

    def process_request(self, request: Request) -> None:
        if request.meta.get(SEND_CREDENTIALS):
            self.jar.add_cookie_header(request)  # An existing Cookie header is kept.

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.get(SEND_CREDENTIALS) and "Set-Cookie" in response.headers:
            self.jar.extract_cookies(response, request)
        return response
