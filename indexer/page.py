"""The document model: a crawled page or an imported record."""

from enum import StrEnum

import msgspec

TERM_LEVEL, PAGE_LEVEL = 7, 8


class Section(msgspec.Struct, frozen=True, array_like=True):
    """A line of a page's text that is a heading or a defined term.

    `line` is the index of the line. `level` is 1 to 6 for a heading, `TERM_LEVEL` for a term,
    `PAGE_LEVEL` for an ordinary line that starts a printed page, and 0 if it is unknown.
    """

    line: int
    anchor: str = ""
    level: int = 0


MAX_LINKED_FROM = 16


class PageKind(StrEnum):
    CONTENT = "content"
    LISTING = "listing"  # mostly links to other pages, such as an A to Z index or a tag page
    SOURCE = "source"  # a downloadable file with the same text as another page


class PageSiteMetadata(msgspec.Struct, frozen=True, omit_defaults=True):
    """Page metadata that is derived from the whole site, and can change when the page does not.

    parent: the id of the page's nearest ancestor in the site outline.
    breadcrumbs: the titles of its ancestors, from the root down.
    short_title: its title without the site name.
    common_steps: the number of its breadcrumbs that most of the site shares, such as "Posts".
    is_part: whether it has descendants in the outline.
    lists: the names of the link lists that contain it, such as its tags, shortest list first.
    linked_from: the hashes of up to MAX_LINKED_FROM pages whose main text links to it.
    link_texts: the anchor texts of its inbound links, most frequent first.
    link_weight: its quantized PageRank, scaled so that the site's mean is about 1.
    original: the id of the page that it is a near duplicate of.
    copies: the ids of its near duplicates.
    family: an id shared with its near duplicates and translations; empty if it has none.
    copy_rank: 0 for an original, and higher for less preferred duplicates, such as old versions.
    """

    parent: str = ""
    breadcrumbs: tuple[str, ...] = ()
    short_title: str = ""
    site_name: str = ""
    common_steps: int = 0
    is_part: bool = False
    lists: tuple[str, ...] = ()
    linked_from: tuple[int, ...] = ()
    link_texts: tuple[str, ...] = ()
    link_weight: float = 1.0
    kind: PageKind = PageKind.CONTENT
    original: str = ""
    copies: tuple[str, ...] = ()
    family: str = ""
    copy_rank: int = 0


class Page(msgspec.Struct, frozen=True, omit_defaults=True):
    """A crawled page, whose id is its URL, or an imported record.

    text: the main text, with one block (paragraph, heading, list item, table row) per line.
    language: a lower-case ISO 639 code, or empty if the source declares none.
    site: the seed URL of the site that it was crawled from; empty for a record.
    side_texts: searchable text outside `text`: image alt texts, sentences outside the main article,
        or a record's authors.
    fields: the (name, value) pairs of a record's other columns, which are also searchable.
    published, modified: ISO 8601 dates, or empty.
    """

    id: str
    url: str = ""
    title: str = ""
    text: str = ""
    language: str = ""
    filetype: str = ""
    site: str = ""
    sections: tuple[Section, ...] = ()
    description: str = ""
    side_texts: tuple[str, ...] = ()
    published: str = ""
    modified: str = ""
    placement: PageSiteMetadata = PageSiteMetadata()
    authors: tuple[str, ...] = ()
    fields: tuple[tuple[str, str], ...] = ()

    @property
    def secondary_texts(self) -> list[str]:
        """The side texts and non-empty field values, which are indexed after the description."""
        return [*self.side_texts, *(value for _, value in self.fields if value)]
