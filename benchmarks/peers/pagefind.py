"""A static site search: wget mirrors the pages, and Pagefind indexes the mirror."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

_WGET_SERVER_ERROR = 8  # wget's exit status if any URL returned an error response


def mirror_sites(directory: Path, seeds: Sequence[str]) -> None:
    # wget keeps to the seed's host but not to its port, hence the pattern.
    accept_pattern = f"^({'|'.join(map(re.escape, seeds))})"
    command = ["wget", "--no-config", "--quiet", "--no-proxy", "--recursive", "--level=inf"]
    command += ["--follow-tags=a", f"--accept-regex={accept_pattern}", "--max-redirect=0"]
    wget = subprocess.run([*command, f"--directory-prefix={directory}", *seeds])
    if wget.returncode != _WGET_SERVER_ERROR:
        wget.check_returncode()


def build_index(directory: Path) -> None:
    command = [sys.executable, "-m", "pagefind", "--site", str(directory)]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)


@contextmanager
def run_search(directory: Path, url: str, site: str) -> Iterator[Callable[[str], list[str]]]:
    """Index the mirror of `site` in `directory`, which is served at `url`.

    Yield a function that returns the URLs of a query's top ten results.
    """
    build_index(directory)
    script = (directory / "pagefind" / "pagefind.js").rename(directory / "pagefind.mjs")
    command = ["node", Path(__file__).with_name("pagefind_search.mjs"), script, f"{url}pagefind/"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as node:

        def search_top_ten(query: str) -> list[str]:
            assert node.stdout
            print(query, file=node.stdin, flush=True)
            return [site + path.lstrip("/") for path in json.loads(node.stdout.readline())]

        yield search_top_ten
