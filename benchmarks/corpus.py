"""Generates synthetic records and queries from the text of crawled pages."""

import random
import re
from pathlib import Path

from indexer.analysis.languages import get_stop_words
from indexer.page import Page
from indexer.store.pages import PageStore

QUERY_KINDS = ("plain", "required", "phrase")


def load_crawled_pages(data_directory: Path) -> list[Page]:
    with PageStore(data_directory / "pages.sqlite") as store:
        return list(store.iter_pages(store.list_fingerprints()))


def generate_records(pages: list[Page], count: int, seed: int = 0) -> list[dict[str, str]]:
    """Return `count` records, each made of a random section and an excerpt of a random page."""
    rng = random.Random(seed)
    texts = [page.text.split("\n") for page in pages]
    sections = [
        (text, section.line)
        for page, text in zip(pages, texts, strict=True)
        for section in page.sections
    ]

    def extract_excerpt(lines: list[str], start_line: int, max_characters: float) -> str:
        return "\n".join(lines[start_line : start_line + 200])[: int(max_characters)].rpartition(
            " "
        )[0]

    records = []
    for number in range(count):
        (lines, heading), (other_lines, start) = rng.choices(sections, k=2)
        size = min(rng.lognormvariate(7.2, 0.7), 20_000)
        section_text = extract_excerpt(lines, heading + 1, 0.7 * size)
        other_text = extract_excerpt(other_lines, start + 1, 0.3 * size)
        text = f"{section_text}\n{other_text}"
        records.append({"id": str(number), "title": lines[heading][:120], "text": text})
    return records


def generate_queries(
    records: list[dict[str, str]], kind: str, count: int, seed: int = 1
) -> list[str]:
    """Return `count` distinct queries of `kind`, one of `QUERY_KINDS`.

    They are sampled from word sequences in `records`, so that term frequencies are realistic.
    """
    rng, unique_queries = random.Random(seed), {}
    while len(unique_queries) < count:
        record = rng.choice(records)
        runs = re.findall(r"\b[a-z]{2,}(?: [a-z]{2,}){3}\b", record["text"].lower())
        run = rng.choice(runs).split() if runs else []
        content = [word for word in run if word not in get_stop_words("en")]
        if len(content) >= 2:
            query_by_kind = {
                "plain": " ".join(content[: rng.randint(1, 4)]),
                "required": " ".join(f"+{word}" for word in content[: rng.randint(2, 3)]),
                "phrase": f'"{" ".join(run[run.index(content[0]) :][: rng.randint(2, 3)])}"',
            }
            unique_queries[query_by_kind[kind]] = None
    return list(unique_queries)
