import random
from types import SimpleNamespace

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import board_shape
from connectx.runtime.rules.position import Position
from tests.helpers import drawn, kaggle_rules, random_position, shapes


@given(shapes(12), st.integers())
@example(board_shape(32, 32, 5), 0)
@example(board_shape(1, 31, 32), 0)
def test_games_agree_with_kaggles_interpreter(shape, seed):
    rules, rng = kaggle_rules(), random.Random(seed)
    config = SimpleNamespace(**shape._asdict())
    position, board, won = Position(shape), [0] * shape.cells, False
    while not won and 0 in board:
        legal = [column for column in range(shape.columns) if not board[column]]
        wins = [c for c in legal if rules.is_win(board, c, position.mark, config, False)]
        assert not position.is_over
        assert (position.legal_moves(), position.winning_moves()) == (legal, wins)
        move = rng.choice(legal)
        rules.play(board, move, position.mark, config)
        position, won = position.play(move), move in wins
        assert position.to_board() == board
        assert Position.from_board(shape, board, position.mark) == position
    assert (position.is_over, position.is_lost) == (True, won)


@given(shapes(9), st.integers(0, 40), st.integers())
def test_safe_moves_are_those_that_allow_no_win_in_one(shape, plies, seed):
    position, _ = random_position(shape, plies, seed)
    plain = [move for move in position.legal_moves() if not position.play(move).winning_moves()]
    assert position.safe_moves() == plain


@given(shapes(10), st.integers())
def test_a_batch_agrees_with_its_positions(shape, seed):
    positions = [random_position(shape, plies, seed + plies)[0] for plies in range(0, 40, 5)]
    batch = Batch.of(positions)
    children = [p.play(move) for p in positions for move in p.legal_moves()]
    made = batch.children()[batch.legal_moves()]
    assert made.positions() == children
    assert made.is_over.tolist() == [child.is_over for child in children]
    assert batch.keys.tolist() == batch.mirrored().keys.tolist() == [p.key for p in positions]
    assert [np.flatnonzero(row).tolist() for row in batch.sensible_moves()] == [
        p.winning_moves() or p.safe_moves() or p.moves_into(p.their_threats) or p.legal_moves()
        for p in positions
    ]
    assert batch.plies.tolist() == [position.ply for position in positions]
    for position, image in zip(positions, batch.mirrored().positions(), strict=True):
        board, width = position.to_board(), shape.columns
        rows = [board[start : start + width] for start in range(0, shape.cells, width)]
        assert image.to_board() == [cell for row in rows for cell in reversed(row)]


def test_lines_do_not_wrap_between_columns():
    position = drawn("""
        X...
        X...
        OX..
        OXOO
    """)
    assert not position.is_over
    assert position.winning_moves() == []
