"""Reads PubMed's XML export."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from indexer.extract.records.columns import Columns, Row
from indexer.extract.records.reference_fields import Fields, normalize_fields
from indexer.util.errors import FormicaryError

_RECORD_TAGS = ("PubmedArticle", "PubmedBookArticle")
_XPATHS = {
    "PMID": "*/PMID",
    "title": ".//ArticleTitle",
    "original title": ".//VernacularTitle",
    "book title": ".//BookTitle",
    "abstract": ".//Abstract/AbstractText",
    "other abstract": ".//OtherAbstract/AbstractText",
    "year": "(.//PubDate/Year | .//PubDate/MedlineDate)[1]",
    "journal": ".//Journal/Title",
    "keywords": ".//Keyword | .//DescriptorName | .//NameOfSubstance",
    "affiliations": ".//Affiliation",
    "DOI": "(*/ArticleIdList/ArticleId[@IdType='doi'])[1]",
}


def read_rows(path: Path, lines: Iterable[str], columns: Columns) -> Iterator[Row]:
    from lxml import etree

    parser = etree.XMLPullParser(tag=_RECORD_TAGS, resolve_entities=False, encoding="utf-8")
    numbers = count(1)
    try:
        for line in lines:
            parser.feed(line.encode())
            for _, article in parser.read_events():
                fields = normalize_fields(_extract_fields(article))
                yield columns.build_row(f"article {next(numbers)}", fields)
                article.clear()
        parser.close()
    except etree.XMLSyntaxError as error:
        raise FormicaryError(f"Cannot read {path}: {error}.") from None


def _extract_fields(article: Any) -> Fields:
    fields = {
        name: "\n".join("".join(element.itertext()) for element in article.xpath(xpath)).strip()
        for name, xpath in _XPATHS.items()
    }
    authors = [
        " ".join(author.xpath("(LastName | Initials | CollectiveName)//text()"))
        for author in article.iter("Author")
    ]
    return {**fields, "authors": authors}
