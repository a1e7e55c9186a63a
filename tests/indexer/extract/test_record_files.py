"""Tests the encodings and the quoting of files of records."""

import json

import pytest

from formicary import FormicaryError
from indexer.extract.records.files import read_rows


@pytest.fixture
def read_values(tmp_path):
    """Return the title and text of each row of a file, or else the row's error."""

    def read_content(content, **options):
        (tmp_path / "f").write_bytes(content if isinstance(content, bytes) else content.encode())
        rows = read_rows(tmp_path / "f", **options)
        return [row.error or (row.values["title"], row.values["text"]) for row in rows]

    return read_content


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
@pytest.mark.parametrize(
    "text",
    [
        "Title\tText\r\nCafé\t図書館\r\n",
        json.dumps({"title": "Café", "text": "図書館"}, ensure_ascii=False),
        "TY  - JOUR\r\nTI  - Café\r\nAB  - 図書館\r\nER  - \r\n",
    ],
)
def test_a_byte_order_mark_selects_the_encoding(read_values, text, encoding):
    content = f"\ufeff{text}".encode(encoding)
    assert read_values(content) == [("Café", "図書館")]
    assert read_values(content, encoding="cp1252") == [("Café", "図書館")]


@pytest.mark.parametrize("separator", ["\t", "|"])
@pytest.mark.parametrize(
    "rows",
    [
        [('"Smart" cities', "A review"), ("Ants", "Trails")],
        [('"Never closed', "A review"), ("Ants", "Trails"), ("Bees", '"Dances')],
        [('"Opened here', "A review"), ("Ants", "Trails"), ('A disk of 5"', "Storage")],
        [("Ants", '"Opened here'), ("Disks", 'Of 5"')],
        [('"Opened here', 'and closed at 5"')],
    ],
)
def test_a_quote_in_an_unquoted_file_is_text(read_values, rows, separator):
    lines = map(separator.join, [("title", "text"), *rows])
    assert read_values("\r\n".join(lines)) == rows


def test_quoted_cells_in_a_tsv_file_keep_their_tabs_and_line_breaks(read_values):
    content = 'title\ttext\n"""Smart"" cities"\t"One\ttwo"\nAnts\t"One\ntwo"\n"A\nB"\tC\n'
    expected = [('"Smart" cities', "One\ttwo"), ("Ants", "One\ntwo"), ("A\nB", "C")]
    assert read_values(content) == expected


def test_line_numbers_are_correct_after_an_unclosed_quote(tmp_path):
    (tmp_path / "f").write_text('title\ttext\n"Ants\tTrails\nBees\tDances\n\nA\tB\tC\n')
    assert [row.location for row in read_rows(tmp_path / "f")] == ["line 2", "line 3", "line 5"]


def test_a_tsv_file_that_ends_inside_a_multiline_cell_is_rejected(read_values):
    with pytest.raises(FormicaryError, match=r"line 2: .*check its quotes"):
        read_values('title\ttext\tyear\nAnts\t"One\ntwo')


@pytest.mark.parametrize("first_line", ["// exported on 3 May", "```json"])
def test_a_json_file_with_a_preamble_is_rejected_as_malformed(tmp_path, first_line):
    (tmp_path / "f.json").write_text(f'{first_line}\n[\n {{\n  "title": "Ants"\n }}\n]')
    with pytest.raises(FormicaryError, match=r"JSON is malformed.*byte 0"):
        list(read_rows(tmp_path / "f.json"))
