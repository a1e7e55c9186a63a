"""A real site goes through random edits, outages, config changes, stops and kills."""

import json
import random
import subprocess
import time

import pytest

from formicary import Formicary
from tests.conftest import COMMAND
from tests.crawler.conftest import Crawler
from tests.servers import Reply, build_html_reply, build_redirect

STEPS = 24
WORDS = "otter vole newt heron stoat shrew badger".split()
OUTAGES = [
    lambda path, reply: Reply(status=500),
    lambda path, reply: reply if path == "/" else Reply(status=404),
    lambda path, reply: build_html_reply("Maintenance"),
    lambda path, reply: Reply(status=403),
    lambda path, reply: Reply(reply.body, reply.status, {"X-Robots-Tag": "noindex"}),
    lambda path, reply: Reply("User-agent: *\nDisallow: /") if "robots" in path else reply,
    lambda path, reply: reply if path in ("/", "/robots.txt") else build_redirect("/"),
    lambda path, reply: Reply(status=500) if path.endswith(("3", "7")) else reply,
]


class SiteSimulator:
    """Serves a tree of numbered pages. Each public method simulates one kind of event."""

    def __init__(self, seed, crawler, server):
        self.random, self.crawler, self.server = random.Random(seed), crawler, server
        self.parents = {n: self.random.randrange(n) // 3 for n in range(1, 30)}
        self.versions, self.gone = dict.fromkeys(range(30), 0), set()
        self.outage, self.on_request = None, lambda: None
        self.sites = [{"url": server.url}]
        server.fallback = self._build_response

    def edit_pages(self):
        for page in self.random.sample(sorted(self.versions), 4):
            self.versions[page] += 1

    def add_page(self):
        page = len(self.versions)
        self.parents[page], self.versions[page] = self.random.randrange(page), 0

    def remove_pages(self):
        self.gone |= set(self.random.sample(sorted(self.parents), self.random.choice([1, 2, 12])))

    def restore_pages(self):
        self.gone.clear()

    def move_page(self):
        page = self.random.choice(sorted(self.parents))
        self.parents[page] = self.random.choice([None, self.random.randrange(page)])

    def start_outage(self):
        self.outage = self.random.choice(OUTAGES)

    def change_config(self):
        url = self.server.url
        changes = [
            {"url": f"{url}typo/"},
            {"url": url, "exclude": ["1"]},
            {"url": url, "drop": "p"},
        ]
        self.sites = self.random.choice([[], *([change] for change in changes)])

    def reset_faults(self):
        self.outage, self.sites = None, [{"url": self.server.url}]

    def run_crawl(self, termination=None, accept_removals=False):
        """Return the errors that the crawl reports. Only a crawl that is killed needs a process."""
        working_directory = self.crawler.folder.parent
        (working_directory / "config.yaml").write_text(json.dumps({"sites": self.sites}))
        last_request = len(self.server.log) + self.random.randrange(25)
        try:
            if termination == "kill":
                command = [*COMMAND, "crawl"]
                with subprocess.Popen(
                    command, cwd=working_directory, stderr=subprocess.PIPE
                ) as process:
                    self._call_from_request(last_request, process.kill)
                    assert b"Traceback" not in process.stderr.read()
                return None
            if termination == "stop":
                self._call_from_request(last_request, self._stop_crawls)
            collection = Formicary.from_config(working_directory / "config.yaml")
            return [report.error for report in collection.crawl(accept_removals=accept_removals)]
        finally:
            self.on_request = lambda: None

    def _call_from_request(self, request_count, callback):
        self.on_request = lambda: len(self.server.log) >= request_count and callback()

    def _stop_crawls(self):
        for site in self.crawler.states():
            self.crawler.collection.request_stop(site.url)
        time.sleep(0.3)

    def _build_response(self, path):
        self.on_request()
        page = 0 if path == "/" else int(path[1:]) if path[1:].isdecimal() else None
        reply = Reply(status=404)
        if page in self.versions and page not in self.gone:
            text = random.Random(f"{page} {self.versions[page]}").choices(WORDS, k=6)
            children = (f"/{child}" for child, parent in self.parents.items() if parent == page)
            up = f'<link rel="up" href="/{self.parents.get(page) or ""}">'
            title = f"Page {page} {self.versions[page] // 2}"
            reply = build_html_reply(title, *children, body=f"<p>{' '.join(text)}</p>", head=up)
        return self.outage(path, reply) if self.outage else reply


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.process
def test_no_page_is_deleted_and_a_recovered_site_matches_a_fresh_crawl(
    seed, crawler, server, tmp_path
):
    simulator = SiteSimulator(seed, crawler, server)
    events = [
        simulator.edit_pages,
        simulator.add_page,
        simulator.remove_pages,
        simulator.restore_pages,
        simulator.move_page,
    ]
    events += [
        simulator.start_outage,
        simulator.start_outage,
        simulator.change_config,
        simulator.reset_faults,
        simulator.reset_faults,
    ]
    assert simulator.run_crawl() == [None]
    for step in range(1, STEPS + 1):
        stored = crawler.list_stored_paths()
        for event in simulator.random.sample(events, 2):
            event()
        simulator.run_crawl(simulator.random.choice([None, None, "stop", "kill"]))
        assert crawler.list_stored_paths() >= stored, step
        if step % 8 == 0:
            simulator.reset_faults()
            assert simulator.run_crawl(accept_removals=True) == [None]
            fresh = Crawler(tmp_path / f"fresh{step}", server)
            fresh.run()
            assert crawler.pages() == fresh.pages(), step
            for word in WORDS:
                result_ids = [
                    {result.id for result in test_crawler.collection.search(word).results}
                    for test_crawler in (crawler, fresh)
                ]
                assert result_ids[0] == result_ids[1]
