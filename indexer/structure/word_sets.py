"""Approximate tokenization, for comparing the words of two texts."""

import re


def extract_word_set(text: str) -> set[str]:
    """Return the distinct case-folded runs of letters and digits in `text`."""
    return set(re.findall(r"[^\W_]+", text.casefold()))
