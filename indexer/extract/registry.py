"""Maps media types to readers. To support a new format, add its reader to `READERS`."""

from collections.abc import Callable

from indexer.extract.delimited_text import read_delimited_text
from indexer.extract.document import Document, Source, UnreadableError
from indexer.extract.html.fragment import read_fragment
from indexer.extract.html.reader import read_html
from indexer.extract.mail import read_mail
from indexer.extract.media_types import (
    CSV,
    HTML,
    HTML_FRAGMENT,
    MAIL,
    MARKDOWN,
    OFFICE_MEDIA_TYPES,
    PDF,
    PLAIN_TEXT,
    RTF,
    TSV,
    XHTML,
    detect_media_type,
)
from indexer.extract.office.reader import read_office
from indexer.extract.pdf import read_pdf
from indexer.extract.plain_text import read_plain_text
from indexer.extract.rich_text import read_rich_text


def _read_markdown(source: Source) -> Document:
    from indexer.extract.markdown import read_markdown  # slow to import, and few sites have any

    return read_markdown(source)


READERS: dict[str, Callable[[Source], Document]] = {
    HTML: read_html,
    XHTML: read_html,
    HTML_FRAGMENT: read_fragment,
    PDF: read_pdf,
    PLAIN_TEXT: read_plain_text,
    MARKDOWN: _read_markdown,
    CSV: read_delimited_text,
    TSV: read_delimited_text,
    MAIL: read_mail,
    RTF: read_rich_text,
    **dict.fromkeys(OFFICE_MEDIA_TYPES, read_office),
}


def extract_document(source: Source) -> Document:
    """Extract the document in `source` with the reader for its detected media type.

    Raise UnreadableError if the type is unsupported or the content is invalid. Use a `ReaderPool`
    for untrusted input.
    """
    media_type = detect_media_type(source)
    if media_type not in READERS:
        raise UnreadableError(f"not a document ({media_type})")
    return READERS[media_type](source)
