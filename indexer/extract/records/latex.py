"""Converts the LaTeX in a BibTeX field to plain text."""

import re
from functools import cache
from typing import Any

#: The macros that exporters write and that pylatexenc has no text for.
_SYMBOLS = {
    "textless": "<",
    "textgreater": ">",
    "lt": "<",
    "gt": ">",
    "textbar": "|",
    "textunderscore": "_",
    "textbraceleft": "{",
    "textbraceright": "}",
    "textquotedbl": '"',
    "textasciicircum": "^",
    "textasciitilde": "~",
    "textminus": "\N{MINUS SIGN}",
    "slash": "/",
    "hyphen": "-",
    "copyright": "©",
    "pounds": "£",
    "euro": "€",
    "S": "§",
    "P": "¶",
    "guillemetleft": "«",
    "guillemetright": "»",
    "space": " ",
    "newline": " ",
    "par": " ",
} | {logo: logo for logo in ("TeX", "LaTeX", "LaTeXe", "BibTeX", "XeTeX", "LuaTeX", "ConTeXt")}
# LaTeX reads these arguments verbatim, so %, # and ~ are ordinary characters in them.
_VERBATIM = re.compile(
    r"\\(?P<macro>href|url|path|nolinkurl|doi)\s*\{(?P<argument>(?:[^{}]|\{[^{}]*\})*+)\}"
    r"|\\verb\*?(?P<delimiter>[^\w\s{])(?P<code>.*?)(?P=delimiter)"
)
_MARKUP = re.compile(r"[\\{~]|``|---")
# Exporters often leave these unescaped, and to LaTeX a % starts a comment.
_UNESCAPED = re.compile(r"(?<!\\)([%&#]|(?<!\S)\$(?=\d[^$]*(?:$|\s\$)))")


def convert_to_text(latex: str) -> str:
    """Return the text that `latex` prints, on one line. A hyperlink becomes its label."""
    latex = " ".join(latex.split())
    if not _MARKUP.search(latex):
        return latex
    escaped = _UNESCAPED.sub(r"\\\1", _VERBATIM.sub(_escape_verbatim, latex))
    try:
        return " ".join(_build_converter().latex_to_text(escaped).split())
    except Exception:  # pylatexenc has no error of its own for a macro that lacks an argument
        return re.sub(r"[\\{}]", "", latex)


def find_urls(latex: str) -> list[str]:
    """Return the targets of the \\url and \\href macros in `latex`."""
    matches = _VERBATIM.finditer(latex)
    return [
        unescape_url(match["argument"]) for match in matches if match["macro"] in ("url", "href")
    ]


def unescape_url(latex: str) -> str:
    """Return a URL or DOI without the escapes and braces that exporters add to it."""
    text = re.sub(r"\\([A-Za-z]+) ?", lambda match: _SYMBOLS.get(match[1], match[0]), latex)
    return re.sub(r"[{}]|\\(?![A-Za-z])", "", text)


def _escape_verbatim(match: re.Match[str]) -> str:
    """Return LaTeX that prints the verbatim argument in `match` literally."""
    if match["macro"] == "href":
        return ""  # the label follows, as an ordinary group
    text = unescape_url(match["argument"]) if match["macro"] else match["code"]
    escapes = {"\\": r"\textbackslash", "~": r"\textasciitilde", "-": "-"}
    return re.sub(
        r"[\\~{}$-]",
        lambda character: "{" + escapes.get(character[0], "\\" + character[0]) + "}",
        text,
    )


@cache
def _build_converter() -> Any:
    """Return a pylatexenc converter that also handles the macros that exporters write."""
    from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

    context = get_default_latex_context_db()
    # The textgreek and upgreek packages prefix the name of each letter, as in \textalpha.
    greek_letters = {
        prefix + spec.macroname: spec.simplify_repl
        for spec in context.iter_macro_specs()
        if isinstance(spec.simplify_repl, str)
        and re.fullmatch("[\u0391-\u03f5]", spec.simplify_repl)
        for prefix in ("text", "up")
    }
    macros = [MacroTextSpec(name, text) for name, text in (greek_letters | _SYMBOLS).items()]
    context.add_context_category("exporters", macros=macros, prepend=True)
    # By default, a macro with no text of its own, such as \texttt, is dropped with its arguments.
    context.set_unknown_macro_spec(MacroTextSpec("", discard=False))
    return LatexNodes2Text(latex_context=context)
