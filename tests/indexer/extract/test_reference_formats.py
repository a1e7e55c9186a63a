"""Tests the syntax and the less common fields of each reference format."""

from collections.abc import Callable

import pytest

from formicary import FormicaryError
from indexer.extract.records.columns import Columns, Row
from indexer.extract.records.files import read_rows
from indexer.extract.records.latex import convert_to_text
from indexer.extract.records.pages import build_row_document, get_row_url

type ReadFile = Callable[..., list[Row]]


@pytest.fixture
def read_file(tmp_path) -> ReadFile:
    def read_content(content, columns=None):
        (tmp_path / "f").write_text(content)
        return list(read_rows(tmp_path / "f", columns=columns))

    return read_content


def format_ris(*lines):
    return "\n".join(["TY  - JOUR", *lines, "ER  - "])


def format_pubmed_xml(elements):
    return (
        "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID>"
        f"{elements}</MedlineCitation></PubmedArticle></PubmedArticleSet>"
    )


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (r"See \href{https://a.example/~jo/a%20b#c}{the {\"u}ber code}.", "See the über code."),
        (r"At \url{https://a.example/~jo/a_b--c%20#d}.", "At https://a.example/~jo/a_b--c%20#d."),
        (r"p {\textless} 0.05, n \textgreater{} 9", "p < 0.05, n > 9"),
        (r"a\textunderscore b \textbar{} \textbraceleft c\textbraceright", "a_b | {c}"),
        (r"\textbeta-lactam and $\upmu$m", "β-lactam and μm"),
        (r"\texttt{grep}, \mbox{sed} and \verb|$a_{b}\n|", r"grep, sed and $a_{b}\n"),
        (r"{C#} and {F\#} in \LaTeX", "C# and F# in LaTeX"),
        ("``Ants''---a review", "“Ants”—a review"),
    ],
)
def test_latex_is_converted_to_the_text_that_it_prints(latex, expected):
    assert convert_to_text(latex) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('proc # " on Ants"', "Proceedings on Ants"),
        ('"Ants, " # PROC # { of } # 2019', "Ants, Proceedings of 2019"),
        ("full", "Proceedings of the ACM"),
        ('"C# and " # {F# "too"}', 'C# and F# "too"'),
    ],
)
def test_bibtex_concatenates_strings(read_file: ReadFile, value, expected):
    strings = '@string{Proc = "Proceedings"}\n@string{full = proc # " of the ACM"}\n'
    rows = read_file(strings + f"@misc{{same, title = {value}, year = 2019}}\n" * 2)
    assert [row.values["title"] for row in rows] == [expected] * 2


def test_a_bibtex_string_that_expands_exponentially_is_rejected(read_file: ReadFile):
    strings = "".join(f"@string{{s{n + 1} = s{n} # s{n}}}\n" for n in range(40))
    with pytest.raises(FormicaryError, match="expands past the limit"):
        read_file(strings)


def test_bibtex_entries_inherit_through_crossref_and_xdata(read_file: ReadFile):
    paper, dated, proceedings = read_file(
        "@inproceedings{a, title={Ants}, crossref={CONF}}\n"
        "@inproceedings{b, title={Bees}, date={2021-05}, crossref={conf}}\n"
        "@proceedings{conf, title={Swarms}, year=2019, doi={10.1000/all}, abstract={All talks},"
        " xdata={house}, crossref={a}}\n"
        "@xdata{house, publisher={Hive Press}}\n"
    )
    assert [row.values["year"] for row in (paper, dated)] == ["2019", "2021-05"]
    assert (paper.values["title"], paper.values["text"], get_row_url(paper)) == ("Ants", "", "")
    assert {"Swarms", "Hive Press"} <= set(paper.extra_fields.values())
    assert get_row_url(proceedings) == "https://doi.org/10.1000/all"


URL = "https://a.example/a_b;c=1"


@pytest.mark.parametrize(
    "content",
    [
        format_ris("TI  - Ants", f"UR  - {URL}", "UR  - https://b.example/"),
        format_ris("TI  - Ants", f"UR  - {URL}; https://b.example/"),
        format_ris("TI  - Ants", f"UR  - {URL};https://b.example/;"),
        format_ris("TI  - Ants", "UR  - <Go to ISI>://WOS:1", URL),
        format_ris("TI  - Ants", "UR  - file:///home/jo/a.pdf", f"UR  - {URL}"),
        format_ris("TI  - Ants", r"UR  - C:\Users\jo\a.pdf", f"LK  - {URL}"),
        r"@misc{a, title={Ants}, url={https://a.example/a{\_}b;c=1 https://b.example/}}",
        rf"@misc{{a, title={{Ants}}, url={{\url{{{URL}}}}}, bdsk-file-2={{/home/jo/a.pdf}}}}",
        rf"@misc{{a, title={{\href{{{URL}}}{{Ants}}}}, pdf={{/home/jo/a.pdf}}}}",
    ],
)
def test_the_first_web_url_is_the_link_and_local_paths_are_omitted(read_file: ReadFile, content):
    (row,) = read_file(content)
    assert (row.values["title"], get_row_url(row)) == ("Ants", URL)
    assert "a.pdf" not in str(row)


def test_the_doi_is_the_link_if_no_url_is_a_web_url(read_file: ReadFile):
    (row,) = read_file(format_ris("TI  - A", "UR  - internal-pdf://1/a.pdf", "DO  - 10.1000/a"))
    assert get_row_url(row) == "https://doi.org/10.1000/a"


@pytest.mark.parametrize(
    "content",
    [
        format_ris("BT  - Ameisen", "N2  - Trails", "A1  - Roe A"),
        format_ris("TI  - ", "CT  - Ameisen", "BT  - Insekten", "AB  - Trails", "AU  - Roe A"),
        format_ris("T1  - Ameisen", "BT  - Insekten", "AB  - Trails", "AU  - Roe A"),
        "@book{a, booktitle={Ameisen}, abstract={Trails}, author={Roe A}}",
        "PMID- 1\nTI  - [Not Available].\nTT  - Ameisen\nOAB - Trails\nCN  - Roe A\n",
        format_pubmed_xml(
            "<ArticleTitle/><VernacularTitle>Ameisen</VernacularTitle><Author><LastName>Roe"
            "</LastName><Initials>A</Initials></Author>"
            "<OtherAbstract><AbstractText>Trails</AbstractText></OtherAbstract>"
        ),
        '"SEARCH QUERY","ants"\n\n"TITLE","Ameisen"\n"AUTHOR NAMES","Roe A"\n"ABSTRACT","Trails"\n',
    ],
)
def test_an_empty_field_is_replaced_by_its_alternative(read_file: ReadFile, content):
    (document,) = map(build_row_document, read_file(content))
    assert (document.title, document.text, document.authors) == ("Ameisen", "Trails", ("Roe A",))


def test_a_second_title_and_abstract_stay_searchable(read_file: ReadFile):
    (row,) = read_file(
        format_pubmed_xml(
            "<ArticleTitle>Ants</ArticleTitle><VernacularTitle>Ameisen</VernacularTitle>"
            "<Abstract><AbstractText>Trails</AbstractText></Abstract>"
            "<OtherAbstract><AbstractText>Spuren</AbstractText></OtherAbstract>"
        )
    )
    assert (row.values["title"], row.values["text"]) == ("Ants", "Trails")
    assert {"Ameisen", "Spuren"} <= set(row.extra_fields.values())


def test_an_embase_export_by_row_has_a_record_for_each_title(read_file: ReadFile):
    rows = read_file(
        '"TITLE","Ants"\n"AUTHOR NAMES","Roe A.","Doe B.-C."\n"MEDLINE PMID","7"\n\n'
        '"TITLE","Bees"\n"PUBLICATION YEAR","2019"\n'
    )
    assert [
        (document.title, document.authors, document.published)
        for document in map(build_row_document, rows)
    ] == [
        ("Ants", ("Roe A.", "Doe B.-C."), ""),
        ("Bees", (), "2019"),
    ]
    assert get_row_url(rows[0]) == "https://pubmed.ncbi.nlm.nih.gov/7/"


BIBTEX_NOTE_FIELDS = "note annote Annotation comment comment-jo review research-notes".split()


@pytest.mark.parametrize(
    "content",
    [
        format_ris("TI  - Ants", "N1  - private", "RN  - private"),
        "PT J\nTI Ants\nNT private\nER",
        *(f"@misc{{a, title={{Ants}}, {name}={{private}}}}" for name in BIBTEX_NOTE_FIELDS),
    ],
)
def test_personal_notes_are_in_the_notes_column(read_file: ReadFile, content):
    (row,) = read_file(content, Columns({"text": "notes"}))
    assert "private" in row.values["text"]
    assert "private" not in str(row.extra_fields)


def test_a_bibtex_entry_with_a_missing_comma_is_reported(read_file: ReadFile):
    invalid, valid = read_file("@misc{a, title={A}\n year={2019}}\n@misc{b, title={E = mc2}}")
    assert (invalid.location, "commas" in invalid.error) == ("line 1", True)
    assert valid.values["title"] == "E = mc2"


def test_comments_inside_a_bibtex_entry_are_ignored(read_file: ReadFile):
    (row,) = read_file(
        "@misc{a,\n %title = {Draft},\n title = {Ants}, % checked\n year = 2019,\n"
        " % annote = {Draft},\n}"
    )
    assert (row.values["title"], row.values["year"]) == ("Ants", "2019")
    assert "Draft" not in str(row)


def test_an_embase_export_by_column_has_its_authors(read_file: ReadFile):
    (row,) = read_file('"Title","Author Names"\n"Ants","Roe A., Doe B.-C., van der Poe C."\n')
    assert build_row_document(row).authors == ("Roe A.", "Doe B.-C.", "van der Poe C")
