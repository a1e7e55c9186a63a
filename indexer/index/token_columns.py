"""The forward index: the term, byte span and attributes of each token, in 6 or 8 bytes.

Tokens are numbered consecutively across all pages.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from indexer.analysis.analyzer import Tokens, WordClass
from indexer.analysis.fields import Zone
from indexer.index.array_store import ArrayStore
from indexer.index.encoded_column import EncodedColumn
from indexer.util.arrays import Array

# A token's attributes are the digits of one mixed-radix byte: separator, zone and word class.
# They have 9 * 7 * 4 = 252 combinations, so a further member of any of them needs a wider dtype.
_ZONE_STRIDE = len(WordClass)
_SEPARATOR_STRIDE = len(Zone) * _ZONE_STRIDE
_HIGH_BITS_MASK = np.uint32(0xFFFF_0000)


@dataclass(frozen=True)
class TokenStarts:
    """Each token's byte offset from the start of its page's text.

    The low 16 bits are stored for each token. The high bits are 0 except in long pages, so they
    are run-length encoded: they are `run_high_bits[i]` from token `run_tokens[i]` onward.
    """

    low_bits: Array
    run_tokens: Array
    run_high_bits: Array

    @classmethod
    def from_offsets(cls, offsets: Array, first_token: int) -> Self:
        """Encode the uint32 `offsets` of consecutive tokens, the first of them `first_token`."""
        high_bits = offsets & _HIGH_BITS_MASK
        run_starts = np.flatnonzero(np.diff(high_bits, prepend=-1))
        return cls(offsets.astype(np.uint16), run_starts + first_token, high_bits[run_starts])

    def __getitem__(self, tokens: Array) -> Array:
        """Return the uint32 offsets of `tokens`, which must not be negative."""
        runs = self.run_tokens[1:].searchsorted(tokens, "right")
        return np.asarray(self.run_high_bits.take(runs) + self.low_bits.take(tokens))

    def take(self, tokens: Array) -> Array:
        return self[tokens]


@dataclass(frozen=True)
class TokenColumns:
    """Columns with one entry for each token in the index."""

    terms: EncodedColumn  # term IDs
    starts: TokenStarts
    lengths: Array  # in bytes
    separators: EncodedColumn  # `Separator` values
    zones: EncodedColumn  # `Zone` values
    word_classes: EncodedColumn  # `WordClass` values

    @classmethod
    def from_store(cls, arrays: ArrayStore) -> Self:
        attributes = arrays["token_attributes"]
        return cls(
            terms=EncodedColumn.from_ids(arrays["token_terms"]),
            starts=arrays.read_columns("token_start", TokenStarts),
            lengths=arrays["token_lengths"],
            separators=EncodedColumn(attributes, lambda codes: codes // _SEPARATOR_STRIDE),
            zones=EncodedColumn(attributes, _decode_zones),
            word_classes=EncodedColumn(attributes, _decode_word_classes),
        )


def count_tokens(arrays: ArrayStore) -> int:
    return arrays.count_rows("token_terms")


def append_tokens(
    arrays: ArrayStore, tokens: Tokens, terms: Array, offsets: Array, zones: Array
) -> None:
    """Append `tokens`, given the term ID, byte offset within its page and zone of each."""
    starts = TokenStarts.from_offsets(offsets.astype(np.uint32), count_tokens(arrays))
    attributes = tokens.separators * _SEPARATOR_STRIDE + zones * _ZONE_STRIDE + tokens.word_classes
    arrays.append_ids("token_terms", terms)
    arrays.append_columns("token_start", starts)
    arrays.append_rows("token_lengths", tokens.lengths)
    arrays.append_rows("token_attributes", attributes.astype(np.uint8))


# These two avoid `%`, which NumPy does not vectorize as it does `//`.
def _decode_zones(codes: Array) -> Array:
    zones: Array = (codes - codes // _SEPARATOR_STRIDE * _SEPARATOR_STRIDE) // _ZONE_STRIDE
    return zones


def _decode_word_classes(codes: Array) -> Array:
    word_classes: Array = codes - codes // _ZONE_STRIDE * _ZONE_STRIDE
    return word_classes
