"""Checks the robots.txt and sitemap readers against public cases.

    python -m benchmarks.robots_and_sitemaps DATA

DATA holds `robots/cases.json`, made from Google's robotstxt-spec-test, and `sitemaps/`.
"""

import argparse
import base64
import json
from pathlib import Path

from crawler.discovery import sitemaps
from crawler.fetch.robots import RobotsRules


def check_robots(path: Path) -> None:
    checked_count, disagreements = 0, []
    for case in json.loads(path.read_bytes()):
        body = base64.b64decode(case["robotstxt_base64"])
        for expected in case["expectations"]:
            if expected["type"] == "GOOGLE_SPECIFIC":
                continue
            checked_count += 1
            allowed = (
                RobotsRules(body, expected["useragent"]).get_rejection_reason(expected["url"])
                is None
            )
            if allowed != expected["allowed"]:
                disagreements.append(f"{case['id']}: {expected['url']} allowed={allowed}")
    print(f"robots.txt: {checked_count - len(disagreements)} of {checked_count} expectations met")
    for disagreement in disagreements:
        print(f"    {disagreement}")


def list_sitemaps(directory: Path) -> None:
    for path in sorted(directory.iterdir()):
        sitemap = sitemaps.parse_sitemap(path.read_bytes())
        print(f"{path.name}: {len(sitemap.pages)} pages, {len(sitemap.sitemaps)} sitemaps")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    check_robots(data / "robots" / "cases.json")
    list_sitemaps(data / "sitemaps")


if __name__ == "__main__":
    main()
