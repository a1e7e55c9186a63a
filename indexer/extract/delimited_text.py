"""Reads a CSV or TSV file as one document."""

import csv
import io

from indexer.extract.document import MAX_CHARACTERS, Document, Source, UnreadableError
from indexer.extract.office.builder import TextBuilder

_DELIMITERS = ",;\t|"


def read_delimited_text(source: Source) -> Document:
    """Return a document with one line per row. The delimiter is inferred from the first line."""
    content, builder = source.decode_plain_text(), TextBuilder()
    delimiter = max(_DELIMITERS, key=content.lstrip().partition("\n")[0].count)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    try:
        for cells in csv.reader(io.StringIO(content, newline=""), delimiter=delimiter):
            builder.add_row(cells)
    except csv.Error as error:
        raise UnreadableError(f"a damaged CSV file ({error})") from None
    return builder.build_document("tsv" if delimiter == "\t" else "csv", None, None)
