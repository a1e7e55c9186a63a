"""Runs Solr with its Carrot2 module, from a conda `apache-solr` environment."""

import json
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

_SCHEMA = """<schema name="pages" version="1.7">
  <uniqueKey>id</uniqueKey>
  <fieldType name="string" class="solr.StrField"/>
  <fieldType name="english" class="solr.TextField"><analyzer>
    <tokenizer name="standard"/><filter name="lowercase"/><filter name="porterStem"/>
  </analyzer></fieldType>
  <field name="id" type="string"/>
  <field name="title" type="english"/>
  <field name="text" type="english" storeOffsetsWithPositions="true"/>
</schema>"""
_ENGINE = """<lst name="engine">
  <str name="name">{0}</str><str name="clustering.algorithm">{0}</str>
  <str name="clustering.fields">title, text</str>
  <bool name="clustering.preferQueryContext">true</bool>
</lst>"""
# This configuration declares no caches, so Solr uses none.
_CONFIG = f"""<config>
  <luceneMatchVersion>10.0</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <searchComponent name="clustering" class="org.apache.solr.handler.clustering.ClusteringComponent">
    {_ENGINE.format("Lingo")}{_ENGINE.format("STC")}
  </searchComponent>
  <requestHandler name="/select" class="solr.SearchHandler">
    <arr name="last-components"><str>clustering</str></arr>
  </requestHandler>
</config>"""


def build_search_path(query: str, algorithm: str) -> str:
    """Return the request path for 100 results with snippets, clusters and labels."""
    arguments = {"q": query, "defType": "edismax", "qf": "title text", "rows": 100}
    arguments |= {"fl": "id,title,score", "hl": "true", "hl.fl": "text", "clustering": "true"}
    return f"solr/pages/select?{urlencode(arguments | {'clustering.engine': algorithm})}"


@contextmanager
def run_solr(environment: Path, directory: Path, records: list[dict[str, str]]) -> Iterator[str]:
    """Start Solr in `directory`, index `records`, and yield its URL."""
    (directory / "pages" / "conf").mkdir(parents=True)
    (directory / "pages" / "core.properties").write_text("name=pages")
    (directory / "pages" / "conf" / "schema.xml").write_text(_SCHEMA)
    (directory / "pages" / "conf" / "solrconfig.xml").write_text(_CONFIG)
    shutil.copy(next(environment.rglob("server/solr/solr.xml")), directory)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    variables = os.environ | {
        "SOLR_JAVA_HOME": str(environment / "lib" / "jvm"),
        "SOLR_MODULES": "clustering",
        "SOLR_LOGS_DIR": str(directory),
        "SOLR_PID_DIR": str(directory),
        "SOLR_LOG_LEVEL": "WARN",
        "SOLR_HEAP": "2g",
    }
    command = [environment / "bin" / "solr", "start", "--foreground", "--user-managed", "--force"]
    command += ["--solr-home", directory, "--port", port]
    popen_options = {"stdout": subprocess.DEVNULL, "start_new_session": True}
    with subprocess.Popen(command, env=variables, **popen_options) as process:
        try:
            url, headers = f"http://127.0.0.1:{port}/", {"Content-Type": "application/json"}
            _wait_for_core(url)
            body = json.dumps(records).encode()
            urlopen(Request(f"{url}solr/pages/update?commit=true", body, headers)).close()
            yield url
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def _wait_for_core(url: str) -> None:
    for _ in range(60):
        try:
            return urlopen(f"{url}solr/pages/select?q=*:*").close()
        except URLError as error:
            last_error = error.read() if isinstance(error, HTTPError) else str(error).encode()
            time.sleep(0.5)
    raise RuntimeError(f"Solr did not load its core: {last_error[:1000]!r}")
