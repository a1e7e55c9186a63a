"""Measures the throughput and peak memory of crawling a directory, a rendered and a large site."""

import argparse
import shutil
import tempfile
from html import escape
from itertools import cycle
from pathlib import Path

import docx
import yaml

from benchmarks.corpus import generate_records, load_crawled_pages
from benchmarks.harness import FORMICARY_COMMAND, measure_process_tree, print_table
from benchmarks.peers.nginx import run_nginx
from formicary import Formicary
from tests.pdfs import build_pdf

FILE_COUNT, ROUTE_COUNT = 10_000, 200
EXTENSIONS = ["html"] * 3 + ["md"] * 3 + ["txt"] * 2 + ["pdf", "docx"]
DOCSIFY_INDEX_HTML = """<meta charset="utf-8"><div id="app"></div>
<script>window.$docsify = {loadSidebar: true}</script><script src="docsify.min.js"></script>"""
type Records = list[dict[str, str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a data directory of crawled sites")
    parser.add_argument("docsify", type=Path, help="docsify.min.js")
    parser.add_argument("large", type=Path, help="a directory with a very large site")
    options = parser.parse_args()
    records = generate_records(load_crawled_pages(options.data), FILE_COUNT)
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        files_directory, app = _write_files(root / "share", records), root / "app"
        _write_docsify_site(app, records[:ROUTE_COUNT], options.docsify)
        with run_nginx(root / "nginx", {"app": app, "large": options.large}) as server:
            rows = [
                ["A directory", *_measure_crawl(root / "a", path=str(files_directory))],
                ["The same, unchanged", *_measure_crawl(root / "a", path=str(files_directory))],
                ["docsify", *_measure_crawl(root / "b", url=server.urls["app"], render=True)],
                ["A large site", *_measure_crawl(root / "c", url=server.urls["large"])],
            ]
    print_table("From address to searchable", ["", "Pages", "Seconds", "Pages/s", "Peak MB"], rows)


def _measure_crawl(directory: Path, **site: object) -> list[object]:
    directory.mkdir(exist_ok=True)
    (directory / "config.yaml").write_text(yaml.safe_dump({"sites": [site]}))
    seconds, megabytes = measure_process_tree([*FORMICARY_COMMAND, "crawl"], directory)
    pages = Formicary(directory / "data").status().pages
    return [f"{pages:,}", seconds, pages / seconds, megabytes]


def _write_files(root: Path, records: Records) -> Path:
    for number, (record, extension) in enumerate(zip(records, cycle(EXTENSIONS))):
        path = root / f"team {number % 13}" / f"project {number % 17}" / f"{number}.{extension}"
        path.parent.mkdir(parents=True, exist_ok=True)
        title, lines = record["title"], record["text"].split("\n")
        if extension == "docx":
            file = docx.Document()
            for line in (title, *lines):
                file.add_paragraph("".join(filter(str.isprintable, line)))
            file.save(str(path))
        elif extension == "pdf":
            words = [word for word in record["text"].split() if word.isalnum()]
            path.write_bytes(build_pdf(*(" ".join(words[n : n + 12]) for n in range(0, 360, 12))))
        elif extension == "html":
            path.write_text(f"<title>{escape(title)}</title><p>" + "<p>".join(map(escape, lines)))
        else:
            path.write_text(_format_markdown(record))
    return root


def _write_docsify_site(root: Path, records: Records, script: Path) -> None:
    root.mkdir()
    shutil.copy(script, root)
    (root / "index.html").write_text(DOCSIFY_INDEX_HTML)
    (root / "README.md").write_text("# Home")
    (root / "_sidebar.md").write_text(
        "".join(f"- [{record['id']}]({record['id']}.md)\n" for record in records)
    )
    for record in records:
        (root / f"{record['id']}.md").write_text(_format_markdown(record))


def _format_markdown(record: dict[str, str]) -> str:
    return escape(f"# {record['title']}\n{record['text']}", quote=False).replace("\n", "\n\n")


if __name__ == "__main__":
    main()
