"""The stored columns of a page, and their conversion to the page that is indexed."""

from bisect import bisect_left
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from indexer.page import Page, PageSiteMetadata
from indexer.store.blobs import pack_value, unpack_value
from indexer.util.digest import compute_digest
from indexer.util.urls import get_file_name


class DerivedMetadata(msgspec.Struct, frozen=True, omit_defaults=True):
    """The data about a page that is derived from its whole site, apart from its hidden lines."""

    placement: PageSiteMetadata = PageSiteMetadata()
    hides_description: bool = False
    hidden_side_texts: tuple[str, ...] = ()
    title: str = ""  # the page's heading, if other pages have the same <title>


class PageRow(NamedTuple):
    """The serialized columns that determine the indexed page.

    `page` is a Page, `hidden` the indices of its boilerplate lines, and `derived` a
    DerivedMetadata.
    """

    page: bytes
    hidden: bytes = pack_value([])
    derived: bytes | None = None

    def compute_fingerprint(self) -> int:
        """Return a hash that changes whenever one of the columns does."""
        return compute_digest(*self)

    def to_indexed_page(self) -> Page:
        """Return the page with its boilerplate removed and its derived metadata applied."""
        page = _remove_lines(unpack_value(self.page, Page), unpack_value(self.hidden, list[int]))
        if self.derived is None:
            return page
        derived = unpack_value(self.derived, DerivedMetadata)
        title = derived.title or page.title
        return replace(
            page,
            title=title or next(iter(derived.placement.link_texts), "") or get_file_name(page.url),
            description="" if derived.hides_description else page.description,
            side_texts=tuple(
                text for text in page.side_texts if text not in derived.hidden_side_texts
            ),
            placement=derived.placement,
        )


def _remove_lines(page: Page, line_indices: list[int]) -> Page:
    """Return `page` without the lines at the sorted `line_indices`, renumbering its sections."""
    if not line_indices:
        return page
    removed = set(line_indices)
    lines = (line for index, line in enumerate(page.text.split("\n")) if index not in removed)
    sections = (
        replace(section, line=section.line - bisect_left(line_indices, section.line))
        for section in page.sections
        if section.line not in removed
    )
    return replace(page, text="\n".join(lines), sections=tuple(sections))
