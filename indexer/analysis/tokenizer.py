"""Splits text into words, and classifies the separator before each word."""

import re
import sys
import unicodedata
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from indexer.util.arrays import Array

MAX_WORD_LENGTH = 60  # a longer word is truncated
HIRAGANA = "".join(map(chr, range(0x3041, 0x3097)))

# In scripts without word spacing, or with attached particles, each character is a token.
_UNSPACED_SCRIPTS = (
    "CJK",
    "HIRAGANA",
    "HANGUL SYLLABLE",
    "IDEOGRAPHIC",
    "THAI",
    "LAO",
    "KHMER",
    "MYANMAR",
)
_SOFT_HYPHEN, _MIN_FRAGMENT_LENGTH = "\N{SOFT HYPHEN}", 3
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PLAIN_ASCII_WORDS = re.compile(rf"(?: *+[0-9A-Za-z]{{1,{MAX_WORD_LENGTH}}}+\b)*+ *")

# Each character class is one bit. A gap between words is the bitwise OR of its characters.
_SPACE, _NEWLINE, _DOT, _COLON, _UNDERSCORE, _DASH, _APOSTROPHE, _BREAK, _OTHER = (
    1 << bit for bit in range(9)
)
_LETTER, _KATAKANA, _UNSPACED = (1 << bit for bit in range(9, 12))
_GAP_BITS = {
    character: bit
    for characters, bit in (
        ("&", _SPACE),
        ("\n", _NEWLINE),
        (".", _DOT),
        (":", _COLON),
        ("_", _UNDERSCORE),
        ("-\u2010\u2011", _DASH),
        ("'’", _APOSTROPHE),
        ("!?|•·»–—。！？", _BREAK),
    )
    for character in characters
}
_bit_by_code_point = np.zeros(
    sys.maxunicode + 1, np.uint16
)  # filled lazily; 0 means not yet classified


class Separator(IntEnum):
    """The kind of gap before a word, ordered from the weakest boundary to the strongest."""

    NOTHING = 0
    UNDERSCORE = 1
    DOT = 2
    HYPHEN = 3
    APOSTROPHE = 4
    SPACE = 5
    PUNCTUATION = 6
    SENTENCE = 7
    LINE = 8


@dataclass(frozen=True)
class TokenizedText:
    """The words of a text, with their character offsets and the Separator before each."""

    spellings: list[str]
    starts: Array
    ends: Array
    separators: Array


def tokenize_text(text: str) -> TokenizedText:
    """Split `text` into words: runs of letters and digits, with any trailing "++" or "#"."""
    # The padding makes the first word start a line, and keeps every lookahead in bounds.
    codes = np.frombuffer(f"\n{text}\n\n\n".encode("utf-32-le", "replace"), np.uint32)
    bits = _bit_by_code_point.take(codes)
    if not bits.all():
        for code in np.unique(codes[bits == 0]).tolist():
            _bit_by_code_point[code] = _classify_character(chr(code))
        bits = _bit_by_code_point.take(codes)
    for suffix in ("++", "#"):
        if suffix in text:
            _join_suffix(suffix, codes, bits)

    is_word = bits >= _LETTER
    is_boundary = (bits[1:] != bits[:-1]) | (bits[1:] == _UNSPACED)
    starts, ends = (np.flatnonzero(is_boundary & mask) + 1 for mask in (is_word[1:], is_word[:-1]))
    gaps = np.bitwise_or.reduceat(bits, np.concatenate([[0], ends]))[:-1] & (_LETTER - 1)

    spaced = np.where(is_word, codes, np.uint32(ord(" ")))
    if len(adjacent_starts := starts[gaps == 0]):
        spaced = np.insert(spaced, adjacent_starts, ord(" "))
    spellings = spaced.tobytes().decode("utf-32-le").split()
    for index in np.flatnonzero(ends - starts > MAX_WORD_LENGTH).tolist():
        spellings[index] = spellings[index][:MAX_WORD_LENGTH]
        ends[index] = starts[index] + MAX_WORD_LENGTH
    return TokenizedText(spellings, starts - 1, ends - 1, _build_separator_table()[gaps])


def split_words(text: str) -> tuple[list[str], list[int]]:
    """Return the spellings and separators of `tokenize_text`, with a fast path for plain ASCII."""
    if _PLAIN_ASCII_WORDS.fullmatch(text):
        spellings = text.split()
        separators: list[int] = [Separator.LINE, *[Separator.SPACE] * len(spellings)]
        return spellings, separators[:-1]
    words = tokenize_text(text)
    return words.spellings, words.separators.tolist()


def is_unspaced(word: str) -> bool:
    """Return whether `word` is one character of a script that has no spaces between words."""
    return len(word) == 1 and _classify_character(word) == _UNSPACED


def is_katakana(word: str) -> bool:
    return not word.isascii() and _classify_character(word[0]) == _KATAKANA


def split_word_parts(word: str) -> list[str]:
    """Return the parts of a camelCase `word`, or the two parts around a single soft hyphen.

    Return an empty list for any other word.
    """
    if _SOFT_HYPHEN in word:
        halves = word.split(_SOFT_HYPHEN)
        return halves if len(halves) == 2 and min(map(len, halves)) >= _MIN_FRAGMENT_LENGTH else []
    parts = [] if word.islower() or word.istitle() else _CAMEL_CASE_BOUNDARY.split(word)
    return parts if len(parts) > 1 else []


def _classify_character(character: str) -> int:
    """Return the bit of the character class that `character` belongs to."""
    name = unicodedata.name(character, "")
    is_mark = unicodedata.category(character) in ("Mn", "Mc") and "SELECTOR" not in name
    if character.isalnum() or is_mark or character == _SOFT_HYPHEN:
        if "KATAKANA" in name:
            return _KATAKANA
        return _UNSPACED if name.startswith(_UNSPACED_SCRIPTS) else _LETTER
    return _GAP_BITS.get(character, _SPACE if character.isspace() else _OTHER)


def _join_suffix(suffix: str, codes: Array, bits: Array) -> None:
    """Reclassify `suffix` as letters where it ends a word, by modifying `bits` in place.

    `codes` has the code point of each character, and `bits` its character class.
    """
    positions = np.flatnonzero(codes == ord(suffix[0]))
    is_complete = codes[positions + len(suffix) - 1] == ord(suffix[-1])
    positions = positions[
        is_complete & (bits[positions - 1] == _LETTER) & (bits[positions + len(suffix)] != _LETTER)
    ]
    bits[positions] = bits[positions + len(suffix) - 1] = _LETTER


@cache
def _build_separator_table() -> Array:
    """Return the Separator of every possible gap, indexed by the gap's bit mask."""
    return np.array([_classify_gap(gap) for gap in range(_LETTER)], np.uint8)


def _classify_gap(gap: int) -> Separator:
    """Return the Separator for `gap`, the bitwise OR of its characters' classes."""
    if gap & _NEWLINE:
        return Separator.LINE
    if gap & _BREAK or (gap & _SPACE and gap & (_DOT | _DASH)):
        return Separator.SENTENCE
    if gap in (_DOT, _DOT | _UNDERSCORE, _COLON):
        return Separator.DOT
    separator_by_gap = {
        0: Separator.NOTHING,
        _UNDERSCORE: Separator.UNDERSCORE,
        _DASH: Separator.HYPHEN,
        _APOSTROPHE: Separator.APOSTROPHE,
        _SPACE: Separator.SPACE,
    }
    return separator_by_gap.get(gap, Separator.PUNCTUATION)
