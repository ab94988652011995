import itertools

import numpy as np
import pytest

from connectx.oracle import shared_solver
from connectx.runtime.defence.forecast import DRAWN, LOST, SURE_POINTS, RivalTurn
from connectx.runtime.defence.lookahead import Lookahead
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.solver import NO_LIMIT
from support.bitbully_peer import peer_scores
from tests.helpers import random_position, sign


def positions_of_value(value, plies):
    for seed in itertools.count():
        position, moves = random_position(LADDER, plies, seed)
        values = {move: sign(score) for move, score in peer_scores(moves).items()}
        is_open = position.safe_moves()[1:] and not position.winning_moves()
        if position.ply == plies and is_open and max(values.values()) == value:
            yield position, values


@pytest.mark.parametrize(("value", "standing"), [(1, LOST), (0, DRAWN)])
def test_a_rival_with_no_habits_errs_by_the_share_of_wrong_moves(defence, value, standing):
    positions, values = zip(*itertools.islice(positions_of_value(value, 20), 8), strict=True)
    batch = Batch.of(positions)
    turn = RivalTurn(defence, batch, np.full(8, standing), 0 * defence.forecast(batch).habits)
    for row, move in np.argwhere(turn.moves).tolist():
        assert turn.settle(row, move, shared_solver(LADDER), NO_LIMIT) == 1 - values[row][move]
    turn.points[:] = SURE_POINTS[:, None]  # so that nothing comes of later turns

    unaided = [
        np.mean([(1 - v[m]) / 2 for m in p.sensible_moves()])
        for p, v in zip(positions, values, strict=True)
    ]
    on_its_own = defence.population.fallibility[20]
    expected = np.outer(unaided, on_its_own) + (1 - on_its_own) * SURE_POINTS[standing]
    assert turn.expected_points() == pytest.approx(expected, abs=1e-4)
    assert turn.chances().sum(axis=(2, 3)) == pytest.approx(1, abs=1e-4)
    assert len(set(unaided)) > 2


@pytest.mark.parametrize("plies", [9, 15, 27, 35])
def test_the_lookahead_gives_points_in_range_from_the_opening_to_the_end(defence, plies):
    lookahead = Lookahead(defence, shared_solver(LADDER), NO_LIMIT)
    for value, standing in ((-1, LOST), (0, DRAWN)):
        position, values = next(positions_of_value(value, plies))
        moves = [move for move in position.sensible_moves() if values[move] == value]
        points = lookahead.points_by_move(position, moves, standing)
        assert np.all((SURE_POINTS[standing] - 1e-4 <= points) & (points <= 1 + 1e-4))
