import numpy as np
import pytest

from connectx.evaluation.exam import built_in_exam
from connectx.evaluation.oracle import shared_solver
from connectx.runtime.board import LADDER
from connectx.runtime.network import Opinion
from connectx.runtime.solver import LOSS, NO_LIMIT
from connectx.runtime.traps import Trapper


def all_look_winning(batch):
    return Opinion(np.zeros((len(batch), LADDER.columns)), -np.ones(len(batch)))


def test_an_opponent_that_sees_nothing_errs_by_the_share_of_wrong_moves():
    trapper, exam = (
        Trapper(all_look_winning, shared_solver(LADDER), LOSS, NO_LIMIT),
        built_in_exam(),
    )
    shares = []
    for position, scores in zip(exam.positions.positions()[:200], exam.scores, strict=False):
        if 14 <= position.ply <= 18 and scores.max() > 0:
            shares.append(np.mean(scores[position.sensible_moves()] <= 0))
            assert trapper.error_chances([position], turns=1) == [pytest.approx(shares[-1])]
    assert len(set(shares)) > 3
