"""The reader pool's worker process. It receives tasks on its standard input, a socket."""

import gc
import resource
import signal
import socket
import sys

import msgspec

from indexer.extract.document import Document, Source, UnreadableError
from indexer.util.errors import FormicaryError

MAX_MEMORY_BYTES = 1 << 30
LENGTH_BYTES = 4


class Task(msgspec.Struct, frozen=True):
    source: Source
    timeout_seconds: float


class Reply(msgspec.Struct, frozen=True):
    """The extracted `document`, or else an `error_message`.

    `is_user_error` is true if the configuration caused the error, and false if the source did.
    """

    document: Document | None = None
    error_message: str = ""
    is_user_error: bool = False


def encode_frame(message: Task | Reply) -> bytes:
    """Serialize `message` as MessagePack, prefixed with its length."""
    encoded = msgspec.msgpack.encode(message)
    return len(encoded).to_bytes(LENGTH_BYTES) + encoded


def main() -> None:
    # Imported here, as the parent process imports this module and does not need the parsers.
    from indexer.extract.registry import extract_document

    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    # Each page allocates thousands of short-lived nodes, which would trigger garbage collection.
    gc.set_threshold(50_000)
    gc.freeze()
    with (
        socket.socket(fileno=sys.stdin.fileno()) as connection,
        connection.makefile("rb") as task_stream,
    ):
        # The socket reaches EOF when the parent exits, even if the parent is killed.
        while length := int.from_bytes(task_stream.read(LENGTH_BYTES)):
            task = msgspec.msgpack.decode(task_stream.read(length), type=Task)
            # SIGALRM has no handler, so it terminates the process even inside native code.
            signal.setitimer(signal.ITIMER_REAL, task.timeout_seconds)
            try:
                reply = encode_frame(Reply(extract_document(task.source)))
            except (UnreadableError, FormicaryError) as error:
                reply = encode_frame(Reply(None, str(error), isinstance(error, FormicaryError)))
            signal.setitimer(signal.ITIMER_REAL, 0)
            connection.sendall(reply)


if __name__ == "__main__":
    main()
