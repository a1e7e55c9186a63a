"""Converts files with headless LibreOffice."""

import atexit
import shutil
import subprocess
import tempfile
from functools import cache

EXECUTABLE = shutil.which("soffice")


@cache
def get_profile_directory():
    """Return a per-process profile directory, as a profile is locked and is slow to create."""
    directory = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, directory)
    return directory


def convert_files(paths, extension, output_directory):
    """Convert `paths` to the format of `extension`, and return the paths of the new files."""
    options = [f"-env:UserInstallation=file://{get_profile_directory()}", "--headless"]
    command = [
        EXECUTABLE,
        "--convert-to",
        extension,
        *options,
        "--outdir",
        output_directory,
        *paths,
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    return [output_directory / f"{path.stem}.{extension}" for path in paths]
