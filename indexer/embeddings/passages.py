"""Splits a page into passages to embed, because a model's input is only a few paragraphs long."""

from itertools import accumulate

from indexer.embeddings.model import MAX_INPUT_CHARACTERS
from indexer.page import Page

MAX_PASSAGES = 32

_MIN_PASSAGE_LENGTH, _MAX_PASSAGE_LENGTH = (
    250,
    1_200,
)  # in characters. The maximum is about the model's input limit


def split_passages(page: Page) -> list[str]:
    """Return the title with the start of the text, followed by up to MAX_PASSAGES passages.

    Passages start at headings where possible, and are sampled evenly from a long page.
    """
    text, starts = page.text, [0]
    if len(text) > MAX_INPUT_CHARACTERS:
        line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        for heading_start in [*(line_starts[section.line] for section in page.sections), len(text)]:
            starts += range(
                starts[-1] + _MAX_PASSAGE_LENGTH,
                heading_start - _MIN_PASSAGE_LENGTH,
                _MAX_PASSAGE_LENGTH,
            )
            if heading_start < len(text) and heading_start - starts[-1] >= _MIN_PASSAGE_LENGTH:
                starts.append(heading_start)
    spans = list(zip(starts[1:], [*starts[2:], len(text)], strict=False))
    sampled_spans = spans[:: len(spans) // MAX_PASSAGES + 1]
    opening = f"{page.title}\n{text}"[:MAX_INPUT_CHARACTERS]
    return [opening, *(text[start:end][:MAX_INPUT_CHARACTERS] for start, end in sampled_spans)]
