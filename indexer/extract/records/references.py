"""Selects the reader for the export of a reference manager or a literature database."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from indexer.extract.records import bibtex, pubmed_xml, tagged
from indexer.extract.records.columns import Columns, Row

type Reader = Callable[[Path, Iterable[str], Columns], Iterator[Row]]

#: Each format's reader, by a pattern that matches the first line of a record.
_READERS: dict[str, Reader] = {
    rf"^TY\s\s?{tagged.DASH}": tagged.RIS.read_rows,
    rf"^PMID{tagged.DASH}": tagged.MEDLINE.read_rows,
    r"^PT [A-Z]\s*$": tagged.WEB_OF_SCIENCE.read_rows,
    r"^\s*@[A-Za-z]+\s*[{(]": bibtex.read_rows,
    r"<PubmedArticleSet": pubmed_xml.read_rows,
}


def find_reader(head: list[str]) -> Reader | None:
    """Return the reader for a file whose first lines are `head`, or None if no format matches."""
    text = "\n".join(line.strip("\r\n\ufeff") for line in head)
    return next((read for start, read in _READERS.items() if re.search(start, text, re.M)), None)
