"""Decides whether the removals that a crawl has found are applied or held.

A bad deploy or a maintenance page looks like a site that has lost most of its pages. A mass removal
is therefore held until the owner accepts it, or until later crawls confirm it.

A signature is a short description of a response. It is equal for all the pages that the same
placeholder has replaced.
"""

import re
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from indexer.page import Page
from indexer.store.outcome import Outcome
from indexer.store.visits import Visit
from indexer.structure.word_sets import extract_word_set
from indexer.util.digest import compute_digest
from indexer.util.urls import strip_query

MASS_REMOVAL_RATIO, MIN_MASS_REMOVAL_PAGES = 0.25, 10
MIN_CONFIRMING_CRAWLS, MIN_HOLD_SECONDS = 3, 86_400
_MAX_NOTICE_LENGTH = 1000  # characters
_MIN_KEPT_WORD_RATIO = 0.9


class AcceptedRemovals(Enum):
    """The removals that the owner has accepted: none, those reported as held, or all."""

    NONE, HELD, ALL = range(3)


def compute_title_signature(page: Page) -> str:
    """Return the signature of a placeholder that is recognized by the title of `page`."""
    return f"a page titled {page.title!r}"


def compute_redirect_signature(target: str) -> str:
    """Return the signature of a redirect to `target`, ignoring its query string."""
    return f"a redirect to {strip_query(target)}"


def compute_edit_signature(old: Page, new: Page) -> str:
    """Return "" if `new` is clearly an edit of `old`, or else its signature as a placeholder."""
    if new.title == old.title and 2 * len(new.text) > len(old.text):
        return ""
    # A notice may quote the time or the URL, but its title is the same everywhere.
    if new.title != old.title and len(new.text) < _MAX_NOTICE_LENGTH:
        return compute_title_signature(new)
    # An error message inside the site's template leaves each page's title unchanged.
    page_specific_words = _extract_alphabetic_words(f"{new.title} {new.url}")
    shared_words = _extract_alphabetic_words(new.text) - page_specific_words
    return f"the same text ({compute_digest(sorted(shared_words)) & 0xFFFFFFFF:08x})"


def compute_refusal_signature(old: Page, new: Page) -> str:
    """Return the edit signature of a `noindex` page, or "" if `new` keeps the text of `old`."""
    old_words = extract_word_set(old.text)
    kept_count = len(old_words & extract_word_set(new.text))
    is_text_kept = old_words and kept_count >= _MIN_KEPT_WORD_RATIO * len(old_words)
    return "" if is_text_kept else compute_edit_signature(old, new)


def _extract_alphabetic_words(text: str) -> set[str]:
    return set(re.findall(r"\b[^\W\d]+\b", text.casefold()))


@dataclass(frozen=True)
class RemovalHold:
    """The removals of one crawl that are held instead of applied.

    urls:       the pages that stay in the results.
    top_reason: the most frequent signature or reason among the lost and failed pages.
    is_outage:  whether most pages fail although none would be removed.
    """

    urls: frozenset[str] = frozenset()
    top_reason: str = ""
    is_outage: bool = False


def compute_hold(
    deferred_visits: Sequence[Visit],
    failed_visits: Sequence[Visit],
    home_url: str,
    page_count: int,
    is_seed_failing: bool,
) -> RemovalHold:
    """Return which removals to hold, in a site that had `page_count` searchable pages.

    `deferred_visits` would remove or replace pages, and `failed_visits` are stored pages that could
    not be fetched. Losses are held if they are a mass removal, if most pages have one signature, or
    if `is_seed_failing`. A loss that earlier crawls have confirmed is not held.
    """
    signature_counts = Counter(
        visit.state.signature for visit in (*deferred_visits, *failed_visits)
    )
    del signature_counts[""]

    def is_loss(visit: Visit) -> bool:
        if visit.outcome == Outcome.REMOVED and not visit.state.is_refusal:
            return True
        # An edit or a refusal is a loss only if the response is a placeholder.
        # A server's default page replaces only the home page, and has no links.
        return signature_counts[visit.state.signature] > 1 or (
            visit.url == home_url and not visit.state.links
        )

    losses = [visit for visit in deferred_visits if is_loss(visit)]
    # However small the site, it is down if most of its pages have the same signature.
    is_down = max(signature_counts.values(), default=0) > max(1, page_count / 2)
    if not (is_mass_removal(len(losses), page_count) or is_down or (is_seed_failing and losses)):
        return RemovalHold()
    reason_counts = Counter(
        visit.state.signature or visit.reason for visit in (*losses, *failed_visits)
    )
    held_urls = frozenset(visit.url for visit in losses if not _is_removal_confirmed(visit))
    if losses and not held_urls:
        return RemovalHold()
    return RemovalHold(held_urls, reason_counts.most_common(1)[0][0], is_outage=not losses)


def is_mass_removal(removed_count: int, page_count: int) -> bool:
    """Return whether losing `removed_count` of `page_count` pages is a mass removal."""
    return (
        removed_count >= MIN_MASS_REMOVAL_PAGES and removed_count > MASS_REMOVAL_RATIO * page_count
    )


def _is_removal_confirmed(visit: Visit) -> bool:
    """Return whether the removal in `visit` has been held for enough crawls and enough time."""
    held_since, crawl_count = visit.state.held_since, visit.state.held_crawls + 1
    return crawl_count >= MIN_CONFIRMING_CRAWLS and time.time() - held_since >= MIN_HOLD_SECONDS
