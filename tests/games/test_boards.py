import collections
import random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings

from connectx.games import tictactoe
from connectx.games.boards import arrangements
from connectx.games.connectx import ConnectX
from connectx.games.game import Payoff, random_moves
from connectx.games.opponents import best_columns, negamax_chances, random_opponent
from connectx.games.rollouts import play_out, total_rewards
from connectx.matches.kaggle_env import built_in_move
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.rules.position import Position
from tests.helpers import after, kaggle_rules, random_position, shapes

PAYOFF = Payoff(win=20, loss=-100, draw=3, move=-1)


@settings(max_examples=25)
@given(shapes(10))
def test_self_play_follows_kaggles_rules_and_pays_each_side(shape):
    rules, config = kaggle_rules(), SimpleNamespace(**shape._asdict())
    game, rng = ConnectX(shape, PAYOFF), np.random.default_rng(0)
    boards = [[0] * shape.cells for _ in range(3)]
    with game.start(len(boards), rng) as environment:
        for _ in range(shape.cells + 5):
            marks = [1 + np.count_nonzero(board) % 2 for board in boards]
            planes = [
                [np.equal(b, m), np.equal(b, 3 - m)] for b, m in zip(boards, marks, strict=True)
            ]
            assert np.array_equal(game.features(environment.states()), np.reshape(planes, (3, -1)))
            legal = environment.legal_moves()
            assert np.array_equal(legal, np.equal(boards, 0)[:, : shape.columns])
            moves = random_moves(legal, rng)
            step = environment.step(moves)
            for index, (board, move, mark) in enumerate(zip(boards, moves, marks, strict=True)):
                rules.play(board, move, mark, config)
                won = rules.is_win(board, move, mark, config)
                expected = ([20, -100], 0) if won else ([3, 3], 0) if all(board) else ([-1, 0], -1)
                assert (step.rewards[index].tolist(), step.signs[index]) == expected
                if step.ended[index]:
                    board[:] = [0] * shape.cells
            environment.restart(step.ended)


def test_against_an_opponent_both_seats_are_played_and_losses_are_paid():
    game, rng = ConnectX(LADDER, PAYOFF, random_opponent), np.random.default_rng(0)
    with game.start(200, rng) as environment:
        assert np.bincount(game.positions(environment.states()).plies).tolist() == [100, 100]
        turns = list(play_out(environment, lambda _, legal: random_moves(legal, rng)))
    endings = np.concatenate([turn.step.rewards[turn.step.ended, 0] for turn in turns])
    assert {20, -101} <= set(endings) <= {20, -101, 3, 2}
    assert all((turn.step.signs == ~turn.step.ended).all() for turn in turns)
    moves = sum(np.count_nonzero(~turn.step.ended) for turn in turns)
    assert sum(total_rewards(turns)) == endings.sum() - moves


def kaggle_negamax_extremes(position, monkeypatch):
    """Its move when every tie keeps the earlier column, and when every tie takes the later."""
    moves = []
    for takes_later in (False, True):
        monkeypatch.setattr(kaggle_rules(), "choice", lambda _, coin=takes_later: coin)
        moves.append(built_in_move("negamax", position))
    return moves


@pytest.mark.parametrize(("sizes", "count"), [((6, 7, 4), 25), ((4, 4, 3), 40), ((15, 4, 4), 15)])
def test_negamax_ties_the_same_columns_as_kaggles(sizes, count, monkeypatch):
    shape = board_shape(*sizes)
    positions = [random_position(shape, seed * 3 % shape.cells, seed)[0] for seed in range(count)]
    for position, chances in zip(positions, negamax_chances(Batch.of(positions)), strict=True):
        tied = np.flatnonzero(chances)
        assert [tied[0], tied[-1]] == kaggle_negamax_extremes(position, monkeypatch)
        assert chances.sum() == 1
        assert best_columns(shape, *position[1:]) == (1 << tied).sum()  # interpreted too


def test_negamax_breaks_ties_with_kaggles_chances():
    position = after("", board_shape(1, 4, 4))
    random.seed(0)
    counts = collections.Counter(built_in_move("negamax", position) for _ in range(500))
    (chances,) = negamax_chances(Batch.of([position]))
    assert len(set(chances[chances > 0])) > 1
    assert [counts[column] / 500 for column in range(4)] == pytest.approx(chances, abs=0.06)


def test_the_bound_on_a_table_covers_every_position():
    level, count = {Position(board_shape(3, 3, 4))}, 0
    while level:
        count += len(level)
        level = {p.play(move) for p in level if not p.is_over for move in p.legal_moves()}
    assert count == 869  # John Tromp's count
    assert count <= arrangements(board_shape(3, 3, 4)) < 2 * count


def test_tictactoe_has_its_known_positions_and_value():
    positions = tictactoe.unfinished_positions()
    assert len(positions) == 5478 - 958
    assert tictactoe.perfect_value(positions[0]) == 0
