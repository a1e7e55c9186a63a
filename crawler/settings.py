"""The settings of one entry of `sites` in the configuration."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote_to_bytes, urljoin, urlsplit

import msgspec
from msgspec import Meta

from indexer.extract.document import EXTRACTION_VERSION
from indexer.util.digest import compute_digest
from indexer.util.urls import FILE_SCHEME, get_page_key, get_url_host

DEFAULT_DELAY_SECONDS = 0.5
SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
PATH_PREFIX_PATTERN = re.compile(r"/(?!/)|~|\.\.?(/|$)")

VariableName = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
HeaderName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+$")]


class LoginForm(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An HTML login form that is submitted before the crawl."""

    url: Annotated[str, Meta(description="The URL of the page with the login form.")]
    fields_env: Annotated[
        dict[str, VariableName],
        Meta(description="The environment variable that holds each form field.", min_length=1),
    ]


class Site(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A web site or a directory to crawl. Construction raises ValueError for invalid settings."""

    url: Annotated[
        str, Meta(description="The seed URL. The crawl stays on its host, port and directory.")
    ] = ""
    recrawl: Annotated[
        str,
        Meta(
            description="How often `serve` recrawls the site, as in `30m`, `12h`, `1d` or `never`.",
            pattern=r"^([1-9][0-9]{0,8}[smhdw]|never)$",
        ),
    ] = "1d"
    delay: Annotated[
        Annotated[float, Meta(ge=0, le=3600)] | None,
        Meta(description="Minimum seconds between requests. Default: 0.5, or 0 on loopback."),
    ] = None
    include: Annotated[
        tuple[str, ...],
        Meta(description="Regular expressions. If any are given, a URL must match one."),
    ] = ()
    exclude: Annotated[
        tuple[str, ...],
        Meta(description="Regular expressions. A URL that matches one is not fetched."),
    ] = ()
    max_depth: Annotated[int, Meta(description="Maximum link depth from the seed.", ge=0)] = 200
    max_pages: Annotated[int, Meta(description="Maximum URLs fetched in a crawl.", ge=1)] = 100_000
    max_variants: Annotated[
        int,
        Meta(description="Maximum links with several parameters from a path to itself.", ge=0),
    ] = 200
    max_bytes: Annotated[
        int, Meta(description="Maximum response size, after decompression.", ge=1, le=1 << 30)
    ] = 20_000_000
    timeout: Annotated[
        float, Meta(description="Maximum seconds to download or parse a page.", gt=0, le=3600)
    ] = 30
    keep: Annotated[
        str, Meta(description="CSS selector of the main text, on pages where it matches.")
    ] = ""
    drop: Annotated[str, Meta(description="CSS selector of what to leave out of the text.")] = ""
    auth_env: Annotated[
        VariableName | None,
        Meta(description="Environment variable that holds `user:password` for basic auth."),
    ] = None
    headers_env: Annotated[
        dict[HeaderName, VariableName],
        Meta(description="Request headers, each with the environment variable that holds it."),
    ] = {}
    name: Annotated[
        str,
        Meta(
            description="The name for filters and `site:`. Default: the site's own title.",
            max_length=80,
            pattern=r'^[^"\n]*$',
        ),
    ] = ""
    public: Annotated[
        bool | None,
        Meta(description="Whether anyone may search it. Default: web sites without credentials."),
    ] = None

    path: Annotated[str, Meta(description="A directory to crawl, instead of `url`.")] = ""
    base_url: Annotated[
        str,
        Meta(description="The URL at which `path` is served.", pattern=r"^(https?://\S+)?$"),
    ] = ""
    render: Annotated[bool, Meta(description="Whether to run its pages' scripts.")] = False
    render_hosts: Annotated[
        tuple[str, ...], Meta(description="Other hosts or URL prefixes that scripts may fetch.")
    ] = ()
    login: LoginForm | None = None

    def __post_init__(self) -> None:
        self._normalize_location()
        if self.path and (self.render or self.has_credentials):
            raise ValueError("`render` and credentials do not apply to a directory")
        if self.base_url and not self.path:
            raise ValueError("`base_url` applies only to a directory")
        if self.login:
            login_host = get_url_host(urljoin(self.url, self.login.url))
            if login_host.removeprefix("www.") != get_url_host(self.url).removeprefix("www."):
                raise ValueError("The `url` of `login` must be on the site's own host")
        for render_host in self.render_hosts:
            normalize_seed_url(render_host)
        for pattern in self.include + self.exclude:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from error

    def _normalize_location(self) -> None:
        """Normalize `url` and `path`. A directory gets both, whichever of them was given."""
        path, url = self.path, self.url.strip()
        if url.startswith(FILE_SCHEME):
            path = os.fsdecode(unquote_to_bytes(urlsplit(url).path))
        elif url and path:
            raise ValueError("A site has a `url` or a `path`, not both")
        elif not (url or path):
            raise ValueError("A site needs a `url` or a `path`")
        if path:
            path = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 - these never raise
        url = Path(path).as_uri().rstrip("/") + "/" if path else normalize_seed_url(url)
        msgspec.structs.force_setattr(self, "path", path)
        msgspec.structs.force_setattr(self, "url", url)

    @property
    def recrawl_seconds(self) -> int | None:
        """The `recrawl` interval in seconds, or None for `never`."""
        if self.recrawl == "never":
            return None
        return int(self.recrawl[:-1]) * SECONDS_PER_UNIT[self.recrawl[-1]]

    @property
    def key(self) -> str:
        """A key that is equal for equivalent seed URLs, such as /docs and /docs/."""
        return get_page_key(
            re.sub(r"^(http://[^/]*):80(?=/)|^(https://[^/]*):443(?=/)", r"\1\2", self.url)
        )

    @property
    def secret_variables(self) -> list[str]:
        """The names of the environment variables that hold the site's credentials."""
        fields = self.login.fields_env.values() if self.login else ()
        return [*filter(None, [self.auth_env]), *self.headers_env.values(), *fields]

    @property
    def has_credentials(self) -> bool:
        return bool(self.secret_variables)

    @property
    def is_public(self) -> bool:
        """The value of `public`, which defaults to True only for a web site without credentials."""
        return not (self.has_credentials or self.path) if self.public is None else self.public

    @property
    def extraction_key(self) -> int:
        """A digest of the extractor version and the settings that affect parsing a response."""
        return compute_digest(EXTRACTION_VERSION, self.keep, self.drop, self.max_bytes)

    @property
    def delay_seconds(self) -> float:
        """The value of `delay`, or its default for the site's host."""
        if self.delay is not None:
            return self.delay
        return 0 if is_loopback(self.url) else DEFAULT_DELAY_SECONDS


def normalize_seed_url(user_input: str) -> str:
    """Return the absolute URL for input such as `example.org/docs/` or `localhost:8000`.

    The scheme defaults to https, or to http for a loopback host or a port other than 443. Raise
    ValueError if the URL is malformed, has a user name, or is not http or https.
    """
    user_input = user_input.strip()
    try:
        parts = urlsplit(user_input if "://" in user_input else f"//{user_input}")
        host, port = parts.hostname or "", parts.port
    except ValueError as error:
        raise ValueError(f"{user_input!r} is not a web address: {error}") from error
    if parts.username is not None:
        raise ValueError(f"The URL of {host} contains a user name; use `auth_env` instead")
    defaults_to_http = is_loopback(f"//{parts.netloc}") or port not in (None, 443)
    scheme = parts.scheme or ("http" if defaults_to_http else "https")
    if scheme not in ("http", "https") or not re.fullmatch(r"[\w:][\w.:-]*", host):
        raise ValueError(f"{user_input!r} is not an http or https address")
    return parts._replace(
        scheme=scheme, netloc=parts.netloc.lower(), path=parts.path or "/", fragment=""
    ).geturl()


def is_directory_argument(user_input: str) -> bool:
    """Return whether `user_input` is a directory path rather than a URL.

    A bare name with a dot is a host name, even if a directory, such as a mirror, has that name.
    """
    first_segment = user_input.partition("/")[0]
    is_relative_directory = (
        first_segment != "localhost"
        and not re.search("[.:]", first_segment)
        and Path(first_segment).is_dir()
    )
    return bool(PATH_PREFIX_PATTERN.match(user_input) or (user_input and is_relative_directory))


def is_loopback(url: str) -> bool:
    """Return whether the host of `url` is a loopback address or a `localhost` name."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
