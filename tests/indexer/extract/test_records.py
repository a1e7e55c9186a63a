import json
from collections.abc import Callable

import openpyxl
import pytest

from formicary import FormicaryError
from indexer.extract.records.columns import Row
from indexer.extract.records.files import read_rows
from indexer.extract.records.pages import build_page

RECORDS = [
    {"id": "007", "title": "Café, open", "text": 'Two\n"lines"'},
    {"id": "8", "title": "Tea", "text": "Hot"},
]
LINES = [json.dumps(record) for record in RECORDS]
CSV = 'id,title,text\n007,"Café, open","Two\n""lines"""\n8,Tea,Hot\n'


@pytest.fixture
def read_file(tmp_path):
    def read_content(content, **options):
        (tmp_path / "f").write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_rows(tmp_path / "f", **options))

    return read_content


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(LINES),
        "\ufeff\r\n" + "\r\n\r\n".join(LINES),
        "\n".join(LINES).replace('"id"', '"_id"').replace('"title"', '"Title"'),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "[\n" + ",\n".join(LINES) + "\n]",
        json.dumps({"count": 2, "results": RECORDS}, indent=1),
        json.dumps(
            {"hits": {"hits": [{"_id": record["id"], "_source": record} for record in RECORDS]}}
        ),
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.encode("utf-16"),
        CSV.replace("Tea", "\x1b[1;31mTea\x1b[0m\0"),
        "Export of 3 May\n\n" + CSV.replace("8,", ",,\n\n8,"),
        'ID; Title ;Body;\n007;Café, open;"Two\n""lines""";\n8; Tea;Hot;',
        'id\ttitle\ttext\n007\tCafé, open\t"Two\n""lines"""\n8\tTea\tHot',
        CSV.replace("8,", "id,title,text\n8,"),
    ],
)
def test_all_formats_and_dialects_yield_the_same_records(read_file, content):
    pages = map(build_page, read_file(content))
    assert [{"id": page.id, "title": page.title, "text": page.text} for page in pages] == RECORDS


def test_bad_rows_are_reported_by_line_and_the_rest_is_read(read_file: Callable[..., list[Row]]):
    rows = read_file(
        "\n".join(['{"id": "cut', LINES[0], "", "[1]", '{"text": {"a": 1}}', LINES[1]])
    )
    assert [row.location for row in rows if row.error] == ["line 1", "line 4", "line 5"]
    rows = read_file(CSV + "9,a,b,c\n10,Milk,Cold\n")
    assert [(row.location, row.error) for row in rows[2:]] == [
        ("line 5", "4 cells under 3 headings"),
        ("line 6", ""),
    ]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("", "empty"),
        ("a,b\n1,2", "no column named title or text, only .a., .b.. .*--column"),
        ('[{"id": 1', "truncated"),
        (CSV.encode("cp1252"), "--encoding cp1252"),
        ("id,text\n1,a".encode("utf-16-le"), "--encoding utf-16"),
        ('id,text\n1,"never closed\n2,swallowed\n', "line 2"),
    ],
)
def test_an_unreadable_file_is_rejected_with_the_cause(read_file, content, expected_message):
    with pytest.raises(FormicaryError, match=expected_message):
        read_file(content)


def test_a_single_json_record_is_not_treated_as_a_wrapper(read_file):
    (row,) = read_file('{"id": 1, "title": "Ants", "authors": [{"name": "A"}, {"name": "B"}]}')
    assert row.values["title"] == "Ants"


def test_encoding_option_is_applied(read_file):
    assert read_file(CSV.encode("cp1252"), encoding="cp1252") == read_file(CSV)


def test_markup_is_stripped_and_mentioned_tags_are_kept(read_file):
    texts = ["<p>Fish &amp; <b>chips</b></p><script>x()</script>", "Use <b> for bold"]
    pages = map(build_page, read_file(json.dumps([{"text": text} for text in texts])))
    assert [page.text for page in pages] == ["Fish & chips", "Use <b> for bold"]


def test_adding_again_updates_by_id_and_does_not_duplicate_records_without_id(collection):
    for text in ("old otter", "new otter"):
        collection.add([{"id": 1, "text": text}, {"text": "anonymous otter"}])
    assert sorted(result.snippet for result in collection.search("otter").results) == [
        "anonymous otter",
        "new otter",
    ]


def test_a_distant_workbook_cell_is_skipped_and_reported(collection, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["title", "text"])
    workbook.active.append(["Tea", "Hot"])
    workbook.active["XFD1048576"] = "stray"
    workbook.save(tmp_path / "drinks.xlsx")
    added = collection.add_files([tmp_path / "drinks.xlsx"])
    assert (added.records, "cell XFD1048576" in added.skipped[0]) == (1, True)


def test_one_unreadable_file_adds_nothing(collection, tmp_path):
    (tmp_path / "good.csv").write_text(CSV)
    with pytest.raises(FormicaryError, match="missing"):
        collection.add_files([tmp_path / "good.csv", tmp_path / "missing"])
    assert collection.status().stored == 0
