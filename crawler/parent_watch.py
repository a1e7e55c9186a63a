"""Terminates a child process when its parent exits."""

import os
import sys
import threading


def exit_with_parent() -> None:
    """Start a thread that exits this process when stdin, a pipe from the parent, closes."""

    def wait_for_eof() -> None:
        # The pipe closes however the parent ends, even when it is killed.
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=wait_for_eof, daemon=True).start()
