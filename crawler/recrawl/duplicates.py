"""Detects duplicate pages of a site, by canonical link (RFC 6596) and by content digest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping

from indexer.store.pages import PageStore
from indexer.structure.translations import has_language_in_url
from indexer.structure.word_sets import extract_word_set
from indexer.util.urls import INDEX_FILE, strip_query

# A page is a duplicate of its canonical page only if that lacks at most this many of its words,
# plus this fraction of them.
_MAX_MISSING_WORDS, _MAX_MISSING_WORD_RATIO = 5, 0.1
# A template may give many pages one canonical link by mistake. If more paths than this share a
# canonical page, it must have all of their words.
_MAX_TOLERANT_PATHS = 2


def mark_duplicates(store: PageStore, site_url: str) -> dict[str, str]:
    """Mark the duplicate pages of `site_url`, and return the original's URL for each duplicate.

    The caller must have a transaction open.
    """
    pages = store.get_site_pages(site_url)
    summaries = pages.get_summaries()
    digests = {url: page.digest for url, page in summaries.items()}
    canonicals = {
        url: aliases.canonical for url, aliases in store.get_visits(site_url).get_aliases().items()
    }

    def get_words(url: str) -> set[str]:
        page = pages.get_page(url)
        return extract_word_set(f"{page.title}\n{page.text}")

    targets = _filter_valid_targets(
        _find_canonical_targets(digests, canonicals, store.sites.get_home(site_url)),
        digests,
        get_words,
    )
    duplicates = _add_exact_duplicates(targets, digests, lambda url: pages.get_page(url).language)
    for url, page in summaries.items():
        if page.duplicate_of != duplicates.get(url):
            pages.set_duplicate_of(url, duplicates.get(url))
    return duplicates


def _find_canonical_targets(
    digests: Mapping[str, int], canonicals: Mapping[str, str], home_url: str
) -> dict[str, str]:
    """Map each URL in `digests` to the other stored page that it declares itself a copy of.

    The target is its link in `canonicals`, unless that is `home_url`. Otherwise, the target of an
    index file is its directory.
    """
    targets = {}
    for url in digests:
        canonical = canonicals.get(url)
        target = canonical if canonical and canonical != home_url else INDEX_FILE.sub("", url)
        if target != url and target in digests:
            targets[url] = target
    # A target must have no target of its own, so that a cycle of canonical links hides no page.
    return {url: target for url, target in targets.items() if target not in targets}


def _filter_valid_targets(
    targets: dict[str, str], digests: Mapping[str, int], get_words: Callable[[str], set[str]]
) -> dict[str, str]:
    """Return the entries of `targets` whose target has all, or nearly all, of the page's words."""
    paths_by_target = defaultdict[str, set[str]](set)
    for url, target in targets.items():
        paths_by_target[target].add(strip_query(url))

    def is_valid_target(url: str, target: str) -> bool:
        if digests[url] == digests[target]:
            return True
        page_words = get_words(url)
        tolerance = (
            _MAX_MISSING_WORDS + _MAX_MISSING_WORD_RATIO * len(page_words)
            if len(paths_by_target[target]) <= _MAX_TOLERANT_PATHS
            else 0
        )
        return len(page_words - get_words(target)) <= tolerance

    return {url: target for url, target in targets.items() if is_valid_target(url, target)}


def _add_exact_duplicates(
    targets: dict[str, str], digests: Mapping[str, int], get_language: Callable[[str], str]
) -> dict[str, str]:
    """Return `targets`, extended to map pages with equal `digests` to one original.

    The original is preferably a canonical target, then a page in its own language's directory, and
    then the one with the shortest URL.
    """
    duplicates, canonical_urls = dict(targets), set(targets.values())
    originals: dict[int, str] = {}
    digest_counts = Counter(digests.values())

    def compute_sort_key(url: str) -> tuple[bool, bool, int, str]:
        is_in_language_directory = digest_counts[digests[url]] > 1 and has_language_in_url(
            url, get_language(url)
        )
        return url not in canonical_urls, not is_in_language_directory, len(url), url

    for url in sorted(digests.keys() - targets.keys(), key=compute_sort_key):
        if (original := originals.setdefault(digests[url], url)) != url:
            duplicates[url] = original
    return duplicates
