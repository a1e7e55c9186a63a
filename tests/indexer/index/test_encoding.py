"""The compact encodings of the index's arrays must decode to the values that were written."""

from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from indexer.analysis.analyzer import Tokens, WordClass
from indexer.analysis.fields import Zone
from indexer.analysis.tokenizer import Separator
from indexer.index.array_store import ArrayStore
from indexer.index.term_dictionary import PackedDictionary
from indexer.index.token_columns import TokenColumns, TokenStarts, append_tokens


def test_every_combination_of_token_attributes_fits_in_one_byte(tmp_path):
    attributes = np.array(list(product(Separator, Zone, WordClass)), np.uint8).T
    separators, zones, word_classes = attributes
    zeros, arrays = np.zeros_like(zones), ArrayStore(tmp_path, {})
    tokens = Tokens(np.array([0, len(zones)]), zeros, zeros, zeros, separators, word_classes)
    append_tokens(arrays, tokens, zeros, zeros, zones)
    columns = TokenColumns.from_store(arrays)
    decoded = [columns.separators, columns.zones, columns.word_classes]
    assert [column.to_array().tolist() for column in decoded] == attributes.tolist()


@given(st.lists(st.integers(0, 2**32 - 1) | st.integers(0, 2**17)))
def test_token_starts_round_trip(offsets):
    starts = TokenStarts.from_offsets(np.array(offsets, np.uint32), first_token=0)
    assert starts[np.arange(len(offsets))].tolist() == offsets


def test_widening_ids_leaves_the_old_snapshot_intact(tmp_path):
    arrays = ArrayStore(tmp_path, {})
    arrays.append_ids("ids", np.array([1, 65_535]))
    snapshot = ArrayStore(tmp_path, arrays.catalog)
    arrays.append_ids("ids", np.array([65_536]))
    arrays.append_ids("ids", np.array([2]))
    assert (snapshot["ids"].dtype, snapshot["ids"].tolist()) == (np.uint16, [1, 65_535])
    assert arrays["ids"].tolist() == [1, 65_535, 65_536, 2]


def test_a_dictionary_round_trips(tmp_path):
    arrays, entries = ArrayStore(tmp_path, {}), {b"a": 3, b"x" * 47: 1, "пакет".encode(): 2}
    PackedDictionary.from_store(arrays, "term").unpack_keys().merge_entries(entries).write_packed(
        arrays, "term"
    )
    terms = PackedDictionary.from_store(arrays, "term").unpack_keys()
    assert dict(zip(terms.keys.tolist(), terms.values.tolist(), strict=True)) == entries
