"""Reads an email message (RFC 5322): its subject, addresses, body and attachment names."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from indexer.extract.document import (
    MAX_TITLE_CHARACTERS,
    Document,
    Selectors,
    Source,
    UnreadableError,
    collapse_whitespace,
    normalize_lines,
)
from indexer.extract.html.reader import read_html
from indexer.extract.media_types import HTML, PLAIN_TEXT
from indexer.extract.plain_text import read_plain_text


def read_mail(source: Source) -> Document:
    try:
        message = message_from_bytes(source.body, policy=policy.default)
        sent_at = getattr(message["Date"], "datetime", None)
        correspondents = [str(message.get(name, "")) for name in ("From", "To", "Cc")]
        file_names = [part.get_filename("") for part in message.walk()]
        return Document(
            "eml",
            _clean_header(str(message.get("Subject", "")))[:MAX_TITLE_CHARACTERS],
            "\n".join(filter(None, _iter_body_texts(message))),
            side_texts=tuple(normalize_lines(map(_clean_header, correspondents + file_names))),
            published=sent_at.date().isoformat() if sent_at else "",
        )
    except AttributeError, LookupError, RecursionError, ValueError:  # from malformed headers
        raise UnreadableError("a damaged email message") from None


def _clean_header(value: str) -> str:
    """Return the header `value` on one line, with its non-ASCII bytes decoded as UTF-8.

    The parser keeps those bytes as surrogates. RFC 6532 specifies UTF-8.
    """
    return collapse_whitespace(value.encode(errors="surrogateescape").decode(errors="replace"))


def _iter_body_texts(part: EmailMessage) -> Iterator[str]:
    """Yield the text of each inline part and forwarded message, using one of any alternatives."""
    media_type = part.get_content_type()
    if part.is_multipart():
        texts = (
            "\n".join(filter(None, _iter_body_texts(child)))
            for child in cast("list[EmailMessage]", part.get_payload())
        )
        # The last alternative is the most faithful one (RFC 2046, 5.1.4).
        yield from list(filter(None, texts))[-1:] if media_type.endswith("/alternative") else texts
    elif media_type in (HTML, PLAIN_TEXT) and not part.is_attachment():
        body = cast("bytes", part.get_payload(decode=True))
        content_type = f"{media_type}; charset={part.get_content_charset('')}"
        read_body = read_html if media_type == HTML else read_plain_text
        yield read_body(Source(body, content_type, selectors=Selectors(keep="body"))).text
