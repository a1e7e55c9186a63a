"""Runs Carrot2 with the jars and the JVM of a conda `apache-solr` environment."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class Carrot2:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdin and process.stdout
        self._requests, self._responses = process.stdin, process.stdout

    def cluster_documents(
        self, algorithm: str, query: str, documents: Sequence[dict[str, str]]
    ) -> tuple[list[dict[str, Any]], float]:
        """Return the clusters in Formicary's JSON format, and the seconds spent in the JVM."""
        texts = (
            " ".join(document[field].split())
            for document in documents
            for field in ("title", "snippet")
        )
        print(algorithm, query, *texts, sep="\t", file=self._requests, flush=True)
        nanoseconds, *fields = self._responses.readline().rstrip("\n").split("\t")
        clusters = [
            {
                "label": label,
                "members": [{"index": int(n), "membership": 1} for n in indices.split()],
            }
            for label, indices in zip(fields[::2], fields[1::2], strict=True)
        ]
        return clusters, int(nanoseconds) / 1e9


@contextmanager
def run_carrot2(solr: Path) -> Iterator[Carrot2]:
    jars = [str(next(solr.rglob(name))) for name in ("carrot2-core-*.jar", "hppc-*.jar")]
    source = Path(__file__).with_name("Carrot2.java")
    command = [solr / "bin" / "java", "--class-path", os.pathsep.join(jars), source]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, encoding="utf-8") as process:
        yield Carrot2(process)
