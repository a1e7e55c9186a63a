"""Synchronizes the page store's sites with the configuration, without deleting any page."""

import logging
import time
from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from crawler.exclusions import exclude_pages, find_restorable_urls, restore_pages
from crawler.locks import create_site_lock, hold_lock
from crawler.settings import Site, is_directory_argument
from indexer.store.pages import PageStore
from indexer.store.site_state import RETENTION_DAYS
from indexer.store.sites import SiteRow
from indexer.util.errors import FieldsError, FormicaryError

log = logging.getLogger("formicary")


def needs_sync(store: PageStore, configured_sites: Sequence[Site]) -> bool:
    """Return whether `sync_sites` would change the store."""
    return bool(_compute_changed_rows(store, configured_sites)) or any(
        find_restorable_urls(store, site) for site in configured_sites
    )


def sync_sites(store: PageStore, configured_sites: Sequence[Site]) -> None:
    """Update the store's sites to match `configured_sites`.

    Withdraw the sites that are no longer configured, restore those that are configured again, and
    apply changes of `include` and `exclude` to the stored pages.
    """
    _rename_equivalent_seeds(store, configured_sites)
    with store.open_transaction():
        stored_rows = store.sites.get_rows()
        for url, row in _compute_changed_rows(store, configured_sites).items():
            store.sites.put_site(url, row)
            exclude_pages(store, _convert_row_to_site(url, row))
            if url in stored_rows and (row.left_at is None) != (stored_rows[url].left_at is None):
                _log_membership_change(url, row, store.crawls.count_pages(url))
                if row.left_at is None:
                    _resume_stopped_crawl(store, url)
        for site in configured_sites:
            restore_pages(store, site)


def select_sites(
    store: PageStore, configured_sites: Sequence[Site] | None, urls: Sequence[str]
) -> list[Site]:
    """Return the sites to crawl: those at `urls`, or all active sites if `urls` is empty.

    An unknown URL is added to the store as a site. Raise FormicaryError for a site that comes from
    a config file but is not in `configured_sites`.
    """
    settings, stored_rows = (
        {site.url: site for site in configured_sites or ()},
        store.sites.get_rows(),
    )
    active_rows = {url: row for url, row in stored_rows.items() if row.left_at is None}
    requested_urls = [parse_site(url).url for url in urls] or list(
        dict.fromkeys([*settings, *active_rows])
    )
    selected: dict[str, Site] = {}
    for requested_url in requested_urls:
        url = (
            find_matching_seed(requested_url, [*settings, *stored_rows, *selected]) or requested_url
        )
        if url not in settings and url in active_rows and active_rows[url].configured:
            raise FormicaryError(
                f"The settings of {url} are in a config file. Name it with --config or "
                "Formicary.from_config."
            )
        if url not in settings and url not in active_rows:
            _register_site(store, url, stored_rows.get(url))
        selected[url] = settings.get(url) or _convert_row_to_site(url, store.sites.get_rows()[url])
    return list(selected.values())


def load_all_sites(store: PageStore, configured_sites: Sequence[Site]) -> dict[str, Site]:
    """Return every stored site by its URL, preferring its settings in `configured_sites`."""
    settings = {site.url: site for site in configured_sites}
    return {
        url: settings.get(url) or _convert_row_to_site(url, row)
        for url, row in store.sites.get_rows().items()
    }


def load_site(store: PageStore, url: str) -> Site | None:
    """Return the site at `url` with its stored settings, which include its patterns."""
    row = store.sites.get_rows().get(url)
    return _convert_row_to_site(url, row) if row else None


def save_site(
    store: PageStore, configured_sites: Sequence[Site], site: Site, replacing: str = ""
) -> str:
    """Add `site` to the store, or update the site whose URL is `replacing`. Return its stored URL.

    A crawl is requested if the site is new or a setting that affects its pages has changed. The
    caller must have a transaction open. Raise FieldsError if the URL or name cannot be used, and
    FormicaryError if `replacing` is unknown or in the config file.
    """
    rows, old_site = store.sites.get_rows(), load_all_sites(store, configured_sites).get(replacing)
    other_sites = [
        *configured_sites,
        *(_convert_row_to_site(url, row) for url, row in rows.items() if row.left_at is None),
    ]
    other_sites = [other for other in other_sites if other.url != replacing]
    if replacing and (old_site is None or rows[replacing].configured):
        raise FormicaryError(f"{replacing} is in the config file. Change it there.")
    if duplicate_url := find_matching_seed(site.url, (other.url for other in other_sites)):
        raise FieldsError({"url": f"{duplicate_url} is a site already."})
    if site.name and site.name.casefold() in (other.name.casefold() for other in other_sites):
        raise FieldsError({"name": "Another site has this name."})
    if old_site and old_site.url != site.url:
        if store.crawls.count_pages(old_site.url):
            raise FieldsError({"url": "This site has pages. Add the other address as a new site."})
        store.crawls.request_removal(old_site.url)
    url = find_matching_seed(site.url, rows) or site.url
    if url in rows and rows[url].left_at == 0:
        raise FieldsError({"url": "This site is still being removed. Try again in a moment."})
    used_credentials = url in rows and rows[url].used_credentials
    # The retained pages of a private site stay private when the site is added again.
    public = False if not old_site and url in rows and rows[url].public == 0 else site.public
    settings = msgspec.json.encode(site).decode()
    store.sites.put_site(url, SiteRow(False, None, public, used_credentials, site.name, settings))
    exclude_pages(store, replace(site, url=url))
    non_crawl_settings = {"name": "", "recrawl": "1d", "delay": None, "public": None}
    if not old_site or replace(old_site, **non_crawl_settings) != replace(
        site, **non_crawl_settings
    ):
        store.crawls.request_recrawl(url)
    return url


def check_removable(store: PageStore, url: str) -> None:
    """Raise FormicaryError if the site at `url` is in the config file."""
    if (row := store.sites.get_rows().get(url)) and row.configured and row.left_at is None:
        raise FormicaryError(
            f"{url} is in the config file, and would be crawled again. Take it out of `sites` "
            "there first."
        )


def _convert_row_to_site(url: str, row: SiteRow) -> Site:
    """Return the site at `url` with the settings that are stored in `row`."""
    public = None if row.public is None else bool(row.public)
    column_values = {"url": url, "name": row.name, "public": public}
    return msgspec.convert(msgspec.json.decode(row.settings) | column_values, Site)


def parse_site(url_or_path: str) -> Site:
    """Return a site with default settings for `url_or_path`, or raise FormicaryError."""
    try:
        return Site(path=url_or_path) if is_directory_argument(url_or_path) else Site(url_or_path)
    except ValueError as error:
        raise FormicaryError(f"{error}.") from error


def find_matching_seed(url: str, candidates: Iterable[str]) -> str | None:
    """Return `url` if it is in `candidates`, or else the first equivalent seed URL, or None."""
    key = Site(url).key
    matches = [candidate for candidate in candidates if Site(candidate).key == key]
    return url if url in matches else next(iter(matches), None)


def _register_site(store: PageStore, url: str, old_row: SiteRow | None) -> None:
    """Store `url` as an active site that is in no config file, reusing `old_row` if it has one."""
    if old_row is None:
        store.sites.put_site(url, SiteRow(False, None, None, False))
        return
    # `public: false` is kept, but `public: true` applies only while the site is in the config.
    public = None if old_row.public else old_row.public
    store.sites.put_site(url, old_row._replace(configured=False, left_at=None, public=public))
    if page_count := store.crawls.count_pages(url):
        log.warning(f"The {page_count:,} pages that were kept of {url} are back.")


def _rename_equivalent_seeds(store: PageStore, configured_sites: Sequence[Site]) -> None:
    """Rename each stored site whose URL is now configured in an equivalent form, with its pages."""
    stored_rows, configured_urls = (
        store.sites.get_rows().keys(),
        {site.url for site in configured_sites},
    )
    for url in configured_urls - stored_rows:
        if old_url := find_matching_seed(url, stored_rows - configured_urls):
            if old_url in store.crawls.list_running_sites():
                store.crawls.request_stop(old_url)
            with (
                hold_lock(create_site_lock(store, old_url), lambda: None),
                store.open_transaction(),
            ):
                store.sites.rename_site(old_url, url)
                _resume_stopped_crawl(store, url)


def _resume_stopped_crawl(store: PageStore, url: str) -> None:
    """Request a recrawl of `url` if its last crawl has an error, such as a stop by the config."""
    if store.crawls.get_report(url).error:
        store.crawls.request_recrawl(url)


def _compute_changed_rows(store: PageStore, configured_sites: Sequence[Site]) -> dict[str, SiteRow]:
    """Return the new row of each site whose stored row does not match `configured_sites`."""
    stored_rows = store.sites.get_rows()
    expected_rows = {
        url: row._replace(left_at=time.time())
        for url, row in stored_rows.items()
        if row.configured and row.left_at is None
    }
    for site in configured_sites:
        # Pages that were fetched with credentials stay private when those leave the config.
        used_credentials = site.has_credentials or (
            site.url in stored_rows and stored_rows[site.url].used_credentials
        )
        # The patterns are stored so that a change is noticed, and applies to a running crawl.
        patterns = {key: value for key in ("include", "exclude") if (value := getattr(site, key))}
        settings = msgspec.json.encode(patterns).decode()
        expected_rows[site.url] = SiteRow(
            True, None, site.public, used_credentials, site.name, settings
        )
    return {url: row for url, row in expected_rows.items() if row != stored_rows.get(url)}


def _log_membership_change(url: str, row: SiteRow, page_count: int) -> None:
    """Log that the site at `url` has left or rejoined the config, if it has any pages."""
    if not page_count:
        return
    if row.left_at is None:
        log.warning(f"{url} is in the config again, and its {page_count:,} pages are back.")
    else:
        log.warning(
            f"{url} is not in the config, so its {page_count:,} pages are out of the results. "
            f"They are kept for {RETENTION_DAYS} days, and come back if it is listed again."
        )
