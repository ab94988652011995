"""What a job costs, and how two cores scale, locally and on a two-node Ray cluster.

Ray probes outside addresses, so run this in a network of its own:
unshare --map-root-user --net --pid --mount-proc --kill-child python -m benchmarks.cluster
"""

import contextlib
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from connectx import assets
from connectx.cli.printing import duration, print_table
from connectx.games.boards import BoardGame
from connectx.jobs import Workers, core_count, jobs_on
from connectx.models.store import read_network
from connectx.training.labels import label_games
from connectx.training.selfplay import play_by_search

HOST, PORT, CLIENT_PORT = "127.0.0.1", 6379, 10001
JOBS, EMPTY_JOBS = 8, 300


@contextlib.contextmanager
def two_node_cluster() -> Iterator[tuple[str, str]]:
    """A core each. Gives its two addresses; it stops with the namespace."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit(__doc__)
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0"}
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex()
    start = [sys.executable, "-m", "ray.scripts.scripts", "start", f"--node-ip-address={HOST}"]
    start += ["--num-cpus=1", "--object-store-memory=100000000", "--disable-usage-stats"]
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        head = ["--head", f"--port={PORT}", "--include-dashboard=false", f"--temp-dir={home}"]
        head += [f"--ray-client-server-port={CLIENT_PORT}"]
        for node in (head, [f"--address={HOST}:{PORT}"]):
            subprocess.run(start + node, cwd=home, check=True, stdout=subprocess.DEVNULL)
        yield f"{HOST}:{PORT}", f"ray://{HOST}:{CLIENT_PORT}"


def seconds_for(workers: Workers, jobs: list[tuple], at_once: bool) -> float:
    started = time.perf_counter()
    running = (workers.start(*job) for job in jobs)
    for job in list(running) if at_once else running:
        job.result()
    return time.perf_counter() - started


def measure(name: str) -> list[str]:
    network = read_network(assets.WEIGHTS)
    game = BoardGame(network.shape)
    kinds = [
        [(label_games, network, 56, [seed]) for seed in range(JOBS)],
        [(play_by_search, game, network, 100, 24, [seed]) for seed in range(JOBS)],
    ]
    with Workers() as workers:
        row = [name]
        for jobs in kinds:
            seconds_for(workers, jobs[: 2 * core_count()], at_once=True)  # imports and compiling
            row.append(
                f"{seconds_for(workers, jobs, False) / seconds_for(workers, jobs, True):.2f}x"
            )
        for job in ((abs, 0), (bool, network)):
            row.append(duration(seconds_for(workers, [job] * EMPTY_JOBS, False) / EMPTY_JOBS))
    return row


def main() -> None:
    rows = [measure("Local")]
    with two_node_cluster() as (address, _), jobs_on(address):
        rows.append(measure("Ray"))
    print_table(["Workers", "Labelling", "Self-play", "Empty job", "With a network"], rows)


if __name__ == "__main__":
    main()
