import pytest

from connectx.analysis import verdicts as module
from connectx.analysis.verdicts import Verdicts
from connectx.runtime.rules.board import board_shape
from connectx.runtime.solver.solver import Solver
from tests.helpers import after, minimax_scores, random_position, sign

LARGE = board_shape(12, 13, 5)


def solved(position, *bounds):
    verdicts = Verdicts(position, *bounds)
    list(verdicts.solve(Solver(position.shape)))
    return verdicts


@pytest.mark.parametrize("seed", range(8))
def test_they_agree_with_minimax_within_any_bounds(seed):
    position, _ = random_position(board_shape(3, 4, 3), 2 + seed % 4, seed)
    values = {move: sign(score) for move, score in minimax_scores(position).items()}
    assert solved(position).values == values
    assert solved(position, 0, 1).values == {m: max(v, 0) for m, v in values.items()}
    assert solved(position, -1, 0).values == {m: min(v, 0) for m, v in values.items()}


def test_a_column_beyond_the_solver_does_not_hide_a_near_ending(monkeypatch):
    monkeypatch.setattr(module, "FULL_EFFORT", module.GLANCE)
    open_three = solved(after("9,1,10,1,11,2", LARGE))
    assert open_three.values == {7: 1, 11: 1}
    must_block = solved(after("13,1,13,1,13,2,13", LARGE))
    assert (must_block.values, must_block.unsolved()) == (dict.fromkeys(range(12), -1), [12])
