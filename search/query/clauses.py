"""The query tree, which each backend evaluates in its own way."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from indexer.analysis.tokenizer import Separator, is_unspaced
from indexer.util.errors import FormicaryError

_KOREAN_PARTICLES = frozenset("이가을를은는의에로와과도만")
_MAX_CONCATENATED_QUERY_WORDS = 4


class QueryError(FormicaryError):
    pass


@dataclass(slots=True)
class TermQuery:
    """A lowercase word, with its accents. It and its `synonyms` are scored as one term."""

    text: str
    synonyms: Sequence[TermQuery | PhraseQuery] = ()


@dataclass(slots=True)
class PhraseQuery:
    """Consecutive words. With `in_title`, they match only in a page's title."""

    words: list[str]
    in_title: bool = False


@dataclass(slots=True)
class IdentifierQuery:
    """Words with no space between them, as in os.path.join or Chinese text.

    `separators` has the `Separator` between each two adjacent `words`.
    """

    words: list[str]
    separators: list[int]

    @property
    def is_technical(self) -> bool:
        """Whether it contains a dot or an underscore, as an identifier in code does."""
        return Separator.DOT in self.separators or Separator.UNDERSCORE in self.separators

    @property
    def concatenated(self) -> str:
        """The unhyphenated spelling of two hyphenated words ("wifi" for Wi-Fi), or else ""."""
        return "".join(self.words) if self.separators == [Separator.HYPHEN] else ""

    def split_parts(self, is_stop_word: Callable[[str], bool]) -> list[TermQuery | PhraseQuery]:
        """Return a clause for each non-stop word, or each bigram in a script without spaces."""
        starts_bigram = [is_unspaced(a) and is_unspaced(b) for a, b in pairwise(self.words)] + [
            False
        ]
        parts: list[TermQuery | PhraseQuery] = [
            PhraseQuery(self.words[index : index + 2]) if starts_bigram[index] else TermQuery(word)
            for index, word in enumerate(self.words)
            if starts_bigram[index] or not (starts_bigram[index - 1] or is_stop_word(word))
        ]
        if len(self.words) == 2 and self.words[1] in _KOREAN_PARTICLES:
            parts.append(TermQuery(self.words[0]))  # a one-syllable noun is in no other bigram
        return parts


@dataclass(slots=True)
class PrefixQuery:
    """Matches the words that start with `text`.

    `typed_term` is set for an incomplete last word. That word scores higher than its completions.
    """

    text: str
    in_title: bool = False
    typed_term: TermQuery | None = None


@dataclass(slots=True)
class WildcardQuery:
    """Matches the words that fit `text`, where ? is one letter and * is any number of letters."""

    text: str
    in_title: bool = False

    def get_literal_phrases(self) -> list[PhraseQuery]:
        """Return the phrase that `text` is if it is pasted code, such as width*height."""
        words = re.findall(r"[^?*]+", self.text)
        return [PhraseQuery(words, self.in_title)] if len(words) > 1 else []


@dataclass(slots=True)
class FuzzyQuery:
    """Matches the words whose edit distance from `text` is at most `edits`."""

    text: str
    edits: int
    in_title: bool = False

    def get_literal_phrases(self) -> list[PhraseQuery]:
        """Return a clause for `text` itself, so that it outscores the other matching words."""
        return [PhraseQuery([self.text], self.in_title)]


@dataclass(slots=True)
class MoreLikeThisQuery:
    """Matches the pages that are similar to the page with `page_id`."""

    page_id: str

    @property
    def ids(self) -> list[str]:
        """The possible page ids. A query string encodes a quotation mark in an id as %22."""
        return [self.page_id, self.page_id.replace("%22", '"')]


@dataclass(slots=True)
class FacetFilter:
    """Matches the pages whose `facet` has one of `values`.

    With `is_exact`, a value that occurs in the index matches only itself, and not its subdomains or
    subdirectories.
    """

    facet: str
    values: list[str]
    is_exact: bool = False


@dataclass(slots=True)
class BooleanQuery:
    """Matches the pages that match all of `must` and `filters`, and none of `must_not`.

    If `must` is empty and `should` is not, a page must also match one of `should`.
    """

    should: list[Clause]
    must: list[Clause]
    must_not: list[Clause]
    filters: list[FacetFilter]
    pinned: Sequence[str] = ()  # the URLs or ids of pages to rank first, if they pass the filters
    is_disjunction: bool = False  # whether `should` holds OR operands, not adjacent words

    def get_filter_query(self) -> BooleanQuery | None:
        """Return a query of only the filters and negated filters, or None if there are none."""
        excluded: list[Clause] = [
            clause for clause in self.must_not if isinstance(clause, FacetFilter)
        ]
        return BooleanQuery([], [], excluded, self.filters) if excluded or self.filters else None

    def get_restrictions(self) -> BooleanQuery:
        """Return a query of the filters and exclusions that apply to every match."""
        subqueries = [
            query.get_restrictions() for query in self.must if isinstance(query, BooleanQuery)
        ]
        must_not = [clause for query in (self, *subqueries) for clause in query.must_not]
        return BooleanQuery(
            [], [], must_not, [clause for query in (self, *subqueries) for clause in query.filters]
        )

    def get_optional_clauses(self, is_stop_word: Callable[[str], bool]) -> list[Clause]:
        """Return `should` without stop words, plus concatenations of adjacent words.

        Return `should` unchanged if it has only stop words and `must` is empty.
        """
        content_clauses = [
            clause
            for clause in self.should
            if not (isinstance(clause, TermQuery) and is_stop_word(clause.text))
        ]
        return (
            content_clauses + self._concatenate_word_pairs(is_stop_word)
            if content_clauses or self.must
            else self.should
        )

    def _concatenate_word_pairs(self, is_stop_word: Callable[[str], bool]) -> list[Clause]:
        """Return the adjacent words of a short query concatenated: "backup" for "back up"."""
        if self.is_disjunction or not 1 < len(self.should) <= _MAX_CONCATENATED_QUERY_WORDS:
            return []
        return [
            TermQuery(first.text + second.text)
            for first, second in pairwise(map(get_typed_clause, self.should))
            if isinstance(first, TermQuery)
            and isinstance(second, TermQuery)
            and not is_stop_word(first.text)
        ]


type Clause = (
    TermQuery
    | PhraseQuery
    | IdentifierQuery
    | PrefixQuery
    | WildcardQuery
    | FuzzyQuery
    | MoreLikeThisQuery
    | FacetFilter
    | BooleanQuery
)


def get_typed_clause(clause: Clause) -> Clause:
    """Return the typed word if `clause` is an incomplete last word, and else `clause`."""
    return clause.typed_term or clause if isinstance(clause, PrefixQuery) else clause


def format_like_query(page_id: str) -> str:
    """Return the query string that finds the pages similar to the page with `page_id`."""
    return 'like:"{}"'.format(page_id.replace('"', "%22"))


def get_positive_clauses(clause: Clause) -> list[Clause]:
    """Return the term, phrase, identifier and pattern leaves of `clause` that are not excluded."""
    if isinstance(clause, BooleanQuery):
        return [
            leaf for part in (*clause.should, *clause.must) for leaf in get_positive_clauses(part)
        ]
    return [] if isinstance(clause, MoreLikeThisQuery | FacetFilter) else [clause]


def list_excluded_words(query: BooleanQuery) -> list[str]:
    """Return the words of each excluded clause in `query` as one string, for display."""
    excluded = (
        " ".join(get_query_words(BooleanQuery([clause], [], [], []))) for clause in query.must_not
    )
    subqueries = (
        subquery for subquery in (*query.should, *query.must) if isinstance(subquery, BooleanQuery)
    )
    return [
        *filter(None, excluded),
        *(words for subquery in subqueries for words in list_excluded_words(subquery)),
    ]


def get_query_words(query: BooleanQuery) -> list[str]:
    """Return the words of the positive term, phrase and identifier clauses of `query`."""
    words: list[str] = []
    for leaf in get_positive_clauses(query):
        if isinstance(leaf, TermQuery):
            words.append(leaf.text)
        elif isinstance(leaf, PhraseQuery | IdentifierQuery):
            words += leaf.words
    return words
