"""The reported state of sites and crawls. Times are seconds since the Unix epoch."""

import time

import msgspec

#: How long a removed page or site stays in the store.
RETENTION_DAYS = 30
RETENTION_SECONDS = RETENTION_DAYS * 86_400


class CrawlReport(msgspec.Struct, frozen=True):
    """The number of URLs with each outcome in one crawl.

    `error` says why the crawl failed, if it did. `notes` are warnings for the site's owner.
    """

    site: str
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    failed: int = 0
    skipped: int = 0
    error: str | None = None
    held: int = 0
    notes: tuple[str, ...] = ()

    @property
    def has_removal_to_accept(self) -> bool:
        """Whether a removal awaits approval: a mass removal, or one due to rejected credentials."""
        return "--accept-removals" in (self.error or "")


class CrawlProgress(msgspec.Struct, frozen=True):
    """The numbers of URLs that a running crawl has visited and has queued."""

    site: str
    visited: int
    queued: int


class LogEntry(msgspec.Struct, frozen=True):
    url: str
    reason: str


class SiteState(msgspec.Struct, frozen=True):
    """The state of a site and of its latest crawl.

    progress: None unless a crawl is running.
    finished: when the latest crawl ended; None until then.
    retry_at: when to retry after a failed crawl.
    kept_until: when its pages will be deleted, if it was removed from the configuration.
    next_crawl: when its next crawl is due. The scheduler sets this; the store does not.
    name: the display name that its owner set, if any.
    rejected_checksum: a salted checksum of the credentials, if the latest crawl had them rejected.
    """

    url: str
    configured: bool
    pages: int
    started: float | None
    finished: float | None
    progress: CrawlProgress | None
    report: CrawlReport
    recrawl_requested: bool
    stop_requested: bool
    private: bool = False
    retry_at: float | None = None
    kept_until: float | None = None
    next_crawl: float | None = None
    name: str = ""
    removal_requested: bool = False
    rejected_checksum: str | None = None

    @property
    def is_waiting(self) -> bool:
        """Whether the site's next crawl is due, and has not started."""
        return self.next_crawl is not None and self.next_crawl <= time.time()


class UrlLookupResult(msgspec.Struct, frozen=True):
    """The crawl status of one URL, explained in `message`.

    `is_known` is True if a crawl has encountered the URL, or a setting refers to it.
    """

    url: str
    message: str
    site: str = ""
    linked_from: list[str] = []
    is_indexed: bool = False
    is_known: bool = False
    is_in_scope: bool = True
