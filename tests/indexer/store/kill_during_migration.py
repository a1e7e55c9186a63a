"""Open the store at argv[1], and send this process SIGKILL before statement number argv[2]."""

import itertools
import os
import signal
import sys
from pathlib import Path

from indexer.store.database import Database


def main():
    execute, statement_indices = Database.execute_statement, itertools.count()

    def execute_or_kill(*arguments):
        if next(statement_indices) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)
        return execute(*arguments)

    Database.execute_statement = execute_or_kill
    Database(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
