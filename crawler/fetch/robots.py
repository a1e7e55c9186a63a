"""Parses robots.txt (RFC 9309), the robots meta tag and the X-Robots-Tag header."""

import re
from collections.abc import Iterable

from protego import Protego

from indexer.extract.document import PRODUCT_TOKEN

DISALLOWED_REASON = "forbidden by robots.txt"

_OBEYED_DIRECTIVES = {"noindex", "nofollow", "none"}
_USER_AGENT = re.compile(
    r"^([ \t]*user[- ]?agent[ \t:]+)(\*(?![^\s#])|[a-z_-]*).*", re.IGNORECASE | re.MULTILINE
)
# Commas, semicolons and spaces all separate tokens. In X-Robots-Tag, `agent:` addresses the
# directives after it to one crawler.
_DIRECTIVE_TOKEN = re.compile(
    r"""
    (?:max[\w-]*+|unavailable[_-]after) \s*+ [:=] \s*+ (?!noindex|nofollow) [^\s,;]*  # with a value
    | (?P<agent>[a-z][\w-]*+) (?:/[\d.]++)? \s*+ : (?=\s*+[a-z])
    | (?P<directive>[\w-]+)
    """,
    re.VERBOSE,
)


class RobotsRules:
    """The rules that the robots.txt `body` sets for the product token `agent`.

    Attributes:
        is_html: Whether the server returned an HTML page in place of robots.txt.
        crawl_delay: The Crawl-delay in seconds, or 0 if there is none.
        sitemaps: The URLs in the Sitemap lines.
    """

    def __init__(self, body: bytes = b"", agent: str = PRODUCT_TOKEN) -> None:
        def normalize_user_agent(line: re.Match[str]) -> str:
            # Protego matches parts of names, but only the whole product token counts (2.2.1).
            token = line[2].lower()
            return line[1] + (
                PRODUCT_TOKEN if token == agent.lower() else "*" if token == "*" else "-"
            )

        text = body.decode("utf-8-sig", errors="ignore").replace("\r", "\n")
        self._rules = Protego.parse(_USER_AGENT.sub(normalize_user_agent, text))
        self.is_html = is_html_body(body)
        self.crawl_delay = self._rules.crawl_delay(PRODUCT_TOKEN) or 0
        self.sitemaps = list(self._rules.sitemaps)

    def get_rejection_reason(self, url: str) -> str | None:
        """Return DISALLOWED_REASON if the rules disallow `url`, and None otherwise."""
        return None if self._rules.can_fetch(url, PRODUCT_TOKEN) else DISALLOWED_REASON


def is_html_body(body: bytes) -> bool:
    """Return whether `body`, which should be robots.txt or a sitemap, starts like an HTML page."""
    return bool(re.search(rb"<(!doctype html|html|body)[\s>]", body[:1000], re.IGNORECASE))


def parse_directives(values: Iterable[str]) -> set[str]:
    """Return the directives, such as `noindex`, that apply to this crawler.

    `values` are the values of X-Robots-Tag headers or of robots meta tags.
    """
    applicable: set[str] = set()
    for value in values:
        agent = PRODUCT_TOKEN
        for token in _DIRECTIVE_TOKEN.finditer(value.lower()):
            agent = token["agent"] or agent
            if agent in (PRODUCT_TOKEN, "robots") and token["directive"] in _OBEYED_DIRECTIVES:
                applicable.add(token["directive"])
    return applicable | {"noindex", "nofollow"} if "none" in applicable else applicable
