"""Parses a page's meta tags, link relations and JSON-LD."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
from bs4 import BeautifulSoup
from resiliparse.parse.html import HTMLTree

from indexer.extract.dates import parse_first_date
from indexer.extract.document import PRODUCT_TOKEN, collapse_whitespace
from indexer.extract.html.dom import select_elements
from indexer.navigation import Breadcrumb
from indexer.util.urls import resolve_reference

MAX_DESCRIPTION_CHARACTERS = 1_000

# Browsers move these into the body when a stray tag ends the head early, so look everywhere.
_HEAD_ELEMENTS = (
    "base, meta:not(noscript *), link:is([rel~=up i], [hreflang]), head > link[rel~=canonical i],"
    " script[type='application/ld+json' i]"
)
_PUBLISHED_META_NAMES = (
    "article:published_time",
    "datepublished",
    "dcterms.issued",
    "dc.date",
    "date",
)
_MODIFIED_META_NAMES = (
    "article:modified_time",
    "datemodified",
    "dcterms.modified",
    "og:updated_time",
)
_REFRESH = re.compile(r"\s*+(\d*+)[\d.]*+[\s;,]*(?:url\s*=\s*)?['\"]?([^'\"]*)", re.IGNORECASE)


class Metadata:
    """The metadata of the page at `url`. URLs are absolute, or "" if the page has none."""

    def __init__(self, tree: HTMLTree, url: str) -> None:
        markup = "".join(
            element.outer_html for element in select_elements(tree.document, _HEAD_ELEMENTS)
        )
        self._head = BeautifulSoup(markup, "lxml", multi_valued_attributes=None)
        base = self._head.find("base", href=True)
        self.base_url = (base and resolve_reference(str(base["href"]), url)) or url

        self._meta = defaultdict[str, list[str]](list)
        for tag in self._head.find_all("meta", content=True):
            for attribute in tag.attrs.keys() & {"name", "property", "itemprop", "http-equiv"}:
                self._meta[str(tag[attribute]).lower()].append(str(tag["content"]))
        self._json_ld_objects = [
            node
            for script in self._head.find_all("script")
            for node in _iter_json_ld_objects(script.text)
        ]

    @property
    def description(self) -> str:
        descriptions = map(
            collapse_whitespace, self._get_meta_values("description", "og:description")
        )
        return next(filter(None, descriptions), "")[:MAX_DESCRIPTION_CHARACTERS]

    @property
    def declares_article(self) -> bool:
        return "article" in map(str.lower, self._get_meta_values("og:type"))

    @property
    def robots(self) -> list[str]:
        return self._get_meta_values("robots", PRODUCT_TOKEN)

    @property
    def published(self) -> str:
        return parse_first_date(
            *self._get_meta_values(*_PUBLISHED_META_NAMES),
            *(node.get("datePublished") for node in self._json_ld_objects),
        )

    @property
    def modified(self) -> str:
        return parse_first_date(
            *self._get_meta_values(*_MODIFIED_META_NAMES),
            *(node.get("dateModified") for node in self._json_ld_objects),
        )

    def parse_refresh(self, header: str) -> tuple[float, str]:
        """Return the delay in seconds and the target URL of a refresh, or 0 and "" if absent.

        `header` is the Refresh response header, which takes precedence over the meta tag.
        """
        refresh = _REFRESH.match(header or next(iter(self._get_meta_values("refresh")), ""))
        assert refresh  # every part of the pattern is optional
        return float(refresh[1] or 0), resolve_reference(refresh[2], self.base_url)

    def get_link_url(self, relation: str) -> str:
        """Return the URL of the first <link> whose rel includes `relation`, or ""."""
        return next((url for url, _ in self._iter_links(relation)), "")

    def get_alternates(self) -> dict[str, str]:
        """Return the URLs of the page's translations by lowercase hreflang."""
        return {
            language.lower(): url for url, language in self._iter_links("alternate") if language
        }

    def get_breadcrumbs(self) -> list[Breadcrumb]:
        """Return the items of the schema.org BreadcrumbList, which may end with the page itself."""
        lists = (
            node.get("itemListElement")
            for node in self._json_ld_objects
            if node.get("@type") == "BreadcrumbList"
        )
        steps = next((steps for steps in lists if isinstance(steps, list)), [])
        steps = [step for step in steps if isinstance(step, dict)]
        if all(str(step.get("position")).isdecimal() for step in steps):
            steps.sort(key=lambda step: float(step["position"]))
        return list(map(self._build_crumb, steps))

    def _build_crumb(self, step: dict[str, Any]) -> Breadcrumb:
        """Convert the schema.org ListItem `step` to a crumb."""
        item = step.get("item")
        item = item if isinstance(item, dict) else {"@id": item}
        name, url = step.get("name") or item.get("name"), item.get("@id") or item.get("url")
        return Breadcrumb(
            collapse_whitespace(str(name or "")), resolve_reference(str(url or ""), self.base_url)
        )

    def _get_meta_values(self, *names: str) -> list[str]:
        """Return the content of the meta tags that have one of `names`, in the order of `names`."""
        return [value for name in names for value in self._meta.get(name, ())]

    def _iter_links(self, relation: str) -> Iterator[tuple[str, str]]:
        """Yield the URL and the hreflang of each <link> whose rel includes `relation`."""
        for link in self._head.find_all("link", href=True):
            has_relation = relation in str(link.get("rel", "")).lower().split()
            if has_relation and (url := resolve_reference(str(link["href"]), self.base_url)):
                yield url, str(link.get("hreflang", ""))


def _iter_json_ld_objects(json_ld: str) -> Iterator[dict[str, Any]]:
    """Yield the objects in `json_ld`, including those under "@graph" and "breadcrumb".

    Yield nothing if it is not valid JSON, which is common.
    """
    try:
        pending = [msgspec.json.decode(json_ld)]
    except msgspec.DecodeError, RecursionError:
        return
    for value in pending:
        if isinstance(value, dict):
            yield value
            pending += [value.get("@graph"), value.get("breadcrumb")]
        elif isinstance(value, list):
            pending += value
