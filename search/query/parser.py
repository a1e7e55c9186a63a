"""Parses a query string into a tree of clauses."""

import re

from indexer.analysis.fields import FACETS
from indexer.analysis.languages import fold_word, normalize_case_all
from indexer.analysis.tokenizer import MAX_WORD_LENGTH, Separator, is_unspaced, split_words
from search.query.clauses import (
    BooleanQuery,
    Clause,
    FacetFilter,
    FuzzyQuery,
    IdentifierQuery,
    MoreLikeThisQuery,
    PhraseQuery,
    PrefixQuery,
    QueryError,
    TermQuery,
    WildcardQuery,
)

MAX_QUERY_CHARACTERS = 4_000
MAX_NESTING = 20
MAX_EXPENSIVE_CLAUSES = 50
MAX_PATTERNS = 4  # each wildcard or fuzzy clause may scan the whole word list
_MAX_NON_PROSE_WORDS = 12
_MIN_TWO_EDIT_LENGTH = 5  # two edits turn a shorter word into almost any other

_TOKEN = re.compile(
    r"""
      [()]
    | [+-]? (?:[A-Za-z]+:)? "[^"]*"     # a phrase
    | [^\s()]+ (?:\(\))?                # a word, an operator, or the sign or field of a bracket
    """,
    re.VERBOSE,
)
_SYNTAX = re.compile(r'["“”„()*:~]|\?[^\W_]|(?<!\S)[+-]|AND|OR|NOT')
_EXPENSIVE_CLAUSE = re.compile(r'\w\*|["“„][^"“”]*["“”]|like:|site:[^\s/]*/', re.IGNORECASE)
# A wildcard needs a letter after it, or it is a prefix. Two stars, or a lone letter,
# indicate code: **kwargs, int *p.
_WILDCARD = re.compile(r"(?!.*\*\*)(?=.*[?*][^\W_])(?=(?:.*?[^\W\d_]){2})(?:[^\W_]|[?*])+")
_FUZZY = re.compile(r"([^\W_]+)~([12]?)")
_COMMAND_LINE_OPTION = re.compile(r"[+-]{2}|-[A-Za-z]{1,2}$")  # as in `ls -la` and `--force`
# In pasted SQL or a message in capitals, NOT is a word and not an operator.
_SQL_NOT = re.compile(
    r"\b(?:IS|IF|ARE|WAS|DO|DOES|DID|CAN|COULD|MUST|SHOULD|SET) NOT\b"
    r"|\bNOT (?:NULL|IN|EXISTS|I?LIKE|BETWEEN|DISTINCT|MATCHED|VALID|FOUND|DEFERRABLE)\b"
)
_FILTER = re.compile(rf'(?<![^\s(])(-?)({"|".join(FACETS)}):("[^"]+"|[^\s()"]+)', re.IGNORECASE)
_QUOTES = str.maketrans("“”„", '"""')


def parse_query_string(
    query_text: str, syntax: bool = True, allow_only_exclusions: bool = False
) -> BooleanQuery:
    """Parse `query_text`, as plain words if its syntax is malformed or `syntax` is false.

    A query of only exclusions is also parsed as plain words, unless `allow_only_exclusions`. Raise
    QueryError only if the query exceeds a size limit.
    """
    if len(query_text) > MAX_QUERY_CHARACTERS:
        raise QueryError(f"A query can have at most {MAX_QUERY_CHARACTERS:,} characters.")
    if syntax and _SYNTAX.search(query_text):
        if len(_EXPENSIVE_CLAUSE.findall(query_text)) > MAX_EXPENSIVE_CLAUSES:
            raise QueryError(
                f"A query can have at most {MAX_EXPENSIVE_CLAUSES} phrases, prefixes and "
                "directory filters."
            )
        try:
            query = _Parser(
                _SQL_NOT.sub(_convert_match_to_lowercase, query_text).translate(_QUOTES)
            ).parse_tokens()
        except _MalformedQueryError:
            return _parse_plain_with_filters(query_text)
        else:
            # A query of only exclusions, such as NOT NULL, is searched for as plain words.
            if query.should or query.must or query.filters or allow_only_exclusions:
                return query
    return BooleanQuery(_parse_plain_words(query_text), [], [], [])


def _convert_match_to_lowercase(match: re.Match[str]) -> str:
    return match[0].lower()


def _parse_plain_with_filters(query_text: str) -> BooleanQuery:
    """Parse `query_text` as plain words, recognizing only its facet filters."""
    query = BooleanQuery(_parse_plain_words(_FILTER.sub(" ", query_text)), [], [], [])
    for sign, facet, value in _FILTER.findall(query_text):
        _add_clause(query, sign, FacetFilter(facet.lower(), [value.strip('"')]))
    return query


def _parse_plain_words(text: str) -> list[Clause]:
    """Return a clause for each word in `text`, or for each run of words that has no spaces."""
    spellings, separators = split_words(text)
    clauses: list[Clause] = []
    for word, separator in zip(normalize_case_all(spellings), separators, strict=True):
        previous = clauses[-1] if clauses and separator <= Separator.APOSTROPHE else None
        if isinstance(previous, TermQuery):
            clauses[-1] = IdentifierQuery([previous.text, word], [separator])
        elif isinstance(previous, IdentifierQuery):
            previous.words.append(word)
            previous.separators.append(separator)
        else:
            clauses.append(TermQuery(word))
    return clauses


def split_lowercase_words(text: str) -> list[str]:
    """Tokenize `text`, and return its words in lowercase."""
    return normalize_case_all(split_words(text)[0])


def _convert_identifier_to_phrase(clause: Clause) -> Clause:
    """Convert an identifier to a phrase, so that an operator applies to it and not to its parts."""
    return PhraseQuery(clause.words) if isinstance(clause, IdentifierQuery) else clause


class _MalformedQueryError(Exception):
    pass


class _Parser:
    """A recursive descent parser. By descending precedence: NOT, AND, OR, juxtaposition."""

    def __init__(self, query_text: str) -> None:
        self._tokens = _TOKEN.findall(query_text)[::-1]
        self._depth = self._pattern_count = 0
        self._in_title = False  # within the brackets of title:(...)
        # In a pasted paragraph, quotation marks do not make a phrase required.
        self._is_prose = sum(token.isalpha() for token in self._tokens) > _MAX_NON_PROSE_WORDS

    def parse_tokens(self) -> BooleanQuery:
        """Parse all tokens. Raise _MalformedQueryError if the syntax is invalid."""
        query = self._parse_sequence()
        if self._tokens:
            raise _MalformedQueryError
        return query

    def _accept_token(self, token: str) -> bool:
        """Consume the next token if it equals `token`, and return whether it did."""
        if self._tokens and self._tokens[-1] == token:
            return bool(self._tokens.pop())
        return False

    def _parse_sequence(self) -> BooleanQuery:
        """Parse juxtaposed clauses, up to a closing parenthesis or the end."""
        query = BooleanQuery([], [], [], [])
        while self._tokens and self._tokens[-1] != ")":
            _add_clause(query, *self._parse_or())
        return query

    def _parse_or(self) -> tuple[str, Clause | None]:
        """Parse one or more operands joined by OR, and return a sign and a clause."""
        operands = [self._parse_and()]
        while self._accept_token("OR"):
            operands.append(self._parse_and())
        if len(operands) == 1:
            return operands[0]
        clauses = [
            BooleanQuery([], [], [_convert_identifier_to_phrase(clause)], [])
            if sign == "-"
            else _convert_identifier_to_phrase(clause)
            for sign, clause in operands
            if clause
        ]
        filters = [clause for clause in clauses if isinstance(clause, FacetFilter)]
        if len(filters) == len(clauses) and len({clause.facet for clause in filters}) == 1:
            return "", FacetFilter(
                filters[0].facet, [value for clause in filters for value in clause.values]
            )
        # A disjunction of optional clauses is optional.
        is_required = filters or any(sign for sign, _ in operands)
        disjunction = BooleanQuery(clauses, [], [], [], is_disjunction=True) if clauses else None
        return "+" if is_required else "", disjunction

    def _parse_and(self) -> tuple[str, Clause | None]:
        """Parse one or more operands joined by AND, and return a sign and a clause."""
        operands = [self._parse_signed()]
        while self._accept_token("AND"):
            operands.append(self._parse_signed())
        if len(operands) == 1:
            return operands[0]
        query = BooleanQuery([], [], [], [])
        for sign, clause in operands:
            if isinstance(clause, FacetFilter) and sign != "-":
                query.filters.append(clause)
            else:
                _add_clause(query, sign or "+", clause)
        return "+", query if any(clause for _, clause in operands) else None

    def _parse_signed(self) -> tuple[str, Clause | None]:
        """Parse one clause, and return it after its sign: "+" required, "-" excluded or ""."""
        is_negated = self._accept_token("NOT")
        if not self._tokens or self._tokens[-1] in {"AND", "OR", "NOT", ")"}:
            raise _MalformedQueryError
        token = self._tokens.pop()
        sign = token[0] if token[0] in "+-" and not _COMMAND_LINE_OPTION.match(token) else ""
        clause = self._parse_atom(token.removeprefix(sign), bool(sign))
        if is_negated:
            return "-", clause
        is_required = isinstance(clause, BooleanQuery) and bool(clause.must or clause.filters)
        if isinstance(clause, PrefixQuery | WildcardQuery | FuzzyQuery):
            is_required = clause.in_title
        elif isinstance(clause, PhraseQuery):
            is_required = clause.in_title or not self._is_prose
        return sign or ("+" if is_required or isinstance(clause, MoreLikeThisQuery) else ""), clause

    def _parse_atom(self, token: str, has_sign: bool) -> Clause | None:
        """Parse `token`, which has had its sign removed. Return None if it has no word."""
        field, colon, value = token.partition(":")
        field = field.lower()
        if colon and field in FACETS and value.strip('"'):
            return FacetFilter(field, [value.strip('"')])
        if colon and field == "like" and value.strip('"'):
            return MoreLikeThisQuery(value.strip('"'))
        in_title = self._in_title
        if colon and field == "title":
            token, in_title = value, True
        if token == "(" or (not token and (has_sign or in_title) and self._accept_token("(")):
            return self._parse_parenthesized(in_title)
        # A question mark at the end of a word ends a question.
        if pattern := self._parse_pattern(token.rstrip("?"), in_title):
            return pattern
        if in_title and token.endswith("*") and len(words := split_lowercase_words(token)) == 1:
            return PrefixQuery(fold_word(words[0]), in_title)
        if in_title or (token[:1] == token[-1:] == '"' and len(token) > 1):
            return (
                PhraseQuery(words, in_title)
                if (words := split_lowercase_words(token.strip('"')))
                else None
            )
        clauses = _parse_plain_words(token)
        if token.endswith("*") and clauses and isinstance(word := clauses[-1], TermQuery):
            if not is_unspaced(word.text):
                clauses[-1] = PrefixQuery(fold_word(word.text))
        elif (
            token.endswith("*")
            and clauses
            and isinstance(identifier := clauses.pop(), IdentifierQuery)
        ):
            return BooleanQuery(
                [],
                [PhraseQuery(identifier.words[:-1]), PrefixQuery(fold_word(identifier.words[-1]))],
                [],
                [],
            )
        if len(clauses) > 1:
            return (
                PhraseQuery(split_lowercase_words(token))
                if has_sign
                else BooleanQuery(clauses, [], [], [])
            )
        return clauses[0] if clauses else None

    def _parse_pattern(self, token: str, in_title: bool) -> WildcardQuery | FuzzyQuery | None:
        """Return `token` as a wildcard or fuzzy clause, or None if it is neither."""
        if self._is_prose or len(token) > MAX_WORD_LENGTH or any(map(is_unspaced, token)):
            return None
        pattern: WildcardQuery | FuzzyQuery
        if (fuzzy := _FUZZY.fullmatch(token)) and not (fuzzy[2] and fuzzy[1].isupper()):  # HEAD~2
            edits = 2 if fuzzy[2] == "2" and len(fuzzy[1]) >= _MIN_TWO_EDIT_LENGTH else 1
            pattern = FuzzyQuery(fold_word(fuzzy[1]), edits, in_title)
        elif _WILDCARD.fullmatch(token):
            pattern = WildcardQuery(fold_word(token), in_title)
        else:
            return None
        self._pattern_count += 1
        if self._pattern_count > MAX_PATTERNS:
            raise _MalformedQueryError  # this many patterns indicate pasted code
        return pattern

    def _parse_parenthesized(self, in_title: bool) -> Clause | None:
        """Parse up to and including the closing parenthesis. Return None if there is no clause."""
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise QueryError(f"Brackets can be nested at most {MAX_NESTING} deep.")
        was_in_title, self._in_title = self._in_title, in_title
        query = self._parse_sequence()
        self._in_title = was_in_title
        self._depth -= 1
        if not self._accept_token(")"):
            raise _MalformedQueryError
        return query if query.should or query.must or query.must_not or query.filters else None


def _add_clause(query: BooleanQuery, sign: str, clause: Clause | None) -> None:
    """Add `clause` to the list of `query` that its type and `sign` ("+", "-" or "") select."""
    if clause is None:
        return
    if sign == "-":
        query.must_not.append(_convert_identifier_to_phrase(clause))
    elif isinstance(clause, BooleanQuery) and not (clause.should or clause.must):
        # A subquery of only filters and exclusions applies them to the enclosing query.
        query.must_not += clause.must_not
        if len({facet_filter.facet for facet_filter in clause.filters}) < len(clause.filters):
            query.filters += clause.filters  # as in lang:en AND lang:de, which matches no page
            return
        for facet_filter in clause.filters:
            _add_clause(query, "", facet_filter)
    elif isinstance(clause, FacetFilter):
        # No page is on two sites, so site:a site:b means either.
        for other in query.filters:
            if other.facet == clause.facet:
                other.values += clause.values
                return
        query.filters.append(clause)
    elif sign == "+":
        query.must.append(_convert_identifier_to_phrase(clause))
    else:
        query.should.append(clause)
