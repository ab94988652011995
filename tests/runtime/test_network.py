import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectx import assets
from connectx.models.export import game_positions
from connectx.models.store import read_network
from connectx.runtime.network.encoding import planes_of
from connectx.runtime.network.mirroring import FOLDED_LAYOUT, FoldedLayer
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from tests.helpers import random_position, shapes


@given(shapes(9), st.integers(0, 1000))
def test_a_folded_layer_gives_what_the_layer_would_for_each_view(shape, seed):
    batch = Batch.of([random_position(shape, shape.cells // part, seed)[0] for part in (1, 2, 3)])
    own, images = (planes_of(view, FOLDED_LAYOUT)[0].T for view in (batch, batch.mirrored()))
    rng = np.random.default_rng(seed)
    kernel, bias = rng.normal(size=(own.shape[1], 3)), rng.normal(size=3)
    expected = np.concatenate([own, images]) @ kernel + bias
    assert FoldedLayer(shape, kernel, bias)(own) == pytest.approx(expected)


@pytest.fixture(scope="module")
def mlp():
    network = read_network(assets.RIVALS / "fair")
    assert network.folded_layer
    return network


def with_skip_connection(plan):
    """The input is read a second time, by a step that nothing uses."""
    step = {"op": "add", "inputs": [0, 0], "arrays": {}, "options": {}}
    return plan | {"steps": [*plan["steps"], step]}


@pytest.mark.parametrize(
    "vary", [dict, with_skip_connection, lambda plan: plan | {"symmetric": False}]
)
def test_repeats_and_mirror_images_score_as_they_would_alone(mlp, vary):
    network, some = Network(vary(mlp.plan), mlp.arrays), game_positions(LADDER)[:32]
    batch = Batch.joining([some, some.mirrored(), some])
    children = batch.children()[legal := batch.legal_moves()]
    views = [children, children.mirrored()] if network.plan["symmetric"] else [children]
    expected = -np.mean([network.evaluate(view).values for view in views], axis=0)
    going = ~children.is_over
    assert network.move_scores(batch)[legal][going] == pytest.approx(expected[going], abs=1e-5)
