"""Users' own Scrapy components, in a module beside their config file."""

import json

import pytest

from formicary import Formicary, FormicaryError
from tests.servers import Reply, build_html_reply

COMPONENTS = """
import os
from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse

class Signing:
    def process_request(self, request):
        print("signing")
        if "key=" not in request.url:
            return request.replace(url=request.url + "?key=1")
        request.headers["X-Signed"] = "yes"

class Redirecting:
    def process_request(self, request):
        name = request.url.rpartition("/")[2]
        if name == "ignored":
            raise IgnoreRequest("filtered")
        if name == "broken":
            raise KeyError("oops")
        if name in os.environ:
            return Request(os.environ[name])

class Handler:
    lazy = True

    @classmethod
    def from_crawler(cls, crawler):
        return cls()

    async def download_request(self, request):
        status = 200 if request.url.endswith("/") else 404
        return HtmlResponse(request.url, status=status, body=b"<title>Handled</title>")

    async def close(self):
        pass
"""


@pytest.fixture
def crawl(tmp_path, server, crawler_subprocess):
    def run_crawl(path="", **scrapy):
        (tmp_path / "components.py").write_text(COMPONENTS)
        config = {"sites": [server.url + path], "scrapy": scrapy}
        (tmp_path / "config.yaml").write_text(json.dumps(config))
        collection = Formicary.from_config(tmp_path / "config.yaml")
        (report,) = collection.crawl()
        if report.error:
            raise FormicaryError(report.error)
        return collection

    return run_crawl


def test_a_middleware_and_other_settings_apply_to_every_request(crawl, server):
    server.routes = {
        "/?key=1": build_html_reply("Home", "a"),
        "/a?key=1": build_html_reply("Otters"),
    }
    collection = crawl(DOWNLOADER_MIDDLEWARES={"components.Signing": 500}, USER_AGENT="Mine")
    assert [result.url for result in collection.search("otters").results] == [f"{server.url}a"]
    assert {(entry.headers["X-Signed"], entry.headers["User-Agent"]) for entry in server.log} == {
        ("yes", "Mine")
    }


def test_a_custom_download_handler_replaces_the_default(crawl, server):
    collection = crawl(DOWNLOAD_HANDLERS={"http": "components.Handler"})
    assert (collection.search("handled").total, server.log) == (1, [])


def test_a_middleware_cannot_leave_the_scope_or_bypass_robots_txt(
    crawl, server, other_server, monkeypatch
):
    targets = {
        "host": other_server.url,
        "directory": f"{server.url}docs/../x",
        "rule": f"{server.url}docs/secret",
    }
    for name, url in targets.items():
        monkeypatch.setenv(name, url)
    server.routes = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /docs/secret"),
        "/docs/": build_html_reply("Home", *targets, "ignored", "broken"),
    }
    collection = crawl("docs/", DOWNLOADER_MIDDLEWARES={"components.Redirecting": 500})
    assert not other_server.log
    assert {path for path in server.requested if "sitemap" not in path} == {"/robots.txt", "/docs/"}
    log = [
        entry
        for outcome in ("failed", "skipped")
        for entry in collection.crawl_log(f"{server.url}docs/", outcome)
    ]
    assert {entry.url.rpartition("/")[2]: entry.reason.rpartition(": ")[2] for entry in log} == {
        "host": "outside the site",
        "directory": "outside the site",
        "rule": "forbidden by robots.txt",
        "ignored": "filtered",
        "broken": "'oops'",
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"DOWNLOADER_MIDDLEWARES": {"absent.Thing": 1}}, "No module named 'absent'"),
        ({"DOWNLOAD_HANDLERS": {"http": "absent.Thing"}}, "No module named 'absent'"),
        ({"DOWNLOADER_MIDDLEWARES": ["components.Signing"]}, "must be a mapping"),
        ({"user_agent": "Mine"}, "in capitals"),
        ({"REDIRECT_ENABLED": True}, "depends on Scrapy's `REDIRECT_ENABLED`"),
    ],
)
def test_an_invalid_setting_is_reported(crawl, settings, message):
    with pytest.raises(FormicaryError, match=message):
        crawl(**settings)
