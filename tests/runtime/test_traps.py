import numpy as np
import pytest

from connectx.analysis.exam import built_in_exam
from connectx.oracle import shared_solver
from connectx.runtime.agent.traps import Trapper
from connectx.runtime.network.network import Evaluation
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.solver import LOSS, NO_LIMIT


def all_look_winning(batch):
    return Evaluation(np.zeros((len(batch), LADDER.columns)), -np.ones(len(batch)))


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
