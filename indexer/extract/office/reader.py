"""Dispatches an office file to its format's reader, which is imported lazily for speed."""

import gc

from indexer.extract.document import Document, Source, UnreadableError
from indexer.extract.media_types import (
    DOCX,
    MISSING_OFFICE_EXTRA_REASON,
    PPTX,
    XLSX,
    detect_media_type,
    has_office_extra,
)


def read_office(source: Source) -> Document:
    """Return the document in `source`, or raise UnreadableError if it cannot be parsed."""
    if not has_office_extra():
        raise UnreadableError(MISSING_OFFICE_EXTRA_REASON)
    if (media_type := detect_media_type(source)) in (DOCX, PPTX, XLSX):
        from indexer.extract.office.slides import read_slides
        from indexer.extract.office.word import read_word
        from indexer.extract.office.workbook import read_workbook

        read = {DOCX: read_word, PPTX: read_slides, XLSX: read_workbook}[media_type]
    else:
        from indexer.extract.office.open_document import read_open_document as read
    try:
        return read(source)
    except UnreadableError, MemoryError:
        raise
    except Exception:  # these libraries propagate arbitrary exceptions from their dependencies
        raise UnreadableError("a damaged or encrypted office file") from None
    finally:
        # Each file leaves megabytes of XML in reference cycles, but too few objects to trigger GC.
        gc.collect(1)
