"""Reads Rich Text Format files."""

import re

from striprtf.striprtf import remove_pict_groups, rtf_to_text

from indexer.extract.document import Document, Source, UnreadableError
from indexer.extract.office.builder import TextBuilder

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]+)(?P<value>-?\d+)? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL
)
_HIDING_PROPERTIES = ("v", "deleted")  # hidden text, and a tracked deletion
_EIGHT_BIT_BYTE = re.compile(r"[\x80-\xff]")


def read_rich_text(source: Source) -> Document:
    if not source.body.lstrip().startswith(rb"{\rtf"):
        raise UnreadableError("a damaged RTF file")
    markup = _remove_hidden_text(remove_pict_groups(source.body.decode("latin-1")))  # type: ignore[no-untyped-call]
    # Unescaped bytes are in the file's code page too, but striprtf decodes only escaped ones.
    markup = _EIGHT_BIT_BYTE.sub(lambda byte: rf"\'{ord(byte[0]):x}", markup)
    try:
        content = rtf_to_text(markup, errors="replace")
    except LookupError, ValueError:
        raise UnreadableError("an RTF file in an unknown encoding") from None
    builder = TextBuilder()
    for line in content.encode(errors="replace").decode().splitlines():  # no unpaired surrogates
        builder.add_paragraph(line)
    return builder.build_document("rtf", None, None)


def _remove_hidden_text(markup: str) -> str:
    """Remove the text that has one of `_HIDING_PROPERTIES`, which striprtf ignores.

    A character property lasts until its group ends, or until it is reset by 0 or by \\plain.
    """
    output: list[str] = []
    active_properties: frozenset[str] = frozenset()
    group_stack: list[frozenset[str]] = []
    for token in _TOKEN.finditer(markup):
        word, replacement = token["word"], token[0]
        if token[0] == "{":
            group_stack.append(active_properties)
        elif token[0] == "}":
            active_properties = group_stack.pop() if group_stack else active_properties
        elif word in _HIDING_PROPERTIES:
            active_properties = (
                active_properties - {word} if token["value"] == "0" else active_properties | {word}
            )
        elif word == "plain":
            active_properties = frozenset()
        elif word in ("cell", "nestcell"):
            replacement = r"\tab "  # striprtf would write a bar
        elif active_properties and word in (None, "u") and token[0] != r"\*":
            replacement = ""
        output.append(replacement)
    return "".join(output)
