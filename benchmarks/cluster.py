"""What a job costs, and how two cores scale, locally and on a two-node Ray cluster.

Ray probes outside addresses, so run this in a network of its own:
unshare --map-root-user --net --pid --mount-proc --kill-child python -m benchmarks.cluster
"""

import time

from connectx import assets
from connectx.cli.printing import print_table
from connectx.display import duration
from connectx.games.connectx import ConnectX
from connectx.models.store import read_network
from connectx.system.jobs import Workers, core_count, jobs_on
from connectx.training.data.labels import label_games
from connectx.training.data.selfplay import play_by_search
from support.ray_cluster import two_node_cluster

JOBS, EMPTY_JOBS = 8, 300


def seconds_for(workers: Workers, jobs: list[tuple], at_once: bool) -> float:
    started = time.perf_counter()
    running = (workers.start(*job) for job in jobs)
    for job in list(running) if at_once else running:
        job.result()
    return time.perf_counter() - started


def measure(name: str) -> list[str]:
    network = read_network(assets.WEIGHTS)
    game = ConnectX(network.shape)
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
