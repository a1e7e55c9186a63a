"""Open the index with Whoosh, and use Whoosh to expand wildcard and fuzzy terms."""

from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

from whoosh.filedb.filestore import FileStorage
from whoosh.index import FileIndex
from whoosh.query import Wildcard
from whoosh.reading import SegmentReader

from indexer.index.reader import Index
from indexer.index.whoosh_codec import ArrayCodec, ArraySegment
from indexer.index.whoosh_schema import WORDS_FIELD, build_schema
from indexer.util.errors import DamagedIndexError


def open_read_only(path: Path, languages: Sequence[str] = ()) -> FileIndex:
    """Open the build directory `path` as a Whoosh index.

    Its analyzer stems a query's words in each of `languages`, and phrases in the first of them.
    """
    try:
        storage = FileStorage(str(path), readonly=True)
        return FileIndex(storage, build_schema(languages) if languages else build_schema())
    except Exception as error:  # Whoosh propagates whatever unpickling a corrupt file raises.
        raise DamagedIndexError(path, error) from None


def expand_wildcard(index: Index, pattern: str, limit: int) -> list[str]:
    """Return up to `limit` folded words that match `pattern`, with its `?` and `*`, in order."""
    terms = Wildcard(WORDS_FIELD, pattern).expanded_terms(_create_reader(index))
    return [word.decode() for _, word in islice(terms, limit)]


def expand_fuzzy(index: Index, word: str, max_edits: int, limit: int) -> list[str]:
    """Return up to `limit` folded words within `max_edits` edits of `word`, in order."""
    reader = _create_reader(index)
    # Whoosh counts a transposition as two edits, although it is a single typing error.
    transpositions = (
        word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)
    )
    words = chain(
        reader.terms_within(WORDS_FIELD, word, max_edits),
        (candidate for candidate in transpositions if (WORDS_FIELD, candidate) in reader),
    )
    return sorted(set(islice(words, limit)))


def _create_reader(index: Index) -> SegmentReader:
    """Return a Whoosh reader of the arrays that `index` has mapped. It opens no file."""
    return SegmentReader(None, build_schema(), ArraySegment(index), codec=ArrayCodec(index))
