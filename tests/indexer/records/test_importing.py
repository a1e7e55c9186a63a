"""Tests which stored records a file replaces when it is added."""

import pytest

from formicary import FormicaryError
from indexer.store.pages import PageStore

STAFF = [
    "name,team,city,notes",
    "Ada,compilers,London,owes lunch",
    "Grace,runtime,Arlington,on probation",
    "Edsger,proofs,Austin,",
]


@pytest.fixture
def add_file(collection, tmp_path):
    def write_and_add(name, lines, replace=False, prune=False, **columns):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n".join(lines))
        return collection.add_files([path], columns=columns, replace=replace, prune=prune)

    return write_and_add


def load_pages(collection):
    with PageStore(collection.store_path) as store:
        return {page.id: page for page in store.iter_pages(store.list_fingerprints())}


def load_titles(collection):
    return sorted(page.title for page in load_pages(collection).values())


@pytest.mark.parametrize("second_name", ["staff.csv", "staff (1).csv"])
def test_omitting_a_column_replaces_the_rows(collection, add_file, second_name):
    add_file("staff.csv", STAFF, search="notes")
    ids = load_pages(collection).keys()
    assert collection.search("probation").total == 1
    assert add_file(second_name, STAFF, omit="notes, city").replaced == 3
    assert load_pages(collection).keys() == ids
    assert collection.search("probation Austin").total == 0


@pytest.mark.parametrize(
    "edited_row",
    [
        "Grace,linkers,Arlington,",
        "Hopper,runtime,Arlington,",
        "Grace,linkers,Yale,",
    ],
)
def test_an_edited_row_keeps_its_id(collection, add_file, edited_row):
    add_file("staff.csv", STAFF)
    (grace_id,) = (result.id for result in collection.search("grace").results)
    added = add_file("staff.csv", [*STAFF[:2], edited_row, *STAFF[3:]])
    pages, (name, team, city, _) = load_pages(collection), edited_row.split(",")
    assert (len(pages), added.replaced, added.notes) == (3, 3, [])
    assert (pages[grace_id].title, pages[grace_id].fields) == (
        name,
        (("team", team), ("city", city)),
    )


@pytest.mark.parametrize("column", range(4))
def test_any_cell_may_change_in_a_sorted_file(collection, add_file, column):
    rows = [[f"Title {n}", f"text {n}", f"https://a.example/{n}", f"tag{n}"] for n in range(4)]
    add_file("a.csv", ["title,text,url,tag", *map(",".join, rows)])
    rows[1][column] += "x"
    add_file("a.csv", ["title,text,url,tag", *map(",".join, reversed(rows))])
    stored = [
        [page.title, page.text, page.url, page.fields[0][1]]
        for page in load_pages(collection).values()
    ]
    assert sorted(stored) == sorted(rows)


def test_rows_with_one_title_keep_their_ids_when_one_changes(collection, add_file):
    add_file("a.csv", ["title,room", "Printer,101", "Printer,202", "Printer,303"])
    ids = {page.fields[0][1]: page_id for page_id, page in load_pages(collection).items()}
    add_file("a.csv", ["title,room", "Printer,303", "Printer,404", "Printer,101"])
    ids["404"] = ids.pop("202")
    assert {page.fields[0][1]: page_id for page_id, page in load_pages(collection).items()} == ids


@pytest.mark.parametrize("second_name", ["customers.csv", "other/tickets.csv"])
@pytest.mark.parametrize(
    "keys", [("id", "1", "2"), ("url", "https://a.example/", "https://b.example/")]
)
def test_an_unrelated_file_with_the_same_ids_replaces_nothing(
    collection, add_file, second_name, keys
):
    column, first, second = keys
    add_file("tickets.csv", [f"{column},title", f"{first},Printer jam", f"{second},VPN down"])
    lines = [f"{column},title", f"{first},Acme", f"{second},Globex"]
    added = add_file(second_name, lines)
    assert (added.replaced, "--replace" in added.notes[0]) == (0, True)
    assert load_titles(collection) == ["Acme", "Globex", "Printer jam", "VPN down"]
    assert load_pages(collection)[first].title == "Printer jam"

    assert add_file(second_name, [*lines[:2], f"{second},Initech"]).replaced == 2
    assert load_titles(collection) == ["Acme", "Initech", "Printer jam", "VPN down"]

    add_file(second_name, lines, replace=True)
    assert {key: page.title for key, page in load_pages(collection).items()} == {
        first: "Acme",
        second: "Globex",
    }


def test_a_newer_export_with_another_file_name_updates_records_by_id(collection, add_file):
    add_file("january.csv", ["id,title,status", "1,Printer jam,open", "2,VPN down,open"])
    added = add_file("february.csv", ["id,title,status", "2,VPN down,closed", "3,Mouse,open"])
    assert (added.replaced, load_pages(collection).keys()) == (1, {"1", "2", "3"})
    assert [result.id for result in collection.search("closed").results] == ["2"]


@pytest.mark.parametrize("second_name", ["export.csv", "export-2.csv"])
@pytest.mark.parametrize("numbers", [range(2, 12), range(10, 20), range(3, 6)])
def test_rows_missing_from_a_newer_export_are_kept(collection, add_file, numbers, second_name):
    def format_lines(numbers):
        return ["title,team", *(f"Ticket {number},support" for number in numbers)]

    add_file("export.csv", format_lines(range(10)))
    add_file(second_name, format_lines(numbers))
    assert load_titles(collection) == sorted({f"Ticket {n}" for n in [*range(10), *numbers]})


def test_prune_removes_the_rows_that_the_file_lacks(collection, add_file):
    add_file("staff.csv", STAFF)
    assert "kept 1 record" in add_file("staff.csv", STAFF[:3]).notes[0]
    assert "removed 1 record" in add_file("staff.csv", STAFF[:3], prune=True).notes[0]
    assert load_titles(collection) == ["Ada", "Grace"]


def test_omitting_a_column_applies_to_kept_rows_and_future_imports(collection, add_file):
    add_file("staff.csv", STAFF)
    add_file("staff.csv", STAFF[:3], omit="City")
    assert collection.search("Austin London").total == 0
    assert "Left out: city" in add_file("staff.csv", STAFF).columns[0]
    assert collection.search("Austin London").total == 0
    add_file("staff.csv", STAFF, search="city")
    assert collection.search("Austin London").total == 2


def test_api_record_is_matched_regardless_of_its_extra_fields(collection):
    collection.add([{"title": "Ada", "team": "compilers"}])
    assert collection.add([{"title": "Ada", "team": "runtime"}]).replaced == 1
    assert [page.fields for page in load_pages(collection).values()] == [(("team", "runtime"),)]


def test_add_command_reports_the_replaced_record_count(run, tmp_path):
    (tmp_path / "staff.csv").write_text("\n".join(STAFF))
    run("add", "staff.csv")
    output = run("add", "staff.csv", "--column", "omit=team", "--column", "omit=city").stdout
    assert "Left out: team, city, notes." in output
    assert "3 replaced a stored record" in output


def test_a_column_cannot_be_both_omitted_and_searched(add_file):
    with pytest.raises(FormicaryError, match="'City' cannot be both"):
        add_file("staff.csv", STAFF, omit="City", search="city")


def test_prune_touches_no_other_file_and_waits_for_unreadable_rows(collection, add_file):
    add_file("tickets.csv", ["id,title", "1,Printer jam", "2,VPN down"])
    add_file("customers.csv", ["id,title", "1,Acme", "2,Globex"])
    added = add_file("customers.csv", ["id,title", "1,Acme", "2,Globex,Inc"], prune=True)
    assert "while rows are skipped" in added.notes[0]
    assert load_titles(collection) == ["Acme", "Globex", "Printer jam", "VPN down"]
    add_file("customers.csv", ["id,title", "1,Acme"], prune=True)
    assert load_titles(collection) == ["Acme", "Printer jam", "VPN down"]


def test_common_titles_do_not_make_two_files_related(collection, add_file):
    header = "id,title,text"
    add_file("london.csv", [header, "1,Login,Ann is out", "2,Printer,No toner", "3,Laptop,For Bob"])
    add_file("berlin.csv", [header, "1,Login,SAP fails", "2,Printer,Paper jam", "3,VPN,It drops"])
    assert len(load_pages(collection)) == 6


def test_rows_that_share_a_url_are_all_kept(collection, add_file):
    lines = ["title,url", "Shipping,https://a.example/faq", "Returns,https://a.example/faq"]
    assert [add_file("faq.csv", lines).replaced for _ in range(2)] == [0, 2]
    assert load_titles(collection) == ["Returns", "Shipping"]


def test_a_new_row_does_not_replace_an_unrelated_one_at_its_position(collection, add_file):
    add_file("staff.csv", STAFF)
    add_file("staff.csv", [*STAFF[:3], "Barbara,types,Boston,"])
    assert load_titles(collection) == ["Ada", "Barbara", "Edsger", "Grace"]


def test_a_renamed_file_shares_omitted_columns_with_its_earlier_version(collection, add_file):
    add_file("january.csv", STAFF, omit="team")
    added = add_file("february.csv", STAFF[:3], omit="city")
    assert "Also searchable" not in added.columns[0]
    assert [page.fields for page in load_pages(collection).values()] == [()] * 3


@pytest.mark.parametrize("column", ["id", "url", "text"])
def test_an_omitted_column_that_had_a_role_is_gone(collection, add_file, column):
    def format_lines(count):
        rows = (
            f"Title {n},https://a.example/zq{n}" if column == "url" else f"Title {n},zq{n}"
            for n in range(count)
        )
        return [f"title,{column}", *rows]

    add_file("a.csv", format_lines(3))
    add_file("a.csv", format_lines(2 if column == "text" else 3), omit=column)
    pages = load_pages(collection)
    assert (len(pages), "zq" in repr(pages)) == (3, False)
