import pytest

from indexer.extract.records.private_columns import is_private_column

PRIVATE_NAMES = """
Notes, internal_notes, InternalNotes, privatenote, Note 2, Research Notes, annote, Staff Comments,
Comment (internal), password, passwordHash, PASSWD, API key, apiKey, client_secret, auth-token, SSN,
salary, basesalary, Annual Salary (USD), Hourly rate, Base pay, Gehalt, Notizen, IBAN,
Date of birth, File Attachments, bdsk-file-2, user_pass, totp, Birthday, Sort code, DailyRate
"""
PUBLIC_NAMES = """
Abstract Note, Release notes, footnote, Comments, secretary, payload, payment_terms, tokenizer,
International, keywords, Key, filename, File type, Manual Tags, pinned, compass
"""


@pytest.mark.parametrize(("names", "expected"), [(PRIVATE_NAMES, True), (PUBLIC_NAMES, False)])
def test_a_private_column_is_recognized_by_its_name(names, expected):
    assert not [name for name in names.split(",") if is_private_column(name.strip()) != expected]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("Key,Title,Abstract Note,Notes\nK1,Ants,They dig.,<p>plagiarized</p>", "Notes"),
        ("TY  - JOUR\nTI  - Ants\nAB  - They dig.\nN1  - plagiarized\nER  -", "notes"),
        ("title,text,salary\nAnts,They dig.,plagiarized", "salary"),
        ("title,text,notes,notes\nAnts,They dig.,,plagiarized", "notes"),
        ('{"title": "Ants", "text": "They dig.", "meta": {"Password": "plagiarized"}}', "Password"),
        (
            '{"title": "Ants", "text": "They dig.", "x": {"key": "PIN", "value": "plagiarized"}}',
            "PIN",
        ),
    ],
)
def test_a_private_column_is_excluded_unless_it_is_requested(run, tmp_path, content, name):
    (tmp_path / "records").write_text(content)
    output = run("add", "records").stdout
    assert f"Left out: {name}. To index a column that looks private" in output
    assert "Ants" in run("search", "dig").stdout
    assert "Ants" not in run("search", "plagiarized").stdout
    assert b"plagiarized" not in (tmp_path / "data" / "pages.sqlite").read_bytes()
    assert "1 replaced" in run("add", "records", "--column", f"search={name}").stdout
    assert "Ants" in run("search", "plagiarized").stdout


def test_a_comment_that_is_marked_non_public_is_left_out(collection):
    comments = [{"body": "thanks", "public": True}, {"body": "plagiarized", "public": False}]
    collection.add([{"title": "Ants", "comments": comments}])
    assert [collection.search(word).total for word in ("thanks", "plagiarized")] == [1, 0]


def test_a_private_column_may_be_chosen_for_a_role(collection):
    collection.add([{"title": "Ants", "notes": "They dig."}], columns={"text": "notes"})
    assert collection.search("dig").results[0].snippet == "They dig."
