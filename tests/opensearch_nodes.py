"""Real OpenSearch nodes on loopback, from a conda environment. Run it to get one on port 9200."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.request import urlopen

ENVIRONMENT = Path(os.environ.get("OPENSEARCH_ENV", "/var/tmp/formicary-opensearch"))
HOME = ENVIRONMENT / "libexec" / "opensearch"
# A node starts several times faster without the other modules, the launcher script's helper JVMs,
# and the optimizing compiler.
MODULES = ("analysis-common", "lang-painless", "reindex", "transport-netty4")
FAST_STARTUP_OPTIONS = ("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def find_free_ports(count):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


@contextmanager
def start_cluster(ports, java_options=FAST_STARTUP_OPTIONS):
    """A node for each HTTP port, each with a `url` and a `process`. The first is the manager."""
    transports = find_free_ports(len(ports))
    with ExitStack() as stack:
        nodes = [
            stack.enter_context(_start_node(port, transport, transports[0], java_options))
            for port, transport in zip(ports, transports, strict=True)
        ]
        for _ in range(900):
            with suppress(OSError):
                for node in nodes:
                    urlopen(f"{node.url}/_cluster/health?wait_for_nodes={len(nodes)}").close()
                break
            if failed := [node for node in nodes if node.process.poll() is not None]:
                raise RuntimeError(failed[0].log.read_text()[-3000:])
            time.sleep(0.2)
        yield nodes


@contextmanager
def _start_node(port, transport, manager_transport, java_options):
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        config = shutil.copytree(HOME / "config", directory / "config")
        for module in MODULES:
            shutil.copytree(HOME / "modules" / module, directory / "modules" / module)
        for name in ("bin", "lib", "plugins"):
            (directory / name).symlink_to(HOME / name)
        (config / "opensearch.yml").write_text(
            f"""
            node.name: node-{transport}
            node.roles: [data{", cluster_manager" if transport == manager_transport else ""}]
            network.host: 127.0.0.1
            http.port: {port}
            transport.port: {transport}
            discovery.seed_hosts: ["127.0.0.1:{manager_transport}"]
            cluster.initial_cluster_manager_nodes: [node-{manager_transport}]
            cluster.routing.allocation.disk.threshold_enabled: false
            path.data: {directory / "data"}
            path.logs: {directory / "logs"}
            path.repo: {directory / "snapshots"}
            """
        )
        # OpenSearch refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        for path in (directory, *directory.rglob("*")) if user else ():
            shutil.chown(path, user)
        command = [
            ENVIRONMENT / "lib" / "jvm" / "bin" / "java",
            *java_options,
            f"-Dopensearch.path.home={directory}",
            f"-Dopensearch.path.conf={config}",
            "-Dopensearch.distribution.type=tar",
            f"-Djava.io.tmpdir={directory}",
            f"-javaagent:{HOME}/agent/opensearch-agent.jar",
            f"--class-path={HOME}/lib/*",
            "org.opensearch.bootstrap.OpenSearch",
        ]
        log = directory / "output"
        with (
            log.open("w") as output,
            subprocess.Popen(
                command,
                user=user,
                cwd=directory,
                stdout=output,
                stderr=output,
            ) as process,
        ):
            try:
                yield SimpleNamespace(url=f"http://127.0.0.1:{port}", process=process, log=log)
            finally:
                process.kill()


if __name__ == "__main__":
    with start_cluster([9200], ["-Xmx2g"]) as (node,), suppress(KeyboardInterrupt):
        print(f"OpenSearch is at {node.url}. Ctrl-C stops it and deletes its data.")
        node.process.wait()
