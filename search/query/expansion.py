"""Query expansion: synonyms, and completions of an incomplete last word."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from indexer.analysis.languages import compute_stems, fold_word, fold_words, normalize_case_all
from indexer.analysis.tokenizer import is_unspaced, split_words
from search.query.clauses import (
    BooleanQuery,
    Clause,
    IdentifierQuery,
    PhraseQuery,
    PrefixQuery,
    TermQuery,
    get_typed_clause,
)
from search.query.parser import split_lowercase_words
from search.query.vocabulary import Vocabulary

type Stems = tuple[str, ...]
type Synonyms = tuple[tuple[str, ...], ...]

MAX_SYNONYM_WORDS = 6


def stem_words(words: Iterable[str], language: str) -> Stems:
    return tuple(compute_stems(fold_words(list(words)), language))


def expand_synonyms(query: BooleanQuery, synonyms: Synonyms, language: str) -> BooleanQuery:
    """Return `query` with `synonyms` added, matched by their stems in `language`.

    Quoted phrases and exclusions are not expanded.
    """
    table = _build_synonym_table(synonyms, language)

    def get_synonyms(words: Sequence[str]) -> list[TermQuery | PhraseQuery]:
        return table.get(stem_words(words, language), [])

    def expand_clause(clause: Clause) -> Clause:
        if isinstance(clause, TermQuery):
            return TermQuery(clause.text, get_synonyms([clause.text]))
        if isinstance(clause, PrefixQuery) and clause.typed_term:
            return replace(
                clause,
                typed_term=TermQuery(
                    clause.typed_term.text, get_synonyms([clause.typed_term.text])
                ),
            )
        if not isinstance(clause, BooleanQuery):
            return clause
        adjacent_clauses = [] if clause.is_disjunction else clause.should
        should = [
            *map(expand_clause, clause.should),
            *_find_multiword_synonyms(adjacent_clauses, get_synonyms),
        ]
        return replace(clause, should=should, must=list(map(expand_clause, clause.must)))

    expanded_query = expand_clause(query)
    assert isinstance(expanded_query, BooleanQuery)
    return expanded_query


def _find_multiword_synonyms(
    clauses: list[Clause], get_synonyms: Callable[[Sequence[str]], list[TermQuery | PhraseQuery]]
) -> list[Clause]:
    """Return the synonyms of each word n-gram in `clauses`, such as "sign in" or "e-mail"."""
    typed_clauses = map(get_typed_clause, clauses)
    words = [
        word
        for clause in typed_clauses
        for word in (
            [clause.text]
            if isinstance(clause, TermQuery)
            else clause.words
            if isinstance(clause, IdentifierQuery)
            else [""]
        )
    ]
    ngrams = (
        words[start : start + size]
        for size in range(2, MAX_SYNONYM_WORDS + 1)
        for start in range(len(words) - size + 1)
    )
    return [synonym for ngram in ngrams for synonym in get_synonyms(ngram)]


@lru_cache(4)
def _build_synonym_table(
    synonyms: Synonyms, language: str
) -> dict[Stems, list[TermQuery | PhraseQuery]]:
    """Map the stems of each entry in `synonyms` to clauses for the other entries of its group."""
    table: dict[Stems, list[TermQuery | PhraseQuery]] = {}
    for group in synonyms:
        spellings = {
            stem_words(words, language): words
            for words in map(split_lowercase_words, group)
            if words
        }
        for stems in spellings:
            others = (words for other, words in spellings.items() if other != stems)
            table.setdefault(stems, []).extend(
                PhraseQuery(words) if words[1:] else TermQuery(words[0]) for words in others
            )
    return table


def expand_last_word(query: BooleanQuery, query_text: str, vocabulary: Vocabulary) -> BooleanQuery:
    """Return `query` with the last word of `query_text` treated as a prefix.

    A word with no completion in `vocabulary` stays a plain term, so that its spelling can be
    corrected.
    """
    last_clause, words = (
        query.should[-1] if query.should else None,
        split_words(query_text[-100:])[0],
    )
    if not (words and query_text.endswith(words[-1])) or is_unspaced(words[-1]):
        return query
    word, expansions = normalize_case_all(words)[-1], list[Clause]()
    if isinstance(last_clause, IdentifierQuery) and last_clause.words[-1] == word:
        # Complete os.pa or pg_sta, so that it gets the boost of a complete identifier.
        next_words = vocabulary.find_next_words(
            last_clause.words[-2], last_clause.separators[-1], fold_word(word)
        )
        best_word = word if word in next_words else next(iter(next_words), word)
        expansions = [IdentifierQuery([*last_clause.words[:-1], best_word], last_clause.separators)]
    elif last_clause != TermQuery(word):
        return query
    if vocabulary.has_completions(fold_word(word)):
        expansions.append(PrefixQuery(fold_word(word), typed_term=TermQuery(word)))
    return replace(query, should=query.should[:-1] + expansions) if expansions else query
