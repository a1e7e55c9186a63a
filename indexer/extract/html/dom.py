"""CSS selector queries on a Resiliparse document tree."""

from resiliparse.parse.html import CSSParserException, DocumentNode, ElementNode, HTMLTree

type Root = DocumentNode | ElementNode | None


def select_elements(root: Root, selector: str) -> list[ElementNode]:
    """Return the descendants of `root` that match `selector`, or [] if `root` is None."""
    # Iterating over the live list instead would repeat the search for every element.
    return root.query_selector_all(selector).values() if root is not None else []


def check_selector(selector: str) -> None:
    """Raise ValueError if `selector` is not a valid CSS selector."""
    try:
        select_elements(HTMLTree.parse("").document, selector)
    except CSSParserException:
        raise ValueError(f"{selector!r} is not a CSS selector") from None


def has_element(root: Root, selector: str) -> bool:
    """Return whether a descendant of `root` matches `selector`."""
    return root is not None and root.query_selector(selector) is not None
