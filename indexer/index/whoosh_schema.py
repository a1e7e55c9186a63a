"""The Whoosh schema of the index, with Formicary's text analysis as its analyzer."""

from collections.abc import Iterator, Sequence
from typing import Any

from whoosh import analysis, fields, formats

from indexer.analysis.fields import FIELDS
from indexer.analysis.languages import DEFAULT_LANGUAGE, MultilingualStemmer, fold_word
from indexer.analysis.tokenizer import tokenize_text
from indexer.index.term_dictionary import encode_key

ID_FIELD = "id"
#: The unstemmed words of all pages. The field has no postings, and only serves term expansion.
WORDS_FIELD = "words"


def build_schema(languages: Sequence[str] = (DEFAULT_LANGUAGE,)) -> fields.Schema:
    """Return a schema that stems queries in `languages`, of which the first is the main one."""
    analyzer = Analyzer(list(languages))
    return fields.Schema(
        **{ID_FIELD: fields.ID(stored=True, unique=True)},
        **{WORDS_FIELD: fields.FieldType(formats.Existence(), analyzer)},
        **{field.name: _TextField(analyzer) for field in FIELDS},
    )


class Analyzer(analysis.Analyzer):  # type: ignore[misc]
    """Yields each word's stem in all `languages`, since each page is stemmed in its own."""

    def __init__(self, languages: list[str]) -> None:
        self.languages = languages

    def __call__(
        self, text: str, tokenize: bool = True, chars: bool = False, **options: Any
    ) -> Iterator[analysis.Token]:
        if not tokenize:  # `text` is a wildcard pattern or a bound of a range.
            yield analysis.Token(text=fold_word(text), pos=0, startchar=0, endchar=len(text))
            return
        # Whoosh sets `chars` to parse a phrase, which can have only one term at each position.
        find_terms = MultilingualStemmer(self.languages[:1] if chars else self.languages)
        words = tokenize_text(text)
        spans = zip(words.spellings, words.starts.tolist(), words.ends.tolist(), strict=True)
        for position, (spelling, start, end) in enumerate(spans):
            for term in find_terms(fold_word(spelling)):
                yield analysis.Token(
                    text=encode_key(term).decode(), pos=position, startchar=start, endchar=end
                )


class _TuplePositions(formats.Positions):  # type: ignore[misc]
    """A posting format whose value is a tuple of positions, and so needs no deserializing."""

    def decode_positions(self, value: tuple[int, ...]) -> list[int]:
        return list(value)

    def decode_frequency(self, value: tuple[int, ...]) -> int:
        return len(value)


class _TextField(fields.FieldType):  # type: ignore[misc]
    def __init__(self, analyzer: Analyzer) -> None:
        super().__init__(_TuplePositions(), analyzer, scorable=True, multitoken_query="or")

    def spelling_fieldname(self, fieldname: str) -> str:
        return WORDS_FIELD
