"""A read-only Whoosh codec whose segment files are the arrays that ranking reads.

Whoosh's table of contents (TOC) holds the schema and one `ArraySegment`. Whoosh's document numbers
are page numbers. The classes here adapt an `Index` to the interfaces in `whoosh.codec.base`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import msgspec
import numpy as np
from whoosh.codec import base
from whoosh.fields import FieldType
from whoosh.filedb.filestore import FileStorage, RamStorage, ReadOnlyError
from whoosh.formats import Format
from whoosh.index import TOC, open_dir
from whoosh.matching import ListMatcher
from whoosh.reading import TermInfo, TermNotFound
from whoosh.scoring import BaseScorer

from indexer.analysis.fields import FIELDS
from indexer.index.array_store import ArrayStore
from indexer.index.manifest import Manifest
from indexer.index.reader import Index
from indexer.index.whoosh_fields import FieldReader, create_field_readers
from indexer.index.whoosh_schema import ID_FIELD, build_schema

_INDEX_NAME = "MAIN"  # Whoosh's default


def write_toc(directory: Path, index: Index) -> Path:
    """Write the TOC of `index` to its build `directory`, and return the TOC's path.

    Its generation is the number of updates. The TOCs of earlier generations are left in place.
    """
    # Whoosh would leave the file open if a write failed, so it serializes to memory instead.
    memory = RamStorage()
    TOC(build_schema(), [ArraySegment(index)], index.manifest.updates).write(memory, _INDEX_NAME)
    (name,) = memory.list()
    temporary_path = directory / f"{name}.new"
    temporary_path.write_bytes(memory.open_file(name).read())
    return temporary_path.replace(directory / name)


def read_generation(directory: Path) -> int:
    """Return the generation of the latest TOC in `directory`, or -1 if that cannot be read."""
    try:
        return int(open_dir(str(directory), readonly=True).latest_generation())
    except Exception:  # Whoosh propagates whatever unpickling a corrupt file raises.
        return -1


class ArraySegment(base.Segment):  # type: ignore[misc]
    """All pages of an index. It is pickled into the TOC, with the catalog of the arrays."""

    def __init__(self, index: Index) -> None:
        super().__init__(_INDEX_NAME)
        # Updates keep the ID, or `Searcher.refresh` would search both versions of the segment.
        self.segid = index.manifest.build
        self._manifest_json = msgspec.json.encode(index.manifest)
        self._page_count = len(index.live)
        self._removed_pages = frozenset(index.removed.tolist())

    def open_index(self, directory: Path) -> Index:
        """Map the segment's arrays, which are in `directory`."""
        manifest = msgspec.json.decode(self._manifest_json, type=Manifest)
        return Index(ArrayStore(directory, manifest.arrays), manifest)

    def codec(self) -> ArrayCodec:
        return ArrayCodec()

    def doc_count_all(self) -> int:
        return self._page_count

    def deleted_count(self) -> int:
        return len(self._removed_pages)

    def deleted_docs(self) -> Iterator[int]:
        return iter(self._removed_pages)

    def is_deleted(self, docnum: int) -> bool:
        return docnum in self._removed_pages

    def delete_document(self, docnum: int, delete: bool = True) -> NoReturn:
        raise ReadOnlyError(f"Whoosh cannot delete document {docnum} from a Formicary index.")


class ArrayCodec(base.Codec):  # type: ignore[misc]
    """Creates the readers of one segment, over `index` if that is already open."""

    def __init__(self, index: Index | None = None) -> None:
        self._index = index

    def terms_reader(self, storage: FileStorage, segment: ArraySegment) -> _TermsReader:
        return _TermsReader(self._get_index(storage, segment))

    def per_document_reader(self, storage: FileStorage, segment: ArraySegment) -> _DocumentReader:
        return _DocumentReader(self._get_index(storage, segment), segment)

    def _get_index(self, storage: FileStorage, segment: ArraySegment) -> Index:
        if self._index is None:
            self._index = segment.open_index(Path(storage.folder))
        return self._index


class _TermsReader(base.TermsReader):  # type: ignore[misc]
    """Looks up terms, each of which is a field name and UTF-8 bytes, and their postings."""

    def __init__(self, index: Index) -> None:
        self._fields = create_field_readers(index)

    def __contains__(self, term: tuple[str, bytes]) -> bool:
        fieldname, text = term
        return self._fields[fieldname].read_postings(text) is not None

    def indexed_field_names(self) -> list[str]:
        return sorted(self._fields)

    def cursor(self, fieldname: str, fieldobj: FieldType) -> _FieldCursor:
        return _FieldCursor(self._fields[fieldname])

    def terms(self) -> Iterator[tuple[str, bytes]]:
        return self.terms_from("", b"")

    def terms_from(self, fieldname: str, prefix: bytes) -> Iterator[tuple[str, bytes]]:
        """Yield in order all terms from `(fieldname, prefix)` on, including later fields' terms."""
        for name in self.indexed_field_names():
            if name >= fieldname:
                for text in self._fields[name].iter_terms(prefix if name == fieldname else b""):
                    yield name, text

    def items(self) -> Iterator[tuple[tuple[str, bytes], TermInfo]]:
        return self.items_from("", b"")

    def items_from(
        self, fieldname: str, prefix: bytes
    ) -> Iterator[tuple[tuple[str, bytes], TermInfo]]:
        return ((term, self.term_info(*term)) for term in self.terms_from(fieldname, prefix))

    def term_info(self, fieldname: str, text: bytes) -> TermInfo:
        """Return the term's statistics. Raise KeyError, as Whoosh expects, if it is absent."""
        if (postings := self._fields[fieldname].read_postings(text)) is None:
            raise KeyError((fieldname, text))
        return postings.term_info

    def matcher(
        self, fieldname: str, text: bytes, format_: Format, scorer: BaseScorer | None = None
    ) -> ListMatcher:
        if (postings := self._fields[fieldname].read_postings(text)) is None:
            raise TermNotFound(f"The field {fieldname} has no term {text!r}.")
        return _PostingsMatcher(
            postings.pages.tolist(),
            postings.frequencies.astype(float).tolist(),
            postings.positions,
            format_,
            scorer,
            term=(fieldname, text),
            terminfo=postings.term_info,
        )


class _PostingsMatcher(ListMatcher):  # type: ignore[misc]
    def __init__(self, *args: object, terminfo: TermInfo | None = None, **kwargs: object) -> None:
        super().__init__(*args, terminfo=terminfo, **kwargs)
        self._max_frequency = terminfo.max_weight() if terminfo else None

    def block_max_weight(self) -> float:
        # ListMatcher would scan all the weights at each call.
        return float(self._max_frequency or super().block_max_weight())


class _FieldCursor(base.FieldCursor):  # type: ignore[misc]
    """A seekable iterator over one field's terms, which Whoosh's Levenshtein automaton drives."""

    def __init__(self, field: FieldReader) -> None:
        self._field = field
        self.first()

    def first(self) -> str | None:
        return self.find(b"")

    def find(self, term: str | bytes) -> str | None:
        """Move to the first term that is not less than `term`, and return it."""
        start = term.encode(errors="surrogatepass") if isinstance(term, str) else term
        self._remaining_terms = self._field.iter_terms(start)
        return self.next()

    def next(self) -> str | None:
        self._term = next(self._remaining_terms, None)
        return self.text()

    def text(self) -> str | None:
        return None if self._term is None else self._term.decode()

    def term_info(self) -> TermInfo | None:
        postings = None if self._term is None else self._field.read_postings(self._term)
        return postings.term_info if postings else None

    def is_valid(self) -> bool:
        return self._term is not None


class _DocumentReader(base.PerDocumentReader):  # type: ignore[misc]
    """Reads each page's deletion flag, field lengths and stored ID."""

    def __init__(self, index: Index, segment: ArraySegment) -> None:
        self._index, self._segment = index, segment
        self._lengths = {field.name: index.field_lengths[field] for field in FIELDS}

    def doc_count(self) -> int:
        return int(self._segment.doc_count())

    def doc_count_all(self) -> int:
        return self._segment.doc_count_all()

    def has_deletions(self) -> bool:
        return self._segment.deleted_count() > 0

    def is_deleted(self, docnum: int) -> bool:
        return self._segment.is_deleted(docnum)

    def deleted_docs(self) -> Iterator[int]:
        return self._segment.deleted_docs()

    def doc_field_length(self, docnum: int, fieldname: str, default: int = 0) -> int:
        lengths = self._lengths.get(fieldname)
        return default if lengths is None else int(lengths[docnum]) or default

    def field_length(self, fieldname: str) -> int:
        return int(np.sum(self._lengths.get(fieldname, 0)))

    def min_field_length(self, fieldname: str) -> int:
        return int(np.min(self._lengths.get(fieldname, 0)))

    def max_field_length(self, fieldname: str) -> int:
        return int(np.max(self._lengths.get(fieldname, 0)))

    def stored_fields(self, docnum: int) -> dict[str, str]:
        return {ID_FIELD: self._index.pages.ids.take(np.array([docnum]))[0]}
