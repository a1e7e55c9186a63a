"""Builds a result's matching sections, each with a URL fragment that links to its passage."""

import mmap
import re
from functools import lru_cache
from urllib.parse import quote

import numpy as np

from indexer.index.reader import Index
from indexer.util.arrays import Array
from search.highlighting.snippets import Snippets
from search.responses import Section

_MAX_TOKENS_FROM_ANCHOR = 120  # a passage this close is visible without a text fragment
_MAX_WORD_BYTES = 60
# A few whole words of a line and, where those end it, the first of the next line.
_FRAGMENT_WORDS = re.compile(
    rb"\S{1,150}(?: \S{1,60}){0,6}(?=\s)(?:\n\S{1,60}(?: \S{1,60})?(?=\s))?"
)
# Each byte, percent-encoded. What is on the next line becomes the directive's suffix.
_ENCODED_BYTES = [
    ",-" if byte == ord("\n") else quote(bytes([byte]), "").replace("-", "%2D")
    for byte in range(256)
]


def build_sections(index: Index, pages: Array, hits: Array, snippets: Snippets) -> list[Section]:
    """Return a section for each token position in `hits`. `pages` and `snippets` align with it."""
    table, columns = index.sections, index.pages
    section_ids = table.first_tokens.searchsorted(hits, "right") - 1
    starts = table.first_tokens[section_ids] if len(table.first_tokens) else np.full(len(hits), -1)
    link_targets, in_body = columns.body_starts[pages], hits < columns.body_ends[pages]
    in_section = in_body & (section_ids >= 0) & (starts >= link_targets)
    section_ids = section_ids[in_section]
    titles, anchors = iter(table.titles.take(section_ids)), iter(table.anchors.take(section_ids))
    link_targets[in_section] = np.maximum(
        table.anchor_tokens[section_ids], link_targets[in_section]
    )

    (distant,) = (in_body & (hits - link_targets > _MAX_TOKENS_FROM_ANCHOR)).nonzero()
    page_offsets, ends = (
        columns.text.bounds[pages[distant]],
        columns.body_end_bytes[pages[distant]] + 1,
    )
    spans = np.array(
        [page_offsets + index.tokens.starts[hits[distant]], page_offsets + ends]
    ).T.tolist()
    text_fragments = [""] * len(hits)
    for hit_index, (start, end) in zip(distant.tolist(), spans, strict=True):
        text_fragments[hit_index] = _build_text_fragment(columns.text.buffer, start, end)

    sections = []
    for text, highlights, has_section, text_fragment in zip(
        snippets.texts, snippets.highlights, in_section.tolist(), text_fragments, strict=True
    ):
        title, anchor = (next(titles), next(anchors)) if has_section else ("", "")
        sections.append(
            Section(
                title,
                anchor or text_fragment,
                text,
                highlights,
                _encode_anchor(anchor) + text_fragment,
            )
        )
    return sections


def _build_text_fragment(text: bytes | mmap.mmap, start: int, end: int) -> str:
    """Return a URL text fragment directive for the words at byte `start` of `text`, or "".

    It reads no further than byte `end`. It has several words, because a browser scrolls to the
    first match.
    """
    earliest = max(start - _MAX_WORD_BYTES, 0)
    word_start = max(text.rfind(b" ", earliest, start), text.rfind(b"\n", earliest, start)) + 1
    if not (words := _FRAGMENT_WORDS.match(text, word_start or start, end)):
        return ""
    return ":~:text=" + words[0].decode("latin-1").translate(_ENCODED_BYTES)


@lru_cache(10_000)
def _encode_anchor(anchor: str) -> str:
    return quote(anchor, safe=":/%=")
