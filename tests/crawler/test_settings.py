import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from crawler.settings import Site


@pytest.mark.parametrize(
    ("user_input", "url", "delay"),
    [
        ("Example.org", "https://example.org/", 0.5),
        (" example.org/Docs/#top ", "https://example.org/Docs/", 0.5),
        ("http://example.org", "http://example.org/", 0.5),
        ("wiki:8080", "http://wiki:8080/", 0.5),
        ("localhost:8000/a", "http://localhost:8000/a", 0),
        ("[::1]", "http://[::1]/", 0),
    ],
)
def test_seed_url_is_normalized_and_sets_the_default_delay(user_input, url, delay):
    assert (Site(user_input).url, Site(user_input).delay_seconds) == (url, delay)


@pytest.mark.parametrize(
    "invalid_settings",
    [
        {"url": ""},
        {"url": "ftp://example.org/"},
        {"path": "/docs"},  # as well as a url,
        {"url": "two words"},
        {"url": "http://[oops"},
        {"url": "me:secret@example.org"},
        {"recrawl": "daily"},
        {"delay": -1},
        {"exclude": ["("]},
        {"dealy": 1},
    ],
)
def test_invalid_settings_are_rejected(invalid_settings):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert({"url": "example.org", **invalid_settings}, Site)


def test_recrawl_interval_is_parsed():
    intervals = [
        Site("example.org", interval).recrawl_seconds for interval in ("90s", "2h", "never")
    ]
    assert intervals == [90, 7200, None]


def test_every_setting_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text(encoding="utf-8")
    assert [name for name in Site.__struct_fields__ if f"| `{name}` |" not in manual] == []


@pytest.mark.process
def test_starting_a_crawl_imports_nothing_heavy():
    check = "import sys, crawler.launch; sys.exit(bool({'scrapy', 'numpy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", check], check=True)
