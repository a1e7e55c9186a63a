"""Reads an HTML page."""

import re
from itertools import accumulate

from resiliparse.parse.html import HTMLTree

from indexer.extract.document import (
    MAX_TITLE_CHARACTERS,
    Document,
    Source,
    UnreadableError,
    collapse_whitespace,
)
from indexer.extract.html.ancestors import AncestorFinder
from indexer.extract.html.dom import has_element, select_elements
from indexer.extract.html.links import (
    build_distinct_links,
    filter_anchors,
    find_anchors,
    find_follow_urls,
)
from indexer.extract.html.main_text import extract_main_text
from indexer.extract.html.metadata import Metadata
from indexer.extract.media_types import BLOCK_TAGS, RUBY_ANNOTATION_TAGS, XHTML
from indexer.navigation import Navigation

MAX_NESTING_DEPTH = 2000
# A page with more text or a longer delay is content. Its refresh may be a session timeout.
MAX_REDIRECT_PAGE_CHARACTERS = 300
MAX_REDIRECT_DELAY_SECONDS = 10

_NESTING_TAG = re.compile(
    "<(/?)(?:{})[ >]".format(
        "|".join(sorted(BLOCK_TAGS - {"br", "hr", "p", "li", "dd", "dt", "tr", "caption"}))
    )
)
_RUBY_TAG = re.compile("<ruby", re.IGNORECASE)
_LANGUAGE = re.compile(r"[a-z]{2,3}\b")
_XHTML_DECLARATION = re.compile(r"<\?xml |xmlns=.http://www.w3.org/1999/xhtml")
# An HTML parser treats <script/> as unclosed, so it would consume the following content.
_SELF_CLOSING_TAG = re.compile(
    r"<(script|style|title|textarea|iframe|noscript|select|a)\b([^<>]*)/>"
)
_UNQUOTED_VALUE = re.compile(r"=[^\s\"']*$")  # as in <a href=/docs/>


def read_html(source: Source) -> Document:
    """Return the main text, metadata and navigation of the HTML page in `source`."""
    tree = _parse_html(source)
    root, metadata = tree.document, Metadata(tree, source.url)
    title = collapse_whitespace(tree.title)
    anchors = find_anchors(root, metadata.base_url)
    canonical = metadata.get_link_url("canonical")
    delay, refresh_url = metadata.parse_refresh(source.refresh)
    follow_urls = [*find_follow_urls(root, anchors, metadata.base_url), refresh_url, canonical]
    ancestor_finder = AncestorFinder(root, source.url, metadata.base_url, title, anchors)
    up, breadcrumbs, menu_path = (
        metadata.get_link_url("up") or ancestor_finder.find_up_url(),
        [],
        [],
    )
    if not up:
        breadcrumbs = ancestor_finder.find_breadcrumbs(metadata.get_breadcrumbs())
        menu_path = ancestor_finder.find_menu_path()

    has_scripts = has_element(root, "script")
    has_password_input = has_element(root, "input[type=password i]")

    main = extract_main_text(tree, source.selectors, metadata.declares_article)
    text = "\n".join(main.lines)
    text_anchors = filter_anchors(anchors, tree.body)
    if main.is_article:  # the heuristics filter the text, but leave the tree unchanged
        text_anchors = [anchor for anchor in text_anchors if anchor.text in text]
    has_ancestors = bool(up or menu_path or breadcrumbs[1:])
    navigation = Navigation(
        links=build_distinct_links(anchors, text_anchors),
        up=up,
        breadcrumbs=breadcrumbs,
        menu_path=menu_path,
        # Parsing lists is slow, and is unnecessary if pages declare their own ancestors.
        contents=[] if has_ancestors else ancestor_finder.find_contents_pairs(text_anchors),
        alternates=metadata.get_alternates(),
        linked_characters=sum(
            len(anchor.text) for anchor in text_anchors if anchor.url != source.url
        ),
        is_text_marked=main.is_marked,
        headings=main.headings,
    )
    first_heading = main.lines[main.sections[0].line] if main.sections else ""
    is_redirect = delay <= MAX_REDIRECT_DELAY_SECONDS and len(text) <= MAX_REDIRECT_PAGE_CHARACTERS
    return Document(
        filetype="html",
        title=(title or first_heading)[:MAX_TITLE_CHARACTERS],
        text=text,
        language=_get_declared_language(tree),
        sections=tuple(main.sections),
        description=metadata.description,
        side_texts=main.side_texts,
        published=metadata.published,
        modified=metadata.modified,
        navigation=navigation,
        follow_urls=list(dict.fromkeys(filter(None, follow_urls))),
        canonical=canonical,
        robots=metadata.robots,
        redirect_url=refresh_url if is_redirect and refresh_url != source.url else "",
        has_scripts=has_scripts,
        has_password_input=has_password_input,
    )


def _parse_html(source: Source) -> HTMLTree:
    """Parse `source` and remove ruby annotations. Raise UnreadableError if it nests too deeply."""
    html = source.decode_html()
    if source.media_type == XHTML or _XHTML_DECLARATION.search(html, 0, 1000):
        html = _SELF_CLOSING_TAG.sub(_expand_self_closing_tag, html)
    # Parsing takes time quadratic in the depth, as when a template never closes its <div>.
    if html.count("<") > MAX_NESTING_DEPTH:
        depths = accumulate(-1 if is_end_tag else 1 for is_end_tag in _NESTING_TAG.findall(html))
        if max(depths, default=0) > MAX_NESTING_DEPTH:
            raise UnreadableError(f"nested more than {MAX_NESTING_DEPTH:,} deep")
    tree = HTMLTree.parse(html)
    if _RUBY_TAG.search(html):  # faster than a walk of the tree
        for annotation in select_elements(
            tree.document, f"ruby :is({', '.join(RUBY_ANNOTATION_TAGS)})"
        ):
            annotation.remove()
    return tree


def _expand_self_closing_tag(tag: re.Match[str]) -> str:
    """Return the self-closing `tag` as a start and an end tag, unless "/" ends an attribute."""
    return tag[0] if _UNQUOTED_VALUE.search(tag[2][-200:]) else f"<{tag[1]}{tag[2]}></{tag[1]}>"


def _get_declared_language(tree: HTMLTree) -> str:
    """Return the primary language subtag of the <html> element, such as "pt", or ""."""
    html = tree.document.query_selector("html") if tree.document is not None else None
    declared = "" if html is None else html.getattr("lang") or html.getattr("xml:lang") or ""
    code = _LANGUAGE.match(declared.lower().replace("_", "-"))
    return code[0] if code else ""
