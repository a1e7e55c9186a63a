"""Tests office files as their libraries write them, and as LibreOffice converts them."""

import io
import os
import zipfile

import docx
import openpyxl
import pptx
import pytest
from msoffcrypto.format.ooxml import OOXMLFile
from openpyxl.comments import Comment
from pptx.util import Cm

from crawler.settings import Site
from formicary import Formicary
from formicary.config import Config
from indexer.extract.document import Source
from indexer.extract.registry import extract_document
from tests import libreoffice
from tests.servers import Reply, Server, build_html_reply

pytestmark = pytest.mark.process

OPEN_DOCUMENT_EXTENSIONS = {"docx": "odt", "pptx": "odp", "xlsx": "ods"}


def write_report(path):
    file = docx.Document()
    file.core_properties.title = "Template for reports"
    file.add_heading("Hive report", 0)
    file.add_heading("Harvest", 1)
    paragraph = file.add_paragraph("The ho")
    run = paragraph.add_run("ney was dark.")
    run.bold = True
    file.add_comment(run, "Check the refractometer", author="Reviewer")
    file.add_heading("By apiary", 2)
    for cell, text in zip(file.add_table(1, 2).rows[0].cells, ["Orchard", "41 kg"], strict=True):
        cell.text = text
    file.save(path)


def write_slides(path):
    file = pptx.Presentation()
    for title, body in [("Swarm season", "Spring meeting"), ("Catching one", "Bring a skep")]:
        slide = file.slides.add_slide(file.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
    slide.notes_slide.notes_text_frame.text = "Mention the ladder"
    table = slide.shapes.add_table(1, 2, 0, Cm(12), Cm(9), Cm(1)).table
    table.cell(0, 0).text, table.cell(0, 1).text = "May", "12 swarms"
    group = slide.shapes.add_group_shape()
    group.shapes.add_textbox(0, 0, Cm(5), Cm(1)).text = "Wear a veil"
    file.save(path)


def write_workbook(path):
    file = openpyxl.Workbook()
    file.properties.title, file.active.title = "Stock", "Frames"
    file.active.append(["Langstroth", 120])
    file.active["A1"].comment = Comment("Reorder in March", "Reviewer")
    hidden = file.create_sheet("Wages")
    hidden.append(["confidential"])
    hidden.sheet_state = "hidden"
    file.save(path)


@pytest.fixture(scope="module")
def office_files(tmp_path_factory, require):
    """Map each extension to three bodies: original, OpenDocument, and converted back."""
    require(libreoffice.EXECUTABLE, "LIBREOFFICE")
    directory, bodies_by_extension = tmp_path_factory.mktemp("office"), {}
    for extension, write in zip(
        OPEN_DOCUMENT_EXTENSIONS, [write_report, write_slides, write_workbook], strict=True
    ):
        write(original := directory / f"file.{extension}")
        converted = libreoffice.convert_files(
            [original], OPEN_DOCUMENT_EXTENSIONS[extension], directory
        )
        resaved = libreoffice.convert_files(converted, extension, directory / "again")
        bodies_by_extension[extension] = [
            path.read_bytes() for path in (original, *converted, *resaved)
        ]
    return bodies_by_extension


def read_documents(office_files, extension):
    """Read the three files for `extension`, with a generic Content-Type."""
    documents = [
        extract_document(Source(body, "application/octet-stream", ""))
        for body in office_files[extension]
    ]
    assert [document.filetype for document in documents] == [
        extension,
        OPEN_DOCUMENT_EXTENSIONS[extension],
        extension,
    ]
    return documents


def get_headings(document):
    return [document.text.split("\n")[section.line] for section in document.sections]


def test_a_text_document_has_its_title_headings_tables_and_comments(office_files):
    for document in read_documents(office_files, "docx"):
        assert document.title == "Hive report"
        assert get_headings(document) == ["Hive report", "Harvest", "By apiary"]
        assert set(document.text.split("\n")) - set(get_headings(document)) == {
            "The honey was dark.",
            "Orchard 41 kg",
            "Check the refractometer",
        }


def test_slides_have_their_titles_tables_groups_and_notes(office_files):
    for document in read_documents(office_files, "pptx"):
        assert document.title == "Swarm season"
        assert get_headings(document) == ["Swarm season", "Catching one"]
        expected_lines = {"Bring a skep", "Mention the ladder", "May 12 swarms", "Wear a veil"}
        assert expected_lines <= set(document.text.split("\n"))


def test_a_workbook_has_its_rows_and_comments_but_no_hidden_sheet(office_files):
    for document in read_documents(office_files, "xlsx"):
        assert document.title == "Stock"
        assert document.text.split("\n") == ["Frames", "Langstroth 120", "Reorder in March"]


def test_crawled_office_files_are_searchable(office_files, collection):
    with Server() as server:
        server.routes = {"/": build_html_reply("Home", "a.docx", "download?id=2")}
        server.routes["/a.docx"] = Reply(
            office_files["docx"][0], content_type="application/octet-stream"
        )
        content_type = "application/vnd.oasis.opendocument.presentation"
        server.routes["/download?id=2"] = Reply(office_files["pptx"][1], content_type=content_type)
        collection.crawl(server.url)
    assert [result.title for result in collection.search("honey filetype:docx").results] == [
        "Hive report"
    ]
    assert [result.title for result in collection.search("ladder").results] == ["Swarm season"]


@pytest.mark.usefixtures("crawler_subprocess")
def test_a_bad_file_is_skipped_with_its_reason_and_the_rest_is_indexed(office_files, tmp_path):
    (directory := tmp_path / "share").mkdir()
    report = office_files["docx"][0]
    (directory / "good.docx").write_bytes(report)
    (directory / "cut.docx").write_bytes(report[:5000])
    (directory / "empty.xlsx").touch()
    (directory / "large.pptx").write_bytes(os.urandom(2_000_001))
    with (directory / "locked.docx").open("wb") as locked:
        OOXMLFile(io.BytesIO(report)).encrypt("secret", locked)
    with (
        zipfile.ZipFile(io.BytesIO(report)) as source,
        zipfile.ZipFile(directory / "inflating.docx", "w", zipfile.ZIP_DEFLATED) as inflating,
    ):
        oversized_body = b"<w:body>" + b"<w:p/>" * 40_000_000
        for name in source.namelist():
            inflating.writestr(name, source.read(name).replace(b"<w:body>", oversized_body))
    site = Site(path=str(directory), max_bytes=2_000_000, timeout=10)
    collection = Formicary(tmp_path / "data", Config(sites=[site]))
    (crawl,) = collection.crawl()
    log = [
        entry
        for outcome in ("skipped", "failed")
        for entry in collection.crawl_log(site.url, outcome)
    ]
    reasons = {entry.url.rpartition("/")[2]: entry.reason for entry in log}
    assert crawl.added == 1
    assert reasons.pop("large.pptx") == "larger than 2,000,000 bytes"
    assert reasons.pop("inflating.docx")
    assert reasons == dict.fromkeys(
        ["cut.docx", "empty.xlsx", "locked.docx"], "a damaged or encrypted office file"
    )


def test_crawl_without_the_office_extra_reports_the_skipped_file_count(
    office_files, tmp_path, run_subprocess
):
    (directory := tmp_path / "share").mkdir()
    (directory / "note.txt").write_text("Smoke calms them.")
    (directory / "a.docx").write_bytes(office_files["docx"][0])
    (directory / "b.ods").write_bytes(office_files["xlsx"][1])
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['pptx'] = None")
    result = run_subprocess("crawl", "./share", env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert "The `office` extra would add 2 files" in result.stdout
    assert "2 added" in run_subprocess("crawl").stdout
