"""Derives a site's structure from all of its stored pages, and stores the result for each page."""

from collections import Counter, defaultdict
from itertools import islice

from msgspec.structs import replace

from indexer.navigation import Navigation
from indexer.page import PageKind, PageSiteMetadata
from indexer.store.page_rows import DerivedMetadata
from indexer.store.pages import PageStore
from indexer.structure import boilerplate
from indexer.structure.headings import choose_headings
from indexer.structure.kinds import is_listing, is_source_of
from indexer.structure.link_graph import LinkGraph
from indexer.structure.lists import LinkLists
from indexer.structure.near_duplicates import find_copies
from indexer.structure.outline import Outline, get_directory_ancestors
from indexer.structure.page_resolver import PageResolver
from indexer.structure.titles import extract_site_name, split_titles, strip_page_number
from indexer.structure.translations import find_translations
from indexer.util.progress import ProgressCallback, ignore_progress
from indexer.util.urls import FILE_SCHEME, get_file_name

_TEMPLATE_SAMPLE_SIZE = 500
# A larger site is derived only after its crawl ends, because deriving would delay new pages.
_MAX_PAGES_DURING_CRAWL = 10_000
_PAGES_PER_TRANSACTION = 500
_COMMON_ANCESTOR_SHARE = 2 / 3
_MAX_LINKS_TO_SOURCE = 3  # a file with more inbound links is a document of its own


def update_structures(
    store: PageStore, progress: ProgressCallback = ignore_progress, force: bool = False
) -> None:
    """Derive and store the structure of each changed site, or of every site if `force` is set."""
    for site, change_count in store.sites.get_change_counts(stale_only=not force).items():
        if (
            site in store.crawls.list_running_sites()
            and store.crawls.count_pages(site) > _MAX_PAGES_DURING_CRAWL
        ):
            continue
        with store.open_snapshot():
            analyzer = _SiteAnalyzer(store, site, progress)
            derived = iter(analyzer.derive_metadata().items())
        while batch := list(islice(derived, _PAGES_PER_TRANSACTION)):
            with store.open_transaction():
                for url, metadata in batch:
                    analyzer.pages.set_derived(
                        url, analyzer.hidden_lines.get(url), metadata, analyzer.digests[url]
                    )
        store.sites.mark_derived(site, change_count)


class _SiteAnalyzer:
    """Derives one site's structure. It reads one page at a time, and keeps only a summary."""

    def __init__(self, store: PageStore, site: str, progress: ProgressCallback) -> None:
        self.pages, self._home_url = store.get_site_pages(site), store.sites.get_home(site)
        is_directory = site.startswith(FILE_SCHEME)
        self._directory_name = get_file_name(site.rstrip("/")) if is_directory else ""
        self._display_name = store.sites.get_rows()[site].name
        summaries = sorted(self.pages.get_summaries().items())
        self.digests = {url: page.digest for url, page in summaries}
        self._titles = {url: page.title for url, page in summaries if page.is_searchable}
        aliases = {
            url: alias.redirect for url, alias in store.get_visits(site).get_aliases().items()
        }
        aliases |= {url: page.duplicate_of for url, page in summaries if page.duplicate_of}
        self._resolver = PageResolver(
            self._titles, {url: target for url, target in aliases.items() if target}
        )
        self._graph = LinkGraph(list(self._titles), self._resolver)
        self._lists = LinkLists(self._resolver)

        self.hidden_lines: dict[str, list[int]] = {}
        self._navigation: dict[str, Navigation] = {}
        self._boilerplate_metadata: dict[str, DerivedMetadata] = {}
        self._languages: dict[str, str] = {}
        self._listings: set[str] = set()
        self._downloads: set[str] = set()
        # Files made from one template, such as letters, have no menus: all their text is content.
        template = (
            boilerplate.detect_template([]) if self._directory_name else self._detect_template()
        )
        for page_count, url in enumerate(self._titles, 1):
            self._add_page(url, template)
            progress(f"Deriving the structure of {site}", page_count, len(self._titles))

    def derive_metadata(self) -> dict[str, DerivedMetadata]:
        """Return the derived metadata of each searchable page, by URL."""
        anchor_texts, weights = self._graph.collect_anchor_texts(), self._graph.compute_page_ranks()
        titles, site_name = split_titles(self._titles)
        if self._directory_name:
            titles, site_name = self._titles, self._directory_name
        home_page_url = self._resolver[self._home_url]
        home_title = titles.get(home_page_url, "")
        site_name = self._display_name or site_name or extract_site_name(home_title)
        headings = choose_headings(self._titles, self._navigation)
        titles = titles | headings
        outline = Outline(self._navigation, titles, self._resolver, self._home_url)
        sources = self._find_source_files()
        originals = {} if self._directory_name else find_copies(self._titles, self.pages.get_page)
        originals |= {source: originals.get(page, page) for source, page in sources.items()}
        copies = defaultdict[str, list[str]](list)
        for copy, original in originals.items():
            copies[original].append(copy)
        kinds = dict.fromkeys(self._listings, PageKind.LISTING)
        kinds |= dict.fromkeys(sources, PageKind.SOURCE)

        get_ancestors = get_directory_ancestors if self._directory_name else outline.find_ancestors
        paths = {url: get_ancestors(url) for url in self._titles}
        descendant_counts = Counter(
            ancestor for path in paths.values() for ancestor in path if ancestor.title
        )
        common_ancestors = {
            ancestor
            for ancestor, count in descendant_counts.items()
            if count > _COMMON_ANCESTOR_SHARE * len(paths)
            or (ancestor.url and ancestor.url == home_page_url)
        }
        section_urls = {ancestor.url for ancestor in descendant_counts}
        section_urls -= {ancestor.url for ancestor in common_ancestors}
        # A paginated listing is split by date or by letter, not by subject, so ignore its links.
        series_sizes = Counter(strip_page_number(titles[url]) for url in self._listings)
        paginated_urls = {
            url for url in self._listings if series_sizes[strip_page_number(titles[url])] > 2
        }
        linked_from = self._graph.compute_linker_hashes(paginated_urls)
        # An outline that covers most pages is more informative than the link lists.
        outlined_count = sum(not common_ancestors.issuperset(path) for path in paths.values())
        has_outline = 2 * outlined_count > len(paths)
        home_url = home_page_url or self._home_url
        lists = {} if has_outline else self._lists.get_names_by_page(titles, home_url)

        translations = find_translations(self._navigation, self._languages, self._resolver)
        copy_ranks = {
            copy: rank for duplicates in copies.values() for rank, copy in enumerate(duplicates, 1)
        }

        def build_site_metadata(url: str) -> PageSiteMetadata:
            """Return the site metadata of the page at `url`."""
            original = originals.get(url, url)
            return PageSiteMetadata(
                parent=next(
                    (ancestor.url for ancestor in reversed(paths[url]) if ancestor.url), ""
                ),
                breadcrumbs=tuple(ancestor.title for ancestor in paths[url] if ancestor.title),
                short_title=titles[url],
                site_name=site_name,
                common_steps=sum(ancestor in common_ancestors for ancestor in paths[url]),
                is_part=url in section_urls,
                lists=lists.get(url, ()),
                linked_from=linked_from.get(url, ()),
                link_texts=anchor_texts.get(url, ()),
                link_weight=weights[url],
                kind=kinds.get(url, PageKind.CONTENT),
                original=originals.get(url, ""),
                copies=tuple(copies.get(url, ())),
                family=translations.get(original, original if original in copies else ""),
                copy_rank=copy_ranks.get(url, 0),
            )

        return {
            url: replace(
                self._boilerplate_metadata[url],
                placement=build_site_metadata(url),
                title=headings.get(url, ""),
            )
            for url in self._titles
        }

    def _detect_template(self) -> boilerplate.Template:
        """Detect the boilerplate from an evenly spaced sample of the site's pages."""
        sample = list(self._titles)[:: len(self._titles) // _TEMPLATE_SAMPLE_SIZE + 1]
        pages = ((self.pages.get_page(url), self.pages.get_navigation(url)) for url in sample)
        return boilerplate.detect_template(
            [(page, navigation) for page, navigation in pages if navigation is not None]
        )

    def _add_page(self, url: str, template: boilerplate.Template) -> None:
        """Load the page at `url`, find its boilerplate, and add it to the link graph and lists."""
        page, navigation = self.pages.get_page(url), self.pages.get_navigation(url)
        self._languages[url] = page.language
        if page.filetype != "html":
            self._downloads.add(url)
        # A page from version 1 of the store has no navigation, and keeps its hidden lines.
        if navigation is not None:
            self.hidden_lines[url] = template.find_hidden_lines(page, navigation)
            self._graph.add_links(url, navigation.links)
            if is_listing(page, navigation, self.hidden_lines[url]):
                self._listings.add(url)
            # An article's headings describe its own content, not the pages that it links to.
            if url in self._listings or url == self._resolver[self._home_url]:
                self._lists.add_page(page, navigation, self.hidden_lines[url])
        self._navigation[url] = replace(navigation or Navigation(), links=[])
        self._boilerplate_metadata[url] = DerivedMetadata(
            hides_description=bool(page.description) and page.description in template.descriptions,
            hidden_side_texts=tuple(
                text for text in page.side_texts if text in template.side_texts
            ),
        )

    def _find_source_files(self) -> dict[str, str]:
        """Map each non-HTML file that has the same text as a page linking to it to that page."""
        return {
            download: page
            for download, pages in self._graph.find_linking_pages(sorted(self._downloads)).items()
            if len(pages) <= _MAX_LINKS_TO_SOURCE
            for page in pages
            if is_source_of(self.pages.get_page(download), self.pages.get_page(page))
        }
