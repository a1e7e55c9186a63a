import pytest

from tests.servers import Reply, Server, build_html_reply, build_redirect


def test_malformed_links_are_ignored_and_a_valid_link_is_followed(crawler, server, tmp_path):
    (tmp_path / "local.html").write_text("<title>Local</title>")
    malformed_links = [
        "http://[oops",
        "http://:99999",
        "http://[].@?",
        "http://@[:]/",
        "//",
        "mailto:a@b",
        (tmp_path / "local.html").as_uri(),
    ]
    server.routes = {
        "/": build_html_reply("Home", *malformed_links, "good café"),
        "/good%20caf%C3%A9": build_html_reply("Good"),
    }
    crawler.run()
    assert set(crawler.pages()) == {"/", "/good%20caf%C3%A9"}


def test_meta_refresh_is_followed_but_not_indexed(crawler, server):
    refresh = '<meta http-equiv="refresh" content="0; url=new">'
    server.routes = {
        "/": build_html_reply("Redirecting", head=refresh),
        "/new": build_html_reply("New"),
    }
    for _ in range(2):
        assert crawler.run().error is None
        assert set(crawler.pages()) == {"/new"}
        assert crawler.get_logged_reasons("skipped") == {"/": f"redirects to {server.url}new"}


def test_no_request_goes_to_another_port_host_or_directory(crawler, server, other_server):
    outside = [other_server.url, f"{server.url}blog/".replace("127.0.0.1", "localhost"), "/docs2/"]
    server.routes = {
        "/robots.txt": Reply(f"Sitemap: {other_server.url}map\nSitemap: {server.url}map"),
        "/map": Reply(f"{other_server.url}docs/listed\n{server.url}blog/"),
        "/docs/": build_html_reply("Home", *outside, "../blog/", "%2e%2e/blog/", "away", "in"),
        "/docs/away": build_redirect(other_server.url),
        "/docs/in": build_html_reply("In"),
    }
    crawler.run(f"{server.url}docs/")
    assert set(crawler.pages()) == {"/docs/", "/docs/in"}
    assert set(server.requested) == set(server.routes)
    assert other_server.requested == []


def test_seed_that_redirects_to_another_port_is_refused(crawler, server, other_server):
    server.fallback = lambda path: build_redirect(other_server.origin + path)
    assert f"redirects out of the site, to {other_server.url}" in crawler.run().error
    assert other_server.requested == []


@pytest.mark.parametrize(
    ("seed", "expected"),
    [("docs", {"/docs", "/docs/a"}), ("docs/a", {"/docs/a", "/docs"})],
)
def test_seed_without_a_trailing_slash_is_scoped_to_its_directory(crawler, server, seed, expected):
    server.routes = {
        "/docs": build_html_reply("Docs", "/docs/a", "/shop"),
        "/docs/a": build_html_reply("A", "/docs"),
    }
    crawler.run(server.url + seed)
    assert set(crawler.pages()) == expected
    assert "/shop" not in server.requested


def test_seed_that_redirects_to_https_is_crawled_there(crawler, server, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with Server(certificate) as https_server:
        https_server.routes = {"/": build_html_reply("Home", "a"), "/a": build_html_reply("A")}
        server.fallback = lambda path: build_redirect(https_server.origin + path)
        crawler.run()
    assert set(crawler.pages()) == {https_server.url, f"{https_server.url}a"}


def test_untrusted_certificate_is_refused(crawler, certificate):
    with Server(certificate) as https_server:
        assert "certificate" in crawler.run(https_server.url).error
    assert https_server.requested == []


def test_seed_that_redirects_to_its_www_host_is_crawled_there(crawler, server, monkeypatch):
    # The server stands in as a proxy, so that the names need not resolve.
    monkeypatch.setenv("http_proxy", server.origin)
    monkeypatch.setenv("no_proxy", "unrelated.test")
    server.routes = {
        "http://ants.test/": build_redirect("http://www.ants.test/"),
        "http://www.ants.test/": build_html_reply("Home", "a"),
        "http://www.ants.test/a": build_html_reply("A"),
    }
    crawler.run("http://ants.test/", delay=0)
    assert set(crawler.pages()) == {"http://www.ants.test/", "http://www.ants.test/a"}


def test_patterns_and_depth_narrow_the_crawl(crawler, server):
    server.routes = {
        "/": build_html_reply("Home", "a1", "a-old", "b", "a.png"),
        "/a1": build_html_reply("A1", "a2"),
    }
    crawler.run(include=(r"/a",), exclude=("old$",), max_depth=1)
    assert set(crawler.pages()) == {"/", "/a1"}
    assert crawler.get_logged_reasons("skipped") == {
        "/a-old": "matches `exclude`",
        "/b": "does not match `include`",
        "/a.png": "not a document",
        "/a2": "deeper than `max_depth`",
    }


def test_page_limit_ends_the_crawl(crawler, server):
    server.fallback = lambda path: build_html_reply(path, f"{path}a", f"{path}b")
    assert crawler.run(max_pages=10).added == 10


def test_infinite_url_spaces_are_bounded(crawler, server):
    def serve_crawler_trap(path):
        if path.startswith("/calendar?month="):
            return build_html_reply(path, f"?month={int(path.partition('=')[2]) + 1}")
        if path.startswith("/shop?"):
            return build_html_reply(path, *(f"{path}&{name}=1" for name in "abcdefgh"))
        if path.startswith("/loop/"):
            return build_html_reply(path, "again/")
        if path.startswith("/list?page=") and (number := int(path.partition("=")[2])) < 40:
            return build_html_reply(path, f"?page={number + 1}", f"/post{number}")
        return build_html_reply(path) if path.startswith("/post") else Reply(status=404)

    server.routes = {
        "/": build_html_reply("Home", "calendar?month=1", "shop?x=1", "loop/", "list?page=0")
    }
    server.fallback = serve_crawler_trap
    assert crawler.run().error is None
    assert {f"/post{number}" for number in range(40)} <= set(crawler.pages())
    assert len(server.log) < 400
    assert set(crawler.get_logged_reasons("skipped").values()) == {
        "endless addresses: each links only to the next",
        "endless addresses: over `max_variants`",
        "endless addresses: the path repeats itself",
    }
