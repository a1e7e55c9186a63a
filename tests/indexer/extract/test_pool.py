import asyncio
import subprocess
import sys

import pytest

from indexer.extract.document import Source, UnreadableError
from indexer.extract.pool import MAX_WORKERS, ReaderPool

pytestmark = pytest.mark.process

TIMEOUT_SECONDS = 30
SLOW_SOURCE = Source(b"<x-y><p>" * 300_000, "text/html")
POOL_PROGRAM = """
import asyncio
from indexer.extract.pool import ReaderPool

async def main():
    async with ReaderPool():
        print(flush=True)
        input()

asyncio.run(main())
"""


def test_pool_stays_usable_after_timeouts():
    async def read_all():
        async with ReaderPool() as pool:
            for _ in range(MAX_WORKERS + 1):
                with pytest.raises(UnreadableError, match=r"takes over 0\.01 s"):
                    await pool.extract_document(SLOW_SOURCE, timeout=0.01)
            return await pool.extract_document(Source(b"<p>Fine", "text/html"), TIMEOUT_SECONDS)

    assert asyncio.run(read_all()).text == "Fine"


def test_workers_exit_when_the_parent_is_killed():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", POOL_PROGRAM], **pipes) as crawler:
        assert crawler.stdout.readline()
        crawler.kill()
        # The workers inherit its stderr, which reaches EOF only when all of them have exited.
        crawler.communicate(timeout=TIMEOUT_SECONDS)
