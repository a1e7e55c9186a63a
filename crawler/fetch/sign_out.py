"""Recognizes sign-out links, which a crawl with credentials must not follow."""

import re

from indexer.util.urls import get_root_url

SIGN_OUT_REASON = "a sign-out link"

_SIGN_OUT = r"(?:user)?(?:log|sign)[-_ ]?(?:out|off)|abmelden|d[ée]connexion|cerrar[-_ ]sesi[óo]n"
_SIGN_OUT_URL = re.compile(
    rf"(?:[/=:?&]|%3A)(?:{_SIGN_OUT})(?:_?user)?(?:\.\w+|/)?(?:$|[?&=;])", re.IGNORECASE
)
_SIGN_OUT_PAGE_NAME = re.compile(
    r"(?!.*special(?::|%3A))"  # MediaWiki's namespace of actions
    r"(?:[^?]*\?(?:id|title|page)=(?:[^&]*(?:[/:]|%3A))?|[^?]+(?:[/:]|%3A))"
    rf"(?:{_SIGN_OUT})(?:\.html?|\.md|/)?",
    re.IGNORECASE,
)
_SIGN_OUT_TEXT = re.compile(rf"\W*(?:se )?(?:{_SIGN_OUT})\W*(?:\(.*\))?", re.IGNORECASE)


def is_sign_out_url(url: str) -> bool:
    """Return whether a path segment or a parameter of `url` is a word such as "logout"."""
    return bool(_SIGN_OUT_URL.search(url))


def is_sign_out_text(anchor_text: str) -> bool:
    """Return whether `anchor_text` is a phrase such as "Log out" or "Sign out (name)"."""
    return bool(_SIGN_OUT_TEXT.fullmatch(anchor_text[:100].strip()))


def is_page_named_sign_out(url: str) -> bool:
    """Return whether `url` has a word such as "logout" where a wiki has the name of a page."""
    return bool(_SIGN_OUT_PAGE_NAME.fullmatch(url.removeprefix(get_root_url(url))))
