import threading

import pytest

import connectx
from connectx.analysis import team
from connectx.analysis.team import Team, with_threads
from connectx.oracle import compiled_solver, shared_solver
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import Limit
from support.bitbully_peer import peer_scores
from tests.helpers import random_position


def test_a_team_scores_as_bitbully_does(monkeypatch):
    monkeypatch.setattr(team, "SOLO_NODES", 0)
    solver = Team(compiled_solver(LADDER, book=False), 3)
    for seed in range(30):
        position, moves = random_position(LADDER, 11 + seed % 5, seed)
        assert solver.score(position) == max(peer_scores(moves).values()), moves
    assert all(helper.nodes > 10_000 for helper in solver.helpers)


def test_helpers_stop_with_a_search_that_is_cut_short():
    solver, threads = Team(compiled_solver(LADDER, book=False), 2), threading.active_count()
    with pytest.raises(TimeoutError):
        solver.value(Position(LADDER), Limit(nodes=3 * team.SOLO_NODES))
    assert solver.helpers[0].nodes
    assert threading.active_count() == threads


def test_a_board_whose_entries_take_two_words_has_one_thread():
    solver = shared_solver(board_shape(7, 8, 4))
    assert with_threads(solver, 2) is solver


@pytest.mark.parametrize("threads", [-1, 1.5, "2", 10**6])
def test_threads_are_checked(threads):
    with pytest.raises(connectx.ConnectXError, match="threads must be from 0"):
        connectx.solve("44", threads=threads)
