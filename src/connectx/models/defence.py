"""The defence's Keras model, and the files that hold a defence.

The model is a frozen value network, the expert, with trainable heads on what the expert sees.
"""

import json
import math
from pathlib import Path

import numpy as np

from connectx import assets
from connectx.models.architectures import at_half_precision
from connectx.models.backend import Model, keras
from connectx.models.export import check_finite, halved
from connectx.models.graph import Graph
from connectx.models.layouts import fit_layout, layout_size
from connectx.models.loading import load_model
from connectx.runtime.defence.forecast import HABITS_SHAPE, POINTS_SHAPE, Defence
from connectx.runtime.defence.profiles import Population
from connectx.runtime.defence.repertoire import Repertoire
from connectx.runtime.network.lines import MIRROR_LAYOUT
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import LADDER
from connectx.system.files import replacing
from connectx.system.formats import blaming, read_arrays, write_arrays

DEFENCE_MODEL_FILE, DEFENCE_FILE = "defence.keras", "defence.npz"
DEFENCE_VERSION = 1
EXPERT_LAYOUTS = (MIRROR_LAYOUT, "tactical-lines")  # a defence keeps the expert that it began with
LEAST_COARSENED, STEPS_A_DEVIATION = 100_000, 12
FIRST_TRUST = 3.0  # engines play what looks good, so their habits start from that


def new_defence_model(width: int) -> Model:
    expert, layers = load_model(assets.WEIGHTS), keras.layers
    expert.trainable = False
    expert.set_weights([coarsened(weights) for weights in expert.get_weights()])
    position, outcome = expert.inputs[0], expert.get_layer("outcome")
    chances = layers.Activation("sigmoid", name="chances")(outcome.output)
    insight = layers.LayerNormalization(name="insight")(outcome.input)
    features = layers.Concatenate(name="features")([position, insight, chances])
    for number, units in enumerate((width, width // 2)):
        features = layers.Dense(units, "relu", name=f"defence_{number}")(features)
    gains = layers.Dense(math.prod(POINTS_SHAPE), name="gains")(features)
    habits = layers.Dense(math.prod(HABITS_SHAPE), name="habits")
    model = keras.Model(position, [outcome.output, gains, habits(features)])
    bias = np.zeros(HABITS_SHAPE)
    bias[:, -1] = FIRST_TRUST
    habits.bias.assign(bias.ravel())
    return model


def coarsened(weights: np.ndarray) -> np.ndarray:
    """Rounded to few distinct values, which deflate to half the size."""
    if weights.size < LEAST_COARSENED:
        return weights
    step = 2 ** np.floor(np.log2(weights.std() / STEPS_A_DEVIATION))
    return (weights / step).round() * step


def export_defence(model: Model, population: Population, repertoire: Repertoire) -> Defence:
    graph = Graph(model)
    check_finite(graph.arrays.values())
    by_size = {math.prod(layout_size(LADDER, name)): name for name in EXPERT_LAYOUTS}
    layout = fit_layout(graph.input_shape, LADDER, by_size[math.prod(graph.input_shape)])
    plan = {"board": LADDER.sizes, "input": layout, "outputs": graph.outputs, "steps": graph.steps}
    others = population._asdict() | repertoire._asdict()
    return Defence(plan, {**halved(Network(plan, graph.arrays)).arrays, **others})


def write_defence(
    folder: Path, model: Model, population: Population, repertoire: Repertoire
) -> None:
    network = export_defence(model := at_half_precision(model), population, repertoire).network
    arrays = {"plan": json.dumps(network.plan), **network.arrays}
    write_arrays(folder / DEFENCE_FILE, DEFENCE_VERSION, arrays, compress=True)
    with replacing(folder / DEFENCE_MODEL_FILE) as draft:
        model.save(draft)


def defence_folder(model: Path) -> Path:
    """A model with no defence of its own has the shipped one."""
    return model if (model / DEFENCE_FILE).exists() else assets.DEFENCE


def read_defence(folder: Path) -> Defence:
    arrays = read_arrays(folder / DEFENCE_FILE, DEFENCE_VERSION)
    with blaming(folder / DEFENCE_FILE):
        return Defence(json.loads(str(arrays.pop("plan"))), dict(arrays))
