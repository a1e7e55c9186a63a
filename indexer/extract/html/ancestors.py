"""Finds a page's ancestors in its markup: Up link, breadcrumbs, menus and tables of contents."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from resiliparse.parse.html import ElementNode, Node

from indexer.extract.document import collapse_whitespace
from indexer.extract.html.dom import Root, select_elements
from indexer.extract.html.links import Anchor, get_label
from indexer.navigation import Breadcrumb
from indexer.util.urls import is_same_page, resolve_reference

MAX_DEPTH = 12

_UP_LINK = "a[href]:is([rel~=up i], [accesskey=u i])"
_BREADCRUMBS = (
    ":is(nav, div, ol, ul, p, span):is([class*=breadcrumb i], [id*=breadcrumb i], .navpath,"
    " [aria-label*=breadcrumb i], [itemtype$=BreadcrumbList], [typeof=BreadcrumbList], .subpages)"
)
_CURRENT_ITEM = "[aria-current], .active, .current"
_ARROWS = ">»›→"
_MAX_TRAIL_CHARACTERS = 600
_TRAIL_SEARCH_ANCHORS = 40
_MAX_ELEMENTS_BEFORE_SUBLIST = 5  # such as a toggle and a label
_NUMBERING = re.compile(r"[\d.\s]*")


class AncestorFinder:
    """Finds the ancestors of the page at `url`.

    Use it before `extract_main_text`, which removes the navigation from the tree.
    """

    def __init__(
        self, root: Root, url: str, base_url: str, title: str, anchors: list[Anchor]
    ) -> None:
        self._root, self._url, self._base_url, self._anchors = root, url, base_url, anchors
        self._title = title.casefold()

    def find_up_url(self) -> str:
        """Return the URL of the page's Up link (rel=up or accesskey=u), or ""."""
        link = self._root.query_selector(_UP_LINK) if self._root is not None else None
        return self._resolve_href(link)

    def find_breadcrumbs(self, json_ld_crumbs: list[Breadcrumb]) -> list[Breadcrumb]:
        """Return the page's breadcrumbs, root first, without the page itself.

        `json_ld_crumbs` take precedence over a trail in the body.
        """
        trail = json_ld_crumbs or self._find_marked_trail() or self._find_arrow_trail()
        ancestors = list(takewhile(lambda crumb: not self._is_current_page(crumb), trail))
        if len(ancestors) == len(trail) and (
            unlinked_indices := [index for index, crumb in enumerate(trail) if not crumb.url]
        ):
            del ancestors[unlinked_indices[-1] :]  # The last unlinked crumb is the page itself.
        return ancestors[:MAX_DEPTH]

    def find_menu_path(self) -> list[Breadcrumb]:
        """Return the nested list items that enclose the page's link to itself, outermost first."""
        self_links = [
            anchor.element for anchor in self._anchors if is_same_page(anchor.url, self._url)
        ]
        self_links = [link for link in self_links if "#" not in (link.getattr("href") or "")]
        for link in self_links + select_elements(
            self._root, f"li li > a[href='#']:is({_CURRENT_ITEM})"
        ):
            # A list of languages or versions also links to the page, but not by its title.
            shared_words = (
                set(re.findall(r"\w+", get_label(link).casefold())) & self._get_title_words()
            )
            if (
                shared_words
                and _is_whole_item(link)
                and (path := list(self._iter_enclosing_items(link)))
            ):
                return path[::-1]
        return []

    def find_contents_pairs(
        self, text_anchors: list[Anchor]
    ) -> list[tuple[Breadcrumb, Breadcrumb]]:
        """Return a (parent, child) pair for each of `text_anchors` that is a nested list item.

        The link must be the item's only content, and the enclosing item must have a link too.
        """
        pairs = []
        for element, url, text in text_anchors:
            if "#" not in (element.getattr("href") or "") and _is_whole_item(element):
                parent = next(self._iter_enclosing_items(element), None)
                if parent and parent.url:
                    pairs.append((parent, Breadcrumb(text, url)))
        return pairs

    def _find_marked_trail(self) -> list[Breadcrumb]:
        """Return the first trail that its attributes identify as breadcrumbs, or []."""
        for container in select_elements(self._root, _BREADCRUMBS)[:MAX_DEPTH]:
            # DokuWiki's "trace" lists the visitor's recently viewed pages, not ancestors.
            steps = select_elements(container, "li:not(li li)") or select_elements(
                container, "a[href]:not(.trace a)"
            )
            if (
                0 < len(steps) <= MAX_DEPTH
                and len(collapse_whitespace(container.text)) <= _MAX_TRAIL_CHARACTERS
            ):
                crumbs = [
                    crumb for crumb in map(self._build_crumb, steps) if crumb.title or crumb.url
                ]
                if any(crumb.url for crumb in crumbs):
                    return crumbs
        return []

    def _find_arrow_trail(self) -> list[Breadcrumb]:
        """Return the first arrow-separated links near the top, as in Home > Guide > Setup."""
        for element, _, _ in self._anchors[:_TRAIL_SEARCH_ANCHORS]:
            if _is_followed_by_arrow(element) and (line := element.parent_element) is not None:
                links = select_elements(line, "a[href]")[:MAX_DEPTH]
                trail = rf" ?[{_ARROWS}] ?".join(re.escape(get_label(link)) for link in links)
                if len(links) > 1 and re.fullmatch(
                    rf"{trail}( ?[{_ARROWS}].*)?", collapse_whitespace(line.text)
                ):
                    return list(map(self._build_crumb, links))
        return []

    def _iter_enclosing_items(self, link: ElementNode) -> Iterator[Breadcrumb]:
        """Yield a crumb for each list item that encloses the item of `link`, innermost first.

        In a definition list, a term counts as enclosing its definition.
        """
        item = link.closest("li, dt")
        for _ in range(MAX_DEPTH):
            if item is None or (container := item.parent_element) is None:
                return
            if (outer := container.closest("li, dd")) is None:
                return
            item = outer.prev_element if outer.tag == "dd" else outer
            if item is not None and (label_element := _find_item_label(item)) is not None:
                yield self._build_crumb(label_element)

    def _build_crumb(self, step: ElementNode) -> Breadcrumb:
        link = step if step.tag == "a" else step.query_selector("a[href]")
        title = get_label(step if link is None else link).strip("»›→/|· ").removesuffix(" >")
        return Breadcrumb(title, self._resolve_href(link))

    def _resolve_href(self, link: ElementNode | None) -> str:
        return "" if link is None else resolve_reference(link.getattr("href") or "", self._base_url)

    def _is_current_page(self, crumb: Breadcrumb) -> bool:
        return is_same_page(crumb.url, self._url)

    def _get_title_words(self) -> set[str]:
        return set(re.findall(r"\w+", self._title))


def _find_item_label(item: ElementNode) -> ElementNode | None:
    """Return the first child of `item` that has text, if it precedes the nested list."""
    child = item.first_element_child
    for _ in range(_MAX_ELEMENTS_BEFORE_SUBLIST):
        if child is not None and child.tag == "details":
            child = child.first_element_child
        if child is None or _is_list(child):
            return None
        if get_label(child):
            return child
        child = child.next_element
    return None


def _is_whole_item(link: ElementNode) -> bool:
    """Return whether `link` is its nested list item's only text, except numbering and sublists."""
    if (item := link.closest("li li, dd dt")) is None:
        return False
    # Limit the nodes that are read, as this runs once for each link in the item.
    texts = (
        node.text or ""
        for node in islice(_iter_children(item), 2 * _MAX_ELEMENTS_BEFORE_SUBLIST)
        if not _is_list(node)
    )
    return bool(label := get_label(link)) and bool(
        _NUMBERING.fullmatch(collapse_whitespace(" ".join(texts)).replace(label, ""))
    )


def _iter_children(element: ElementNode) -> Iterator[Node]:
    child = element.first_child
    while child is not None:
        yield child
        child = child.next


def _is_list(node: Node) -> bool:
    """Return whether `node` is or contains a <ul> or <ol>."""
    return isinstance(node, ElementNode) and (
        node.tag in ("ul", "ol") or node.query_selector("ul, ol") is not None
    )


def _is_followed_by_arrow(link: ElementNode) -> bool:
    following = link.next
    text = (following.text or "").strip() if following is not None else ""
    return bool(text) and text[0] in _ARROWS
