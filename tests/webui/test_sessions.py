import pytest
from bs4 import BeautifulSoup

from formicary import Formicary
from formicary.web_backend import WebBackend
from webui.access import AccessControl
from webui.app import create_app

TOKEN = "admin-token"


@pytest.mark.parametrize("token", [TOKEN, "reader-token"])
def test_a_session_cookie_is_refused_after_sign_out(tmp_path, monkeypatch, token):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "share").mkdir()
    (tmp_path / "share" / "a.txt").write_text("otter")
    Formicary("data").crawl("./share")
    app = create_app(
        WebBackend(None, tmp_path), AccessControl(TOKEN, [], 0, tmp_path, "reader-token")
    )
    browser, other_browser, replayer = (app.test_client() for _ in range(3))
    for client in (browser, other_browser):
        client.post("/signin", data={"token": token})
    replayer.set_cookie("formicary-0", browser.get_cookie("formicary-0").value)
    assert replayer.get("/api/search?q=otter").status_code == 200
    form = BeautifulSoup(browser.get("/?q=otter").text, "lxml").select_one("[name=csrf]")
    browser.post("/signout", data={"csrf": form["value"]})
    statuses = [
        client.get("/api/search?q=otter").status_code for client in (replayer, other_browser)
    ]
    assert statuses == [403, 200]
