from types import SimpleNamespace

import numpy as np
import pytest

from connectx import assets
from connectx.builders.guide_network import (
    EXAMPLE_FIELDS,
    ROW_UNIT,
    forward,
    loss_and_gradients,
    new_weights,
    quantised,
)
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.guide import (
    guide_records,
    prepare_forecasts,
    refutation_cost,
    softplus_in_bits,
)
from connectx.system.formats import read_arrays
from tests.helpers import random_position

POSITIONS = [random_position(LADDER, 10 + seed, seed)[0] for seed in range(10)]


def examples_of(positions, target, yes=False, work=500):
    return np.array(
        [(p.mine, p.theirs, p.ply, target, yes, work) for p in positions], EXAMPLE_FIELDS
    )


def test_the_searchs_forecast_matches_the_trainers():
    weights = new_weights(np.random.default_rng(0))
    weights["rows"] = (weights["rows"] / ROW_UNIT).round() * ROW_UNIT
    guide = guide_records(quantised(weights)).view(np.recarray)[0]
    for number, position in enumerate(POSITIONS):
        parent = SimpleNamespace(**position._asdict(), ply=position.ply, target=number % 3)
        prepare_forecasts(guide, parent)
        for child in map(position.play, position.safe_moves()):
            yes_logit, log2_cost = forward(weights, examples_of([child], 1 - parent.target))[2][0]
            found = refutation_cost(guide, parent, child.theirs ^ position.mine)
            assert found == pytest.approx(log2_cost + softplus_in_bits(yes_logit), abs=1e-4)


@pytest.mark.parametrize("name", ["rows", "heads", "biases"])
def test_gradients_match_finite_differences(name):
    weights = new_weights(np.random.default_rng(1))
    kinds = ((1, True, 9), (0, False, 90), (1, False, 10**8))
    examples = np.concatenate([examples_of(POSITIONS, *kind) for kind in kinds])
    gradient = loss_and_gradients(weights, examples)[1][name]
    step = 0.01 * gradient / np.linalg.norm(gradient)
    up, down = (
        loss_and_gradients(weights | {name: weights[name] + change}, examples)[0]
        for change in (step, -step)
    )
    assert (up - down) / 2 == pytest.approx((gradient * step).sum(), rel=0.01)


def test_the_command_trains_a_guide_like_the_shipped_one(cli, project):
    assert cli("guide", "--out", "g.npz", "--rounds", 1, "--jobs", 1, "--steps", 20)[0] == 0
    guide = read_arrays(project / "g.npz", assets.GUIDE_VERSION)
    assert {k: v.shape for k, v in guide.items()} == {
        k: v.shape for k, v in assets.shipped_guide().items()
    }
    assert guide["biases"][:, 0].all()
