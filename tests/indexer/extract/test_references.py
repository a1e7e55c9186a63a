"""Tests importing the same two papers from each reference manager's export format."""

import openpyxl
import pytest

from formicary import FormicaryError
from tests import libreoffice
from tests.indexer.extract.test_office import write_report
from tests.pdfs import build_pdf

TITLE_1 = "Trail pheromones in Lasius"
TITLE_2 = "Über 50% of foragers rest"
ABSTRACT_1 = "Workers mark the way to food, and others follow."
ABSTRACT_2 = "Idle ants are a reserve."
WRAPPED_ABSTRACT = ABSTRACT_1.replace("food, ", "food,\n      ")

EXPORTS = {
    "zotero.csv": '\ufeff"Key","Item Type","Publication Year","Author","Title","Publication Title",'
    '"DOI","Url","Abstract Note","Date","Manual Tags"\n'
    f'"K1","journalArticle","2019","Roe, A.; Doe, B.","{TITLE_1}","Insectes","10.1000/x1",'
    f'"","{ABSTRACT_1}","2019-03","stigmergy"\n'
    f'"K2","book","2021","Poe, C.","{TITLE_2}","","","","{ABSTRACT_2}","2021",""\n',
    "scopus.csv": "Authors,Title,Year,Source title,DOI,Link,Abstract,Author Keywords\n"
    f'"Roe, A.; Doe, B.","{TITLE_1}",2019,Insectes,10.1000/x1,,"{ABSTRACT_1}",stigmergy\n'
    f'"Poe, C.","{TITLE_2}",2021,,,,"{ABSTRACT_2}",\n',
    "savedrecs.csv": "Publication Type,Authors,Article Title,Source Title,Author Keywords,Abstract,"
    "Publication Year,DOI\n"
    f'J,"Roe, A.; Doe, B.",{TITLE_1},Insectes,stigmergy,"{ABSTRACT_1}",2019,10.1000/x1\n'
    f'J,"Poe, C.",{TITLE_2},,,{ABSTRACT_2},2021,\n',
    "savedrecs.tsv": "\ufeffPT\tAU\tTI\tSO\tID\tAB\tPY\tDI\n"
    f"J\tRoe, A.; Doe, B.\t{TITLE_1}\tInsectes\tstigmergy\t{ABSTRACT_1}\t2019\t10.1000/x1\t\n"
    f"J\tPoe, C.\t{TITLE_2}\t\tstigma\t{ABSTRACT_2}\t2021\t\t\n",
    "savedrecs.txt": f"FN Web of Science\nVR 1.0\nPT J\nAU Roe, A.\n   Doe, B.\nTI {TITLE_1}\n"
    f"SO Insectes\nDE stigmergy\nAB {WRAPPED_ABSTRACT}\nPY 2019\nDI 10.1000/x1\nER\n\n"
    f"PT J\nAU Poe, C.\nTI {TITLE_2}\nAB {ABSTRACT_2}\nPY 2021\nER\n\nEF",
    "library.ris": f"TY  - JOUR\nAU  - Roe, A.\nAU  - Doe, B.\nTI  - {TITLE_1}\nT2  - Insectes\n"
    f"AB  - {WRAPPED_ABSTRACT}\nPY  - 2019\nKW  - stigmergy\nDO  - 10.1000/x1\nER  - \n\n"
    f"TY  - BOOK\nA1  - Poe, C.\nT1  - {TITLE_2}\nN2  - {ABSTRACT_2}\nY1  - 2021/05/01/\nER  -",
    "library.bib": '% Encoding: UTF-8\n@string{ins = "Insectes"}\n'
    "@article{roe19,\n author = {Roe, A. and\n Doe, B.},\n title = {Trail pheromones in {L}asius},"
    f"\n journal = ins, year = 2019, abstract = {{{WRAPPED_ABSTRACT}}},\n"
    " keywords = {stigmergy}, doi = {10.1000/x1},\n}\n"
    '@Book{poe, Author = "Poe, C.", Title = {{\\"U}ber 50\\% of foragers rest}, '
    f"Date = {{2021-05}}, Abstract = {{{ABSTRACT_2}}}}}",
    "pubmed.nbib": f"PMID- 11\nDP  - 2019 Mar\nTI  - {TITLE_1}\nAB  - {WRAPPED_ABSTRACT}\n"
    "FAU - Roe, Ann\n"
    "AU  - Roe, A.\nAU  - Doe, B.\nJT  - Insectes\nOT  - stigmergy\n\n"
    f"PMID- 12\nDP  - 2021\nTI  - {TITLE_2}\nAB  - {ABSTRACT_2}\nAU  - Poe, C.\n",
    "pubmed.xml": '<?xml version="1.0"?>\n<PubmedArticleSet>\n<PubmedArticle><MedlineCitation>'
    "<PMID>11</PMID><Article><Journal><PubDate><Year>2019</Year></PubDate><Title>Insectes</Title>"
    "</Journal><ArticleTitle>Trail pheromones in <i>Lasius</i></ArticleTitle><Abstract>"
    f"<AbstractText>{ABSTRACT_1}</AbstractText></Abstract><Author><LastName>Roe,</LastName>"
    "<Initials>A.</Initials></Author><Author><CollectiveName>Doe, B.</CollectiveName></Author>"
    "</Article><Keyword>stigmergy</Keyword></MedlineCitation></PubmedArticle>\n<PubmedArticle>"
    f"<MedlineCitation><PMID>12</PMID><ArticleTitle>{TITLE_2}</ArticleTitle>"
    f"<Abstract><AbstractText>{ABSTRACT_2}"
    "</AbstractText></Abstract></MedlineCitation></PubmedArticle></PubmedArticleSet>",
}
FILE_VARIANTS = {
    "unchanged": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.lstrip("\ufeff").replace("\n", "\r\n"),
    "with a preamble": lambda text: "Search of 3 May\n\n" + text.lstrip("\ufeff") + "\n\n",
    "concatenated twice": lambda text: f"{text}\n{text}",
}


def assert_papers_are_indexed(collection):
    assert collection.status().stored == 2
    for query in ("pheromones", "workers", "stigmergy", "insectes", "doe", "2019"):
        (paper,) = collection.search(query).results
        assert (paper.title, list(paper.authors), paper.year) == (
            TITLE_1,
            ["Roe, A.", "Doe, B."],
            2019,
        )
    assert collection.search("workers").results[0].snippet == ABSTRACT_1
    assert paper.url in ("https://doi.org/10.1000/x1", "https://pubmed.ncbi.nlm.nih.gov/11/")
    assert [result.title for result in collection.search("reserve").results] == [TITLE_2]


@pytest.mark.parametrize(
    ("name", "variant"),
    [
        (name, variant)
        for name in EXPORTS
        for variant in list(FILE_VARIANTS)[: 2 if ".xml" in name else None]
    ],
)
def test_all_fields_of_an_export_are_indexed(collection, tmp_path, name, variant):
    (tmp_path / name).write_bytes(FILE_VARIANTS[variant](EXPORTS[name]).encode())
    assert not collection.add_files([tmp_path / name]).skipped
    assert_papers_are_indexed(collection)


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
@pytest.mark.process
def test_all_fields_of_a_workbook_are_indexed(collection, tmp_path, extension, require):
    require(libreoffice.EXECUTABLE, "LIBREOFFICE")
    workbook = openpyxl.Workbook()
    workbook.active.append(["Exported for the review"])
    sheet = workbook.create_sheet("Papers")
    sheet.append(["Papers on ants"])
    sheet.append([])
    sheet.append([None, "AUTHORS", "Article Title", "Abstract", "Year", "Journal", "Tags", "DOI"])
    sheet.append(
        [None, "Roe, A.; Doe, B.", TITLE_1, ABSTRACT_1, 2019, "Insectes", "stigmergy", "10.1000/x1"]
    )
    sheet.append([])
    sheet.append([None, "Poe, C.", TITLE_2, ABSTRACT_2, 2021])
    workbook.save(tmp_path / "papers.xlsx")
    collection.add_files(
        libreoffice.convert_files([tmp_path / "papers.xlsx"], extension, tmp_path / "b")
    )
    assert_papers_are_indexed(collection)


def test_rows_that_share_a_title_are_both_kept(collection, tmp_path):
    (tmp_path / "f.csv").write_text("Title,Remarks\nEditorial,On ants\nEditorial,On bees\n")
    for _ in range(2):
        collection.add_files([tmp_path / "f.csv"])
    assert [collection.search(query).total for query in ("editorial", "ants", "bees")] == [2, 1, 1]


def test_add_command_reports_column_roles_and_rejects_unknown_headers(run, tmp_path):
    (tmp_path / "zotero.csv").write_text(EXPORTS["zotero.csv"])
    (tmp_path / "tickets.csv").write_text("Betreff;Meldung;Raum\nDrucker;Kein Papier;Keller\n")
    rejected = run("add", "zotero.csv", "tickets.csv")
    assert rejected.returncode == 1
    assert "'Betreff', 'Meldung', 'Raum'" in rejected.stderr
    assert TITLE_1 not in run("search", "workers").stdout
    added = run("add", "zotero.csv")
    assert "text from 'Abstract Note'" in added.stdout + added.stderr
    assert "Manual Tags" in added.stdout + added.stderr
    assert "Roe, A." in run("search", "workers").stdout
    run("add", "tickets.csv", "--column", "title=betreff", "--column", "text=Meldung")
    assert "Kein Papier" in run("search", "papier").stdout
    assert "Drucker" in run("search", "keller").stdout
    assert "no column named 'Text'" in run("add", "tickets.csv", "--column", "text=Text").stderr
    assert "text from 'Abstract Note'" in run("cluster", "zotero.csv").stderr


def test_a_broken_entry_is_reported_and_the_others_are_added(collection, tmp_path):
    (tmp_path / "f.bib").write_text(
        "@book{cut, title = {Never closed,\n\n" + EXPORTS["library.bib"]
    )
    (skipped,) = collection.add_files([tmp_path / "f.bib"]).skipped
    assert "line 1" in str(skipped)
    assert_papers_are_indexed(collection)


def test_a_document_is_rejected_with_a_hint_to_crawl_it(collection, tmp_path):
    write_report(tmp_path / "report.docx")
    (tmp_path / "report.pdf").write_bytes(build_pdf("Ants"))
    for name in ("report.docx", "report.pdf"):
        with pytest.raises(FormicaryError, match=r"is a document.*formicary crawl"):
            collection.add_files([tmp_path / name])


@pytest.mark.parametrize(
    ("first", "second", "expected_count"),
    [
        ("Lee A.,Editorial,[None],,", "Wu B.,Editorial,[None],,", 2),
        ("Lee A.,Editorial,[None],10.1000/a,", "Lee A.,Editorial,[None],10.1000/b,", 2),
        ("Lee A.,Chapter 1,,,https://a.example/", "Lee A.,Chapter 2,,,https://a.example/", 2),
        ("Lee A.,Ants,A tpyo,10.1000/a,", "Lee A.,Ants,A typo,10.1000/a,", 1),
    ],
)
def test_a_new_file_version_replaces_only_the_same_work(
    collection, tmp_path, first, second, expected_count
):
    for row in (first, second, first, second):
        (tmp_path / "f.csv").write_text(f"Authors,Title,Abstract,DOI,Url\n{row}")
        collection.add_files([tmp_path / "f.csv"])
    assert collection.status().stored == expected_count


def test_attachments_and_omitted_columns_are_excluded_and_reported(collection, tmp_path):
    (tmp_path / "f.ris").write_text(
        "TY  - JOUR\nTI  - Ants\nN1  - dull\nL1  - /home/jo/a.pdf\nER  -"
    )
    (summary,) = collection.add_files([tmp_path / "f.ris"], columns={"omit": "Notes"}).columns
    assert "Left out: notes, file." in summary
    assert [collection.search(query).total for query in ("ants", "dull", "jo")] == [1, 0, 0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            r"@misc{a, title={\LaTeX{} \texttt{grep} for $5 to $10}, author={Roe, A. and others},"
            r" howpublished={\url{https://a.example/a\_b}}}",
            {
                "title": "LaTeX grep for $5 to $10",
                "authors": ["Roe, A."],
                "url": "https://a.example/a_b",
            },
        ),
        ('Title,Authors\ngrep,"Roe A, Doe BC, Wu X."', {"authors": ["Roe A", "Doe BC", "Wu X"]}),
        ('Title,Year\ngrep,"2,019"', {"year": 2019}),
        ("TY  – JOUR\nTI\xa0\xa0-\xa0grep\nPY  – 2019", {"year": 2019}),
        ('[{"title": "grep", "issued": {"date-parts": [[2019, 3]]}}]', {"year": 2019}),
        (
            '{"title": "grep", "authors": [{"name": "Roe"}], "link": [{"a": 1}]}',
            {"authors": ["Roe"]},
        ),
        (
            "text,label\n@united (again) lost my grep,neg",
            {"snippet": "@united (again) lost my grep"},
        ),
        ("field,type,description\nid,int,grep\ntitle,text,Shown", {"snippet": "grep"}),
    ],
)
def test_exporter_specific_value_formats_are_parsed(collection, tmp_path, content, expected):
    (tmp_path / "f").write_text(content)
    collection.add_files([tmp_path / "f"])
    (result,) = collection.search("grep").results
    assert {name: getattr(result, name) for name in expected} == expected
