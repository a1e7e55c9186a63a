"""Converts rows to documents and pages."""

import hashlib
import html
import re
from urllib.parse import quote

from msgspec.structs import replace

from indexer.extract.document import Document, Source, UnreadableError, normalize_lines
from indexer.extract.media_types import HTML_FRAGMENT, detect_markup_type
from indexer.extract.plain_text import unwrap_lines
from indexer.extract.records.columns import Row, normalize_column_name
from indexer.page import Page

_LANGUAGE_CODE = re.compile(r"([a-z]{2})(?:[-_]|$)")
_STYLING_TAG = re.compile(r"</?(?:b|em|i|mark|span|strong|su[bp])\b[^<>]*>", re.IGNORECASE)
_YEAR = re.compile(r"\b(1[5-9]|20)\d\d\b")
_THOUSANDS_SEPARATOR = re.compile(
    r"(?<=^\d)\W(?=\d{3}$)"
)  # a spreadsheet may format a year as 2,019
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_NAME_AND_INITIALS = re.compile(r"[^;\n]{2,60} (?:[A-Z]\.?-?){1,3}")
_AUTHOR_PLACEHOLDERS = ("others", "et al", "et al.", "[No author name available]")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


def build_page(row: Row) -> Page:
    """Return `row` as a page, whose id is the row's own, its URL, or a hash of its title and text.

    Raise ValueError, with the reason, if the row cannot be indexed.
    """
    values, document = row.values, build_row_document(row)
    if not (document.title or document.text):
        raise ValueError("no title and no text")
    content = f"{values['title']}\n{values['text'] or values['html']}"
    page_id = values["id"] or get_row_url(row) or hashlib.sha256(content.encode()).hexdigest()[:16]
    fields = (
        (name, " ".join(normalize_lines([try_strip_markup(text)])))
        for name, text in row.extra_fields.items()
    )
    return replace(document.to_page(page_id, get_row_url(row)), fields=tuple(fields))


def get_record_key(row: Row) -> str:
    """Return the id or URL that identifies `row` within its file, or "" if it has neither.

    A row with authors is a cited work, and several works may cite one URL.
    """
    return row.values["id"] or (
        "" if row.values["authors"] else row.values["url"].partition("\n")[0]
    )


def get_row_url(row: Row) -> str:
    """Return the URL of `row`, or else that of its PubMed ID or its DOI, or else ""."""
    extra_fields = {normalize_column_name(name): text for name, text in row.extra_fields.items()}
    doi = _DOI.search(extra_fields.get("doi", ""))
    pubmed_id = extra_fields.get("pmid") or extra_fields.get("medlinepmid", "")
    doi_url = doi and f"https://doi.org/{quote(doi[0])}"
    pubmed_url = pubmed_id.isdecimal() and f"https://pubmed.ncbi.nlm.nih.gov/{pubmed_id}/"
    return row.values["url"].partition("\n")[0] or pubmed_url or doi_url or ""


def build_row_document(row: Row) -> Document:
    """Convert `row` to a document. Its columns take precedence over metadata in its markup.

    Raise ValueError if the row has an error or its markup cannot be read.
    """
    if row.error:
        raise ValueError(row.error)
    title, text, markup = row.values["title"], row.values["text"], row.values["html"]
    media_type = (
        (detect_markup_type(markup) or HTML_FRAGMENT)
        if markup and not text
        else detect_markup_type(text)
    )
    if media_type:
        document = _read_markup(text or markup, media_type, row.values["url"])
    else:
        paragraphs = (
            unwrap_lines(normalize_lines(paragraph.split("\n")))
            for paragraph in _PARAGRAPH_BREAK.split(text)
        )
        document = Document("", "", "\n".join(line for lines in paragraphs for line in lines))
    language = _LANGUAGE_CODE.match(row.values["language"].lower())
    authors = _split_authors(row.values["authors"])
    year = _YEAR.search(_THOUSANDS_SEPARATOR.sub("", row.values["year"]))
    return replace(
        document,
        authors=tuple(authors),
        published=year[0] if year else document.published,
        side_texts=(*document.side_texts, *normalize_lines([try_strip_markup("; ".join(authors))])),
        filetype="",
        title=_clean_title(title) or document.title,
        language=language[1] if language else document.language,
    )


def _split_authors(author_list: str) -> list[str]:
    """Split `author_list` into names, at semicolons and newlines.

    Commas separate names only in PubMed's style, "Roe A, Doe BC.", as others write "Roe, A.".
    """
    names = author_list.rstrip(".").split(", ")
    if len(names) < 2 or not all(map(_NAME_AND_INITIALS.fullmatch, names[:-1])):
        names = re.split("[;\n]", author_list)
    return [name for name in normalize_lines(names) if name not in _AUTHOR_PLACEHOLDERS]


def try_strip_markup(text: str) -> str:
    """Return `text` without tags and entities, or unchanged if its markup cannot be read."""
    if "<" not in text and "&" not in text:
        return text
    try:
        return strip_markup(text)
    except ValueError:
        return text


def _clean_title(title: str) -> str:
    """Return `title` without markup if all its tags are inline styling, or else unchanged.

    Any other tag in a title is likely to be the subject of the record.
    """
    is_styled = "</" in title and "<" not in _STYLING_TAG.sub("", title)
    return strip_markup(title) if is_styled else title


def strip_markup(text: str) -> str:
    """Return `text` with entities decoded and tags, such as an engine's highlighting, removed.

    Raise ValueError if the markup cannot be read.
    """
    return (
        _read_markup(text, HTML_FRAGMENT).text if detect_markup_type(text) else html.unescape(text)
    )


def _read_markup(markup: str, media_type: str, url: str = "") -> Document:
    """Extract a document from `markup`, or raise ValueError."""
    from indexer.extract.registry import (
        extract_document,  # slow to import, and few records have markup
    )

    try:
        return extract_document(
            Source(markup.encode(errors="replace"), f"{media_type}; charset=utf-8", url)
        )
    except UnreadableError as error:
        raise ValueError(f"its text is {error}") from None
