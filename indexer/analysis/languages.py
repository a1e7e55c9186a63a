"""Language-specific analysis: case and accent folding, stemming and stop words."""

import re
import threading
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache

import Stemmer
from whoosh.lang.stopwords import stoplists as snowball_stop_words

from indexer.analysis.tokenizer import HIRAGANA

DEFAULT_LANGUAGE = "en"
#: An index built with another version may contain different terms than queries now produce.
ANALYSIS_VERSION = f"PyStemmer {Stemmer.version()}, Unicode {unicodedata.unidata_version}"

_COMPOUNDING_LANGUAGES = frozenset("da de et fi hu nl no sv".split())
_MIN_COMPOUND_PART_LENGTH = 5  # a shorter word is a substring of many others by chance
_HEBREW_PREFIXES = "ב ה ו כ ל מ ש וב וה ול ומ מה שב שה של כש".split()
_LANGUAGE_ALIASES = {"nb": "no", "nn": "no"}
# Accents are removed only from Latin and Greek: Russian й and Japanese ガ are distinct letters.
# Hebrew and Arabic vowel points are also removed, because most text omits them.
_ACCENTS = re.compile(
    r"(?<=[a-z\u0370-\u03ff])[\u0300-\u036f]+|[\u0591-\u05c7\u064b-\u0652\u0670]+"
)
_DIGIT = re.compile(r"(?![0-9])\d")
_PLAIN_LETTERS = str.maketrans(
    {
        "ø": "o",
        "ł": "l",
        "đ": "d",
        "ı": "i",
        "æ": "ae",
        "œ": "oe",
        "ё": "е",
    }
)
# A term is the stem of the folded word, so that a query without accents matches the same pages.
# These suffixes get their accents back before stemming, or the stemmer would miss them. See also
# `compute_accented_terms`.
_ACCENTED_ENDINGS = {
    "fr": {"ee": "ée", "ees": "ées", "erent": "èrent", "iere": "ière", "ieres": "ières"},
    "pt": {
        "cao": "ção",
        "coes": "ções",
        "avel": "ável",
        "ivel": "ível",
        "encia": "ência",
        "encias": "ências",
    },
}


def normalize_case(word: str) -> str:
    """Return `word` case-folded and NFKC-normalized, with ASCII digits and no soft hyphens."""
    if word.isascii():
        return word.lower()
    normalized = unicodedata.normalize("NFKC", word).casefold().replace("\N{SOFT HYPHEN}", "")
    return _DIGIT.sub(lambda digit: str(int(digit[0])), normalized) or word


def fold_word(word: str) -> str:
    """Return `word` normalized as by `normalize_case`, and with its accents removed."""
    if word.isascii():
        return word.lower()
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", normalize_case(word)))
    return unicodedata.normalize("NFC", unaccented).translate(_PLAIN_LETTERS) or word


def fold_words(words: list[str]) -> list[str]:
    return [word.lower() if word.isascii() else fold_word(word) for word in words]


def normalize_case_all(words: list[str]) -> list[str]:
    """Apply `normalize_case` to each of `words`."""
    return [word.lower() if word.isascii() else normalize_case(word) for word in words]


def compute_stems(words: list[str], language: str) -> list[str]:
    """Return the stem of each of the folded `words`, without a language suffix."""
    return list(map(_make_stemmer(language), words))


def compute_index_terms(words: list[str], language: str) -> list[str]:
    """Return the index term of each of the folded `words`: its stem and a language suffix.

    The suffix keeps German "Kinder", whose stem is "kind", from matching English "kind".
    """
    return list(map(_make_stemmer(language, _get_language_suffix(language)), words))


def compute_accented_terms(words: list[str], language: str) -> list[str]:
    """Return the index terms of `words`, stemming before removing accents.

    The stemmers of languages such as Czech and Turkish need the accents.
    """
    stem_word = _make_stemmer(language, _get_language_suffix(language))
    return [fold_word(stem_word(normalize_case(word))) for word in words]


class MultilingualStemmer(threading.local):
    """Computes a word's index terms in several languages.

    It is thread-local because Snowball stemmers are stateful.
    """

    def __init__(self, languages: list[str]) -> None:
        codes = dict.fromkeys(map(_get_stemmer_language, languages))
        self._stemmers = [
            _make_stemmer(language, _get_language_suffix(language)) for language in codes
        ]
        self._compounding = [
            (index, _get_language_suffix(code))
            for index, code in enumerate(codes)
            if code in _COMPOUNDING_LANGUAGES
        ]

    def __call__(self, word: str) -> list[str]:
        """Return the index term of the lower-case `word` for each distinct stemmer."""
        folded = word if word.isascii() else fold_word(word)
        return [stem_word(folded) for stem_word in self._stemmers]

    def get_variant_terms(self, word: str) -> list[str]:
        """Return the other terms under which the lower-case `word` may be indexed.

        These come from stemming it with its accents, and from adding Hebrew prefixes.
        """
        if word.isascii():
            return []
        terms = [fold_word(stem_word(word)) for stem_word in self._stemmers]
        if "\u05d0" <= word[0] <= "\u05ea":
            terms += [term for prefix in _HEBREW_PREFIXES for term in self(prefix + word)]
        return list(set(terms).difference(self(word)))

    def get_compound_stems(self, word: str) -> list[tuple[str, str]]:
        """Return the (stem, language suffix) of `word` for each language that forms compounds.

        Return an empty list if `word` is shorter than _MIN_COMPOUND_PART_LENGTH.
        """
        if len(word) < _MIN_COMPOUND_PART_LENGTH or not self._compounding:
            return []
        terms = self(word)
        return [(terms[index].removesuffix(suffix), suffix) for index, suffix in self._compounding]


def _get_language_suffix(language: str) -> str:
    """Return the suffix of index terms in `language`: a tab and a code, or "" for English."""
    code = _get_stemmer_language(language)
    return "" if code == DEFAULT_LANGUAGE else f"\t{code}"


@cache
def _get_stemmer_language(language: str) -> str:
    """Return the code of the Snowball stemmer for `language`, falling back to English.

    The English stemmer handles loanwords, and leaves most other words unchanged.
    """
    try:
        Stemmer.Stemmer(code := _LANGUAGE_ALIASES.get(language, language))
    except KeyError:
        return DEFAULT_LANGUAGE
    return code


def _make_stemmer(language: str, suffix: str = "") -> Callable[[str], str]:
    """Return a function that stems a folded word in `language` and appends `suffix`."""
    code = _get_stemmer_language(language)
    snowball: Callable[[str], str] = Stemmer.Stemmer(code, 0).stemWord
    stop_set, endings = _get_snowball_stop_words(code), _ACCENTED_ENDINGS.get(code, {})
    folded_endings = tuple(endings)

    def stem_word(word: str) -> str:
        if folded_endings and word.endswith(folded_endings):
            ending = next(filter(word.endswith, folded_endings))
            word_stem = fold_word(snowball(word.removesuffix(ending) + endings[ending]))
        else:
            word_stem = snowball(word)
        # German "Sicherheit" has the stem "sich", and must not match that stop word.
        return (
            f"{word_stem}_{suffix}"
            if word_stem in stop_set and word not in stop_set
            else word_stem + suffix
        )

    return stem_word


def get_text_stop_words(*languages: str) -> frozenset[str]:
    """Return the stop words of `languages`, single hiragana, and the English stop words.

    English is always included because pages in every language quote it.
    """
    return frozenset(HIRAGANA).union(*map(get_stop_words, (*languages, DEFAULT_LANGUAGE)))


@cache
def get_stop_words(language: str) -> frozenset[str]:
    """Return the function words of `language`, which neither affect ranking nor bound a label."""
    if language == "zh":
        # The standard list has many characters that are also parts of content words.
        return frozenset("的了是在和与與及或也就都而且但把被这這那个個我你他她它们們吗嗎呢吧啊")
    return _get_snowball_stop_words(language) or get_common_words(language)


@cache
def _get_snowball_stop_words(language: str) -> frozenset[str]:
    return _expand_accent_variants(
        snowball_stop_words.get(_LANGUAGE_ALIASES.get(language, language), ())
    )


@cache
def get_common_words(language: str) -> frozenset[str]:
    """Return the stopwords-iso list for `language`: words that are searchable but uninformative."""
    import stopwordsiso  # slow to import, and not needed for most queries

    return _expand_accent_variants(
        stopwordsiso.stopwords(_LANGUAGE_ALIASES.get(language, language))
    )


def _expand_accent_variants(words: Iterable[str]) -> frozenset[str]:
    """Return each of `words` both with and without its accents.

    Lookups keep their accents: Vietnamese "vâng" is a stop word, but "vàng" means gold.
    """
    return frozenset(
        spelling for word in words for spelling in (normalize_case(word), fold_word(word))
    )
