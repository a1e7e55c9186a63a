"""Extracts a page's links and their anchor texts."""

from typing import NamedTuple

from resiliparse.parse.html import ElementNode

from indexer.extract.document import collapse_whitespace
from indexer.extract.html.dom import Root, select_elements
from indexer.navigation import Link
from indexer.util.urls import make_link_resolver

MAX_LINK_CHARACTERS = 200

_PAGE_LINK_SELECTOR = "a[href]:not([href^='#']), a[data-hash-route]"
_MAX_ROUTE_CHARACTERS = 500


class Anchor(NamedTuple):
    """An <a> element, with its absolute URL and its anchor text."""

    element: ElementNode
    url: str
    text: str


def find_anchors(root: Root, base_url: str) -> list[Anchor]:
    """Return the links under `root` that resolve to web URLs, in document order."""
    resolve, anchors = make_link_resolver(base_url), []
    for element in select_elements(root, _PAGE_LINK_SELECTOR):
        url = resolve(element.getattr("href") or "")
        # The renderer sets this attribute. A query in a hash route is a position within the page.
        if (route := element.getattr("data-hash-route") or "").startswith(("#/", "#!")):
            route = route.partition("?")[0][:_MAX_ROUTE_CHARACTERS]
            url = (url or base_url.partition("#")[0]) + (route if route.strip("#!/") else "")
        if url:
            anchors.append(Anchor(element, url, " ".join((element.text or "").split())))
    return anchors


def find_follow_urls(root: Root, anchors: list[Anchor], base_url: str) -> list[str]:
    """Return the URLs of `anchors` without rel=nofollow, then those of image maps and frames.

    Query parameters keep their original order and spelling.
    """
    nofollow_elements, resolve = (
        set(select_elements(root, "a[rel~=nofollow i]")),
        make_link_resolver(base_url, keep_query_order=True),
    )
    followed = (
        [anchor for anchor in anchors if anchor.element not in nofollow_elements]
        if nofollow_elements
        else anchors
    )
    urls = [
        resolve(link.getattr("href") or "") if "&" in url and "#" not in url else url
        for link, url, _ in followed
    ]
    area_and_frame_elements = select_elements(root, "area[href], frame[src], iframe[src]")
    return urls + [
        resolve(element.getattr("href") or element.getattr("src") or "")
        for element in area_and_frame_elements
    ]


def filter_anchors(anchors: list[Anchor], root: Root) -> list[Anchor]:
    """Return the `anchors` whose elements are still under `root`."""
    elements = set(select_elements(root, _PAGE_LINK_SELECTOR))
    return [anchor for anchor in anchors if anchor.element in elements]


def build_distinct_links(anchors: list[Anchor], text_anchors: list[Anchor]) -> list[Link]:
    """Return one link per distinct URL and text, flagged if it is among `text_anchors`."""
    is_in_text_by_link = dict.fromkeys(((url, text) for _, url, text in anchors), False)
    is_in_text_by_link.update(((url, text), True) for _, url, text in text_anchors)
    return [
        Link(url, text[:MAX_LINK_CHARACTERS], is_in_text)
        for (url, text), is_in_text in is_in_text_by_link.items()
    ]


def get_label(element: ElementNode) -> str:
    """Return the text of `element` on one line, truncated to `MAX_LINK_CHARACTERS`."""
    return collapse_whitespace(element.text)[:MAX_LINK_CHARACTERS]
