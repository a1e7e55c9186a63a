import gzip

import pytest

from crawler.discovery import sitemap_parser
from crawler.fetch.responses import FetchError
from tests.servers import Reply, build_html_reply, build_redirect

PAGE_URL = "https://example.org/a"


def build_single_urlset(url, lastmod=""):
    return f"<urlset><url><loc>{url}</loc><lastmod>{lastmod}</lastmod></url></urlset>"


@pytest.mark.parametrize(
    "body",
    [
        f"\ufeff{PAGE_URL}\r\n\r\nnot an address\r\n",
        f'\n<?xml version="1.0"?><s:urlset xmlns:s="x"><s:url><s:loc> {PAGE_URL} </s:loc></s:url>',
        f'<feed><entry><link rel="edit" href="{PAGE_URL}/edit"/>'
        f'<link href="{PAGE_URL}"/></entry></feed>',
        f"<rss><channel><link>{PAGE_URL}/home</link>"
        f"<item><link>{PAGE_URL}</link></item></channel></rss>",
    ],
)
def test_every_format_lists_its_page(body):
    assert sitemap_parser.parse_sitemap(body.encode()) == sitemap_parser.Sitemap({PAGE_URL: ""})


def test_entities_are_not_expanded():
    body = f'<!DOCTYPE urlset [<!ENTITY e "expanded">]>{build_single_urlset(f"{PAGE_URL}&e;")}'
    assert list(sitemap_parser.parse_sitemap(body.encode()).pages) == [PAGE_URL]


def test_a_decompression_bomb_and_damaged_gzip_are_rejected():
    bomb = gzip.compress(bytes(sitemap_parser.MAX_BYTES + 1), 1)
    for body, reason in [(bomb, "larger than"), (bomb[:50], "damaged")]:
        with pytest.raises(FetchError, match=reason):
            sitemap_parser.parse_sitemap(body)


def test_listed_pages_are_found_and_kept_if_their_sitemap_fails(crawler, server):
    children = (f"<sitemap><loc>{server.url}{name}</loc></sitemap>" for name in ("index", "map.gz"))
    server.routes = {
        "/robots.txt": Reply(f"Sitemap: {server.url}index"),
        "/index": Reply(f"<sitemapindex>{''.join(children)}</sitemapindex>"),
        "/map.gz": Reply(gzip.compress(build_single_urlset(f"{server.url}island").encode())),
        "/": build_html_reply("Home"),
        "/island": build_html_reply("Island"),
    }
    assert crawler.run().added == 2
    server.routes["/map.gz"] = Reply(status=500)
    crawler.run()
    assert set(crawler.pages()) == {"/", "/island"}
    assert crawler.get_logged_reasons("failed") == {"/map.gz": "sitemap: HTTP 500"}
    assert crawler.states()[0].retry_at


def test_an_unchanged_lastmod_skips_a_page_without_validators(crawler, server):
    server.validators = False
    server.routes = {"/": build_html_reply("Home"), "/a": build_html_reply("A")}
    for lastmod, request_count in [("2020-01-01", 1), ("2020-01-01", 1), ("2020-02-02", 2)]:
        server.routes["/sitemap.xml"] = Reply(build_single_urlset(f"{server.url}a", lastmod))
        crawler.run_scheduled() if crawler.path.exists() else crawler.run()
        assert server.requested.count("/a") == request_count
        assert "/a" in crawler.pages()
    crawler.run()
    assert server.requested.count("/a") == 3, "a manual crawl checks every page"


def build_urlset(urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


def build_index(urls):
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return f"<sitemapindex>{entries}</sitemapindex>"


def test_no_prefix_of_an_xml_sitemap_is_complete_or_has_a_partial_url():
    urls = [f"{PAGE_URL}/first", f"{PAGE_URL}/second"]
    body = f'<?xml version="1.0"?>{build_urlset(urls)}'.encode()
    assert sitemap_parser.parse_sitemap(body).is_complete
    for length in range(len(body)):
        sitemap = sitemap_parser.parse_sitemap(body[:length])
        assert not sitemap.is_complete, length
        assert sitemap.pages.keys() <= set(urls), length


@pytest.mark.parametrize(
    "build_body",
    [
        lambda urls: build_urlset(urls).encode(),
        lambda urls: gzip.compress(build_urlset(urls).encode()),
        lambda urls: "".join(f"{url}\n" for url in urls).encode(),
        lambda urls: build_index(f"{url}.xml" for url in urls).encode(),
    ],
    ids=["xml", "gzip", "text", "index"],
)
def test_pages_stay_if_a_sitemap_is_truncated_and_leave_if_it_drops_them(
    crawler, server, build_body
):
    urls = [server.url + name for name in "abc"]
    server.routes = {"/": build_html_reply("Home"), "/sitemap.xml": Reply(body := build_body(urls))}
    for name, url in zip("abc", urls, strict=True):
        server.routes |= {
            f"/{name}": build_html_reply(name),
            f"/{name}.xml": Reply(build_single_urlset(url)),
        }
    assert crawler.run().added == 4
    for length in (len(body) // 2, 0):
        server.routes["/sitemap.xml"] = Reply(body[:length])
        crawler.run()
        assert set(crawler.pages()) == {"/", "/a", "/b", "/c"}
    server.routes["/sitemap.xml"] = Reply(build_body(urls[:2]))
    crawler.run()
    assert crawler.get_logged_reasons("removed") == {"/c": "no longer linked"}


@pytest.mark.parametrize("defect", ["?x=1&y=2", "?x=&nbsp;&", "\x0b", "<b>", "&#0;"])
def test_a_syntax_error_leaves_later_urls_intact(defect):
    body = build_urlset(
        [PAGE_URL + defect, f"{PAGE_URL}?a=1&amp;b=2", f"<![CDATA[{PAGE_URL}?c=1&d=2]]>"]
    )
    assert {f"{PAGE_URL}?a=1&b=2", f"{PAGE_URL}?c=1&d=2"} <= sitemap_parser.parse_sitemap(
        body.encode()
    ).pages.keys()


def test_a_bare_ampersand_is_part_of_its_url():
    links = "".join(
        f'<entry><link href="{PAGE_URL}?{q}"/></entry>' for q in ("a&copy=1", "b&amp;c")
    )
    sitemap = sitemap_parser.parse_sitemap(f"<feed>{links}</feed>".encode())
    assert (list(sitemap.pages), sitemap.error) == ([f"{PAGE_URL}?a&copy=1", f"{PAGE_URL}?b&c"], "")


@pytest.mark.parametrize("origin", ["https://ants.test", "http://www.ants.test"])
def test_a_sitemap_on_another_scheme_or_www_is_read_from_the_site(
    crawler, server, monkeypatch, origin
):
    # The server is the proxy, so it receives the requests for every host.
    monkeypatch.setenv("http_proxy", server.origin)
    monkeypatch.setenv("https_proxy", server.origin)
    monkeypatch.setenv("no_proxy", "unrelated.test")
    server.routes = {
        "http://ants.test/robots.txt": Reply(f"Sitemap: {origin}/index"),
        "http://ants.test/index": Reply(build_index([f"{origin}/map"])),
        "http://ants.test/map": Reply(build_single_urlset(f"{origin}/island")),
        "http://ants.test/": build_html_reply("Home"),
        "http://ants.test/island": build_html_reply("Island"),
    }
    report = crawler.run("http://ants.test/", delay=0)
    assert (report.added, report.notes) == (2, ())
    assert all(url.startswith("http://ants.test/") for url in server.requested)


@pytest.mark.parametrize("source", ["robots.txt", "index", "redirect", "entries"])
def test_a_sitemap_on_another_host_is_reported_and_not_requested(
    crawler, server, other_server, source
):
    external_url, island_url = f"{other_server.url}map", f"{server.url}island"
    server.routes = {
        "/robots.txt": Reply(f"Sitemap: {server.url}other\nSitemap: {server.url}sitemap.xml"),
        "/sitemap.xml": Reply(build_single_urlset(island_url)),
        "/": build_html_reply("Home"),
        "/island": build_html_reply("Island"),
    }
    server.routes |= {
        "robots.txt": {"/robots.txt": Reply(f"Sitemap: {external_url}")},
        "index": {"/other": Reply(build_index([external_url]))},
        "redirect": {"/other": build_redirect(external_url)},
        "entries": {"/other": Reply(build_single_urlset(external_url))},
    }[source]
    report = crawler.run()
    (note,) = report.notes
    assert "was not used" in note and external_url in note
    assert (report.added, other_server.requested) == (2, [])
