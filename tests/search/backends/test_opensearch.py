"""Behavior specific to the OpenSearch backend. test_contract.py runs on both backends."""

import json
import shutil
import socket
import subprocess
import threading
import time
import uuid
from urllib.request import Request, urlopen

import pytest
from msgspec.structs import replace
from opensearchpy import OpenSearch

from crawler.settings import Site
from formicary import Formicary, FormicaryError
from indexer.util.errors import UnavailableError
from tests import opensearch_nodes as nodes
from tests.conftest import COMMAND
from tests.servers import Reply, Server, build_html_reply, fetch_url

pytestmark = pytest.mark.process


@pytest.fixture
def name():
    return uuid.uuid4().hex


@pytest.fixture
def client(opensearch):
    return OpenSearch(opensearch)


@pytest.fixture
def create_collection(tmp_path, name):
    """Return a factory of collections that share the test's index, each with its own directory."""

    def open_collection(url, **index_settings):
        (directory := tmp_path / uuid.uuid4().hex).mkdir()
        index = {"engine": "opensearch", "url": url, "name": name, **index_settings}
        (directory / "config.yaml").write_text(json.dumps({"index": index}))
        return Formicary.from_config(directory / "config.yaml")

    return open_collection


def fetch_status_and_text(url):
    response = fetch_url(url)
    return response.status, response.text


def test_machines_share_an_index_without_changing_each_others_pages(create_collection, opensearch):
    first, second, frontend = (create_collection(opensearch) for _ in range(3))
    with Server() as one, Server() as other:
        one.routes["/"], other.routes["/"] = build_html_reply("Otters"), build_html_reply("Voles")
        first.crawl([one.url])
        second.crawl([other.url])
    first.reindex()
    assert frontend.search("otters voles").total == 2
    first.remove_site(one.url)
    assert [result.title for result in frontend.search("otters voles").results] == ["Voles"]
    assert not frontend.data_dir.exists()


def test_reindex_recovers_from_a_lost_ledger_and_catch_up_from_a_deleted_index(
    create_collection, opensearch, client, name
):
    collection = create_collection(opensearch)
    with Server() as server:
        server.routes |= {
            "/": build_html_reply("Home", "/a", "/b"),
            "/a": build_html_reply("Otters"),
            "/b": build_html_reply("Voles"),
        }
        collection.crawl([server.url])
        shutil.rmtree(collection.data_dir / "index")
        del server.routes["/b"]
        collection.crawl()
    collection.reindex()
    assert collection.search("voles").total == 0
    client.indices.delete(index=name)
    collection.catch_up()
    assert collection.search("otters").total == 1


def test_a_refused_page_is_reported_and_sent_at_the_next_run(
    create_collection, opensearch, client, name
):
    collection = create_collection(opensearch)
    collection.add([{"id": "1", "text": "otter"}])
    client.indices.put_settings(index=name, body={"index.blocks.write": True})
    with pytest.raises(FormicaryError, match=r"refused a page \(403\)"):
        collection.add([{"id": "2", "text": "otter"}])
    client.indices.put_settings(index=name, body={"index.blocks.write": False})
    collection.catch_up()
    assert collection.search("otter").total == 2


def test_a_page_that_gets_a_429_is_sent_again(create_collection, opensearch, client, name):
    collection = create_collection(opensearch)
    collection.add([{"id": "1", "text": "otter"}])

    def set_write_block(is_blocked):
        # A full disk sets this block, and writes then get a 429.
        client.indices.put_settings(
            index=name, body={"index.blocks.read_only_allow_delete": is_blocked}
        )

    set_write_block(True)
    (unblock_timer := threading.Timer(0.7, set_write_block, [False])).start()
    collection.add([{"id": "2", "text": "otter"}])
    unblock_timer.join()
    assert collection.search("otter").total == 2


def test_a_foreign_index_is_searched_and_never_written(create_collection, opensearch, client, name):
    for number, (headline, body) in enumerate(
        [
            ("Sea otters", "They crack crabs"),
            ("River otters", ["They crack", "crabs too"]),
            ("Cats", None),
        ]
    ):
        document = {"meta": {"headline": headline}, "body": body, "link": f"https://a.org/{number}"}
        client.index(index=name, id=str(number), body=document, refresh=True)
    reader = create_collection(
        opensearch, fields={"title": "meta.headline", "text": "body", "url": "link"}
    )

    (result,) = reader.search('"crack crabs" title:otters').results
    assert (result.id, result.title, result.url) == ("0", "Sea otters", "https://a.org/0")
    assert result.snippet == "They crack crabs"
    assert [len(cluster.members) for cluster in reader.search("otters cats").clusters] == [2]
    assert reader.search("body:* || /.*/ _exists_:body").total == 0
    with pytest.raises(FormicaryError, match="read-only"):
        reader.add([{"text": "x"}])
    with pytest.raises(FormicaryError, match="left alone"):
        create_collection(opensearch).add([{"text": "x"}])
    with pytest.raises(FormicaryError, match="no field `text`"):
        create_collection(opensearch, fields={}).search("otters")
    assert client.count(index=name)["count"] == 3


def test_failed_shards_are_reported(create_collection, opensearch, client, name):
    # One node may hold one shard of this index, so the other stays unassigned.
    settings = {"number_of_shards": 2, "routing.allocation.total_shards_per_node": 1}
    body = {"settings": settings, "mappings": {"properties": {"text": {"type": "text"}}}}
    client.indices.create(index=name, body=body, timeout=10, wait_for_active_shards=0)
    with pytest.raises(FormicaryError, match="shards"):
        create_collection(opensearch, fields={}).search("otter")
    client.indices.delete(index=name)


def test_an_unreachable_cluster_gives_a_503_or_a_one_line_error_and_loses_no_data(
    create_collection, serving
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        collection = create_collection(f"http://127.0.0.1:{closed.getsockname()[1]}")
        directory = collection.data_dir.parent
        with serving(directory) as server:
            for path in ("?q=otter", "api/search?q=otter"):
                status, text = fetch_status_and_text(server.url + path)
                assert status == 503 and "Cannot reach OpenSearch" in text
        (directory / "a.csv").write_text("title\nOtters")
        added = subprocess.run(
            [*COMMAND, "add", "a.csv"], cwd=directory, capture_output=True, text=True
        )
    assert added.returncode == 1 and added.stderr.count("\n") == 1
    assert Formicary(collection.data_dir).search("otters").total == 1


def test_credentials_come_from_the_environment(create_collection, monkeypatch):
    monkeypatch.setenv("OPENSEARCH_USERNAME", "jo")
    monkeypatch.setenv("OPENSEARCH_PASSWORD", "secret")
    with Server() as server:
        server.fallback = lambda path: Reply(status=401)
        with pytest.raises(FormicaryError, match="refused access"):
            create_collection(server.origin, fields={}).search("otter")
    assert server.log[0].headers["Authorization"] == "Basic am86c2VjcmV0"


def test_stopping_a_node_in_mid_crawl_loses_no_page(create_collection, serving, require, name):
    require(nodes.HOME.exists(), "OPENSEARCH")
    with (
        nodes.start_cluster(nodes.find_free_ports(2)) as (manager, stopped_node),
        Server() as one,
        Server() as two,
    ):
        urls = [stopped_node.url, manager.url]
        crawlers, frontends = ([create_collection(urls) for _ in range(2)] for _ in range(2))
        crawlers[0].add([{"id": "first", "text": "otter"}])
        health = OpenSearch(manager.url).cluster.health(index=name, wait_for_status="green")
        assert health["active_shards"] == 2

        halfway, stopped = threading.Barrier(3), threading.Event()

        def serve_page(path):
            if path == "/50":
                halfway.wait(60)
                stopped.wait(60)
            return (
                build_html_reply(path, body=f"<p>otter {uuid.uuid4()}</p>")
                if path[1:].isdigit()
                else Reply(status=404)
            )

        for site in (one, two):
            site.routes["/"], site.fallback = (
                build_html_reply("Home", *(f"/{n}" for n in range(100))),
                serve_page,
            )
        with (
            serving(frontends[0].data_dir.parent) as left,
            serving(frontends[1].data_dir.parent) as right,
        ):

            def fetch_totals():
                return [
                    json.load(urlopen(f"{s.url}api/search?q=otter"))["total"] for s in (left, right)
                ]

            crawls = [
                subprocess.Popen([*COMMAND, "crawl", site.url], cwd=crawler.data_dir.parent)
                for crawler, site in zip(crawlers, (one, two), strict=True)
            ]
            halfway.wait(60)
            assert all(1 <= total < 201 for total in fetch_totals())  # some may have been published
            stopped_node.process.kill()
            stopped.set()
            while any(crawl.poll() is None for crawl in crawls):
                assert min(fetch_totals()) >= 1
                time.sleep(0.1)
            assert [crawl.returncode for crawl in crawls] == [0, 0]
            assert fetch_totals() == [201, 201]


def test_an_unresponsive_node_is_skipped(create_collection, opensearch, monkeypatch):
    create_collection(opensearch).add([{"id": "1", "text": "otter"}])
    monkeypatch.setattr("search.backends.opensearch.backend.SEARCH_TIMEOUT_SECONDS", 2)
    with socket.create_server(("127.0.0.1", 0)) as unresponsive:  # it accepts, and never responds
        urls = [f"http://127.0.0.1:{unresponsive.getsockname()[1]}", opensearch]
        frontend = create_collection(urls)
        assert [frontend.search("otter").total for _ in range(4)] == [1] * 4
        with pytest.raises(FormicaryError, match="Cannot reach"):
            create_collection(urls[0]).search("otter")


def test_certificates_are_checked(create_collection, opensearch, certificate, monkeypatch):
    create_collection(opensearch).add([{"id": "1", "text": "otter"}])

    def send_to_opensearch(path):
        request = Request(
            opensearch + path, frontend.request_body, {"Content-Type": "application/json"}
        )
        return Reply(urlopen(request).read(), content_type="application/json")

    with Server(certificate) as frontend:
        frontend.fallback = send_to_opensearch
        with pytest.raises(FormicaryError, match="CERTIFICATE_VERIFY_FAILED"):
            create_collection(frontend.origin).search("otter")
        assert not frontend.log
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert create_collection(frontend.origin).search("otter").total == 1


def test_a_search_that_gets_a_429_raises_unavailable_error(create_collection):
    with Server() as busy:
        busy.fallback = lambda path: Reply(
            '{"error": "busy"}', 429, content_type="application/json"
        )
        with pytest.raises(UnavailableError, match="429"):
            create_collection(busy.origin).search("otter")


def test_rejected_requests_report_their_cause(create_collection, opensearch, client, name):
    template = {"index_patterns": [f"{name}x"], "settings": {"number_of_shards": 1024}}
    client.indices.put_template(name=name, body=template)
    with pytest.raises(FormicaryError, match="shards"):
        create_collection(opensearch, name=f"{name}x").add([{"text": "otter"}])
    collection = create_collection(opensearch)
    collection.add([{"url": f"https://{'a' * 40_000}.org/", "text": "otter"}])
    with pytest.raises(FormicaryError, match="too many words"):
        collection.search(" ".join(f"w{n}" for n in range(700)))


def test_a_frontend_without_a_page_store_detects_a_private_site(
    create_collection, opensearch, monkeypatch
):
    frontend = create_collection(opensearch)
    monkeypatch.setenv("KEY", "k")
    with Server() as server:
        server.routes["/"] = build_html_reply("Salaries")
        for public in (None, True):
            site = Site(server.url, headers_env={"X-Key": "KEY"}, public=public)
            Formicary(
                frontend.data_dir.with_name("crawler"), replace(frontend.config, sites=[site])
            ).crawl()
            assert frontend.engine.is_private() == (not public)


def test_verify_reconciles_a_restored_snapshot_with_the_page_store(
    create_collection, opensearch, client, name
):
    collection, other_machine = create_collection(opensearch), create_collection(opensearch)
    collection.add([{"id": "removed", "text": "otter"}, {"id": "edited", "text": "otter old"}])
    other_machine.add([{"id": "foreign", "text": "otter"}])
    with Server() as site:
        site.routes["/"] = build_html_reply("Otter")
        collection.crawl(site.url)
    snapshot = {"repository": name, "snapshot": "first", "wait_for_completion": True}
    repository = {"type": "fs", "settings": {"location": name}}
    client.snapshot.create_repository(repository=name, body=repository)
    client.snapshot.create(**snapshot, body={"indices": name})
    collection.remove_records(["removed"])
    collection.remove_site(site.url)
    collection.add([{"id": "newer", "text": "otter"}, {"id": "edited", "text": "otter new"}])

    client.indices.close(index=name)
    client.snapshot.restore(**snapshot, body={"indices": name})
    assert collection.engine.get_summary().pages == 4
    collection.verify()  # which `serve` runs every hour
    snippets = {result.id: result.snippet for result in collection.search("otter").results}
    assert snippets == {"edited": "otter new", "newer": "otter", "foreign": "otter"}
