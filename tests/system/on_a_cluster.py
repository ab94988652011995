"""What test_jobs.py runs inside its network namespace."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import connectx
from connectx.builders.book import build_book
from connectx.matches.arena import ArenaSettings, play_round_robin
from connectx.matches.players import load_player
from connectx.runtime.rules.board import board_shape
from connectx.system.formats import read_arrays
from connectx.system.jobs import Workers, jobs_on
from support.ray_cluster import two_node_cluster

BOARD = {"rows": 4, "columns": 4, "inarow": 3}


def seeded_results(name):
    players = [load_player("shipped"), load_player("random")]
    games = play_round_robin(players, ArenaSettings(games=4))
    results = {"arena": [game.moves for seating in games.values() for game in seating]}
    results["book"] = build_book(Path(name), board_shape(**BOARD), plies=4).values.tolist()
    for learner in ("distill", "alphazero"):
        settings = {"rounds": 2, "games": 5, "width": 8, "memory": 5000, "batch_size": 32}
        run = connectx.train(learner, run=f"{name}-{learner}", **BOARD, **settings)
        weights = read_arrays(run.folder / "network.npz", 1)
        results[learner] = {name: array.tobytes() for name, array in weights.items()}
    return results


def check_jobs(marker):
    def whereabouts(number):
        import ray

        if number == 3 and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), 9)
        time.sleep(0.5)
        return number, ray.get_runtime_context().get_node_id(), connectx.__file__

    with Workers() as workers:
        numbers, nodes, sources = zip(*workers.map(whereabouts, range(12)), strict=True)
        with pytest.raises(connectx.ConnectXError, match=r"^there is no run or model file x$"):
            workers.start(load_player, "x").result()
    assert (numbers, marker.exists()) == (tuple(range(12)), True)
    assert len(set(nodes)) == 2
    assert connectx.__file__ not in sources  # the nodes run the copy that was sent to them


with two_node_cluster() as (address, client_address):
    with jobs_on(address):
        check_jobs(Path("killed").absolute())
        on_the_cluster = seeded_results("far")
    with jobs_on(client_address), Workers() as workers:
        assert workers.start(connectx.solve, "3344").result().value == 1
    arena = [sys.executable, "-m", "connectx", "arena", "random", "random", "--cluster", address]
    stranger = os.environ | {"RAY_AUTH_TOKEN": "wrong"}
    refused = subprocess.run(arena, env=stranger, capture_output=True, text=True, timeout=60)
    assert "cannot join the cluster" in refused.stderr.splitlines()[-1], refused.stderr
assert on_the_cluster == seeded_results("near")
print("checked")
