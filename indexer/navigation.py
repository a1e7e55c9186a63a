"""Navigation data that is extracted from one page's markup. All URLs are absolute."""

import msgspec


class Link(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A hyperlink. `in_text` is False if it is outside the main text, as in a menu or footer."""

    url: str
    text: str
    in_text: bool


class Breadcrumb(msgspec.Struct, frozen=True, array_like=True):
    """One ancestor of a page. `url` is empty for a site section that has no page of its own."""

    title: str
    url: str = ""


class Navigation(msgspec.Struct, frozen=True, omit_defaults=True):
    """The per-page input from which a site's structure is derived.

    links: the page's distinct (URL, anchor text) pairs.
    up: the URL that the page declares as its parent.
    breadcrumbs: its ancestors according to its breadcrumb trail, from the root down.
    menu_path: its ancestors according to its position in its own nested menu.
    contents: the (parent, child) pairs of the nested link lists in its main text.
    alternates: the URLs of its translations, by language code.
    linked_characters: the number of characters of its text that are links to other pages.
    is_text_marked: whether the markup identifies the main text, as <main> does.
    headings: its first top-level headings, which are candidates to replace its title.
    """

    links: list[Link] = []
    up: str = ""
    breadcrumbs: list[Breadcrumb] = []
    menu_path: list[Breadcrumb] = []
    contents: list[tuple[Breadcrumb, Breadcrumb]] = []
    alternates: dict[str, str] = {}
    linked_characters: int = 0
    is_text_marked: bool = False
    headings: list[str] = []
