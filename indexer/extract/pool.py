"""A pool of worker processes that extract documents under time and memory limits.

A small file can make a parser crash, loop forever or exhaust memory. That terminates only one
worker, which is replaced. Parsing is also most of a crawl's CPU time and holds the GIL, so threads
are not an alternative.
"""

import asyncio
import os
import signal
import socket
import subprocess
import sys
from typing import Self

from msgspec import msgpack

from indexer.extract.document import Document, Source, UnreadableError
from indexer.extract.worker import LENGTH_BYTES, Reply, Task, encode_frame
from indexer.util.errors import FormicaryError

# One crawler process cannot fetch fast enough to keep more workers busy.
MAX_WORKERS = 4


class ReadTimeoutError(UnreadableError):
    """Extraction timed out. The same source may succeed when the machine is less loaded."""


class ReaderPool:
    """An async context manager that distributes sources over worker processes.

    The workers start on entry, so that their imports overlap with the caller's start-up.
    """

    async def __aenter__(self) -> Self:
        self._workers = [_Worker() for _ in range(min(os.process_cpu_count() or 1, MAX_WORKERS))]
        self._idle_workers = asyncio.LifoQueue[_Worker]()
        for worker in self._workers:
            self._idle_workers.put_nowait(worker)
        return self

    async def __aexit__(self, *exception: object) -> None:
        for worker in self._workers:
            worker.stop_process()

    async def extract_document(self, source: Source, timeout: float) -> Document:
        """Extract the document in `source` in a worker process.

        Raise ReadTimeoutError after `timeout` seconds, UnreadableError if the source is invalid or
        the worker dies, and FormicaryError for an invalid selector.
        """
        worker = await self._idle_workers.get()
        try:
            reply = await worker.run_task(Task(source, timeout))
        except asyncio.IncompleteReadError, ConnectionError:
            if worker.restart_process() == -signal.SIGALRM:
                raise ReadTimeoutError(f"takes over {timeout:g} s to read") from None
            raise UnreadableError("damaged, or too large to read") from None
        except asyncio.CancelledError:
            worker.restart_process()  # otherwise its reply would be read as that of the next task
            raise
        finally:
            self._idle_workers.put_nowait(worker)
        if reply.document is None:
            raise (FormicaryError if reply.is_user_error else UnreadableError)(reply.error_message)
        return reply.document


class _Worker:
    """A worker process and the socket that connects to it."""

    _streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None

    def __init__(self) -> None:
        self._start_process()

    async def run_task(self, task: Task) -> Reply:
        self._streams = self._streams or await asyncio.open_unix_connection(sock=self._socket)
        reader, writer = self._streams
        writer.write(encode_frame(task))
        length = int.from_bytes(await reader.readexactly(LENGTH_BYTES))
        return msgpack.decode(await reader.readexactly(length), type=Reply)

    def restart_process(self) -> int:
        """Replace the process with a new one, and return the old one's exit status."""
        exit_status = self.stop_process()
        self._start_process()
        return exit_status

    def stop_process(self) -> int:
        """Kill the process, and return its exit status."""
        (self._streams[1] if self._streams else self._socket).close()
        self._process.kill()
        return self._process.wait()

    def _start_process(self) -> None:
        self._socket, child_socket = socket.socketpair()
        self._streams = None
        with child_socket:
            # -P prevents a package in the working directory from shadowing Formicary's.
            command = [sys.executable, "-P", "-m", "indexer.extract.worker"]
            self._process = subprocess.Popen(
                command,
                stdin=child_socket.fileno(),
                stdout=subprocess.DEVNULL,
            )
