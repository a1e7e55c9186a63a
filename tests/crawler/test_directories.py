import os
import shutil

import pytest

from crawler.settings import Site
from formicary import Formicary
from formicary.config import Config
from tests.pdfs import build_pdf
from tests.servers import fetch_url

FILES = {
    "index.html": b"<title>Intranet</title><p>Welcome, beekeepers.<script>alert(1)</script>",
    "Guides/Hives/smoker.md": b"---\ntitle: The smoker\n---\n## Lighting it\n\nUse *dry* hessian.",
    "Guides/Hives/Wax & 100% #1.TXT": "Café wax melts at 63 degrees.".encode(),
    "Reports/q1.pdf": build_pdf("Varroa counts fell.", title="First quarter"),
    "Reports/photo.jpg": b"\xff\xd8",
}


@pytest.fixture
def share(tmp_path):
    for name, content in FILES.items():
        (tmp_path / "share" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "share" / name).write_bytes(content)
    return tmp_path / "share"


def crawl_and_count_outcomes(collection):
    (report,) = collection.crawl()
    return report.added, report.changed, report.unchanged, report.removed


def search_titles(collection, query):
    return sorted(result.title for result in collection.search(query).results)


def test_subdirectories_become_breadcrumbs(collection, share):
    collection.crawl(str(share))
    (result,) = collection.search("hessian").results
    assert (result.title, list(result.breadcrumbs)) == ("The smoker", ["Guides", "Hives"])
    assert result.url == (share / "Guides/Hives/smoker.md").as_uri()
    assert search_titles(collection, "reports") == ["First quarter"]
    assert search_titles(collection, "café OR varroa OR welcome") == [
        "First quarter",
        "Intranet",
        "Wax & 100% #1.TXT",
    ]


def test_a_recrawl_detects_added_changed_and_removed_files(collection, share):
    collection.crawl(str(share))
    assert crawl_and_count_outcomes(collection) == (0, 0, 4, 0)
    before = (share / "index.html").stat()
    (share / "index.html").write_bytes(FILES["index.html"].replace(b"Welcome", b"Goodbye"))
    os.utime(share / "index.html", ns=(before.st_atime_ns, before.st_mtime_ns))  # as `cp -p` does
    (share / "Reports/q1.pdf").unlink()
    (share / os.fsdecode(b"caf\xe9.txt")).write_text("Propolis")
    assert crawl_and_count_outcomes(collection) == (1, 1, 2, 1)
    assert [collection.search(word).total for word in ("goodbye", "varroa", "propolis")] == [
        1,
        0,
        1,
    ]


def test_hidden_files_lock_files_and_external_symlinks_are_skipped(collection, share, tmp_path):
    (tmp_path / "outside").mkdir()
    (share / ".git").mkdir()
    for name in ("../outside/a.txt", ".notes.txt", ".git/b.txt", "~$draft.txt", ".~lock.c.txt#"):
        (share / name).write_text(f"confidential {name}")
    (share / "file.txt").symlink_to(tmp_path / "outside/a.txt")
    (share / "hidden.txt").symlink_to(".notes.txt")
    (share / "folder").symlink_to(tmp_path / "outside")
    (share / "loop").symlink_to(".")
    os.mkfifo(share / "pipe.txt")
    (report,) = collection.crawl(str(share))
    assert (report.added, search_titles(collection, "confidential")) == (4, [])


@pytest.mark.parametrize("is_mount_point_left", [True, False])
def test_an_unmounted_directory_is_an_outage(collection, share, tmp_path, is_mount_point_left):
    collection.crawl(str(share))
    share.rename(tmp_path / "away")
    if is_mount_point_left:
        share.mkdir()
    (report,) = collection.crawl()
    assert "Is it mounted?" in report.error
    assert search_titles(collection, "varroa") == ["First quarter"]
    (tmp_path / "away").replace(share)
    assert crawl_and_count_outcomes(collection) == (0, 0, 4, 0)


def test_removal_of_a_large_subdirectory_is_held(collection, share):
    for number in range(12):
        (share / f"Reports/{number}.txt").write_text(f"Inspection {number}")
    collection.crawl(str(share))
    shutil.rmtree(share / "Reports")
    assert crawl_and_count_outcomes(collection)[3] == 0
    assert collection.crawl(accept_removals=True)[0].removed == 13


def test_result_urls_use_base_url(tmp_path, share):
    site = Site(path=str(share), base_url="https://files.example/all", exclude=("^/Reports/",))
    collection = Formicary(tmp_path / "data", Config(sites=[site]))
    collection.crawl()
    assert [result.url for result in collection.search("wax OR varroa").results] == [
        "https://files.example/all/Guides/Hives/Wax%20%26%20100%25%20%231.TXT"
    ]


def test_files_are_private_until_made_public_and_open_as_downloads(share, tmp_path, run, serving):
    def fetch_file(url, token=""):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        response = fetch_url(url, headers=headers)
        return response.status, response.headers, response.body

    def find_result_url(server, query, token=""):
        response_text = fetch_file(f"{server.url}api/search?q={query}", token)[2].decode()
        assert str(tmp_path) not in response_text
        return response_text.partition('"url":"')[2].partition('"')[0]

    assert run("crawl", "./share").returncode == 0
    with serving(tmp_path) as server:
        token = server.signin.rpartition("=")[2]
        url = find_result_url(server, "welcome", token)
        assert not find_result_url(server, "welcome")
        assert fetch_file(url)[0] == 403
        status, headers, body = fetch_file(url, token)
        assert (status, body) == (200, FILES["index.html"])
        assert headers["Content-Type"] == "application/octet-stream"
        assert headers["Content-Disposition"].startswith("attachment")
        assert "sandbox" in headers["Content-Security-Policy"]
    (tmp_path / "config.yaml").write_text("sites:\n  - {path: share, public: true}")
    run("crawl")
    with serving(tmp_path) as server:
        assert (
            fetch_file(find_result_url(server, "wax"))[2] == FILES["Guides/Hives/Wax & 100% #1.TXT"]
        )
        url = find_result_url(server, "welcome")
        for path in ("Reports/photo.jpg", "../config.yaml", "%2e%2e/config.yaml", "Guides"):
            assert fetch_file(url.replace("index.html", path))[0] == 404
        (share / "index.html").unlink()
        (share / "index.html").symlink_to(tmp_path / "config.yaml")
        assert fetch_file(url)[0] == 404


def test_excluded_files_never_become_public(tmp_path, share):
    def open_collection(**settings):
        return Formicary(tmp_path / "data", Config(sites=[Site(path=str(share), **settings)]))

    (share / "latest.pdf").symlink_to("Reports/q1.pdf")
    open_collection(exclude=("^/Reports/",)).crawl()
    assert not open_collection().search("varroa").total
    (share / "latest.pdf").unlink()
    open_collection().crawl()
    assert open_collection().search("varroa").total
    assert not open_collection(exclude=("^/Reports/",), public=True).search("varroa").total


def test_noindex_is_obeyed_at_once(collection, share):
    for head in ("", "<meta name=robots content=noindex>"):
        for number in range(12):
            (share / f"{number}.html").write_text(f"{head}<p>Inspection {number}")
        (report,) = collection.crawl(str(share))
    assert (report.removed, report.held) == (12, 0)


def test_an_invalid_directory_is_not_stored_as_a_site(collection, share):
    for path in ("~nobody9/share", str(share / "index.html"), str(share / "none")):
        assert collection.crawl(path)[0].error
    assert collection.sites() == []


def test_markdown_keeps_link_lists_and_the_text_after_a_literal_tag(collection, share):
    prose = "Bees forage widely, and return before dusk to the hive that they left. " * 12
    (share / "a.md").write_text(f"{prose}\n\nUse a <script> tag.\n\n- [Zebra](z.md)\n\nFinis.")
    collection.crawl(str(share))
    assert collection.search("+script +zebra +finis").total == 1
