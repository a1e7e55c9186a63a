"""Distinguishes tags that are markup from tags that a text only mentions.

In "write <script> in the head" or "List<String>", parsing the tag as markup would lose words. So a
tag is treated as markup only on strong evidence, and is otherwise escaped.
"""

import re
from collections import defaultdict

from indexer.extract.media_types import BLOCK_TAGS, HTML_TAGS

_TOKEN = re.compile(
    r"""
      `[^`\n]{1,200}`                                   # a Markdown code span
    | <!--(?:(?!<!--).)*?-->
    | <(?P<slash>/?)(?P<name>[A-Za-z][\w:-]*+)(?P<rest>(?:[\s/][^<>]*+)?)(?P<end>>|\Z)
    | <
    """,
    re.VERBOSE | re.DOTALL,
)
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")
_VOID_TAGS = frozenset("br col hr img input link meta source wbr".split())
# Their content is not extracted, so they are markup only if they are closed and contain code.
_NON_CONTENT_TAGS = frozenset("nav script style".split())
_PLAIN_WORDS = re.compile(r"[^\W\d_]*+(?:[ ,]++[^\W\d_]*+)++")


def escape_tag_mentions(text: str) -> str:
    """Return `text` with "<" escaped wherever it does not start markup, and no CDATA markers."""
    text = _CDATA.sub("", text) if "<![CDATA[" in text else text
    tokens = list(_TOKEN.finditer(text))
    paired_offsets = _find_paired_tags(text, tokens)
    starts_as_html = bool(tokens) and not text[: tokens[0].start()].strip()
    is_html = bool(paired_offsets) or (
        starts_as_html and _get_tag_name(tokens[0]) in BLOCK_TAGS - _NON_CONTENT_TAGS
    )

    def escape_token(token: re.Match[str]) -> str:
        if token.start() in paired_offsets or token[0].startswith("<!--"):
            return token[0]
        if not _is_unpaired_markup(token, text, is_html):
            return token[0].replace("<", "&lt;")
        return token[0] if token["end"] else ""  # a snippet may be truncated inside a tag

    return _TOKEN.sub(escape_token, text)


def _find_paired_tags(text: str, tokens: list[re.Match[str]]) -> set[int]:
    """Return the offsets in `text` of the start and end tags that form pairs."""
    unclosed, offsets = defaultdict[str, list[re.Match[str]]](list), set()
    for token in tokens:
        if not (name := _get_tag_name(token)) or not token["end"]:
            continue
        if not token["slash"]:
            unclosed[name].append(token)
        elif unclosed[name]:
            opening = unclosed[name].pop()
            contains_prose = name in _NON_CONTENT_TAGS and _PLAIN_WORDS.fullmatch(
                text, opening.end(), token.start()
            )
            if not contains_prose:
                offsets |= {opening.start(), token.start()}
    return offsets


def _is_unpaired_markup(token: re.Match[str], text: str, is_html: bool) -> bool:
    """Return whether the unpaired tag `token` is markup, judging by its context in `text`.

    `is_html` is whether the rest of `text` appears to be HTML.
    """
    name, rest = _get_tag_name(token), token["rest"] or ""
    if name not in HTML_TAGS or name in _NON_CONTENT_TAGS:
        return False
    if not token["end"]:
        return is_html and ("=" in rest or len(rest.split()) <= 1)
    before, after = text[token.start() - 1 : token.start()], text[token.end() : token.end() + 1]
    is_used_as_word = before == " " and after in (" ", ",", ".", "")
    if name in _VOID_TAGS:
        return not is_used_as_word or (is_html and name in BLOCK_TAGS) or "=" in rest
    return not is_used_as_word and (is_html or "=" in rest or bool(token["slash"]))


def _get_tag_name(token: re.Match[str]) -> str:
    return (token["name"] or "").lower()
