import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectx.analysis.exam import built_in_exam
from connectx.matches.kaggle_env import built_in_move
from connectx.matches.players import shared_loader
from connectx.runtime.agent.clock import Clock
from connectx.runtime.agent.styles import STYLES, PerfectStyle, make_style
from connectx.runtime.mcts.search import search_move
from connectx.runtime.network.heuristic import heuristic_evaluation
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.loader import SolverLoader
from support.bitbully_peer import peer_scores
from tests.helpers import after, minimax_scores, random_position, shapes, sign


def bare_loader():
    return SolverLoader(None, {}), None


def ample_clock():
    """So that only the budgets in nodes count, however busy the machine."""
    return Clock(act_timeout=3600)


def short_clock():
    return Clock(act_timeout=0.05, bank=0)


@pytest.fixture(scope="module")
def perfect(network, defence):
    return PerfectStyle(network, shared_loader(), defence)


def test_perfect_keeps_the_value_of_unrelated_positions(perfect):
    for seed in range(60):
        position, moves = random_position(LADDER, seed % 36, seed)
        scores = peer_scores(moves)
        assert sign(scores[perfect.choose(position, ample_clock())]) == sign(
            max(scores.values())
        ), moves


def test_perfect_takes_the_quickest_win(perfect):
    exam, checked = built_in_exam(), 0
    for position, scores in zip(exam.positions.positions()[:200], exam.scores, strict=False):
        if position.ply >= 16 and len(set(scores[scores > 0])) > 1:
            assert scores[perfect.choose(position, ample_clock())] == scores.max()
            checked += 1
    assert checked > 10


def test_perfect_varies_its_defence_and_a_seed_repeats_it(perfect):
    def reply(seed):
        random.seed(seed)
        return perfect.choose(after("4"), ample_clock())

    replies = [reply(seed) for seed in range(12)]
    assert len(set(replies)) > 1
    assert replies == [reply(seed) for seed in range(12)]


def test_perfect_is_exact_on_a_small_board(perfect):
    shape, style = board_shape(4, 4, 4), perfect
    for seed in range(20):
        position, _ = random_position(shape, 6, seed)
        scores = minimax_scores(position)
        assert sign(scores[style.choose(position, ample_clock())]) == sign(max(scores.values()))


@settings(max_examples=40)
@given(shapes(32), st.sampled_from(STYLES), st.integers(0, 60))
def test_every_style_is_legal_on_any_board(network, shape, name, plies):
    position, _ = random_position(shape, plies, plies)
    move = make_style(name, network, bare_loader).choose(position, short_clock())
    assert move in position.legal_moves()


def test_search_alone_beats_negamax_without_a_network():
    shape = board_shape(6, 7, 3)
    random.seed(0)
    position = Position(shape)
    while not position.is_over:
        if position.mark == 1:
            move = search_move(position, position.sensible_moves(), heuristic_evaluation, 500, 1e18)
        else:
            move = built_in_move("negamax", position)
        position = position.play(move)
    assert position.is_lost
    assert position.mark == 2


def test_search_proves_a_win_that_its_judge_cannot_see():
    def blind(batch):
        logits, values = heuristic_evaluation(batch)
        return 0 * logits, 0 * values

    position = after("3344")  # X makes an open three on the bottom row
    assert search_move(position, position.legal_moves(), blind, 50, 1e18) in (1, 4)


@pytest.mark.parametrize("questions_answered", range(4))
def test_a_solve_that_runs_out_of_time_keeps_what_it_had_proved(
    perfect, monkeypatch, capsys, questions_answered
):
    position, asked = after("75714731126547"), []
    losing, drawing, winning = [0, 1], 2, 3
    solver = perfect.loader.solver(LADDER, ample_clock().deadline())
    move_reaches = solver.move_reaches

    def tiring(position, move, target, limit):
        if len(asked) == questions_answered:
            raise TimeoutError
        asked.append((move, move_reaches(position, move, target, limit)))
        return asked[-1][1]

    monkeypatch.setattr(solver, "move_reaches", tiring)
    monkeypatch.setattr(perfect, "ranked", lambda *_: [*losing, drawing, winning])
    monkeypatch.setattr(perfect, "search", lambda _, moves, __: moves[0])
    expected = [*losing, drawing, drawing][questions_answered]
    assert perfect.choose(position, ample_clock()) == expected
    assert "not solved in time" in capsys.readouterr().err
