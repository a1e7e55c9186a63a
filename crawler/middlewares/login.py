"""Signs in through a site's own form, and signs in again whenever the session has expired."""

import asyncio
import re
from functools import cached_property
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import lxml.html
from lxml.etree import LxmlError
from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from w3lib.html import get_base_url

from crawler.discovery.scope import is_same_site
from crawler.errors import CredentialsError
from crawler.fetch.client import REQUIRE_LOGIN, SiteClient
from crawler.fetch.responses import (
    AUTH_FAILURE_STATUSES,
    MAX_REDIRECTS,
    REDIRECT_STATUSES,
    FetchError,
    get_failure_reason,
    get_header,
    get_location,
    is_html,
)
from crawler.fetch.sign_out import SIGN_OUT_REASON, is_sign_out_text, is_sign_out_url
from crawler.middlewares.auth import read_secret
from crawler.middlewares.base import SiteMiddleware
from indexer.extract.document import Source
from indexer.util.errors import FormicaryError
from indexer.util.urls import normalize_url, strip_query

_MAX_ATTEMPTS = 4  # per URL, if sessions keep expiring
# Keys of `Request.meta`.
_ORIGINAL_REQUEST = "formicary_login_request"
_SESSION_NUMBER = "formicary_login_session"
_ATTEMPT_NUMBER = "formicary_login_attempt"

_UTF_8_PARSER = lxml.html.HTMLParser(encoding="utf-8")
_SUBMIT_BUTTONS = ".//input[@type='submit'] | .//button[not(@type) or @type='submit']"
# For a signed-in user, a GET request for such a URL can have side effects.
_ACTION_URL = re.compile(
    r"[?&](?:\w*(?:token|nonce|csrf)\w*|sectok|sesskey)=|[?&](?:action|veaction|do)="
    r"(?:edit|delete|remove|revert|rollback|(?:un)?(?:watch|protect|subscribe)|purge|admin|profile)"
    r"|/\d+/(?:delete|remove|destroy|edit)/?(?:$|\?)",
    re.IGNORECASE,
)


class SignInPageError(FetchError):
    """A URL returns the sign-in page even with a new session."""

    def __init__(self) -> None:
        super().__init__("it asks to sign in, though the crawler just has")


class LoginMiddleware(SiteMiddleware):
    """Submits the site's `login` form before the first request, and after a session has expired.

    A request whose response shows an expired session is repeated with the new session.
    """

    def __init__(self, client: SiteClient) -> None:
        if not (login := client.site.login):
            raise NotConfigured
        super().__init__(client)
        self._variable_by_field = login.fields_env
        self._login_url = normalize_url(login.url, self.site.url) or self.site.url
        self._landing_url = self.site.url
        self._session_number = 0
        self._sign_in_lock = asyncio.Lock()
        self._sign_in_error: FormicaryError | FetchError | None = None
        self._sign_out_urls: set[str] = set()
        # Whether signed-in pages have a sign-out link in place of the sign-in link.
        self._links_show_session = False

    @cached_property
    def _field_values(self) -> dict[str, str]:
        return {name: read_secret(variable) for name, variable in self._variable_by_field.items()}

    async def process_request(self, request: Request) -> None:
        # A retried or rewritten request has been here already. It must not wait for a sign-in,
        # because it may hold a throttle slot that the sign-in needs.
        if request.meta.get(REQUIRE_LOGIN) and _ORIGINAL_REQUEST not in request.meta:
            await self._refresh_session(expired_session_number=0)
            request.meta[_SESSION_NUMBER] = self._session_number
            request.meta[_ORIGINAL_REQUEST] = request.copy()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        original: Request | None = request.meta.get(_ORIGINAL_REQUEST)
        if not original or get_failure_reason(response):
            return response
        if not self._is_signed_out(response.replace(url=original.url)):
            return response
        attempt_number = original.meta.get(_ATTEMPT_NUMBER, 1)
        if attempt_number == 1 or not await self._is_session_valid():
            await self._refresh_session(original.meta[_SESSION_NUMBER])
            if attempt_number < _MAX_ATTEMPTS:
                return original.replace(meta=original.meta | {_ATTEMPT_NUMBER: attempt_number + 1})
        if response.status in AUTH_FAILURE_STATUSES:
            return response
        raise SignInPageError

    def get_rejection_reason(self, url: str) -> str | None:
        """Return why a signed-in crawl must not request `url`, or None if it may."""
        if url in self._sign_out_urls or is_sign_out_url(url):
            return SIGN_OUT_REASON
        if self._is_sign_in_url(url):
            return "the sign-in page"
        return "a link that may change the site" if _ACTION_URL.search(url) else None

    async def _is_session_valid(self) -> bool:
        """Request the landing page to test the session, which other requests may have ended."""
        return not self._is_signed_out(await self._fetch_with_redirects(self._landing_url))

    async def _refresh_session(self, expired_session_number: int) -> None:
        """Sign in, unless another request has already replaced session `expired_session_number`.

        Session 0 is the state before the first sign-in. After a failure, every call raises the
        same error, so that a wrong password is submitted only once.
        """
        async with self._sign_in_lock:
            if self._sign_in_error:
                raise self._sign_in_error
            if self._session_number != expired_session_number:
                return
            try:
                await self._submit_form(self._field_values, is_first=not expired_session_number)
            except (FormicaryError, FetchError) as error:
                self._sign_in_error = error
                raise
            self._session_number += 1

    async def _submit_form(self, field_values: dict[str, str], is_first: bool) -> None:
        """Submit the sign-in form with `field_values`. Raise CredentialsError if it rejects them.

        A page without the form is an error only if this is the first sign-in (`is_first`).
        """
        form_page = await self._fetch_with_redirects(self._login_url)
        if (form := self._find_login_form(_parse_html(form_page))) is None:
            if is_first:
                raise FormicaryError(self._describe_missing_form(form_page))
            return  # The session is still valid.
        action_url = urljoin(form.base_url or form_page.url, form.get("action") or form_page.url)
        if not is_same_site(self.site.url, action_url):
            raise FormicaryError(
                f"its sign-in form would send the password to {strip_query(action_url)}"
            )
        landing_page = await self._fetch_with_redirects(
            action_url, _encode_form(form, field_values)
        )
        tree = _parse_html(landing_page)
        has_sign_out, has_sign_in = self._scan_links(tree)
        is_rejected = (
            landing_page.status in AUTH_FAILURE_STATUSES or self._find_login_form(tree) is not None
        )
        self._links_show_session |= has_sign_out and not has_sign_in
        self._landing_url = self.site.url if landing_page.url == action_url else landing_page.url
        # A rejection may be a page with only a link to try again.
        if is_rejected or not (has_sign_out or await self._is_session_valid()):
            variables = ", ".join(self.site.secret_variables)
            raise CredentialsError(f"its sign-in form does not accept the values in {variables}")

    async def _fetch_with_redirects(self, url: str, form_data: bytes | None = None) -> Response:
        """GET `url`, or POST `form_data` to it, and follow same-site redirects except sign-outs."""
        for _ in range(MAX_REDIRECTS + 1):
            request = self.client.build_request(url, form_data)
            response = await self.client.send_request(request, url)
            url = urljoin(url, get_location(response))
            is_allowed = is_same_site(self.site.url, url) and not is_sign_out_url(url)
            if response.status not in REDIRECT_STATUSES or not is_allowed:
                break
            form_data = form_data if response.status >= HTTPStatus.TEMPORARY_REDIRECT else None
        return response

    def _is_signed_out(self, response: Response) -> bool:
        """Return whether `response` is what the site serves to a visitor without a session."""
        if response.status in REDIRECT_STATUSES:
            return self._is_sign_in_url(normalize_url(get_location(response), response.url) or "")
        tree = _parse_html(response)
        has_sign_out, has_sign_in = self._scan_links(tree)
        # A wiki may show only "Please sign in", with a link.
        is_anonymous_view = self._links_show_session and has_sign_in and not has_sign_out
        has_form = not has_sign_out and self._find_login_form(tree) is not None
        return response.status in AUTH_FAILURE_STATUSES or has_form or is_anonymous_view

    def _is_sign_in_url(self, url: str) -> bool:
        """Return whether `url` is the sign-in page, with or without additional parameters."""
        login, other = urlsplit(self._login_url), urlsplit(url)
        is_distinct_from_seed = bool(login.query) or (
            strip_query(self._login_url) != strip_query(self.site.url)
        )
        has_same_path = login.path.rstrip("/") == other.path.rstrip("/")
        has_parameters = set(parse_qsl(login.query)) <= set(parse_qsl(other.query))
        return is_distinct_from_seed and has_same_path and has_parameters

    def _find_login_form(self, tree: Any) -> Any:
        """Return the first form in the lxml `tree` that has every configured field, or None."""
        field_names = set(self._variable_by_field)
        return next((form for form in tree.forms if field_names <= set(form.inputs.keys())), None)

    def _scan_links(self, tree: Any) -> tuple[bool, bool]:
        """Return whether `tree` has a sign-out link, and whether it has a sign-in link.

        The sign-out URLs are recorded for `get_rejection_reason`.
        """
        has_sign_out = has_sign_in = False
        for link in tree.iterfind(".//a[@href]"):
            url = normalize_url(link.get("href"), tree.base_url) or ""
            if is_sign_out_url(url) or is_sign_out_text(link.text_content()):
                has_sign_out = True
                self._sign_out_urls |= {url} - {normalize_url(tree.base_url)}
            has_sign_in |= self._is_sign_in_url(url)
        return has_sign_out, has_sign_in

    def _describe_missing_form(self, form_page: Response) -> str:
        """Return an error message that lists the configured fields and those of `form_page`."""
        forms = _parse_html(form_page).forms
        names = [name for form in forms for name in form.inputs.keys()]  # noqa: SIM118
        detail = (
            f"It has the fields {', '.join(dict.fromkeys(names))}"
            if names
            else f"It has no form (HTTP {form_page.status})"
        )
        expected_names = ", ".join(self._variable_by_field)
        return f"{self._login_url} has no form with the fields {expected_names}. {detail}"


def _encode_form(form: Any, field_values: dict[str, str]) -> bytes:
    """URL-encode the other fields of `form`, `field_values`, and its first submit button."""
    defaults = [(name, value) for name, value in form.form_values() if name not in field_values]
    buttons = [
        (button.get("name"), button.get("value", ""))
        for button in form.xpath(_SUBMIT_BUTTONS)[:1]
        if button.get("name")
    ]
    return urlencode([*defaults, *field_values.items(), *buttons]).encode()


def _parse_html(response: Response) -> Any:
    """Return the lxml tree of `response`, with `base_url` set. It is empty unless it is HTML."""
    body = response.body if is_html(response) else b""
    markup = Source(body, get_header(response, "Content-Type")).decode_html()
    base_url = get_base_url(markup, response.url)
    try:
        return lxml.html.document_fromstring(
            markup.encode(errors="replace"), _UTF_8_PARSER, base_url=base_url
        )
    except LxmlError:
        return lxml.html.document_fromstring("<p>", base_url=base_url)
