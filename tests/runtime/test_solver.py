import itertools
import random
import time

import numpy as np
import pytest
from bitbully import bitbully_core
from hypothesis import given
from hypothesis import strategies as st

from connectx import assets
from connectx.compiling import cached_prove
from connectx.matches.openings import random_opening
from connectx.oracle import compiled_solver, shared_solver
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.follow_up import follow_up_refutes
from connectx.runtime.solver.guide import softplus_in_bits
from connectx.runtime.solver.solver import CompiledSolver, Limit, Solver
from support.bitbully_peer import peer_board
from tests.helpers import after, minimax_scores, random_position, sign

EMPTY_CELLS = 10  # few enough for plain minimax


def check_against_minimax(solver, position):
    expected = minimax_scores(position)
    assert {move: -solver.score(position.play(move)) for move in expected} == expected
    assert solver.value(position) == sign(max(expected.values()))


def undecided_positions(shape):
    """Near the end, with no win in one, a choice of safe moves, and a choice that matters."""
    for seed in range(3000):
        position, _ = random_position(shape, shape.cells - EMPTY_CELLS + seed % 3, seed)
        is_open = len(position.safe_moves()) > 1 and not position.winning_moves()
        if position.empty_cells <= EMPTY_CELLS and is_open:
            scores = minimax_scores(position)
            if len({scores[move] for move in position.safe_moves()}) > 1:
                yield position


@given(st.integers(1, 3), st.integers(1, 3), st.integers(1, 4), st.integers(0, 4))
def test_scores_match_minimax_on_degenerate_boards(rows, columns, inarow, plies):
    shape = board_shape(rows, columns, inarow)
    check_against_minimax(Solver(shape), random_position(shape, plies, plies)[0])


@pytest.mark.parametrize(
    "sizes",
    [
        (6, 7, 4),
        (5, 5, 4),
        (4, 6, 4),
        (5, 4, 4),
        (4, 4, 3),
        (3, 5, 3),
        (2, 7, 3),
        (6, 6, 5),
        (7, 9, 6),
        (3, 9, 4),
    ],
)
def test_interpreted_scores_match_minimax(sizes):
    shape = board_shape(*sizes)
    positions = list(itertools.islice(undecided_positions(shape), 15))
    assert len(positions) == 15
    for position in positions:
        check_against_minimax(Solver(shape), position)


@pytest.mark.parametrize("sizes", [(6, 7, 4), (5, 5, 4), (6, 9, 5), (7, 8, 4)])
def test_compiled_scores_match_minimax(sizes):
    solver = compiled_solver(board_shape(*sizes), book=False)
    positions = list(itertools.islice(undecided_positions(solver.shape), 8))
    assert len(positions) == 8
    for position in positions:
        check_against_minimax(solver, position)


@pytest.mark.parametrize(("rows", "columns"), [(20, 3), (20, 6)])
def test_compiled_scores_match_minimax_on_tall_boards_that_fill_their_words(rows, columns):
    solver = compiled_solver(board_shape(rows, columns, columns + 1), book=False)
    ply = solver.shape.cells - EMPTY_CELLS
    positions = [random_position(solver.shape, ply, seed)[0] for seed in range(40)]
    late = [position for position in positions if position.ply == ply]
    assert len(late) >= 5
    for position in late:
        check_against_minimax(solver, position)


def test_a_wide_boards_deep_scores_match_the_interpreters():
    shape = board_shape(7, 8, 4)
    positions = [random_opening(shape, 30, random.Random(seed))[0] for seed in range(12)]
    positions = [position for position in positions if position.ply == 30]
    compiled, interpreted = compiled_solver(shape), Solver(shape)
    assert list(map(compiled.score, positions)) == list(map(interpreted.score, positions))
    assert compiled.nodes > 5_000


def test_scores_match_bitbully():
    peer, solver = bitbully_core.BitBullyCore(), shared_solver(LADDER, book=False)
    for seed in range(150):
        position, moves = random_position(LADDER, 14 + seed % 12, seed)
        assert solver.score(position) == peer.mtdf(peer_board(moves), 0), moves


@pytest.mark.parametrize(
    ("columns", "rows", "value"),
    [(4, 4, 0), (5, 4, 0), (5, 5, 0), (6, 5, 0), (6, 4, -1), (6, 6, -1)],
)
def test_published_results_for_small_boards(columns, rows, value):
    shape = board_shape(rows, columns, 4)
    assert compiled_solver(shape).value(Position(shape)) == value


def test_only_the_centre_wins_the_empty_board():
    values = [-shared_solver(LADDER).value(after(column)) for column in "1234567"]
    assert values == [-1, -1, 0, 1, 0, -1, -1]


@pytest.mark.parametrize(("inarow", "least_side"), [(3, 2), (4, 4), (5, 4)])
def test_the_follow_up_rule_never_claims_too_much(inarow, least_side):
    claims = set()
    for seed in range(1500):
        shape = board_shape(least_side + seed % 3, least_side + seed % 4, inarow)
        position, _ = random_position(shape, shape.cells - 5 - seed % 5, seed)
        if position.winning_moves() or not position.safe_moves() or position.empty_cells > 10:
            continue
        node = (*position, position.their_threats, position.ply)
        if refuted := [target for target in range(-3, 2) if follow_up_refutes(*node, target)]:
            assert max(minimax_scores(position).values()) < min(refuted)
            claims |= {(target, position.empty_cells % 2) for target in refuted}
    assert claims >= {(1, 0), (1, 1), (0, 0), (0, 1), (-1, 0)}


def test_the_guide_changes_the_work_and_never_the_answer():
    rng, shipped = np.random.default_rng(0), assets.shipped_guide()
    nonsense = shipped | {name: rng.permuted(shipped[name]) for name in ("rows", "heads")}
    positions = [random_position(LADDER, 11, seed)[0] for seed in range(30)]
    answers, nodes = [], []
    for guide in (shipped, None, nonsense):
        solver = CompiledSolver(LADDER, cached_prove(LADDER), guide=guide)
        answers.append([solver.value(position) for position in positions])
        nodes.append(solver.nodes)
    assert answers[0] == answers[1] == answers[2]
    assert nodes == sorted(set(nodes))


def test_the_guides_softplus_is_close_to_the_true_one():
    logits = np.linspace(-30, 30, 601)
    truth = np.logaddexp(0, logits) / np.log(2)
    assert list(map(softplus_in_bits, logits)) == pytest.approx(truth, abs=0.05)


def test_a_search_cut_short_leaves_the_solver_sound():
    solver = compiled_solver(LADDER, book=False)
    for limit in (Limit(nodes=50_000), Limit(deadline=time.monotonic())):
        with pytest.raises(TimeoutError):
            solver.value(Position(LADDER), limit)
    position, _ = random_position(LADDER, 8, 1)
    assert solver.value(position) == assets.shipped_book().value(position)
