"""Rules for which words a label may contain, and where it may start and end."""

import mmap

import numpy as np

from clustering.labeling.phrases import LabelWords, PhraseForm, Prominence
from indexer.analysis.analyzer import WordClass
from indexer.analysis.fields import Zone
from indexer.analysis.tokenizer import Separator
from indexer.util.arrays import Array, concatenate_ranges
from search.features.excerpts import Excerpts

# The UTF-8 length of a Chinese, Korean or Thai character.
_UNSPACED_CHARACTER_BYTES = 3
_IS_CODE_PREFIX = np.isin(np.arange(256), list(b"-<$%@\\"))
_PROMINENCE_BY_ZONE = np.array(
    [Prominence.__members__.get(zone.name, 0) for zone in Zone], np.uint8
)


def build_label_words(excerpts: Excerpts) -> LabelWords:
    """Return the words of `excerpts` that labels may use, annotated with phrase boundaries."""
    tokens = excerpts.tokens
    token_indices = np.flatnonzero(excerpts.is_label_source & ~excerpts.repeat_masks.is_formulaic)
    terms, separators = excerpts.vocabulary[1][token_indices], tokens.separators[token_indices]
    word_classes, in_query = tokens.word_classes[token_indices], excerpts.in_query[token_indices]
    starts, lengths = tokens.starts[token_indices], tokens.lengths[token_indices].astype(int)
    is_stop_word, is_number = word_classes == WordClass.STOP, word_classes == WordClass.NUMBER
    prominence = _PROMINENCE_BY_ZONE[excerpts.zones[token_indices]]

    # An identifier such as os.path.join is either a whole label or not in the label.
    extends_identifier = (separators == Separator.UNDERSCORE) | (separators == Separator.DOT)
    in_identifier = extends_identifier | _get_next(extends_identifier)
    leaves_identifier = (separators == Separator.SPACE) & (
        in_identifier | _get_previous(in_identifier)
    )
    is_doubled = np.diff(terms, prepend=-1) == 0
    can_continue = (separators <= Separator.SPACE) & ~leaves_identifier & ~is_doubled

    # A label never splits a word or the query: "Letters from Iwo" is not a phrase.
    extends_query = in_query & _get_previous(in_query) & can_continue
    is_character = (lengths == _UNSPACED_CHARACTER_BYTES) & ~is_stop_word
    extends_word, starts_word = _segment_unspaced_text(terms, separators, is_character)
    is_attached = (
        extends_identifier | (separators == Separator.HYPHEN) | extends_query | extends_word
    )

    is_prominent = prominence > Prominence.TEXT
    ends_clause = ~_get_next(separators <= Separator.SPACE)
    starts_phrase = (can_continue & _get_previous(is_stop_word)) | (
        is_prominent & (~can_continue | _get_previous(is_number))
    )
    # A word between two hyphens, as in git-fast-import, marks a command name.
    is_hyphenated = separators == Separator.HYPHEN
    is_command = is_hyphenated & _get_next(is_hyphenated) & ~is_stop_word
    is_option = _is_code(excerpts.text, starts, lengths, separators, is_number)

    def get_text(first: int, last: int) -> str:
        text = excerpts.text[starts[first] : starts[last] + lengths[last]]
        return " ".join(text.decode().split())

    return LabelWords(
        n_items=len(excerpts),
        item_indices=excerpts.item_indices[token_indices],
        terms=terms,
        salience=excerpts.salience[token_indices] * ~is_number,
        prominence=prominence,
        can_start=~is_stop_word & ~is_attached,
        can_end=~is_stop_word & ~starts_word & ~_get_next(is_attached),
        can_continue=can_continue,
        start_forms=np.where(starts_phrase, PhraseForm.NAME, PhraseForm.FRAGMENT),
        end_forms=np.where(
            ends_clause & is_prominent, PhraseForm.NAME, ends_clause | _get_next(is_stop_word)
        ),
        is_code=in_identifier | is_option | is_command,
        get_text=get_text,
    )


def _is_code(
    text: bytes | mmap.mmap, starts: Array, lengths: Array, separators: Array, is_number: Array
) -> Array:
    """Return an (n_words,) mask of code-like words, such as --no-edit, <path>, run() and dae86e."""
    characters = np.frombuffer(text, np.uint8)
    previous_bytes = characters.take(starts - 1, mode="clip")
    next_bytes = characters.take(starts + lengths, mode="clip")
    is_marked = _IS_CODE_PREFIX[previous_bytes] & (separators != Separator.HYPHEN) | (
        next_bytes == ord("(")
    )
    word_bytes = characters.take(concatenate_ranges(starts, starts + lengths))
    is_digit = (word_bytes >= ord("0")) & (word_bytes <= ord("9"))
    is_lower = (word_bytes >= ord("a")) & (word_bytes <= ord("z"))
    word_offsets = np.cumsum(lengths, dtype=int) - lengths
    is_mixed = np.logical_or.reduceat(is_digit, word_offsets) & np.logical_or.reduceat(
        is_lower, word_offsets
    )
    return np.asarray(is_marked | is_mixed)


def _segment_unspaced_text(
    terms: Array, separators: Array, is_character: Array
) -> tuple[Array, Array]:
    """Return (n_words,) masks of the characters that continue a word, and that start one.

    This segments scripts that have no spaces. A word ends between two characters that co-occur less
    than the pairs on either side do.
    """
    is_unspaced = separators == Separator.NOTHING
    if not is_unspaced.any():
        return is_unspaced, is_unspaced
    second_indices = np.flatnonzero(is_unspaced & is_character & _get_previous(is_character))
    before, after, counts = terms[second_indices - 1], terms[second_indices], np.bincount(terms)
    _, pair_ids, pair_counts = np.unique(
        before * len(counts) + after, return_inverse=True, return_counts=True
    )
    # The cohesion of each character with the previous one.
    cohesion = np.zeros(len(terms))
    cohesion[second_indices] = pair_counts[pair_ids] / np.sqrt(counts[before] * counts[after])
    extends_word = (cohesion > 0) & (
        cohesion >= np.minimum(_get_previous(cohesion), _get_next(cohesion))
    )
    return extends_word, is_character & (is_unspaced | _get_next(is_unspaced)) & ~extends_word


def _get_previous(values: Array) -> Array:
    """Return `values` shifted so that each entry is its predecessor's, with 0 for the first."""
    shifted = np.zeros_like(values)
    shifted[1:] = values[:-1]
    return shifted


def _get_next(values: Array) -> Array:
    """Return `values` shifted so that each entry is its successor's, with 0 for the last."""
    return _get_previous(values[::-1])[::-1]
