import pytest

from indexer.structure.titles import strip_page_number


@pytest.mark.parametrize(
    "title", ["News Page 2", "News - Page 2 | Acme", "News, 2", "News (Seite 2 von 9)"]
)
def test_a_page_number_is_stripped(title):
    assert strip_page_number(title) == "News"


@pytest.mark.parametrize("title", ["Python 3", "Release 1.2", "Front page"])
def test_a_title_without_a_page_number_is_unchanged(title):
    assert strip_page_number(title) == title
