"""A Ray cluster of two nodes. Ray probes outside addresses, so it needs a network of its own."""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator

HOST, PORT, CLIENT_PORT = "127.0.0.1", 6379, 10001
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


@contextlib.contextmanager
def two_node_cluster() -> Iterator[tuple[str, str]]:
    """A core each. Gives its two addresses; it stops with the namespace."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit(f"run this under: {' '.join(ISOLATED)}")
    # With gRPC's fork handlers on, the server that Ray starts for a client can die at birth.
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "GRPC_ENABLE_FORK_SUPPORT": "0"}
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()
    start = [sys.executable, "-m", "ray.scripts.scripts", "start", f"--node-ip-address={HOST}"]
    start += ["--num-cpus=1", "--object-store-memory=100000000", "--disable-usage-stats"]
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        head = ["--head", f"--port={PORT}", "--include-dashboard=false", f"--temp-dir={home}"]
        head += [f"--ray-client-server-port={CLIENT_PORT}"]
        for node in (head, [f"--address={HOST}:{PORT}"]):
            subprocess.run(start + node, cwd=home, check=True, stdout=subprocess.DEVNULL)
        yield f"{HOST}:{PORT}", f"ray://{HOST}:{CLIENT_PORT}"
