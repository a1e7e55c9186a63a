import shutil
from pathlib import Path

import pytest

from tests.servers import Reply, build_html_reply

pytestmark = pytest.mark.browser

DOCSIFY = Path(__file__).parents[3] / "node_modules/docsify/dist/docsify.min.js"


@pytest.fixture(autouse=True)
def chromium(require):
    require(shutil.which("chromium") or shutil.which("chromium-browser"), "CHROMIUM")


def build_script_reply(code):
    return Reply(code, content_type="text/javascript")


def build_markdown_reply(text):
    return Reply(text, content_type="text/markdown")


def test_a_docsify_site_is_crawled_by_its_hash_routes(crawler, server, require):
    server.routes = {
        "/": Reply(
            '<meta charset="utf-8"><div id="app"></div>'
            "<script>window.$docsify = {loadSidebar: true}</script><script src=d.js></script>"
        ),
        "/d.js": build_script_reply(require(DOCSIFY.exists() and DOCSIFY.read_text(), "DOCSIFY")),
        "/_sidebar.md": build_markdown_reply(
            "- [Home](/)\n- [Feeding](feeding.md)\n- [Gone](gone.md)"
        ),
        "/README.md": build_markdown_reply("# Bee book\n\nA guide for the first year."),
        "/feeding.md": build_markdown_reply(
            "# Feeding\n\n## Syrup\n\nSugar and water. See [more](a/)."
        ),
        "/a/README.md": build_markdown_reply("# Winter\n\nFondant goes above the cluster."),
    }
    assert "render: true" in crawler.run().error
    assert crawler.run(render=True).added == 3
    assert {path: page.title for path, page in crawler.pages().items()} == {
        "/": "Home",
        "/#/feeding": "Feeding",
        "/#/a/": "Winter",
    }
    (result,) = crawler.collection.search("fondant").results
    assert result.url == f"{server.url}#/a/"
    server.routes["/a/README.md"] = build_markdown_reply(
        "# Winter\n\nCandy goes above the cluster."
    )
    report = crawler.run(render=True)
    assert (report.changed, report.unchanged) == (1, 2)
    for status in (500, 403):
        server.routes["/a/README.md"] = Reply(status=status)
        crawler.run(render=True)
        assert str(status) in crawler.get_logged_reasons("failed")["/#/a/"]
        assert crawler.collection.search("candy").total == 1


def test_scripts_stay_in_scope_and_other_hosts_get_no_secret(
    crawler, server, other_server, monkeypatch
):
    monkeypatch.setenv("KEY", "secret")
    code = f"""
        for (const url of ["data", "/outside", "hidden", "away", "{other_server.url}data"])
          fetch(url).then((reply) => reply.text())
            .then((text) => document.body.append(text + " "));
        fetch("data", {{method: "POST", body: "x"}});
        new WebSocket("{other_server.url.replace("http", "ws")}socket");
        new Image().src = "{other_server.url}pixel";
        window.open("{other_server.url}window");
        setTimeout(() => (document.body.innerHTML += "<a href=made>Next</a>"), 300);
    """
    server.routes = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /app/hidden", content_type="text/plain"),
        "/app/": build_html_reply("App", body=f"<script>{code}</script>"),
        "/app/data": Reply("nectar " * 20),
        "/app/away": Reply(status=302, headers={"Location": f"{other_server.url}moved"}),
        "/app/made": build_html_reply("Made"),
    }
    server.routes["/app/"].headers["Set-Cookie"] = "session=secret"
    other_server.routes["/data"] = Reply("pollen")
    settings = {"render": True, "headers_env": {"X-Key": "KEY"}}
    report = crawler.run(f"{server.url}app/", **settings)
    assert set(crawler.pages()) == {"/app/", "/app/made"}
    assert "nectar" in crawler.pages()["/app/"].text
    assert not other_server.log
    assert not {"/outside", "/app/hidden"} & set(server.requested)
    assert other_server.origin in " ".join(report.notes)
    crawler.run(f"{server.url}app/", render_hosts=(other_server.origin,), **settings)
    assert "pollen" in crawler.pages()["/app/"].text
    assert set(other_server.requested) == {"/data", "/moved"}
    assert not any("secret" in str(exchange.headers) for exchange in other_server.log)


def test_a_script_timeout_fails_only_its_own_page(crawler, server):
    server.routes = {
        "/": build_html_reply("Home", "spin", "leave", "a"),
        "/a": build_html_reply(
            "There", head="<script>history.replaceState({}, '', 'there')</script>"
        ),
        "/spin": build_html_reply("Spin", body="<script>for (;;);</script>"),
        "/leave": build_html_reply("Leave", body="<script>location = 'there'</script>"),
        "/there": build_html_reply("There"),
    }
    crawler.run(render=True, timeout=8)
    assert set(crawler.pages()) == {"/", "/there"}
    assert crawler.get_logged_reasons("failed") == {"/spin": "its scripts take over 8 s"}
