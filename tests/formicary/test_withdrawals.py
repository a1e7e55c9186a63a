"""Text that its owner withdraws is in no response, without a crawl."""

import json
import os
import random
import sqlite3
from contextlib import closing
from urllib.parse import urlencode

import pytest
from bs4 import BeautifulSoup

from crawler.settings import Site
from formicary import Formicary, live_config
from formicary.config import Config
from formicary.web_backend import WebBackend
from indexer.util.urls import get_site_facet_value
from tests.servers import Reply, Server, build_html_reply
from tests.sites import SUBJECTS, generate_prose
from webui.access import AccessControl
from webui.app import create_app

TOKEN = "admin-token"


def make_secret(number):
    """Return a word whose first six letters no other word starts with."""
    return f"zq{chr(97 + number // 26)}{chr(97 + number % 26)}kowombat"


class Deployment:
    """A served collection of two sites, a directory and a file, whose items have secret words.

    Each `withdraw_` method withdraws text in one way, and returns the secrets that it held.
    """

    def __init__(self, directory, servers, seed=0):
        self.directory, self.random = directory, random.Random(seed)
        self.secrets = (make_secret(number) for number in range(26 * 26))
        self.config_path, self.csv_path = directory / "config.yaml", directory / "records.csv"
        self.site_url, self.remembered_url = (server.url for server in servers)
        self.sites = [
            {"url": self.site_url, "exclude": []},
            {"path": "share", "public": True, "exclude": []},
        ]
        self.page_secrets = [self._publish_site(servers[0]), self._write_share()]
        self.remembered_secrets = list(self._publish_site(servers[1]).values())
        self.record_secrets = {subject: next(self.secrets) for subject in SUBJECTS}
        self.column_secrets = {name: next(self.secrets) for name in ("owner", "vendor")}
        self.write_config()
        self._add_records()
        self.open_collection().crawl([self.site_url, self.remembered_url, str(directory / "share")])
        (directory / "runtime").mkdir()
        backend = WebBackend(self.config_path, directory / "runtime")
        self.client = create_app(
            backend, AccessControl(TOKEN, [], 0, directory / "runtime")
        ).test_client()

    def open_collection(self):
        return Formicary.from_config(self.config_path)

    def write_config(self):
        self.config_path.with_suffix(".new").write_text(json.dumps({"sites": self.sites}))
        self.config_path.with_suffix(".new").replace(self.config_path)

    def withdraw_by_exclude(self):
        index = self.random.randrange(len(self.sites))
        name = self.random.choice(sorted(self.page_secrets[index]))
        self.sites[index]["exclude"].append(f"/{name}")
        self.write_config()
        return [self.page_secrets[index][name]]

    def withdraw_by_include(self):
        self.sites[0]["include"] = ["/birds", "/boats"]
        self.write_config()
        return [self.page_secrets[0][name] for name in ("bread", "clocks")]

    def withdraw_from_config(self):
        del self.sites[1:]
        self.write_config()
        return list(self.page_secrets[1].values())

    def withdraw_site_in_browser(self):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        self.client.post("/sites/remove", data={"site": self.remembered_url}, headers=headers)
        return self.remembered_secrets

    def withdraw_records(self):
        subject = self.random.choice(sorted(self.record_secrets))
        self.open_collection().remove_records(f"{subject}-{number}" for number in range(3))
        return [self.record_secrets.pop(subject)]

    def withdraw_column(self):
        name = self.random.choice(sorted(self.column_secrets))
        self._add_records(omit=name)
        return [self.column_secrets[name]]

    def find_leaks(self, secret):
        """Return the paths whose responses have `secret`. No request has it whole."""
        queries = [secret[:-2] + "*", secret[:-2] + "ta", f"{secret[:-1]}x~", " ".join(SUBJECTS)]
        paths = ["/", "/api/topics", f"/api/suggest?q={secret[:6]}", "/?q=feather+sail+flour+dial"]
        paths += [f"/api/search?q={secret[:6]}&prefix=true", "/api/search.csv?q=birds+boats"]
        paths += [
            f"/api/search?{urlencode({'q': query, 'subclusters': 'true'})}" for query in queries
        ]
        paths += ["/api/compare?q=birds+boats+bread+clocks", *self.download_paths]
        responses = {path: self.client.get(path, buffered=True) for path in paths}
        assert {response.status_code for response in responses.values()} <= {200, 404}
        return [path for path, response in responses.items() if secret in response.text.lower()]

    @property
    def download_paths(self):
        share = get_site_facet_value((self.directory / "share").as_uri() + "/")
        return [f"/files/{share}/{subject}0.txt" for subject in SUBJECTS]

    def _publish_site(self, server):
        secrets = {subject: next(self.secrets) for subject in SUBJECTS}
        for subject, secret in secrets.items():
            for number in range(3):
                body = f"<p>{secret} {generate_prose(subject, f'{secret}{number}')} {secret}</p>"
                server.routes[f"/{subject}{number}"] = build_html_reply(
                    f"{subject} {secret}", body=body
                )
        server.routes["/"] = build_html_reply("Home", *server.routes)
        return secrets

    def _write_share(self):
        (share := self.directory / "share").mkdir()
        secrets = {subject: next(self.secrets) for subject in SUBJECTS}
        for subject, secret in secrets.items():
            (share / f"{subject}0.txt").write_text(f"{secret} {generate_prose(subject, secret)}")
        return secrets

    def _add_records(self, **columns):
        rows = [
            [f"{subject}-{number}", f"{subject} {secret}", generate_prose(subject, number)]
            for subject, secret in self.record_secrets.items()
            for number in range(3)
        ]
        lines = [["id", "title", "text", *self.column_secrets]]
        lines += [[*row, *self.column_secrets.values()] for row in rows]
        self.csv_path.write_text("\n".join(map(";".join, lines)))
        self.open_collection().add_files([self.csv_path], columns=columns)


@pytest.fixture
def deploy(tmp_path, monkeypatch):
    monkeypatch.setattr(live_config, "_DEBOUNCE_SECONDS", 0)

    def create_deployment(seed=0):
        # The sites are down afterwards, so nothing can depend on another crawl.
        with Server() as first, Server() as second:
            return Deployment(tmp_path, [first, second], seed)

    return create_deployment


def find_files_with(directory, word):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return [path.name for path in paths if word.encode() in path.read_bytes()]


@pytest.mark.parametrize("seed", range(2))
def test_no_response_has_withdrawn_words(deploy, seed):
    deployment = deploy(seed)
    methods = [
        getattr(deployment, name) for name in dir(deployment) if name.startswith("withdraw_")
    ]
    assert len(deployment.find_leaks(deployment.page_secrets[1]["birds"])) > 4
    for withdraw in deployment.random.sample(methods, len(methods)):
        secret = deployment.random.choice(withdraw())
        assert not deployment.find_leaks(secret), withdraw.__name__
        deployment.open_collection().repair()  # as the scheduler process does within a second
        assert not deployment.find_leaks(secret), withdraw.__name__
    assert deployment.client.get("/api/search?q=feather+sail+flour+dial").json["total"] > 0
    assert deployment.client.get("/api/topics").json["topics"]


def test_an_exclude_applies_through_the_python_api_and_can_be_undone(deploy):
    deployment = deploy()
    secret = deployment.page_secrets[0]["birds"]
    deployment.sites[0]["exclude"] = ["/b"]
    deployment.write_config()
    assert deployment.open_collection().search(secret, correct=False).total == 0
    deployment.sites[0]["exclude"] = []
    deployment.write_config()
    assert deployment.open_collection().search(secret).total == 3


def test_an_exclude_applies_to_a_crawl_that_started_without_it(tmp_path):
    def open_collection(**settings):
        return Formicary(tmp_path, Config(sites=[Site(server.url, **settings)]))

    def exclude_then_respond(path):
        if path == "/payroll":
            open_collection(exclude=("payroll",)).repair()
        return build_html_reply("Payroll") if path == "/payroll" else Reply(status=404)

    with Server() as server:
        server.routes["/"], server.fallback = (
            build_html_reply("Home", "payroll"),
            exclude_then_respond,
        )
        open_collection().crawl()
    assert "/payroll" in server.requested
    assert [result.title for result in Formicary(tmp_path).search("about").results] == ["Home"]


def test_a_large_exclusion_is_not_held_and_may_cover_the_home_page(tmp_path):
    with Server() as server:
        server.routes = {f"/old{number}": build_html_reply(f"Old {number}") for number in range(20)}
        server.routes |= {
            "/new": build_html_reply("New"),
            "/": build_html_reply("Home", "new", *server.routes),
        }
        Formicary(tmp_path, Config(sites=[Site(server.url)])).crawl()
        collection = Formicary(tmp_path, Config(sites=[Site(server.url, exclude=("old", "/$"))]))
        (report,) = collection.crawl()
    assert (report.error, report.held) == (None, 0)
    assert [result.title for result in collection.search("about").results] == ["New"]


def test_a_symbolic_link_to_an_excluded_file_is_excluded_too(deploy, tmp_path):
    deployment = deploy()
    (tmp_path / "share" / "a.txt").symlink_to("birds0.txt")
    deployment.open_collection().crawl(str(tmp_path / "share"))
    deployment.sites[1]["exclude"] = ["birds"]
    deployment.write_config()
    assert not deployment.find_leaks(deployment.page_secrets[1]["birds"])


def test_removed_text_is_in_no_file(deploy):
    deployment = deploy()
    data_directory, site_secret = deployment.directory / "data", deployment.remembered_secrets[0]
    assert "pages.sqlite" in find_files_with(data_directory, site_secret)
    (record_secret,) = deployment.withdraw_records()
    assert not find_files_with(data_directory, record_secret)
    deployment.open_collection().remove_site(deployment.remembered_url)
    assert not find_files_with(data_directory, site_secret)
    (column_secret,) = deployment.withdraw_column()
    deployment.open_collection().reindex()
    assert not find_files_with(data_directory, column_secret)


@pytest.mark.parametrize("is_removed", [True, False])
def test_topics_that_are_kept_lose_the_keywords_of_withdrawn_text(collection, is_removed):
    def make_record(subject, number, extra_words=()):
        words = [*SUBJECTS[subject].split()[:3], *extra_words, f"n{number}"]
        random.Random(number).shuffle(words)
        return {"id": f"{subject}-{number}", "title": subject, "text": ", ".join(words)}

    collection.add(make_record(subject, number) for subject in SUBJECTS for number in range(15))
    collection.add(make_record("birds", number, ["Zanzibar"]) for number in range(6))
    collection.reindex()
    topics_before = collection.topics().topics
    assert "zanzibar" in repr(topics_before).lower()
    if is_removed:
        collection.remove_records(f"birds-{number}" for number in range(6))
    else:
        collection.add(make_record("birds", number) for number in range(6))
    assert "zanzibar" not in repr(collection.topics()).lower()
    assert {topic.id for topic in collection.topics().topics} == {
        topic.id for topic in topics_before
    }


def test_workers_share_the_last_valid_config_and_every_admin_page_warns(deploy, monkeypatch):
    deployment = deploy()
    monkeypatch.setenv("FORMICARY_SCHEDULER", str(os.getpid()))
    idle_worker = WebBackend(deployment.config_path, deployment.directory / "runtime")
    config = {"sites": deployment.sites, "web": {"title": "Second"}}
    deployment.config_path.write_text(json.dumps(config))
    assert "Second" in deployment.client.get("/").text
    for invalid_text in ("web: [", "web: {titel: Third}"):
        deployment.config_path.write_text(invalid_text)
        idle_worker.refresh_state()
        assert idle_worker.web.title == "Second"
        query = urlencode({"site": deployment.remembered_url, "outcome": "failed", "address": "/"})
        for path in ("queries", "profiles", "sites", "sites/edit", "sites/log", "sites/lookup"):
            headers = {"Authorization": f"Bearer {TOKEN}"}
            response = deployment.client.get(f"/{path}?{query}", headers=headers)
            alerts = BeautifulSoup(response.text, "lxml").select("[role=alert] .note")
            assert ["config.yaml" in alert.text for alert in alerts] == [True], path
        assert "config.yaml" not in deployment.client.get("/").text


def test_remove_warns_instead_of_waiting_for_a_long_reader(indexed, monkeypatch, caplog):
    monkeypatch.setattr("indexer.store.database.CHECKPOINT_TIMEOUT_SECONDS", 0.01)
    collection = indexed("otter", "vole")
    with closing(sqlite3.connect(collection.store_path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM pages").fetchall()
        collection.remove_records(["1"])
    assert "Another process is reading" in caplog.text
    assert collection.search("vole").total == 0
