from types import SimpleNamespace

import numpy as np
import pytest

from connectx import assets
from connectx.builders.guide import guide_model, guide_pairs, guide_weights
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.guide import (
    guide_records,
    prepare_forecasts,
    question_bit,
    refutation_cost,
    softplus_in_bits,
)
from connectx.system.formats import read_arrays
from tests.helpers import random_position


def node_of(position, target):
    names = ("mine", "theirs", "my_threats", "their_threats", "ply")
    return SimpleNamespace(target=target, **{name: getattr(position, name) for name in names})


def test_the_searchs_forecast_matches_keras():
    model = guide_model()
    model.set_weights([weights.astype(np.float16) for weights in model.get_weights()])
    guide = guide_records(guide_weights(model)).view(np.recarray)[0]
    for seed in range(10):
        position, _ = random_position(LADDER, 10 + seed, seed)
        parent = node_of(position, seed % 3)
        prepare_forecasts(guide, parent)
        for move in position.safe_moves():
            child = node_of(position.play(move), 1 - parent.target)
            planes = [child.mine, child.theirs, child.my_threats, child.their_threats]
            row = np.array([[*planes, question_bit(child.target), child.ply, 0, 1]])
            yes_logit, log2_cost = np.array(model(guide_pairs(row, mirror=False)[0]))[0]
            expected = log2_cost + softplus_in_bits(yes_logit)
            assert refutation_cost(guide, parent, child) == pytest.approx(expected, abs=1e-4)


def test_the_command_trains_a_guide_like_the_shipped_one(cli, project):
    assert cli("guide", "--out", "g.npz", "--rounds", 1, "--jobs", 1, "--steps", 20)[0] == 0
    guide = read_arrays(project / "g.npz", assets.GUIDE_VERSION)
    assert {k: v.shape for k, v in guide.items()} == {
        k: v.shape for k, v in assets.shipped_guide().items()
    }
    assert guide["third_bias"].any()
