import pytest

from crawler.settings import Site
from formicary import Formicary
from formicary.config import Config
from indexer.store.pages import PageStore
from tests.servers import Server, build_html_reply


class Crawler:
    """Crawls a test server into its own data directory, and reports the results by URL path."""

    def __init__(self, data_directory, server):
        self.folder, self.path, self.server = (
            data_directory,
            data_directory / "pages.sqlite",
            server,
        )
        self.collection = Formicary(data_directory)

    def configure(self, *sites):
        """Reopen the collection with a config that lists `sites`, and return it."""
        self.collection = Formicary(self.folder, Config(sites=list(sites)))
        return self.collection

    def run(self, url=None, accept_removals=False, **settings):
        """Crawl `url`, by default the server's, with the site `settings`, and return the report."""
        collection = self.configure(Site(url or self.server.url, **settings))
        (report,) = collection.crawl(accept_removals=accept_removals)
        return report

    def run_scheduled(self):
        """Make the site due, crawl it as the scheduler would, and return the report."""
        self.backdate_store(0, "finished = 1, retry_at = min(retry_at, 1)")
        (report,) = self.collection.crawl_due()
        return report

    def backdate_store(self, days, assignments="url = url"):
        """Move each withdrawal time back by `days`, and apply the SQL `assignments` to `sites`."""
        with PageStore(self.path) as store:
            for table in ("pages", "sites"):
                store._database.execute_statement(
                    f"UPDATE {table} SET left_at = left_at - ?", days * 86_400
                )
            store._database.execute_statement(f"UPDATE sites SET {assignments}")

    def list_fingerprints(self):
        with PageStore(self.path) as store:
            return store.list_fingerprints()

    def pages(self):
        """Return the searchable pages by URL path."""
        with PageStore(self.path) as store:
            return {
                self._strip_origin(page.id): page
                for page in store.iter_pages(store.list_fingerprints())
            }

    def list_stored_paths(self):
        """Return the paths of all pages in the store, searchable or not."""
        with PageStore(self.path) as store:
            return {
                self._strip_origin(url)
                for (url,) in store._database.iter_rows("SELECT id FROM pages")
            }

    def states(self):
        return self.collection.sites()

    def get_logged_reasons(self, outcome):
        """Return the reason for each path that had `outcome` in the first site's last crawl."""
        log = self.collection.crawl_log(self.states()[0].url, outcome)
        return {self._strip_origin(entry.url): entry.reason for entry in log}

    def _strip_origin(self, url):
        return url.removeprefix(self.server.origin)


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def other_server():
    with Server() as server:
        yield server


@pytest.fixture
def crawler(tmp_path, server):
    return Crawler(tmp_path / "data", server)


@pytest.fixture
def crawled(crawler, server):
    """A crawler that has crawled a five-page site once."""
    server.routes = {
        "/": build_html_reply("Home", "ants", "bees", "wasps"),
        "/ants": build_html_reply("Ants", "ants/queen"),
        "/ants/queen": build_html_reply("Queen"),
        "/bees": build_html_reply("Bees"),
        "/wasps": build_html_reply("Wasps"),
    }
    assert crawler.run().added == 5
    server.log.clear()
    return crawler
