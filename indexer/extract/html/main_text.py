"""Extracts the main text of an HTML page, with one line per block.

Resiliparse's main-content heuristics separate an article from teasers and advertisements, but they
also discard the code, tables and lists that documentation needs. So they are used only for prose;
any other page keeps everything that is not marked up as navigation. Sentences that the heuristics
exclude may still be content, such as a note in a box, so they are kept as side texts.
"""

from dataclasses import dataclass

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import CSSParserException, DocumentNode, ElementNode, HTMLTree

from indexer.extract.document import (
    MAX_TITLE_CHARACTERS,
    Selectors,
    collapse_whitespace,
    normalize_lines,
)
from indexer.extract.html.dom import has_element, select_elements
from indexer.extract.html.line_numbers import remove_line_numbers
from indexer.extract.html.sections import HEADING_SELECTOR, mark_sections, split_sections
from indexer.page import Section
from indexer.util.errors import FormicaryError

MIN_ARTICLE_CHARACTERS = 500

_MAIN = "main, [role=main]"
# Grouped under conditions that most elements fail at once, which makes the search faster.
_NAVIGATION = (
    "nav, body > :is(aside, .sidebar), a[href^='#'][class*=skip i],"
    # A footer outside these elements has the implicit role "contentinfo".
    f" footer:not(:is(article, aside, section, blockquote, figure, {_MAIN}) *),"
    " [role]:is([role=navigation], [role=search], [role=banner], [role=contentinfo],"
    " [role=dialog]),"
    " [id]:is(#sidebar, #footer, #siteSub, #contentSub, #dw__toc),"
    " [class]:is(.footer, .breadcrumb, .breadcrumbs,"
    " .navheader, .navfooter, .docnav, .nosearch,"  # DocBook's, Publican's and SQLite's
    " .printfooter, .catlinks, .mw-jump-link, .mw-editsection,"
    " .editsection, .secedit, div.docInfo, div.pageId)"  # wikis'
)
_EDIT_LINKS = f":is({HEADING_SELECTOR}) a[href*=edit i]"
# Resiliparse skips these as form controls, but they also hold the headings of FAQ accordions.
_CONTROLS_WITH_TEXT = (
    f":is({HEADING_SELECTOR}, dt, summary, [role=heading]) :is(button, label),"
    " button:is([aria-expanded], [aria-controls], [class*=accordion i], [class*=collaps i]),"
    " input:is([type=checkbox], [type=radio]) ~ label:not(form label)"
)
# Browsers put these on lines of their own; Resiliparse would join them to the next word.
_UNRECOGNIZED_BLOCKS = "summary, legend, center"
# A <main> this short, with this many times as much prose outside it, is a script's placeholder.
_SHORT_MAIN_CHARACTERS, _MAX_OUTSIDE_TEXT_RATIO = 200, 2
_MAX_TITLE_HEADINGS = 3  # the site's name and a sidebar's heading may precede the page's own
_MIN_SENTENCE_CHARACTERS = 40
_MAX_LINK_DENSITY = 0.25  # the fraction of link text in a list that is article content


@dataclass(frozen=True)
class MainText:
    """A page's main text. `side_texts` are image alt texts and sentences outside the article."""

    lines: list[str]
    sections: list[Section]
    side_texts: tuple[str, ...]
    is_article: bool  # whether the main-content heuristics selected the text
    is_marked: bool  # whether a <main> element or a `keep` selector delimits the text
    headings: list[str]  # candidates for the page's title, the most likely first


def extract_main_text(tree: HTMLTree, selectors: Selectors, declares_article: bool) -> MainText:
    """Return the main text of `tree`, which is modified destructively.

    `declares_article` is whether the page's og:type is "article". Raise FormicaryError if one of
    `selectors` is invalid.
    """
    document, body = tree.document, tree.body
    if document is None or body is None or body.tag != "body":
        return MainText([], [], (), is_article=False, is_marked=False, headings=[])
    for element in _select_configured(document, body, selectors.drop):
        element.remove()
    kept_elements = _select_configured(document, body, selectors.keep)
    for element in select_elements(body, "[data-nosnippet]"):
        if element not in kept_elements:
            element.remove()
    remove_line_numbers(body)
    is_prose = not kept_elements and _is_prose(body, declares_article)
    if not kept_elements:
        _remove_navigation(body)
    for element in select_elements(body, _CONTROLS_WITH_TEXT):
        _replace_tag(
            document, element, "span" if element.closest(f"{HEADING_SELECTOR}, dt") else "div"
        )
    mark_sections(document)
    for element in select_elements(body, _UNRECOGNIZED_BLOCKS) + kept_elements:
        element.prepend(document.create_element("br"))
        element.append(document.create_element("br"))

    regions = kept_elements or _find_main_regions(body)
    headings = _find_title_headings(body)
    article = _extract_article(tree, document) if is_prose else ""
    if regions:
        body.replace_children(*regions)
    lines, sections = split_sections(_extract_text(tree, find_article=False))
    side_texts = normalize_lines(
        image.getattr("alt") or "" for image in select_elements(body, "img[alt]")
    )
    if article:
        all_lines, (lines, sections) = lines, split_sections(article)
        side_texts += _find_excluded_sentences(all_lines, lines, body)
    return MainText(
        lines, sections, tuple(dict.fromkeys(side_texts)), bool(article), bool(regions), headings
    )


def _find_title_headings(body: ElementNode) -> list[str]:
    """Return the first <h1> and then <h2> texts. Of each level, those in <main> come first."""
    elements = sorted(
        select_elements(body, "h1, h2"),
        key=lambda heading: (heading.tag, not _is_within(heading, _MAIN)),
    )
    headings: list[str] = []
    for element in elements:
        text = " ".join(split_sections(element.text or "")[0])[:MAX_TITLE_CHARACTERS]
        if text and text not in headings:
            headings.append(text)
        if len(headings) == _MAX_TITLE_HEADINGS:
            break
    return headings


def _is_prose(body: ElementNode, declares_article: bool) -> bool:
    """Return whether `body` has no code and, unless `declares_article`, no tables or terms."""
    return not has_element(body, "pre, code, .headerlink") and (
        declares_article or not has_element(body, "dt, td")
    )


def _remove_navigation(body: ElementNode) -> None:
    """Remove navigation, sidebars, page footers and the edit links in headings."""
    for element in select_elements(body, _NAVIGATION):
        if not has_element(element, f"pre, article, {_MAIN}"):
            element.remove()
    for link in select_elements(body, _EDIT_LINKS):
        # The link's text is "edit" or "[edit]", and the brackets may be in its parent element.
        for part in (link.parent_element, link):
            if part is not None and collapse_whitespace(part.text).strip("[] ").lower() == "edit":
                part.remove()
                break


def _find_main_regions(body: ElementNode) -> list[ElementNode]:
    """Return the outermost <main> elements, or [] if they are only placeholders for a script."""
    regions = [
        element for element in select_elements(body, _MAIN) if not _is_within(element, _MAIN)
    ]
    main_length = sum(
        len(collapse_whitespace(element.text[: 50 * _SHORT_MAIN_CHARACTERS]))
        for element in regions
        if element.text
    )
    if regions and main_length < _SHORT_MAIN_CHARACTERS:
        paragraphs = (
            element for element in select_elements(body, "p, h1") if not _is_within(element, _MAIN)
        )
        outside_length = sum(len(collapse_whitespace(element.text)) for element in paragraphs)
        if not main_length or outside_length > _MAX_OUTSIDE_TEXT_RATIO * main_length:
            return []
    return regions


def _is_within(element: ElementNode, selector: str) -> bool:
    """Return whether an ancestor of `element` matches `selector`."""
    parent = element.parent_element
    return parent is not None and parent.closest(selector) is not None


def _find_excluded_sentences(
    all_lines: list[str], article_lines: list[str], body: ElementNode
) -> list[str]:
    """Return the sentence-length lines that are neither in `article_lines` nor link texts."""
    known_lines = {
        *article_lines,
        *(collapse_whitespace(link.text) for link in select_elements(body, "a[href]")),
    }
    return [
        line
        for line in all_lines
        if len(line) >= _MIN_SENTENCE_CHARACTERS and line not in known_lines
    ]


def _extract_article(tree: HTMLTree, document: DocumentNode) -> str:
    """Return the text that the main-content heuristics select, or "" if it is too short."""
    # The heuristics discard a short list as a menu, so retag lists with a low link density.
    for element in select_elements(tree.body, "ul:not(:has(a)), p ~ ul"):
        link_text_length = sum(
            len(collapse_whitespace(link.text)) for link in select_elements(element, "a")
        )
        if link_text_length <= _MAX_LINK_DENSITY * len(collapse_whitespace(element.text)):
            _replace_tag(document, element, "div")
    article = _extract_text(tree, find_article=True)
    return article if len(article) >= MIN_ARTICLE_CHARACTERS else ""


def _replace_tag(document: DocumentNode, element: ElementNode, tag: str) -> None:
    """Replace `element` with a `tag` element that has the same children and no attributes."""
    replacement = document.create_element(tag)
    element.replace_with(replacement)
    replacement.append(*element.child_nodes.values())


def _extract_text(tree: HTMLTree, *, find_article: bool) -> str:
    """Return the text of `tree`. With `find_article`, apply the main-content heuristics."""
    return extract_plain_text(
        tree,
        main_content=find_article,
        list_bullets=False,
        alt_texts=False,
        comments=False,
        post_meta=False,
    )


def _select_configured(
    document: DocumentNode, body: ElementNode, selector: str
) -> list[ElementNode]:
    """Return the elements that match a user's `selector`, or raise FormicaryError if invalid.

    If `body` itself matches, return a new <div> that wraps its children.
    """
    try:
        if selector and body.matches(selector):  # the body itself must stay in the tree
            wrapper = document.create_element("div")
            wrapper.append(*body.child_nodes.values())
            body.append(wrapper)
            return [wrapper]
        return select_elements(body, selector) if selector else []
    except CSSParserException as error:
        raise FormicaryError(f"{selector!r} is not a CSS selector") from error
