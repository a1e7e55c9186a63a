"""Adds the `process` and `browser` markers, and fails a test that starts a process without one."""

import sys

import pytest

FIXTURE_MARKERS = {
    "browser": "browser",
    "crawler_subprocess": "process",
    "opensearch": "process",
    "run_subprocess": "process",
    "serving": "process",
}

# Libraries run these to describe their environment.
LIBRARY_PROBES = ("git", "uname")

started_commands = []


def record_command(event, arguments):
    if event == "subprocess.Popen" and arguments[0] not in LIBRARY_PROBES:
        started_commands.append(arguments[1])


sys.addaudithook(record_command)


@pytest.hookimpl(tryfirst=True)  # Runs before `-m` deselects tests.
def pytest_collection_modifyitems(items):
    for item in items:
        for fixture_name in FIXTURE_MARKERS.keys() & item.fixturenames:
            item.add_marker(FIXTURE_MARKERS[fixture_name])
        # One worker runs all tests of a group, so that their fixtures are set up only once.
        group = "opensearch" if "opensearch" in item.nodeid else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(autouse=True)
def check_marker(request):
    started_commands.clear()
    yield
    if not any(map(request.node.get_closest_marker, ("process", "browser"))):
        assert not started_commands, "A test that starts a process needs the `process` marker."
