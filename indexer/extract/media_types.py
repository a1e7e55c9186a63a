"""Media type constants, and content sniffing for a missing or incorrect Content-Type."""

import codecs
import io
import re
import zipfile
from contextlib import suppress
from functools import cache
from importlib.util import find_spec

from indexer.extract.document import Source

HTML, XHTML = "text/html", "application/xhtml+xml"
#: Text that contains markup. Unlike a full page, it has no head and no navigation.
HTML_FRAGMENT = "text/x-html-fragment"
PDF, PLAIN_TEXT, BINARY = "application/pdf", "text/plain", "application/octet-stream"
MARKDOWN, MAIL = "text/markdown", "message/rfc822"
CSV, TSV, RTF = "text/csv", "text/tab-separated-values", "application/rtf"
DOCX, PPTX, XLSX = (
    f"application/vnd.openxmlformats-officedocument.{subtype}"
    for subtype in (
        "wordprocessingml.document",
        "presentationml.presentation",
        "spreadsheetml.sheet",
    )
)
ODT, ODP, ODS = (
    f"application/vnd.oasis.opendocument.{subtype}"
    for subtype in ("text", "presentation", "spreadsheet")
)
OFFICE_MEDIA_TYPES = (DOCX, PPTX, XLSX, ODT, ODP, ODS)
MEDIA_TYPE_BY_EXTENSION = {
    **dict.fromkeys([".html", ".htm"], HTML),
    **dict.fromkeys([".md", ".markdown"], MARKDOWN),
    **dict.fromkeys([".txt", ".text", ".rst"], PLAIN_TEXT),
    **dict(
        zip([".docx", ".pptx", ".xlsx", ".odt", ".odp", ".ods"], OFFICE_MEDIA_TYPES, strict=True)
    ),
    ".xhtml": XHTML,
    ".pdf": PDF,
    ".csv": CSV,
    ".tsv": TSV,
    ".eml": MAIL,
    ".rtf": RTF,
}
MISSING_OFFICE_EXTRA_REASON = "an office file, which needs the `office` extra"
_MEDIA_TYPE_BY_MAIN_PART = {
    "word/document.xml": DOCX,
    "ppt/presentation.xml": PPTX,
    "xl/workbook.xml": XLSX,
}

BLOCK_TAGS = frozenset(
    "address article aside blockquote br caption center dd details div dl dt figcaption figure"
    " footer h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section summary table tr ul".split()
)
#: Pronunciation guides. They occur between the characters of a word, and would split it.
RUBY_ANNOTATION_TAGS = ("rp", "rt", "rtc")
HTML_TAGS = BLOCK_TAGS | frozenset(
    "a abbr b big body button cite code col colgroup del dfn em font form head html i iframe img"
    " input ins kbd label link mark meta noscript picture q s samp script small source span strike"
    " strong style sub sup svg tbody td tfoot th thead time title tt u var video wbr".split()
)

# These are from the WHATWG's MIME Sniffing standard, section 7.1.
_SNIFFED_BYTES = 1445
_BINARY_BYTE = re.compile(rb"[\x00-\x07\x0b\x0e-\x19\x1c-\x1f]")
_UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_FULL_PAGE_START = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype html|html|head|body|title)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_ANY_TAG = re.compile(r"<(?:!--|/?(?:{})[\s>/])".format("|".join(HTML_TAGS)), re.IGNORECASE)
_MAX_BINARY_FRACTION = 0.03  # text may have a stray binary byte; compressed data has 10%


def detect_media_type(source: Source) -> str:
    """Return the media type of `source`, from its first bytes and its declared type.

    A PDF, RTF or office signature overrides the declared type. Binary data that is declared as HTML
    or plain text is reported as `BINARY`.
    """
    head, declared_type = source.body[:_SNIFFED_BYTES], source.media_type
    if head.lstrip().startswith(b"%PDF-"):
        return PDF
    if head.startswith(rb"{\rtf"):
        return RTF
    if head.startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(source.body)) as archive:
            declared_type = detect_archive_media_type(archive) or declared_type
    if declared_type not in ("", HTML, PLAIN_TEXT):
        return declared_type
    is_utf16 = head.startswith(_UTF16_BOMS) or "utf-16" in source.content_type.lower()
    has_tags = bool(_ANY_TAG.search(head_text := head.decode("latin-1")))
    is_binary = b"\0" in head or len(_BINARY_BYTE.findall(head)) > _MAX_BINARY_FRACTION * len(head)
    if is_binary and not (is_utf16 or has_tags):
        return BINARY
    return declared_type or (
        HTML if has_tags or is_utf16 or head_text.lstrip()[:1] == "<" else PLAIN_TEXT
    )


def detect_archive_media_type(archive: zipfile.ZipFile) -> str:
    """Return the media type of `archive` if it is an office file, or else "".

    Servers often send office files with a generic Content-Type.
    """
    names = set(archive.namelist())
    if "mimetype" in names:
        with archive.open("mimetype") as member:
            declared_type = member.read(100).decode("latin-1").strip()
        return declared_type if declared_type in OFFICE_MEDIA_TYPES else ""
    return next(
        (media_type for part, media_type in _MEDIA_TYPE_BY_MAIN_PART.items() if part in names), ""
    )


@cache
def has_office_extra() -> bool:
    """Return whether the packages of the `office` extra are installed."""
    return all(map(find_spec, ("pptx", "odfdo")))


def detect_markup_type(text: str) -> str | None:
    """Return `HTML` if `text` is a full page, `HTML_FRAGMENT` if it may have tags, or else None."""
    if "<" not in text:
        return None
    if _FULL_PAGE_START.match(text):
        return HTML
    return HTML_FRAGMENT if "</" in text or "<![CDATA[" in text or _ANY_TAG.search(text) else None
