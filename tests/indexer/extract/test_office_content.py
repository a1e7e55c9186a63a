"""Tests which content of an office file is indexed. Each hidden text contains "secret"."""

import io
import re
import zipfile
from datetime import date

import docx
import odfdo
import openpyxl
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from lxml import etree
from openpyxl.comments import Comment
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI

from indexer.extract.document import Source
from indexer.extract.registry import extract_document

OOXML = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{OOXML}/officeDocument/2006/relationships"
MC = f"{OOXML}/markup-compatibility/2006"
DRAWINGML = f"{OOXML}/drawingml/2006/main"


def serialize_file(file):
    output = io.BytesIO()
    file.save(output)
    return output.getvalue()


def replace_in_members(body, pattern, replacement):
    """Apply a regular expression to the XML members of the archive `body`. It must match."""
    output, match_count = io.BytesIO(), 0
    with zipfile.ZipFile(io.BytesIO(body)) as original, zipfile.ZipFile(output, "w") as edited:
        for name in original.namelist():
            content = original.read(name)
            if name.endswith((".xml", ".rels")):
                content, count = re.subn(pattern, replacement, content.decode())
                match_count += count
            edited.writestr(name, content)
    assert match_count
    return output.getvalue()


def read_lines(body):
    return extract_document(Source(body, "application/octet-stream")).text.split("\n")


def build_word(markup=""):
    file = docx.Document()
    file.add_paragraph("Public")
    for name, style_type in [
        ("Paragraph", WD_STYLE_TYPE.PARAGRAPH),
        ("Character", WD_STYLE_TYPE.CHARACTER),
        ("Table", WD_STYLE_TYPE.TABLE),
    ]:
        base = file.styles.add_style(f"Base{name}", style_type)
        base.font.hidden = True
        file.styles.add_style(f"Hidden{name}", style_type).base_style = base
    return replace_in_members(serialize_file(file), "(?=<w:sectPr)", markup)


def build_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


SECRET_RUN = build_run("secret")
HIDDEN_STYLE = '<w:pPr><w:pStyle w:val="HiddenParagraph"/></w:pPr>'
HIDDEN_RUN_STYLE = '<w:rStyle w:val="HiddenCharacter"/>'
SECRET_CELL = f"<w:tc><w:p>{SECRET_RUN}</w:p></w:tc>"
TEXT_BOX = f"<w:txbxContent><w:p>{SECRET_RUN}</w:p></w:txbxContent>"


@pytest.mark.parametrize(
    "markup",
    [
        f"<w:p>{build_run('secret', '<w:vanish/>')}</w:p>",
        f"<w:p>{build_run('secret', HIDDEN_RUN_STYLE)}</w:p>",
        f"<w:p>{HIDDEN_STYLE}{SECRET_RUN}</w:p>",
        f'<w:tbl><w:tblPr><w:tblStyle w:val="HiddenTable"/></w:tblPr><w:tr>{SECRET_CELL}</w:tr>'
        "</w:tbl>",
        f"<w:p><w:del><w:r><w:pict>{TEXT_BOX}</w:pict></w:r></w:del></w:p>",
        f"<w:p><w:moveFrom>{SECRET_RUN}</w:moveFrom></w:p>",
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr>{SECRET_CELL}</w:tr></w:tbl>",
        f'<w:p><w:r><wp:anchor><wp:docPr hidden="1"/>{TEXT_BOX}</wp:anchor></w:r></w:p>',
        f'<w:p><w:r><v:shape style="visibility:hidden">{TEXT_BOX}</v:shape></w:r></w:p>',
    ],
)
def test_hidden_word_text_is_not_indexed(markup):
    assert read_lines(build_word(markup)) == ["Public"]


@pytest.mark.parametrize(
    "content",
    [
        HIDDEN_STYLE + build_run("Visible", '<w:vanish w:val="0"/>'),
        HIDDEN_STYLE + build_run("Visible", HIDDEN_RUN_STYLE),
        f"<w:pPr><w:rPr><w:vanish/><w:del/></w:rPr></w:pPr>{build_run('Visible')}",
        f"<w:ins>{build_run('Visible')}</w:ins>",
        f"{build_run('Vis')}<w:r><w:ruby><w:rt>{SECRET_RUN}</w:rt>"
        f"<w:rubyBase>{build_run('ible')}</w:rubyBase></w:ruby></w:r>",
    ],
)
def test_visible_word_text_is_indexed(content):
    assert read_lines(build_word(f"<w:p>{content}</w:p>")) == ["Public", "Visible"]


def test_comments_and_footnotes_of_hidden_word_text_are_not_indexed():
    file = docx.Document()
    notes = ""
    for number, word in enumerate(["public", "secret"]):
        run = file.add_paragraph().add_run(word)
        run.font.hidden = word == "secret"
        file.add_comment(run, f"{word} comment")
        namespace = f"{{{run.element.nsmap['w']}}}"
        etree.SubElement(
            run.element, f"{namespace}footnoteReference", {f"{namespace}id": str(number)}
        )
        notes += f'<w:footnote w:id="{number}"><w:p>{build_run(f"{word} note")}</w:p></w:footnote>'
    markup = f'<w:footnotes xmlns:w="{run.element.nsmap["w"]}">{notes}</w:footnotes>'
    part = docx.opc.part.Part(
        docx.opc.packuri.PackURI("/word/notes.xml"), "application/xml", markup.encode()
    )
    file.part.relate_to(part, f"{RELATIONSHIPS}/footnotes")
    assert read_lines(serialize_file(file)) == ["public", "public note", "public comment"]


def build_workbook():
    file = openpyxl.Workbook()
    file.active.append(["Public", 120, 0.5, date(2026, 3, 1)])
    return file


WORKBOOK_LINE = "Public 120 0.5 2026-03-01"


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_and_its_comments_are_not_indexed(state):
    file = build_workbook()
    file.active["A1"].comment = Comment("Public comment", "Author")
    sheet = file.create_sheet("secret name")
    sheet["A1"], sheet.sheet_state = "secret value", state
    sheet["A1"].comment = Comment("secret comment", "Author")
    assert read_lines(serialize_file(file)) == [WORKBOOK_LINE, "Public comment"]


def test_hidden_rows_and_columns_and_their_comments_are_not_indexed():
    file = build_workbook()
    sheet = file.active
    sheet.row_dimensions[5].hidden = True
    sheet.column_dimensions.group("AA", "AB", hidden=True)
    sheet["AC6"] = "Visible"
    for reference in ("A5", "AA1", "AB6"):
        sheet[reference] = "secret"
        sheet[reference].comment = Comment("secret comment", "Author")
    assert read_lines(serialize_file(file)) == [WORKBOOK_LINE, "Visible"]


@pytest.mark.parametrize("reference", ["XFD1048576", "CA1000000"])
def test_a_workbook_with_a_distant_cell_is_read(reference):
    file = build_workbook()
    file.active[reference] = "Distant"
    assert read_lines(serialize_file(file)) == [WORKBOOK_LINE, "Distant"]


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [('patternType="gray125"', 'patternType="unknown"'), ('family val="2"', 'family val="34"')],
)
def test_a_workbook_with_an_invalid_style_is_read(pattern, replacement):
    body = replace_in_members(serialize_file(build_workbook()), pattern, replacement)
    assert read_lines(body) == [WORKBOOK_LINE]


def test_a_word_file_with_an_invalid_style_is_read():
    body = replace_in_members(build_word(), 'w:type="numbering"', 'w:type="unknown"')
    assert read_lines(body) == ["Public"]


def build_slides(*titles):
    file = pptx.Presentation()
    for title in titles:
        file.slides.add_slide(file.slide_layouts[5]).shapes.title.text = title
    return file


def add_text_box(shapes, text):
    shape = shapes.add_textbox(0, 0, 1, 1)
    shape.text = text
    return shape


def add_chart(slide, series_name):
    data = CategoryChartData()
    data.categories = ["Orchard", "Heath"]
    data.add_series(series_name, [1, 2])
    return slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 1, 1, data)


@pytest.mark.parametrize(
    ("build_file", "expected"),
    [
        (build_word, "Public"),
        (lambda: serialize_file(build_workbook()), WORKBOOK_LINE),
        (lambda: serialize_file(build_slides("Public")), "Public"),
    ],
)
def test_strict_open_xml_is_read(build_file, expected):
    transitional = rf"{OOXML}/(\w+ml|officeDocument)/2006/"
    body = replace_in_members(build_file(), transitional, r"http://purl.oclc.org/ooxml/\1/")
    assert read_lines(body) == [expected]


def test_hidden_slides_and_shapes_are_not_indexed():
    file = build_slides("secret title", "Public")
    hidden, visible = file.slides
    hidden.element.set("show", "0")
    hidden.notes_slide.notes_text_frame.text = "secret notes"
    group = visible.shapes.add_group_shape()
    add_text_box(group.shapes, "secret member")
    for shape in (group, add_text_box(visible.shapes, "secret"), add_chart(visible, "secret")):
        shape.element.find(".//{*}cNvPr").set("hidden", "1")
    document = extract_document(Source(serialize_file(file), ""))
    assert (document.title, document.text) == ("Public", "Public")


def test_a_chart_has_its_title_and_labels():
    file = build_slides("Public")
    add_chart(file.slides[0], "Yield").chart.chart_title.text_frame.text = "Honey by site"
    assert read_lines(serialize_file(file)) == ["Public", "Honey by site", "Yield Orchard Heath"]


def test_smartart_is_indexed():
    file = build_slides("Public")
    slide = file.slides[0]
    markup = f'<dataModel xmlns:a="{DRAWINGML}"><a:p><a:r><a:t>Larva</a:t></a:r></a:p></dataModel>'
    part = Part(PackURI("/ppt/data1.xml"), "application/xml", file.part.package, markup.encode())
    identifier = slide.part.relate_to(part, f"{RELATIONSHIPS}/diagramData")
    reference = add_chart(slide, "Replaced").element.find(".//{*}chart")
    reference.attrib.clear()
    reference.set(f"{{{RELATIONSHIPS}}}dm", identifier)
    assert read_lines(serialize_file(file)) == ["Public", "Larva"]


@pytest.mark.parametrize(
    ("relationship", "comment"),
    [
        (f"{RELATIONSHIPS}/comments", "<text>Add a photo</text>"),
        (
            "http://schemas.microsoft.com/office/2018/10/relationships/comments",
            f'<txBody><p xmlns="{DRAWINGML}"><r><t>Add a photo</t></r></p></txBody>',
        ),
    ],
)
def test_slide_comments_are_indexed(relationship, comment):
    file = build_slides("Public")
    markup = f"<cmLst><cm>{comment}</cm></cmLst>".encode()
    part = Part(PackURI("/ppt/comment1.xml"), "application/xml", file.part.package, markup)
    file.slides[0].part.relate_to(part, relationship)
    assert read_lines(serialize_file(file)) == ["Public", "Add a photo"]


@pytest.mark.parametrize("branches", [["Choice"], ["Fallback"], ["Choice", "Fallback"]])
def test_alternate_content_is_indexed_once(branches):
    file = build_slides("Public")
    shapes = file.slides[0].shapes
    alternatives = etree.SubElement(shapes.element, f"{{{MC}}}AlternateContent")
    for name in ("Choice", "Fallback"):
        branch = etree.SubElement(alternatives, f"{{{MC}}}{name}")
        if name in branches:
            branch.append(add_text_box(shapes, "Formula").element)
    assert read_lines(serialize_file(file)) == ["Public", "Formula"]


OPEN_DOCUMENT_STYLES = """
<style:style style:name="Base" style:family="paragraph">
  <style:text-properties text:display="none"/></style:style>
<style:style style:name="Hidden" style:family="paragraph" style:parent-style-name="Base"/>
<style:style style:name="Visible" style:family="paragraph" style:parent-style-name="Base">
  <style:text-properties text:display="true"/></style:style>
<style:style style:name="Hidden" style:family="text">
  <style:text-properties text:display="none"/></style:style>
<style:style style:name="Hidden" style:family="table">
  <style:table-properties table:display="false"/></style:style>
<style:style style:name="Hidden" style:family="drawing-page">
  <style:drawing-page-properties presentation:visibility="hidden"/></style:style>"""
PUBLIC, SECRET = "<text:p>Public</text:p>", "<text:p>secret</text:p>"


def build_open_document(kind, markup):
    file = odfdo.Document(kind)
    file.body.clear()
    for style in odfdo.Element.from_tag(f"<text:p>{OPEN_DOCUMENT_STYLES}</text:p>").children:
        file.content.get_element("//office:automatic-styles").append(style)
    for element in odfdo.Element.from_tag(f"<text:section>{markup}</text:section>").children:
        file.body.append(element)
    return file


def build_row(*contents, attributes=""):
    cells = "".join(f"<table:table-cell>{content}</table:table-cell>" for content in contents)
    return f"<table:table-row {attributes}>{cells}</table:table-row>"


def build_sheet(content, attributes=""):
    return f'<table:table table:name="Sheet1" {attributes}>{content}</table:table>'


@pytest.mark.parametrize(
    ("kind", "markup"),
    [
        ("text", f'{PUBLIC}<text:h text:style-name="Hidden">secret</text:h>'),
        (
            "text",
            '<text:p text:style-name="Visible">'
            'Pub<text:span text:style-name="Hidden">secret</text:span>lic</text:p>',
        ),
        ("text", f'{PUBLIC}<text:section text:display="none">{SECRET}</text:section>'),
        ("text", "<text:p>Public<text:hidden-text>secret</text:hidden-text></text:p>"),
        ("text", f'{PUBLIC}<text:p><text:hidden-paragraph text:is-hidden="true"/>secret</text:p>'),
        ("text", f"<text:tracked-changes>{SECRET}</text:tracked-changes>{PUBLIC}"),
        (
            "spreadsheet",
            f"<table:tracked-changes>{SECRET}</table:tracked-changes>"
            + build_sheet(build_row(PUBLIC))
            + build_sheet(build_row(SECRET), 'table:style-name="Hidden"'),
        ),
        (
            "spreadsheet",
            build_sheet(
                '<table:table-column table:number-columns-repeated="2"/>'
                '<table:table-column table:visibility="collapse"/><table:table-column/>'
                + build_row("", "", SECRET, PUBLIC)
                + build_row(SECRET, attributes='table:visibility="collapse"')
            ),
        ),
        (
            "presentation",
            f'<draw:page draw:style-name="Hidden"><draw:rect>{SECRET}</draw:rect></draw:page>'
            f'<draw:page><draw:rect draw:display="none">{SECRET}</draw:rect>'
            f"<draw:rect>{PUBLIC}</draw:rect></draw:page>",
        ),
    ],
)
def test_hidden_open_document_content_is_not_indexed(kind, markup):
    assert read_lines(serialize_file(build_open_document(kind, markup))) == ["Public"]
