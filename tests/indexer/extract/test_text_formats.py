"""Tests the readers for Markdown, plain text, email, RTF and CSV."""

from email.message import EmailMessage

import pytest

from formicary import Formicary
from indexer.extract.document import Source, UnreadableError
from indexer.extract.registry import extract_document


@pytest.mark.parametrize(
    "media_type", ["text/markdown", "text/plain", "text/csv", "text/x-html-fragment"]
)
@pytest.mark.parametrize(
    "text",
    ['Grüße `<meta charset="iso-8859-1">`', '<?xml version="1.0" encoding="koi8-r"?>\n\nGrüße'],
)
def test_a_quoted_charset_declaration_is_ignored(text, media_type):
    assert "Grüße" in extract_document(Source(text.encode(), media_type)).text


@pytest.mark.parametrize(
    ("encoding", "parameter"),
    [("utf-16", ""), ("utf-8-sig", ""), ("mac-roman", "; charset=macintosh")],
)
def test_plain_text_follows_its_byte_order_mark_or_its_header(encoding, parameter):
    assert (
        extract_document(Source("Grüße".encode(encoding), f"text/plain{parameter}")).text == "Grüße"
    )


def build_message():
    message = EmailMessage()
    message["Subject"], message["Date"] = "Grüße vom Stand", "Sun, 01 Mar 2026 10:00:00 +0100"
    message["From"], message["Bcc"] = "Ada <ada@example.org>", "secret@example.org"
    message.set_content("The queen is marked in grün.", charset="iso-8859-1", cte="base64")
    return message


def test_a_directory_indexes_email_rtf_and_csv_files(tmp_path):
    (directory := tmp_path / "share").mkdir()
    (directory / "a.eml").write_bytes(build_message().as_bytes())
    (directory / "b.rtf").write_bytes(rb"{\rtf1\ansi Smoke calms them.}")
    (directory / "c.CSV").write_text("item,count\nLangstroth,120")
    (directory / "d.tsv").write_text("item\tcount\nSkep\t3")
    collection = Formicary(tmp_path / "data")
    collection.crawl(str(directory))
    queries = ["queen filetype:eml", "smoke filetype:rtf", "langstroth filetype:csv", "skep"]
    titles = [result.title for query in queries for result in collection.search(query).results]
    assert titles == ["Grüße vom Stand", "b.rtf", "c.CSV", "d.tsv"]


def test_an_email_has_one_alternative_and_its_forwarded_messages():
    message = build_message()
    message.add_alternative("<style>p {}</style><p>The <b>queen</b> is marked.", subtype="html")
    message.add_attachment(b"\x89PNG", "image", "png", filename="frame.png")
    message.add_attachment(build_message())
    document = extract_document(Source(message.as_bytes(), "message/rfc822"))
    assert document.text == "The queen is marked.\nThe queen is marked in grün."
    assert document.side_texts == ("Ada <ada@example.org>", "frame.png")
    assert document.published == "2026-03-01"


def test_an_email_with_invalid_headers_is_read():
    body = "Subject: Grüße\nFrom: Jörg <j@example.org>\nDate: never\n"
    body += "Content-Type: text/plain; charset=unknown\n\nSchön"
    document = extract_document(Source(body.encode(), "message/rfc822"))
    assert (document.title, document.text, document.published) == ("Grüße", "Schön", "")
    assert document.side_texts == ("Jörg <j@example.org>",)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (rb"Gr\'fc\u223?e\par Next", "Grüße\nNext"),
        (rb"\ansicpg1251 " + "Пчела".encode("cp1251"), "Пчела"),
        (rb"\trowd Orchard\cell 41 kg\cell\row", "Orchard 41 kg"),
        (rb"Pub{\v secret \u252?{\b secret}}lic", "Public"),
        (rb"\v secret\v0 Pub\deleted secret\plain lic", "Public"),
        (rb"Public\u-10179?", "Public?"),
    ],
)
def test_rtf_has_its_visible_text(content, expected):
    assert (
        extract_document(Source(rb"{\rtf1\ansi " + content + b"}", "application/msword")).text
        == expected
    )


def test_a_file_that_is_not_rtf_is_unreadable():
    with pytest.raises(UnreadableError, match="damaged RTF"):
        extract_document(Source(b"\xd0\xcf\x11\xe0", "application/rtf"))


@pytest.mark.parametrize(
    "body",
    [
        b'item,note\r\nSkep,"old,\r\nwoven"\r\n',
        b"\xef\xbb\xbfitem;note\nSkep;old, woven",
        "item\tnote\rSkep\told, woven".encode("utf-16"),
    ],
)
def test_each_csv_row_is_a_line(body):
    assert extract_document(Source(body, "text/csv")).text == "item note\nSkep old, woven"
