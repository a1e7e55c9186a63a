import pytest

from formicary import Formicary
from formicary.web_backend import WebBackend
from tests.servers import Reply, Server, build_html_reply, build_redirect


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    config = tmp_path_factory.mktemp("lookup") / "config.yaml"
    with Server() as server:
        links = ["a/", "copy", "gone", "moved", "secret", "hidden", "tags/x", "../blog"]
        server.routes = {
            "/docs/": build_html_reply("Home", *links, body="<a rel=nofollow href=shy>Shy</a>"),
            "/docs/a/": build_html_reply("Otters"),
            "/docs/copy": build_html_reply("Otters"),
            "/docs/moved": build_redirect("/docs/a/"),
            "/docs/hidden": build_html_reply(
                "Hidden", head='<meta name="robots" content="noindex">'
            ),
            "/robots.txt": Reply("User-agent: *\nDisallow: /docs/secret"),
        }
        config.write_text(f"sites: [{{url: '{server.url}docs/', exclude: [/tags/]}}]")
        Formicary.from_config(config).crawl()
    return WebBackend(config, config.parent), server.origin


@pytest.mark.parametrize(
    ("path", "expected", "is_linked"),
    [
        ("/docs/a/", "is in the results, as “Otters”", True),
        ("/docs/a/index.html#top", "is in the results", True),
        ("/docs/copy", "duplicate of", True),
        ("/docs/gone", "HTTP 404", True),
        ("/docs/moved", "redirects to", True),
        ("/docs/secret", "robots.txt", True),
        ("/docs/hidden", "noindex", True),
        ("/docs/tags/x", "`exclude`", True),
        ("/docs/tags/unlinked", "`exclude`", False),
        ("/docs/shy", "nofollow", True),
        ("/docs/orphan", "No crawled page links to it", False),
        ("/blog", "outside", True),
    ],
)
def test_lookup_explains_each_crawl_outcome(crawled, path, expected, is_linked):
    backend, origin = crawled
    for user_input in (origin + path, path, f" {origin.removeprefix('http://')}{path} "):
        finding = backend.check_url(user_input)
        assert expected in finding.message
        assert (f"{origin}/docs/" in finding.linked_from) == is_linked


def test_lookup_reports_a_host_that_is_not_crawled(crawled):
    assert "No site on example.org" in crawled[0].check_url("example.org/docs/").message
