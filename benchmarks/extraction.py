"""Measures main-text extraction: F1 on articles, and lost blocks in documentation.

    python -m benchmarks.extraction ARTICLES [DOCUMENTATION ...]

ARTICLES is Scrapinghub's article-extraction-benchmark: `ground-truth.json` and `pages/*.html.gz`.
Each DOCUMENTATION is a directory of HTML files.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import lxml.html

from indexer.extract.document import Source
from indexer.extract.registry import extract_document

SHINGLE_WORDS = 4
# The innermost parts of code samples, tables and definition lists, outside of navigation.
REFERENCE_BLOCKS = (
    "(//pre | //td | //th | //dt | //dd)[not(.//pre | .//table | .//dl | .//script | .//svg)]"
    "[not(ancestor::nav | ancestor::*[@role='navigation' or starts-with(@class, 'nav')])]"
)


def extract_main_text(html: str) -> str:
    return extract_document(
        Source(html.encode(), "text/html; charset=utf-8", "https://example.org/")
    ).text


def count_shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    starts = range(max(len(words) - SHINGLE_WORDS + 1, 1) if words else 0)
    return Counter(tuple(words[start : start + SHINGLE_WORDS]) for start in starts)


def score_articles(directory: Path) -> None:
    precisions, recalls, seconds = [], [], 0.0
    truths = json.loads((directory / "ground-truth.json").read_bytes())
    for name, truth in truths.items():
        html = gzip.decompress((directory / "pages" / f"{name}.html.gz").read_bytes()).decode()
        started = time.perf_counter()
        text = extract_main_text(html)
        seconds += time.perf_counter() - started
        actual, expected = count_shingles(text), count_shingles(truth["articleBody"])
        overlap = (actual & expected).total()
        precisions.append(overlap / max(actual.total(), 1))
        recalls.append(overlap / max(expected.total(), 1))
    precision, recall = fmean(precisions), fmean(recalls)
    print(
        f"{len(truths)} articles: F1 {2 * precision * recall / (precision + recall):.3f}, "
        f"precision {precision:.3f}, recall {recall:.3f}, {len(truths) / seconds:.0f} pages/s"
    )


def strip_non_word_characters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def count_losses(directory: Path) -> None:
    """Print how many `REFERENCE_BLOCKS` under `directory` are missing from the extracted text."""
    block_count, lost = 0, []
    for path in sorted(directory.rglob("*.html")):
        html = path.read_text(encoding="utf-8", errors="replace")
        text = strip_non_word_characters(extract_main_text(html))
        page = lxml.html.fromstring(html.encode(), parser=lxml.html.HTMLParser(encoding="utf-8"))
        for block in page.xpath(REFERENCE_BLOCKS):
            block_count += 1
            if strip_non_word_characters(block.text_content()) not in text:
                lost.append(f"{path.name}: <{block.tag}> {block.text_content().strip()[:60]!r}")
    print(f"{directory}: {len(lost)} of {block_count} code samples, cells and definitions lost")
    for example in lost[:: len(lost) // 5 + 1]:
        print(f"    {example}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("documentation", type=Path, nargs="*")
    arguments = parser.parse_args()
    score_articles(arguments.articles)
    for directory in arguments.documentation:
        count_losses(directory)


if __name__ == "__main__":
    main()
