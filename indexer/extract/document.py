"""The input and output types that all readers share, and whitespace normalization."""

from collections.abc import Iterable

import msgspec

from indexer.navigation import Navigation
from indexer.page import Page, Section

#: The user-agent token that identifies Formicary in robots.txt and in robots meta tags.
PRODUCT_TOKEN = "formicary"
#: Increment this when a reader's output changes, so that stored responses are extracted again.
EXTRACTION_VERSION = 7
MAX_TITLE_CHARACTERS = 500
MAX_CHARACTERS = 10_000_000  # of text per PDF or office file


class UnreadableError(Exception):
    """No document can be extracted from the bytes. The message gives the reason."""


class Selectors(msgspec.Struct, frozen=True):
    """CSS selectors for a page's main text (`keep`) and for elements to remove (`drop`)."""

    keep: str = ""
    drop: str = ""


class Source(msgspec.Struct, frozen=True):
    """The input of a reader.

    `content_type` is an HTTP Content-Type value, and may be empty. Relative links are resolved
    against `url`.
    """

    body: bytes
    content_type: str
    url: str = ""
    selectors: Selectors = Selectors()
    refresh: str = ""  # the value of the Refresh response header

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()

    def decode_html(self) -> str:
        """Decode `body` by its byte order mark, its Content-Type charset, or <meta charset>."""
        from w3lib.encoding import html_to_unicode  # slow to import, and only readers need it

        return html_to_unicode(self.content_type, self.body)[1]

    def decode_plain_text(self) -> str:
        """Decode `body` for a non-HTML format, ignoring any <meta charset> in its content."""
        from frostwork.encoding import autodetect_encoding
        from w3lib.encoding import html_to_unicode, http_content_type_encoding

        charset = http_content_type_encoding(self.content_type) or autodetect_encoding(self.body)
        return html_to_unicode(f"charset={charset}", self.body)[1]


class Document(msgspec.Struct, frozen=True, omit_defaults=True):
    """The output of a reader.

    The first group of fields is shared with `Page`. `title` is empty if the document has none.

    follow_urls:  the URLs that a crawler should request next.
    robots:       the values of the robots meta tags.
    redirect_url: the refresh target, if the page's only purpose is to redirect browsers.
    """

    filetype: str
    title: str
    text: str
    language: str = ""
    sections: tuple[Section, ...] = ()
    description: str = ""
    side_texts: tuple[str, ...] = ()
    published: str = ""
    modified: str = ""
    authors: tuple[str, ...] = ()

    navigation: Navigation = msgspec.field(default_factory=Navigation)
    follow_urls: list[str] = []
    canonical: str = ""
    robots: list[str] = []
    redirect_url: str = ""
    has_scripts: bool = False
    has_password_input: bool = False

    def to_page(self, page_id: str, url: str, site: str = "") -> Page:
        """Return a `Page` with the given identifiers and the fields that both classes have."""
        shared_fields = set(self.__struct_fields__) & set(Page.__struct_fields__)
        return Page(
            page_id, url, site=site, **{name: getattr(self, name) for name in shared_fields}
        )


def collapse_whitespace(text: str | None) -> str:
    """Return `text` stripped, with each run of whitespace replaced by one space."""
    return " ".join((text or "").split())


def normalize_lines(blocks: Iterable[str]) -> list[str]:
    """Return the non-blank `blocks`, each with its whitespace collapsed."""
    return [" ".join(words) for block in blocks if (words := block.split())]
