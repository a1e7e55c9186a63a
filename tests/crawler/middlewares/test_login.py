import hashlib
import shutil
import socket
import subprocess
import time
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from crawler.settings import LoginForm
from tests.opensearch_nodes import find_free_ports
from tests.servers import Reply, build_html_reply, build_redirect

DOKUWIKI = Path("/usr/share/dokuwiki")
PASSWORD = "p&ss wörd"
FORM = """<h1>Sign in</h1><form action=search><input name=q></form>
<form method=post action="{action}"><input type=hidden name=csrf value={csrf}>
<input name=u><input type=password name=p><button name=go value=1>Go</button></form>"""


@pytest.fixture(autouse=True)
def secrets(monkeypatch):
    monkeypatch.setenv("WIKI_USER", "keeper")
    monkeypatch.setenv("WIKI_PASSWORD", PASSWORD)


def build_login_form(url):
    return LoginForm(url, {"u": "WIKI_USER", "p": "WIKI_PASSWORD"})


@pytest.fixture
def wiki(tmp_path, require):
    """A DokuWiki that shows nothing to visitors."""
    require(DOKUWIKI.exists() and shutil.which("php"), "DOKUWIKI")
    conf, data_directory = tmp_path / "conf", tmp_path / "wiki"
    conf.mkdir()
    for name in "pages attic media media_attic meta media_meta cache index locks tmp log".split():
        (data_directory / name).mkdir(parents=True)
    (conf / "prepend.php").write_text(f"<?php define('DOKU_CONF', '{conf}/');")
    for path in Path("/etc/dokuwiki").iterdir():
        if path.is_file() and not path.match("*.auth.php") and path.name != "local.php":
            shutil.copy(path, conf)
    settings = {
        "savedir": data_directory,
        "useacl": 1,
        "updatecheck": 0,
        "dnslookups": 0,
        "indexdelay": 0,
    }
    lines = "".join(f"$conf['{name}'] = '{value}';" for name, value in settings.items())
    (conf / "local.php").write_text(f"<?php {lines}")
    (conf / "acl.auth.php").write_text("*\t@ALL\t0\n*\t@user\t8\n")
    hashed = hashlib.md5(PASSWORD.encode()).hexdigest()
    (conf / "users.auth.php").write_text(f"keeper:{hashed}:Keeper:keeper@example.org:user\n")
    (data_directory / "pages/start.txt").write_text(
        "====== Apiary ======\nSee [[queens]] and [[unwritten]]."
    )
    (data_directory / "pages/queens.txt").write_text(
        "====== Queens ======\nThey are marked in blue."
    )
    (port,) = find_free_ports(1)
    command = ["php", "-S", f"127.0.0.1:{port}", "-t", DOKUWIKI]
    command += [
        "-d",
        f"auto_prepend_file={conf}/prepend.php",
        "-d",
        f"session.save_path={data_directory}/tmp",
    ]
    with (tmp_path / "log").open("w") as log, subprocess.Popen(command, stderr=log) as process:
        while process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}/"
        process.terminate()


@pytest.mark.process
def test_a_dokuwiki_is_read_behind_its_login(crawler, wiki, tmp_path, monkeypatch):
    form = build_login_form("doku.php?id=start&do=login")
    assert not crawler.run(wiki, login=form).error
    (result,) = crawler.collection.search("blue").results
    assert result.url == f"{wiki}doku.php?id=queens"
    pages = crawler.pages()
    assert len(pages) == 2
    assert not result.breadcrumbs, "DokuWiki's history trail is not a breadcrumb"
    assert "do=logout" not in (tmp_path / "log").read_text()
    assert not any(b"rd&" in path.read_bytes() for path in crawler.folder.glob("pages.sqlite*"))
    monkeypatch.setenv("WIKI_PASSWORD", "wrong")
    assert "does not accept" in crawler.run(wiki, login=form).error
    assert crawler.pages() == pages


class Portal:
    """A site whose sessions expire after 12 pages. `when_signed_out` then builds the reply."""

    rejection_reply = None

    def __init__(self, server, when_signed_out, action="/login"):
        self.server, self.when_signed_out, self.action = server, when_signed_out, action
        self.sessions, self.session_ids, self.attempt_count = {}, count(), 0
        server.fallback, server.validators = self.handle_request, False

    def build_form_reply(self):
        return Reply(FORM.format(action=self.action, csrf="c1"))

    def handle_request(self, path):
        headers = self.server.request_headers
        if headers["Content-Length"] not in (None, "0"):
            return self.handle_sign_in(dict(parse_qsl(self.server.request_body.decode())), headers)
        if path.startswith("/login"):
            return Reply(self.build_form_reply().body, headers={"Set-Cookie": "csrf=c1"})
        if not (path == "/" or path[1:].isdigit()):
            return Reply(status=404)
        session = (headers["Cookie"] or "").partition("session=")[2].partition(";")[0]
        if not self.sessions.get(session):
            return self.when_signed_out(self)
        self.sessions[session] -= 1
        body = f"<p>Minutes of meeting {path}.</p><a href=bye>Déconnexion</a>"
        links = [*(f"/{n}" for n in range(30)), "/x?logout=1", "/logout", "/5/delete"]
        page = build_html_reply(f"Page {path}", *links, body=body, head="<base href=/app/>")
        return Reply(page.body, content_type="text/html; charset=utf-8")

    def handle_sign_in(self, fields, headers):
        self.attempt_count += 1
        is_valid = fields == {"csrf": "c1", "u": "keeper", "p": PASSWORD, "go": "1"}
        if not (is_valid and "csrf=c1" in headers["Cookie"]):
            return self.rejection_reply or self.build_form_reply()
        self.sessions[session := str(next(self.session_ids))] = 12
        return Reply(status=303, headers={"Location": "/", "Set-Cookie": f"session={session}"})


@pytest.mark.parametrize(
    "when_signed_out",
    [
        lambda portal: build_redirect("/login?next=here", 302),
        Portal.build_form_reply,
        lambda portal: Reply(status=403),
        lambda portal: build_html_reply(
            "Members only", body="Please <a href=/login>sign in</a> to read this."
        ),
    ],
)
def test_an_expired_session_is_renewed_and_sign_out_links_are_skipped(
    crawler, server, when_signed_out
):
    portal = Portal(server, when_signed_out)
    assert not crawler.run(login=build_login_form("/login")).error
    assert {page.title for page in crawler.pages().values()} == {
        f"Page /{n}" for n in ["", *range(30)]
    }
    assert portal.attempt_count > 2
    assert not {"/app/bye", "/5/delete", "/logout", "/x?logout=1"} & set(server.requested)


@pytest.mark.parametrize("rejection_reply", [None, Reply("Wrong. <a href=/login>Try again</a>")])
def test_a_wrong_password_is_tried_once(crawler, server, monkeypatch, rejection_reply):
    portal = Portal(server, Portal.build_form_reply)
    portal.rejection_reply = rejection_reply
    monkeypatch.setenv("WIKI_PASSWORD", "wrong")
    assert "WIKI_PASSWORD" in crawler.run(login=build_login_form("/login")).error
    assert (portal.attempt_count, crawler.pages()) == (1, {})


def test_a_password_is_not_sent_to_another_server(crawler, server, other_server):
    Portal(server, Portal.build_form_reply, action=other_server.url)
    assert "would send the password" in crawler.run(login=build_login_form("/login")).error
    assert not other_server.log


def test_a_form_with_other_fields_is_described(crawler, server):
    Portal(server, Portal.build_form_reply)
    error = crawler.run(login=LoginForm("/login", {"user": "WIKI_USER"})).error
    assert "It has the fields q, csrf, u, p" in error


def test_cookies_are_kept_for_one_crawl(crawler, server):
    def handle_request(path):
        if path == "/" and not server.request_headers["Cookie"]:
            return Reply(status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})
        pages = {
            "/": build_html_reply("Home", "a"),
            "/a": build_html_reply(server.request_headers["Cookie"]),
        }
        return pages.get(path, Reply(status=404))

    server.fallback = handle_request
    for _ in range(2):
        server.log.clear()
        crawler.run()
        assert crawler.pages()["/a"].title == "seen=1"
        assert next(entry for entry in server.log if entry.path == "/").status == 302


@pytest.mark.parametrize("path", ["/doku.php?id=logout", "/wiki/Help:Log_out", "/wiki/sign-off"])
@pytest.mark.parametrize("has_login", [False, True])
def test_a_public_page_named_logout_is_fetched_without_credentials(
    crawler, server, path, has_login
):
    Portal(server, Portal.build_form_reply)
    actions = ["/doku.php?do=logout&id=start", "/wiki/Special:UserLogout"]
    server.routes = {
        "/": build_html_reply(
            "Home", *actions, "/account/logout", body=f'<a href="{path}">logout</a>'
        ),
        "/account/logout": build_redirect("/login"),
        path: build_html_reply("How to leave"),
    }
    settings = {"login": build_login_form("/login")} if has_login else {"auth_env": "WIKI_USER"}
    assert not crawler.run(**settings).error
    assert set(crawler.pages()) == {"/", path}
    assert crawler.get_logged_reasons("skipped") == dict.fromkeys(
        [*actions, "/account/logout"], "a sign-out link"
    )
    assert not set(actions) & set(server.requested)
    for exchange in server.log:
        if exchange.path in (path, "/account/logout"):
            assert not {"Cookie", "Authorization"} & set(exchange.headers.keys())
