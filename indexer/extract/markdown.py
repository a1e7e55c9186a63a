"""Reads Markdown by rendering it to HTML."""

import html
import re
from itertools import pairwise

import yaml
from markdown_it import MarkdownIt
from msgspec.structs import replace

from indexer.extract.document import Document, Selectors, Source, collapse_whitespace
from indexer.extract.html.reader import read_html

_FRONT_MATTER = re.compile(
    r"\A---[ \t]*\r?\n(.{0,10000}?)\r?\n(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL
)
_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_MAIN_SELECTORS = Selectors(keep="main")
# If prose mentions one of these tags, an HTML parser would consume the rest of the file.
_RAW_TEXT_TAG = re.compile(r"</?(script|style|textarea|title|iframe|noscript|template)\b", re.I)


def read_markdown(source: Source) -> Document:
    """Return the rendered document. A title in the YAML front matter takes precedence."""
    text, title = source.decode_plain_text(), ""
    if front_matter := _FRONT_MATTER.match(text):
        try:
            # BaseLoader constructs only strings, lists and dicts.
            settings = yaml.load(front_matter[1], yaml.BaseLoader)
        except yaml.YAMLError, RecursionError:
            settings = None
        if isinstance(settings, dict):
            text, title = text[front_matter.end() :], settings.get("title", "")
    tokens = _PARSER.parse(text)
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":  # generate the anchor as most renderers do
            opening.attrSet(
                "id", re.sub(r"[^\w\- ]", "", heading.content.lower()).replace(" ", "-")
            )
        for inline in heading.children or ():
            if inline.type == "html_inline" and _RAW_TEXT_TAG.match(inline.content):
                inline.type = "text"
    head = (
        f"<title>{html.escape(collapse_whitespace(title))}</title>"
        if isinstance(title, str)
        else ""
    )
    page = f"{head}<main>{_PARSER.renderer.render(tokens, _PARSER.options, {})}</main>"
    rendered = Source(
        page.encode(errors="replace"), "text/html; charset=utf-8", source.url, _MAIN_SELECTORS
    )
    return replace(read_html(rendered), filetype="md")
