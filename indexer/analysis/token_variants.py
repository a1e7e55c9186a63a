"""Additional index terms for a token, besides its own stem."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from indexer.analysis.analyzer import Analysis
from indexer.analysis.languages import compute_accented_terms, compute_index_terms, fold_words
from indexer.analysis.tokenizer import Separator, split_word_parts
from indexer.util.arrays import Array, concatenate_ranges


@dataclass(frozen=True)
class TokenVariants:
    """Variant terms. Token `tokens[i]` also has the term `terms[term_indices[i]]`.

    `tokens` is sorted, and repeats a token that has several variants.
    """

    tokens: Array
    term_indices: Array
    terms: list[str]


def find_token_variants(analysis: Analysis) -> TokenVariants:
    """Return the variant terms of the tokens in `analysis`.

    They are the parts of a camelCase word, the stem computed with accents if it differs, and the
    concatenation of a hyphenated pair, such as "wifi" for "Wi-Fi".
    """
    variants_by_form, forms = _find_variants_by_form(analysis), analysis.forms
    sizes = np.zeros(len(analysis.form_words), np.int64)
    sizes[list(variants_by_form)] = list(map(len, variants_by_form.values()))
    terms = [term for form in sorted(variants_by_form) for term in variants_by_form[form]]
    tokens = np.flatnonzero(sizes[forms])
    sizes, ends = sizes[forms[tokens]], sizes.cumsum()[forms[tokens]]

    second_tokens, pair_indices, joined_terms = _find_hyphenated_pairs(analysis)
    tokens = np.concatenate([np.repeat(tokens, sizes), second_tokens - 1, second_tokens])
    term_indices = np.concatenate(
        [concatenate_ranges(ends - sizes, ends), *[pair_indices + len(terms)] * 2]
    )
    order = np.argsort(tokens, kind="stable")
    return TokenVariants(tokens[order], term_indices[order], terms + joined_terms)


def _find_variants_by_form(analysis: Analysis) -> dict[int, list[str]]:
    """Map each form's index to the terms of its word parts and its accent-sensitive stem."""
    variants, accented_forms = defaultdict[int, list[str]](list), defaultdict[str, list[int]](list)
    for form, spelling in enumerate(analysis.form_spellings):
        if parts := split_word_parts(spelling):
            variants[form] += compute_index_terms(fold_words(parts), analysis.form_languages[form])
        if not spelling.isascii() and spelling.lower() != analysis.form_words[form]:
            accented_forms[analysis.form_languages[form]].append(form)
    for language, forms in accented_forms.items():
        folded_terms = compute_index_terms([analysis.form_words[form] for form in forms], language)
        accent_terms = compute_accented_terms(
            [analysis.form_spellings[form] for form in forms], language
        )
        for form, term, variant in zip(forms, folded_terms, accent_terms, strict=True):
            if variant != term:
                variants[form].append(variant)
    return variants


def _find_hyphenated_pairs(analysis: Analysis) -> tuple[Array, Array, list[str]]:
    """Find the words that consist of exactly two tokens joined by a hyphen.

    Return the index of each one's second token, the index of each one's concatenated term, and the
    list of those terms.
    """
    is_joined = np.pad(analysis.tokens.separators == Separator.HYPHEN, 1)
    second_tokens = np.flatnonzero(is_joined[1:-1] & ~is_joined[:-2] & ~is_joined[2:])
    words, forms = analysis.form_words, analysis.forms
    pairs, term_indices = np.unique(
        forms[second_tokens - 1] * len(words) + forms[second_tokens], return_inverse=True
    )
    halves = [divmod(pair, len(words)) for pair in pairs.tolist()]
    terms = [""] * len(halves)
    for language in set(analysis.form_languages):
        pair_indices = [
            n for n, (a, _) in enumerate(halves) if analysis.form_languages[a] == language
        ]
        joined_words = [words[halves[n][0]] + words[halves[n][1]] for n in pair_indices]
        for index, term in zip(
            pair_indices, compute_index_terms(joined_words, language), strict=True
        ):
            terms[index] = term
    return second_tokens, term_indices, terms
