"""Measures how often a page's derived parent matches the one in the manual's own outline."""

import argparse
from pathlib import Path
from urllib.parse import unquote

from benchmarks.corpus import load_crawled_pages
from benchmarks.harness import print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gold", type=Path, help="a directory with NAME/outline.tsv for each manual")
    parser.add_argument("crawled", type=Path, help="a directory with NAME/data for each manual")
    options = parser.parse_args()
    outlines = sorted(options.gold.glob("*/outline.tsv"))
    rows = (_score_outline(file, options.crawled / file.parent.name / "data") for file in outlines)
    print_table("Pages with a parent", ["", "Pages", "Right", "None", "Wrong", "Not crawled"], rows)


def _score_outline(outline: Path, data: Path) -> list[object]:
    rows = (line.split("\t") for line in outline.read_text(encoding="utf-8").splitlines())
    expected = {page: parent for page, parent, _ in rows if parent}
    actual = {
        _get_relative_path(page.id, page.site): page.placement.parent
        and _get_relative_path(page.placement.parent, page.site)
        for page in load_crawled_pages(data)
    }
    correct_count = sum(actual.get(page) == parent for page, parent in expected.items())
    no_parent_count = sum(actual.get(page) == "" for page in expected)
    missing_count = len(expected.keys() - actual.keys())
    wrong_count = len(expected) - correct_count - no_parent_count - missing_count
    return [
        outline.parent.name,
        len(expected),
        correct_count,
        no_parent_count,
        wrong_count,
        missing_count,
    ]


def _get_relative_path(url: str, site: str) -> str:
    path = unquote(url.removeprefix(site))
    return f"{path}index.html" if path[-1:] in ("", "/") else path


if __name__ == "__main__":
    main()
