import subprocess
import sys

import pytest

from formicary.packages import PACKAGE_NAMES

pytestmark = pytest.mark.process

SCRIPT = """
from formicary import Formicary

collection = Formicary("data")
collection.add([{"text": "Ants build nests."}])
print(collection.search("ants").total)
"""


def run_script(path):
    path.write_text(SCRIPT)
    command = [sys.executable, path.name]
    return subprocess.run(command, cwd=path.parent, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["search", "indexer"])
def test_a_script_may_have_the_name_of_a_package(tmp_path, name):
    result = run_script(tmp_path / f"{name}.py")
    assert (result.stdout, result.stderr) == ("1\n", "")


@pytest.mark.parametrize("name", PACKAGE_NAMES)
def test_a_module_that_shadows_a_package_is_reported_and_not_executed(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("print('executed')")
    result = run_script(tmp_path / "main.py")
    assert f"{tmp_path / name}.py shadows Formicary's `{name}` package" in result.stderr
    assert result.stdout == ""
