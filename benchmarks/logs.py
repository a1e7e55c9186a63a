"""Profiles a real log with RFC-MDE and NERF, and times a million lines against GoAccess."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import measure_process, print_table
from formicary import Formicary
from tests.weblogs.synthetic_logs import generate_log_lines, generate_sessions

SESSION_COUNT = 110_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path, help="a real access log")
    real_log = parser.parse_args().log
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for algorithm in ("rfc-mde", "nerf"):
            report = Formicary(directory).profiles([real_log], algorithm=algorithm)
            print_table(
                f"{algorithm} on {report.sessions:,} sessions",
                ["Sessions", "Core", "Intra", "Spurious", "Top URL", "Weight"],
                (
                    [
                        profile.size,
                        profile.core,
                        profile.intra_distance,
                        profile.spurious,
                        profile.urls[0].url,
                        profile.urls[0].weight,
                    ]
                    for profile in report.profiles
                ),
            )

        log_lines = list(
            generate_log_lines(
                (paths for _, paths in generate_sessions(SESSION_COUNT)), asset_count=1
            )
        )
        (directory / "big.log").write_text("".join(log_lines))
        commands = {
            "Formicary": [sys.executable, "-m", "formicary", "profiles", "big.log", "--json"],
            "GoAccess": ["goaccess", "big.log", "--log-format=COMBINED", "-o", "report.json"],
        }
        print_table(
            f"{len(log_lines):,} lines and {SESSION_COUNT:,} sessions",
            ["", "Seconds", "Peak MB"],
            ([name, *measure_process(command, directory)] for name, command in commands.items()),
        )


if __name__ == "__main__":
    main()
