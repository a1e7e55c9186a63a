"""Removes the line numbers that syntax highlighters print beside code."""

import re

from resiliparse.parse.html import ElementNode

from indexer.extract.html.dom import has_element, select_elements

_LINE_NUMBER_SELECTOR = (
    # The first condition is redundant, but rejects most elements with one comparison.
    "[class*=line i]:is([class*=lineno i], [class*=linenum i], [class*=line-n i],"
    " [class*=line_n i]),"
    " :is(pre, code, table) :is(.ln, .lnt, .gutter, .blob-num, .hljs-ln-numbers),"
    # Highlighters that use inline styles in place of classes.
    " pre [style]:is([style*=user-select], [style*=padding])"
)
_FIRST_COLUMN = "td:first-child:has(+ td pre)"
_ONLY_NUMBERS = re.compile(r"\s*+(?:\d++[.:]?\s*+)++")
_NUMBER = re.compile(r"\s*+(\d{1,9})\s*+")
_STARTS_WITH_NUMBER = re.compile(r"\s*+\d")
_JOINED_NUMBER = re.compile(r"^[^\S\n]*+\d++[^\W\d]", re.MULTILINE)


def remove_line_numbers(body: ElementNode) -> None:
    """Remove the elements that hold only line numbers, identified by class, style or layout."""
    for element in select_elements(body, _LINE_NUMBER_SELECTOR):
        # A class such as "line-numbers" is also put on the block that holds the code.
        is_code_block = element.tag == "code" or (
            element.tag != "td" and has_element(element, "code")
        )
        if not is_code_block and _ONLY_NUMBERS.fullmatch(element.text or ""):
            element.remove()
    for block in select_elements(body, "pre"):
        if _STARTS_WITH_NUMBER.match(block.text or ""):
            for element in _find_gutter(block) or _find_inline_numbers(block):
                element.remove()


def _find_gutter(block: ElementNode) -> list[ElementNode]:
    """Return [`block`] if it holds consecutive numbers in the cell before a code block, else []."""
    is_gutter = _is_consecutive_sequence((block.text or "").split()) and block.closest(
        _FIRST_COLUMN
    )
    return [block] if is_gutter else []


def _find_inline_numbers(block: ElementNode) -> list[ElementNode]:
    """Return the elements that number every line of `block`, unless they may be its data."""
    text = block.text or ""
    numbers = [
        node
        for node in select_elements(block, ":not(:has(*))")
        if _NUMBER.fullmatch(node.text or "")
    ]
    numbers = [node for node in numbers if node.getattr("class") == numbers[0].getattr("class")]
    labels = [node.text or "" for node in numbers]
    lines = text.strip().split("\n")
    is_numbered = (
        len(labels) == len(lines)
        and _is_consecutive_sequence(labels)
        and all(line.lstrip().startswith(n.strip()) for line, n in zip(lines, labels, strict=True))
    )
    # A numeric literal's token has no padding, and no letter directly follows it.
    is_literal = all(map(str.isdecimal, labels)) and not _JOINED_NUMBER.search(text)
    return numbers if is_numbered and not is_literal else []


def _is_consecutive_sequence(labels: list[str]) -> bool:
    """Return whether `labels` are two or more consecutive integers."""
    if len(labels) < 2 or not all(map(_NUMBER.fullmatch, labels)):
        return False
    return all(int(label) == number for number, label in enumerate(labels, int(labels[0])))
