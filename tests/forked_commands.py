"""Runs the command line in a process that is forked with its libraries already imported."""

import multiprocessing
import os
import sys

from crawler import launch
from formicary.cli import commands
from tests.plugins.in_process_crawl import run_in_thread

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        __name__,
        "crawler.spider",
        "formicary.collection",
        "formicary.writer",
        "indexer.index.build",
        "indexer.structure.derive",
        "scipy.sparse",
        "search.topics.build",
    ]
)


def run_command(working_directory, arguments):
    os.chdir(working_directory)
    launch.launch_job, sys.argv = run_in_thread, ["formicary", *arguments]
    commands.main()


def start_command(working_directory, arguments):
    process = CONTEXT.Process(target=run_command, args=(working_directory, arguments))
    process.start()
    return process
