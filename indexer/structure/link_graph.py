"""The link graph of a site, which gives each page's anchor texts and PageRank."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Container, Iterable

import numpy as np

from indexer.navigation import Link
from indexer.page import MAX_LINKED_FROM
from indexer.structure.page_resolver import PageResolver
from indexer.util.arrays import Array
from indexer.util.digest import compute_digest

MAX_LINK_TEXTS = 20

_MAX_TOPICAL_LINKS = 60  # a page with more is an index, whose targets may be unrelated
_DAMPING, _ITERATIONS = 0.85, 30
# Weights are quantized to steps of 0.5 in log2. Every new link changes every weight slightly, which
# would otherwise cause the whole site to be reindexed.
_STEPS_PER_DOUBLING = 2
# An anchor text with more targets than this, such as "Next", describes none of them.
_MAX_TARGETS_PER_TEXT = 3
_GENERIC_ANCHOR_TEXT = re.compile(
    r"\W*((click )?here|this( page| link)?|link|(read |learn )?more|download|pdf|source)?[\W\d]*"
    r"|\w+://\S+|[\w./-]+\.html?(#\S*)?",
    re.IGNORECASE,
)


class LinkGraph:
    def __init__(self, pages: list[str], resolver: PageResolver) -> None:
        self._pages, self._resolver = pages, resolver
        self._index_by_url = {url: index for index, url in enumerate(pages)}
        self._sources, self._targets = array("i"), array("i")
        self._link_counts = Counter[Link]()
        self._targets_in_text: dict[str, set[str]] = {}

    def add_links(self, page_url: str, links: Iterable[Link]) -> None:
        """Add the `links` from `page_url` to other pages of the site."""
        resolver = self._resolver
        outgoing = [link for link in links if resolver[link.url] not in ("", page_url)]
        self._link_counts.update(outgoing)
        targets = {self._index_by_url[resolver[link.url]] for link in outgoing}
        self._sources.extend([self._index_by_url[page_url]] * len(targets))
        self._targets.extend(targets)
        in_text = {resolver[link.url] for link in outgoing if link.in_text}
        if len(in_text) <= _MAX_TOPICAL_LINKS:
            self._targets_in_text[page_url] = in_text

    def compute_linker_hashes(self, ignored_urls: Container[str]) -> dict[str, tuple[int, ...]]:
        """Map each page to the hashes of up to MAX_LINKED_FROM pages whose main text links to it.

        Pages with fewer outgoing links are preferred. Links from `ignored_urls` are skipped.
        """
        hashes_by_target = defaultdict[str, list[int]](list)
        for page, targets in sorted(self._targets_in_text.items(), key=lambda item: len(item[1])):
            page_hash = compute_digest(page) & 0x7FFFFFFF | 1
            for target in targets if page not in ignored_urls else ():
                hashes_by_target[target].append(page_hash)
        return {
            url: tuple(sorted(hashes[:MAX_LINKED_FROM])) for url, hashes in hashes_by_target.items()
        }

    def find_linking_pages(self, targets: Iterable[str]) -> dict[str, list[str]]:
        """Map each URL in `targets` to the URLs of the pages that link to it."""
        sources_by_target: dict[str, list[str]] = {url: [] for url in targets}
        is_selected = np.isin(self._targets, [self._index_by_url[url] for url in sources_by_target])
        for edge in np.flatnonzero(is_selected).tolist():
            sources_by_target[self._pages[self._targets[edge]]].append(
                self._pages[self._sources[edge]]
            )
        return sources_by_target

    def collect_anchor_texts(self) -> dict[str, tuple[str, ...]]:
        """Map each page to up to MAX_LINK_TEXTS of its anchor texts, most frequent first.

        A link outside the main text counts once, however many pages have it.
        """
        counts_by_text = defaultdict[str, Counter[str]](Counter)  # by text, then by target
        for link, link_count in self._link_counts.items():
            counts_by_text[link.text][self._resolver[link.url]] += link_count if link.in_text else 1
        ranked = defaultdict[str, list[tuple[int, str]]](list)
        for text, targets in counts_by_text.items():
            if len(targets) <= _MAX_TARGETS_PER_TEXT and not _GENERIC_ANCHOR_TEXT.fullmatch(text):
                for target, count in targets.items():
                    ranked[target].append((-count, text))
        return {
            target: tuple(text for _, text in sorted(texts)[:MAX_LINK_TEXTS])
            for target, texts in ranked.items()
        }

    def compute_page_ranks(self) -> dict[str, float]:
        """Return each page's quantized PageRank (Brin and Page 1998), with a mean of about 1."""
        sources, targets = np.asarray(self._sources), np.asarray(self._targets)
        page_count = len(self._pages)
        if not page_count:
            return {}
        out_degrees = np.bincount(sources, minlength=page_count)[sources]
        ranks: Array = np.ones(page_count)
        for _ in range(_ITERATIONS):
            ranks = _DAMPING * np.bincount(targets, ranks[sources] / out_degrees, page_count)
            ranks += 1 - ranks.mean()  # redistribute the mass lost to damping and dangling pages
        steps = np.round(np.log2(ranks) * _STEPS_PER_DOUBLING)
        weights = (2 ** (steps / _STEPS_PER_DOUBLING)).round(2).tolist()
        return dict(zip(self._pages, weights, strict=True))
