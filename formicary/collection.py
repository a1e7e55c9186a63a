"""The `Formicary` class: the Python API to a data directory's page store and index."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
from msgspec.structs import replace

from clustering.algorithms.registry import ALGORITHMS
from crawler import site_list
from formicary.config import DEFAULT_FILE, Config, load_config
from formicary.data_directory import DataDirectory
from formicary.directories import FileLocator
from formicary.schedule import compute_next_crawl_time, find_due_sites
from formicary.withdrawals import WithdrawalFilter
from indexer.store.database import check_store_file
from indexer.store.outcome import Outcome
from indexer.store.pages import PageStore
from indexer.store.site_state import CrawlReport, LogEntry, SiteState
from indexer.util.errors import FormicaryError, OutdatedIndexError
from indexer.util.progress import ProgressCallback, ignore_progress
from search.backends.base import EmptyIndexError, SearchBackend
from search.backends.local import LocalBackend
from search.clusters.comparison import Comparison, RunConfig, compare_methods
from search.request import DEFAULT_LIMIT, Request
from search.responses import Answer
from search.topics.tree import Topics
from weblogs.report import Report

if TYPE_CHECKING:
    from whoosh.index import FileIndex

    from formicary.writer import Writer
    from indexer.records.importing import Added


log = logging.getLogger("formicary")


class Status(msgspec.Struct):
    """The state of a collection.

    pages:     the number of pages that are searchable now.
    stored:    the number of stored pages, including those that are not yet indexed.
    languages: the languages of the indexed pages.
    data_dir:  the absolute path of the data directory.
    sites:     the crawl state of each site.
    """

    pages: int
    stored: int
    languages: list[str]
    data_dir: str
    sites: list[SiteState]


class Formicary:
    """A searchable collection of crawled pages and added records, kept in a data directory.

    An instance is thread-safe, and searches continue while another process writes. Failures raise
    `FormicaryError`. Slow methods accept a `progress` callback, which is called as `progress(stage,
    done, total)` with the name of the current stage, the amount of work done, and the total amount
    or None.

    Parameters
    ----------
    data_dir : str or path-like
        The directory of the page store and the index. The first write creates it.
    config : Config, optional
        The configuration. If None, the defaults apply and the stored sites are left as they are.
        Use `from_config` to read it from a file.
    config_file : Path, optional
        The file that `config` was read from. Backups include it, and Scrapy middlewares may be
        imported from its directory.

    Examples
    --------
    >>> collection = Formicary("data")
    >>> collection.add([{"id": "1", "text": "A jaguar hunts at night."}]).records
    1
    >>> collection.search("jaguar").total
    1
    """

    def __init__(
        self,
        data_dir: str | os.PathLike[str],
        config: Config | None = None,
        *,
        config_file: Path | None = None,
    ) -> None:
        self.data_dir = Path(data_dir).absolute()
        self.config, self.config_file = config, config_file
        self._configured_sites = config.sites if config else []
        self._data_directory = DataDirectory(self.data_dir)
        self.store_path = self._data_directory.store_path
        self.profiles_path = self._data_directory.profiles_path
        self.engine = _create_engine(config, self._data_directory.index_directory)
        self.engine.settings = (config or Config()).search
        file_locator = FileLocator(self.store_path, lambda: self._configured_sites)
        self.engine.resolve_file_url = file_locator.resolve_url
        self._withdrawal_filter = WithdrawalFilter(self._data_directory, self.engine)
        self._is_config_applied = False

    @classmethod
    def from_config(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """Open the collection that a config file describes.

        Parameters
        ----------
        path : str or path-like, optional
            The YAML config file. If None, ./config.yaml is read if it exists, and otherwise ./data
            is opened with the default settings.

        Raises
        ------
        FormicaryError
            If the file cannot be read or is invalid.
        """
        if path is None and not DEFAULT_FILE.exists():
            return cls(Config().data_dir)
        file = Path(path or DEFAULT_FILE).absolute()
        config = load_config(Path(path or DEFAULT_FILE))
        return cls(config.data_dir, config, config_file=file)

    def search(
        self,
        query: str,
        limit: int = DEFAULT_LIMIT,
        algorithm: str = "",
        *,
        parameters: dict[str, Any] | None = None,
        offset: int = 0,
        count: int = 0,
        site: str = "",
        lang: str = "",
        filetype: str = "",
        topic: str = "",
        cluster: str = "",
        within: str = "",
        syntax: bool = True,
        prefix: bool = False,
        correct: bool = True,
        meaning: bool = True,
        language: str = "",
        clusters: bool = True,
        subclusters: bool = False,
        sizes: bool = False,
    ) -> Answer:
        """Return the ranked results of a query, and their clusters.

        Parameters
        ----------
        query : str
            The query, in the syntax of docs/query-syntax.md. It may be empty if `topic` is given.
        limit : int, default=100
            The number of results to cluster and return, from 1 to 2,000. At most the top 500 form
            the clusters, and the rest are assigned to them.
        algorithm : str, default=""
            The name of the clustering algorithm. If empty, the configured one is used.
        parameters : dict, optional
            Values for the algorithm's parameters, which override the configured ones.
        offset : int, default=0
            The number of results to skip, up to 10,000. Every page has the clusters of the first.
        count : int, default=0
            The number of results to return. If 0, `limit` is used.
        site : str, default=""
            Return only pages of this site: a value of the `site` facet, a site's name, or a URL
            with a directory.
        lang : str, default=""
            Return only pages in this language, such as "en".
        filetype : str, default=""
            Return only pages of this file type, such as "pdf".
        topic : str, default=""
            Return only pages of the topic with this id. See `topics`.
        cluster : str, default=""
            Return only results of the cluster or subcluster with this label, or of "Other".
        within : str, default=""
            A second query, which filters and reranks the results, or those of `cluster`.
        syntax : bool, default=True
            Whether to parse operators in `query`. If False, it is read as plain words.
        prefix : bool, default=False
            Whether the last word of `query` may be incomplete, as in search-as-you-type.
        correct : bool, default=True
            Whether to search for the spelling correction of a misspelled query. If False, the
            correction is only suggested, in `did_you_mean`.
        meaning : bool, default=True
            Whether to use embeddings, if semantic mode is enabled.
        language : str, default=""
            The user's preferred language, which selects among the translations of a page. Unlike
            `lang`, it filters nothing out.
        clusters : bool, default=True
            Whether to return clusters. False is faster.
        subclusters : bool, default=False
            Whether to split large clusters into subclusters, up to two levels deep.
        sizes : bool, default=False
            Whether to set each cluster's `size`, the number of its results on all pages.

        Returns
        -------
        Answer
            The `results`, their `clusters`, the `total` number of matches, and `facets`.

        Raises
        ------
        FormicaryError
            If nothing is indexed, or if the query or another argument is invalid.
        """
        request = Request(
            query,
            limit,
            algorithm,
            offset=offset,
            count=count,
            site=site,
            lang=lang,
            filetype=filetype,
            topic=topic,
            cluster=cluster,
            within=within,
            syntax=syntax,
            prefix=prefix,
            correct=correct,
            meaning=meaning,
            language=language,
            clusters=clusters,
            subclusters=subclusters,
            sizes=sizes,
        )
        self.repair()
        return self.engine.run_search(request, parameters)

    def topics(self) -> Topics:
        """Return the topic hierarchy of the whole collection, which indexing computes.

        Returns
        -------
        Topics
            The top-level topics, each with its `subtopics`. `search` accepts a topic's `id`.

        Raises
        ------
        FormicaryError
            If nothing is indexed, or if the engine is OpenSearch.
        """
        self.repair()
        return self.engine.get_topics()

    def suggest(self, typed: str) -> list[str]:
        """Return autocomplete suggestions for a partial query.

        Parameters
        ----------
        typed : str
            The query so far.

        Returns
        -------
        list of str
            Whole queries, each with a different completion of the last word.
        """
        self.repair()
        return self.engine.suggest_queries(Request(typed))

    def compare(
        self, query: str, limit: int = DEFAULT_LIMIT, algorithms: Iterable[str] = ALGORITHMS
    ) -> Comparison:
        """Cluster the results of one query with several algorithms, and measure their agreement.

        Parameters
        ----------
        query : str
            The query, as for `search`.
        limit : int, default=100
            The number of results to cluster. Only the top 500 form clusters.
        algorithms : iterable of str, optional
            The names of the algorithms to run. By default, all are run.

        Returns
        -------
        Comparison
            The `results`, the `runs` with each algorithm's clusters and quality measures, and the
            `agreement` (ARI, NMI and B-cubed) of each pair of runs.
        """
        setups = [RunConfig(self.engine.settings.build_method(name)) for name in algorithms]
        self.repair()
        return compare_methods(query, self.engine.find_hits(Request(query, limit)), setups)[0]

    def whoosh_index(self, language: str = "") -> FileIndex:
        """Open the current index, read-only, for use with Whoosh's own parser and searcher.

        Parameters
        ----------
        language : str, default=""
            The language in which to stem queries. If empty, words are stemmed in every language of
            the collection, and phrases in the most frequent one.

        Returns
        -------
        whoosh.index.FileIndex
            The index. Open it again after a write, because a full build replaces its files.
        """
        self.repair()
        return self.engine.open_whoosh_index(language)

    def add(
        self,
        records: Iterable[Mapping[str, Any]],
        progress: ProgressCallback = ignore_progress,
        *,
        columns: Mapping[str, str] | None = None,
    ) -> Added:
        """Store and index records. A record replaces any stored record with the same id.

        Parameters
        ----------
        records : iterable of mappings
            The records, with fields such as `id`, `url`, `title` and `text`.
        progress : callable, optional
            Called as `progress(stage, done, total)`.
        columns : mapping of str to str, optional
            The field to use for each role, as for `add_files`.

        Returns
        -------
        Added
            The number of `records` stored, how many `replaced` a record, and the `skipped` rows.
        """
        return self._create_writer(progress).add_records(records, columns or {})

    def add_files(
        self,
        paths: Iterable[str | os.PathLike[str]],
        encoding: str = "utf-8-sig",
        progress: ProgressCallback = ignore_progress,
        *,
        columns: Mapping[str, str] | None = None,
        replace: bool = False,
        prune: bool = False,
    ) -> Added:
        """Store and index the records in files. If any file cannot be read, nothing is added.

        Parameters
        ----------
        paths : iterable of str or path-like
            The files, in a format such as JSON, CSV, Excel, RIS, BibTeX or PubMed.
        encoding : str, default="utf-8-sig"
            The encoding of text files.
        progress : callable, optional
            Called as `progress(stage, done, total)`.
        columns : mapping of str to str, optional
            The column to use for each role, as in {"text": "Zusammenfassung"}. Other roles are
            detected. The key "omit" lists columns to leave out, and "search" lists columns to index
            although they look private, both separated by commas.
        replace : bool, default=False
            If True, rows replace any records that have their ids, even those of an unrelated file.
        prune : bool, default=False
            If True, records that were only in an earlier version of the file are deleted.

        Returns
        -------
        Added
            The counts as for `add`, the `columns` that were used, and any `notes`.
        """
        return self._create_writer(progress).add_files(
            map(Path, paths), encoding, columns or {}, replace=replace, prune=prune
        )

    def crawl(
        self,
        urls: str | Sequence[str] = (),
        progress: ProgressCallback = ignore_progress,
        *,
        accept_removals: bool = False,
        on_report: Callable[[CrawlReport], None] | None = None,
    ) -> list[CrawlReport]:
        """Crawl sites and update the index, so that their pages are searchable on return.

        Every page is checked, with a conditional request where possible.

        Parameters
        ----------
        urls : str or sequence of str, default=()
            Seed URLs or directory paths. A new one is stored as a site. If empty, every site is
            crawled.
        progress : callable, optional
            Called as `progress(stage, done, total)`.
        accept_removals : bool, default=False
            Whether to apply a mass removal of pages, which is otherwise held as a possible outage.
        on_report : callable, optional
            Called with each site's report as soon as that site is finished.

        Returns
        -------
        list of CrawlReport
            One report for each site. A site that fails sets its report's `error`, and does not
            raise.
        """
        urls = [urls] if isinstance(urls, str) else urls
        return self._create_writer(progress).crawl_sites(
            urls, accept_removals=accept_removals, on_report=on_report
        )

    def crawl_due(
        self,
        progress: ProgressCallback = ignore_progress,
        *,
        only: Sequence[str] | None = None,
        on_report: Callable[[CrawlReport], None] | None = None,
    ) -> list[CrawlReport]:
        """Crawl the sites that are due according to their schedules, as `formicary serve` does.

        Unlike `crawl`, it may skip pages that were checked recently.

        Parameters
        ----------
        progress : callable, optional
            Called as `progress(stage, done, total)`.
        only : sequence of str, optional
            If given, only the due sites with these URLs are crawled.
        on_report : callable, optional
            Called with each site's report as soon as that site is finished.

        Returns
        -------
        list of CrawlReport
            One report for each site that was due.
        """
        self.repair(progress)
        urls = [
            url
            for url in find_due_sites(self.sites(), self._configured_sites)
            if only is None or url in only
        ]
        return (
            self._create_writer(progress).crawl_sites(urls, scheduled=True, on_report=on_report)
            if urls
            else []
        )

    def remove_site(self, url: str, progress: ProgressCallback = ignore_progress) -> None:
        """Delete a site and its pages from the page store and the index. Its crawl is stopped.

        Parameters
        ----------
        url : str
            The site's seed URL or directory path.
        progress : callable, optional
            Called as `progress(stage, done, total)`.

        Raises
        ------
        FormicaryError
            If the site is unknown, or is still listed in the config file.
        """
        self._create_writer(progress).remove_site(url)

    def remove_records(
        self, ids: Iterable[str], progress: ProgressCallback = ignore_progress
    ) -> None:
        """Delete added records. Each call rebuilds the index, so pass all the ids at once.

        Parameters
        ----------
        ids : iterable of str
            The ids of the records.
        progress : callable, optional
            Called as `progress(stage, done, total)`.

        Raises
        ------
        FormicaryError
            If any id is unknown. No record is deleted in that case.
        """
        self._create_writer(progress).remove_records(ids)

    def reindex(self, progress: ProgressCallback = ignore_progress) -> None:
        """Rebuild the index from the page store, without crawling.

        Stored responses are parsed again if their site's `keep` or `drop` selector has changed.

        Parameters
        ----------
        progress : callable, optional
            Called as `progress(stage, done, total)`.
        """
        self._create_writer(progress).rebuild_index()

    def backup(
        self, path: str | os.PathLike[str], progress: ProgressCallback = ignore_progress
    ) -> None:
        """Copy everything that cannot be rebuilt to a new directory. This is safe during a crawl.

        The copy has the page store, the query log, the visitor profiles and the config file. It can
        be opened as a data directory, whose index is then rebuilt.

        Parameters
        ----------
        path : str or path-like
            The destination, which must not exist or must be an empty directory.
        progress : callable, optional
            Called as `progress(stage, done, total)`.
        """
        from formicary.backup import write_backup

        write_backup(self._data_directory, self.config_file, Path(path), progress)

    def catch_up(self, progress: ProgressCallback = ignore_progress) -> None:
        """Index the stored changes that the index lacks, such as those of an interrupted crawl.

        It does nothing if another writer is updating the index.

        Parameters
        ----------
        progress : callable, optional
            Called as `progress(stage, done, total)`.
        """
        self._create_writer(progress).index_pending_changes(wait=False)

    def repair(self, progress: ProgressCallback = ignore_progress) -> None:
        """Make the index ready for searching. `search` and the other queries call this first.

        It applies the config's `sites` to the page store, indexes the changes of an interrupted
        writer, and rebuilds an index that is missing, damaged or outdated.

        Parameters
        ----------
        progress : callable, optional
            Called as `progress(stage, done, total)`.
        """
        check_store_file(self.store_path)
        if not self._is_config_applied and self.store_path.exists():
            self._apply_config(progress)
        try:
            self.engine.check_index()
        except (EmptyIndexError, OutdatedIndexError) as index_error:
            self._create_writer(progress).index_pending_changes(
                wait=isinstance(index_error, OutdatedIndexError)
            )
        else:
            if self._data_directory.find_abandoned_markers():
                try:
                    self.catch_up(progress)
                except FormicaryError as error:  # such as a full disk, which must not stop a search
                    log.warning(f"The index is behind the page store: {error}")
        self._withdrawal_filter.update_restriction()

    def verify(self, progress: ProgressCallback = ignore_progress) -> None:
        """Check the whole index for corruption, rebuild it if necessary, and call `catch_up`.

        Unlike `repair`, it reads every file of the index in full.

        Parameters
        ----------
        progress : callable, optional
            Called as `progress(stage, done, total)`.
        """
        try:
            self.engine.check_index(thoroughly=True)
        except OutdatedIndexError as error:
            log.warning(f"Rebuilding the index. {error}")
            self.reindex(progress)
        except EmptyIndexError:
            pass
        self.catch_up(progress)

    def profiles(
        self,
        logs: Iterable[str | os.PathLike[str]],
        gap_minutes: float = 45,
        algorithm: str = "rfc-mde",
        progress: ProgressCallback = ignore_progress,
    ) -> Report:
        """Cluster the sessions in web server access logs into visitor profiles.

        The report is also saved in the data directory, for the Profiles page.

        Parameters
        ----------
        logs : iterable of str or path-like
            The access logs, plain or gzipped. "-" is standard input.
        gap_minutes : float, default=45
            The period of inactivity that ends a session.
        algorithm : {"rfc-mde", "nerf"}, default="rfc-mde"
            The clustering algorithm.
        progress : callable, optional
            Called as `progress(stage, done, total)`.

        Returns
        -------
        Report
            The `profiles`, each with its weighted URLs, and the `associations` between URLs.
        """
        from weblogs.profiles import analyze_logs  # slow to import
        from weblogs.reading import LogError

        try:
            report = analyze_logs([Path(log) for log in logs], gap_minutes, algorithm, progress)
            self._data_directory.create_directories()
            report.write_file(self.profiles_path)
            self._data_directory.restrict_permissions()
        except LogError as error:
            raise FormicaryError(str(error)) from None
        except OSError as error:
            raise FormicaryError(f"Cannot write {self.profiles_path}: {error.strerror}.") from None
        return report

    def sites(self) -> list[SiteState]:
        """Return the crawl state of every site in the page store.

        Returns
        -------
        list of SiteState
            Each has the `report` of the site's latest crawl, the `progress` of a running one, and
            `next_crawl`, the Unix time at which `formicary serve` would crawl it, or None.
        """
        if not self.store_path.exists():
            return []
        with PageStore(self.store_path) as store:
            states, configured_urls = (
                store.crawls.list_site_states(),
                {site.url for site in self._configured_sites},
            )
            settings = site_list.load_all_sites(store, self._configured_sites)
        return [
            replace(
                state,
                next_crawl=compute_next_crawl_time(
                    state, settings[state.url], state.url in configured_urls
                ),
            )
            for state in states
            if state.url in settings
        ]

    def request_recrawl(self, site: str, *, accept_removals: bool = False) -> None:
        """Mark a site as due now, so that `formicary serve` or `crawl_due` crawls it.

        Parameters
        ----------
        site : str
            The site's URL, as `sites` returns it.
        accept_removals : bool, default=False
            Whether that crawl applies the removals that are currently held.
        """
        with PageStore(self.store_path) as store:
            store.crawls.request_recrawl(site, accept_removals)

    def request_stop(self, site: str) -> None:
        """Stop a site's crawl, in whichever process it runs, or cancel one that is due.

        It returns without waiting for the crawl to end.

        Parameters
        ----------
        site : str
            The site's URL, as `sites` returns it.
        """
        with PageStore(self.store_path) as store:
            store.crawls.request_stop(site)
            if any(state.url == site and state.is_waiting for state in self.sites()):
                store.crawls.record_finish(
                    site, "Its crawl was stopped on request, before it began."
                )

    def crawl_log(
        self, site: str, outcome: str, limit: int = -1, offset: int = 0
    ) -> list[LogEntry]:
        """Return the URLs that had a given outcome in a site's latest crawl.

        Parameters
        ----------
        site : str
            The site's URL, as `sites` returns it.
        outcome : {"added", "changed", "unchanged", "removed", "skipped", "failed", "held"}
            The outcome to list.
        limit : int, default=-1
            The maximum number of entries, or -1 for all.
        offset : int, default=0
            The number of entries to skip.

        Returns
        -------
        list of LogEntry
            Each has a `url`, and the `reason` for its outcome.
        """
        with PageStore(self.store_path) as store:
            return store.crawls.list_log_entries(site, Outcome(outcome), limit, offset)

    def status(self) -> Status:
        """Return the size of the collection and the crawl state of its sites.

        It calls `repair` first, which may rebuild the index.

        Returns
        -------
        Status
            The numbers of indexed `pages` and of `stored` pages, the `languages`, the `data_dir`,
            and the `sites`.
        """
        self.repair()
        stored_count, sites = 0, self.sites()
        if self.store_path.exists():
            with PageStore(self.store_path) as store:
                stored_count = store.count_pages()
        try:
            page_count, languages = self.engine.get_summary()
        except EmptyIndexError:
            page_count, languages = 0, []
        return Status(page_count, stored_count, languages, str(self.data_dir), sites)

    def _apply_config(self, progress: ProgressCallback) -> None:
        """Restrict the directory's permissions, and apply the config's `sites` if they changed."""
        self._data_directory.restrict_permissions()
        if self.config:
            with PageStore(self.store_path) as store:
                needs_sync = site_list.needs_sync(store, self.config.sites)
            if needs_sync:
                self._create_writer(progress).index_pending_changes(wait=True)
        self._is_config_applied = True

    def _create_writer(self, progress: ProgressCallback) -> Writer:
        from formicary.writer import Writer  # slow to import, and searching does not need it

        return Writer(self._data_directory, self.config, self.config_file, progress)


def _create_engine(config: Config | None, index_directory: Path) -> SearchBackend:
    """Return the search backend that `config` selects. The default is the local index."""
    if config and config.index.engine == "opensearch":
        # Imported here, because these need the `opensearch` extra.
        from search.backends.opensearch.foreign import ForeignIndexBackend
        from search.backends.opensearch.own import OwnIndexBackend

        foreign_fields = config.index.fields
        return (
            ForeignIndexBackend(config.index, foreign_fields)
            if foreign_fields
            else OwnIndexBackend(config.index)
        )
    return LocalBackend(index_directory, config.build_options if config else None)
