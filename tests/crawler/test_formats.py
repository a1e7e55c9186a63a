import gzip
import itertools
import time

import pytest

from tests.pdfs import build_pdf
from tests.servers import Reply, build_html_reply

PDF = build_pdf("Ants farm aphids.", title="Husbandry")


def publish_replies(server, replies):
    server.routes = {"/": build_html_reply("Home", *replies), **replies}


def test_encoding_declared_only_in_a_meta_tag_is_used(crawler, server):
    texts = {"windows-1252": "“Café” costs €3", "Shift_JIS": "蟻の巣"}
    publish_replies(
        server,
        {
            f"/{charset}": Reply(f'<meta charset="{charset}"><p>{texts[charset]}'.encode(charset))
            for charset in texts
        },
    )
    crawler.run()
    assert {charset: crawler.pages()[f"/{charset}"].text for charset in texts} == texts


def test_pdf_and_plain_text_are_read(crawler, server):
    publish_replies(
        server,
        {
            "/a.pdf": Reply(PDF, content_type="application/pdf"),
            "/broken.pdf": Reply(b"%PDF-1.4 nonsense", content_type="application/pdf"),
            "/b.txt": Reply("One\nparagraph.\n\n<Another>", content_type="text/plain"),
        },
    )
    crawler.run()
    paper, text = crawler.pages()["/a.pdf"], crawler.pages()["/b.txt"]
    assert (paper.filetype, paper.title, paper.text) == ("pdf", "Husbandry", "Ants farm aphids.")
    assert (text.filetype, text.title, text.text) == ("txt", "b.txt", "One paragraph.\n<Another>")
    assert crawler.get_logged_reasons("skipped") == {"/broken.pdf": "a damaged or encrypted PDF"}


@pytest.mark.usefixtures("crawler_subprocess")
def test_bad_responses_are_skipped_or_failed_with_a_reason(crawler, server):
    def stream_slowly():
        while True:
            time.sleep(0.1)
            yield b"."

    gzip_headers = {"Content-Encoding": "gzip"}
    publish_replies(
        server,
        {
            "/huge": Reply(b"x" * 200_000),
            "/endless": Reply(itertools.repeat(b"x" * 10_000)),
            "/bomb": Reply(gzip.compress(bytes(10_000_000)), headers=gzip_headers),
            "/data": Reply("{}", content_type="application/json"),
            "/deep": Reply("<div>" * 10_000),
            "/articles": Reply("<article>" * 10_000),
            "/slow": Reply(stream_slowly()),
            "/cut": Reply("<p>Half", headers={"Content-Length": "1000"}),
            "/garbled": Reply("not gzip", headers=gzip_headers),
            "/nowhere": Reply(status=302),
            "/fine": Reply(gzip.compress(b"<p>Fine"), headers=gzip_headers),
        },
    )
    assert crawler.run(max_bytes=100_000, timeout=2).error is None
    assert set(crawler.pages()) == {"/", "/fine"}
    assert crawler.get_logged_reasons("skipped") == {
        **dict.fromkeys(["/huge", "/endless", "/bomb"], "larger than 100,000 bytes"),
        "/data": "not a document (application/json)",
        **dict.fromkeys(["/deep", "/articles"], "nested more than 2,000 deep"),
    }
    assert crawler.get_logged_reasons("failed") == {
        **dict.fromkeys(["/cut", "/garbled"], "a broken or incomplete answer"),
        "/slow": "no complete answer in 2 s",
        "/nowhere": "HTTP 302",
    }


@pytest.mark.usefixtures("crawler_subprocess")
def test_an_invalid_selector_is_reported(crawler, server):
    server.routes = {"/": build_html_reply("Home")}
    assert "'p[' is not a CSS selector" in crawler.run(keep="p[").error
