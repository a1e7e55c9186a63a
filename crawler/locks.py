"""Per-site file locks, which allow one crawl of a site at a time, across processes.

The operating system releases a lock when the process that holds it exits.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from filelock import FileLock, Timeout

from indexer.store.pages import PageStore
from indexer.util.digest import compute_digest

_POLL_SECONDS = 0.2


def create_site_lock(store: PageStore, site_url: str) -> FileLock:
    """Return a new, unacquired lock object for crawls of `site_url`."""
    name = compute_digest(site_url).to_bytes(8, signed=True).hex()
    return FileLock(store.path.with_name("locks") / f"site-{name}", blocking=False)


def try_acquire_lock(lock: FileLock) -> bool:
    """Try to acquire `lock` without blocking, and return whether that succeeded."""
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True


@contextmanager
def hold_lock(lock: FileLock, on_wait: Callable[[], None]) -> Iterator[None]:
    """Hold `lock` for the `with` block. Poll until it is free, calling `on_wait` at each miss."""
    while not try_acquire_lock(lock):
        on_wait()
        time.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()


@asynccontextmanager
async def hold_lock_async(lock: FileLock, on_wait: Callable[[], None]) -> AsyncIterator[None]:
    """Hold `lock` like `hold_lock`, but wait for it without blocking the event loop."""
    while not try_acquire_lock(lock):
        on_wait()
        await asyncio.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()


def record_interrupted_crawls(store: PageStore) -> None:
    """Record each unfinished crawl whose lock is free as interrupted, and due for a retry now."""
    for site_url in store.crawls.list_unfinished_sites():
        if try_acquire_lock(lock := create_site_lock(store, site_url)):
            try:
                if site_url in store.crawls.list_unfinished_sites():
                    error = f"The crawl of {site_url} was interrupted."
                    store.crawls.record_finish(site_url, error, retry_at=time.time())
            finally:
                lock.release()
