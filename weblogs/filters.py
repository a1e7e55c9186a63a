"""Recognizes bots and static assets, and normalizes the paths of page views."""

import re
from functools import lru_cache
from urllib.parse import unquote

_ASSET = re.compile(
    r"\.(css|m?js|map|json|xml|webmanifest|wasm|gif|jpe?g|png|svg|ico|webp|avif|bmp|xbm|tiff?"
    r"|woff2?|ttf|otf|eot)$|^/robots\.txt$|^/\.well-known/",
    re.IGNORECASE,
)
_BOT = re.compile(
    r"(?<!cu)bot\b|bot[/_-]|crawl|spider|slurp|scrap|fetcher|archiver|preview|monitor|uptime|probe"
    r"|healthcheck|headless|lighthouse|externalhit|formicary|prometheus|curl|wget|python|libwww-perl"
    r"|http-?client|okhttp|axios|^java|\+https?:",
    re.IGNORECASE,
)
_ORIGIN = re.compile(r"^https?://[^/]*", re.IGNORECASE)
_INDEX_FILE = re.compile(r"/(index|default)\.(html?|php|aspx?)$", re.IGNORECASE)


@lru_cache(10_000)
def is_bot(user_agent: str) -> bool:
    return bool(_BOT.search(user_agent.replace("+(", " (")))


def is_asset(path: str) -> bool:
    return bool(_ASSET.search(path))


def normalize_page_path(target: str) -> str:
    """Return the normalized path of the request `target`.

    The query is dropped, because it identifies a visitor more often than a page.
    """
    path = re.split("[?#;]", _ORIGIN.sub("", target), maxsplit=1)[0]
    return "/" + "/".join(filter(None, _INDEX_FILE.sub("", unquote(path)).split("/")))
