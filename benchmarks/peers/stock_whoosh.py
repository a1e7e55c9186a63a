"""Builds a Whoosh index as Whoosh's quick start guide does."""

from collections.abc import Iterable
from pathlib import Path

from whoosh.analysis import StemmingAnalyzer
from whoosh.fields import ID, TEXT, Schema
from whoosh.index import create_in


def write_stock_index(directory: Path, pages: Iterable[tuple[str, str, str]]) -> None:
    """Index each page's id, title and text, with the default writer."""
    schema = Schema(
        id=ID(stored=True),
        title=TEXT(StemmingAnalyzer(), stored=True),
        text=TEXT(StemmingAnalyzer()),
    )
    directory.mkdir(parents=True, exist_ok=True)
    with create_in(str(directory), schema).writer() as writer:
        for page_id, title, text in pages:
            writer.add_document(id=page_id, title=title, text=text)
