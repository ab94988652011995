"""A learner's Keras model, tied to how its game is shown to it."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from connectx.errors import ConnectXError
from connectx.games.connectx import ConnectX
from connectx.games.game import Game
from connectx.models.adapting import with_heads
from connectx.models.architectures import at_half_precision, new_model
from connectx.models.backend import Model, keras
from connectx.models.export import Signature, check_finite, export, halved
from connectx.models.hints import ModelHints
from connectx.models.loading import load_and_export, load_model
from connectx.models.store import MODEL_FILE, find_model, locate_model, write_network
from connectx.models.train_step import predictor
from connectx.runtime.network.lines import MIRROR_LAYOUT
from connectx.runtime.network.network import Network
from connectx.system.files import replacing
from connectx.training.learners.base import NetworkSettings


class TrainableNetwork:
    def __init__(self, model: Model, game: Game) -> None:
        self.model, self.features = model, game.features

    @functools.cached_property
    def predict(self) -> Callable[[np.ndarray], np.ndarray]:
        return predictor(self.model)

    def scores(self, states: np.ndarray) -> np.ndarray:
        return self.predict(self.features(states))

    def network(self) -> Network:
        raise ConnectXError("only a ConnectX model can be exported")

    def save(self, folder: Path) -> None:
        check_finite(self.model.get_weights())
        write_model(folder, self.model)


class AgentNetwork(TrainableNetwork):
    """One that can be packed: it sees ConnectX through a layout of the runtime's."""

    def __init__(self, model: Model, game: ConnectX, signature: Signature) -> None:
        self.model, self.signature = model, signature
        encode = self.network().encode
        self.features = lambda states: encode(game.positions(states))

    def network(self) -> Network:
        return export(self.model, self.signature)

    def save(self, folder: Path) -> None:
        model = at_half_precision(self.model)
        model.name = self.signature.to_model_name()
        write_network(folder, halved(export(model, self.signature)))
        write_model(folder, model)


def write_model(folder: Path, model: Model) -> None:
    with replacing(folder / MODEL_FILE) as draft:
        model.save(draft)


def new_trainable(settings: NetworkSettings, game: Game) -> TrainableNetwork:
    """With one output: a score for each move."""
    if isinstance(game, ConnectX):
        return new_agent_network(settings, game, with_value=False)
    keras.utils.set_random_seed(settings.seed)
    if settings.architecture == "mirror":
        raise ConnectXError("--architecture mirror is only for connectx")
    if settings.model:
        return TrainableNetwork(model_for_other_game(settings, game), game)
    dtype = "uint8" if game.has_pixels else "float32"
    return TrainableNetwork(new_model(settings, game.input_shape, dtype, game.actions, False), game)


def model_for_other_game(settings: NetworkSettings, game: Game) -> Model:
    path = find_model(settings.model)
    model = load_model(path)
    if (found := tuple(model.inputs[0].shape[1:])) != game.input_shape:
        raise ConnectXError(f"{path} takes {found}, but {settings.game} gives {game.input_shape}")
    return with_heads(model, game.actions, with_value=False)


def new_agent_network(settings: NetworkSettings, game: ConnectX, with_value: bool) -> AgentNetwork:
    """One with a value plays by the values of a position's children and their mirror images."""
    keras.utils.set_random_seed(settings.seed)
    shape = settings.shape
    if settings.model:
        hints = ModelHints(settings.input, "mover", shape.rows, shape.columns, shape.inarow)
        model, network = load_and_export(locate_model(settings.model), hints)
        if network.shape != shape:
            raise ConnectXError(f"{settings.model} is for {network.shape}, not {shape}")
        model = with_heads(model, shape.columns, with_value, network.plan)
        layout = network.plan["input"]["layout"]
    else:
        layout = settings.input or settings.kind.layout
        size = settings.kind.board_input(shape, layout)
        model = new_model(settings, size, "float32", shape.columns, with_value)
    symmetric = with_value and layout != MIRROR_LAYOUT  # which shows both views at once
    signature = Signature(shape, layout, judges_children=with_value, symmetric=symmetric)
    return AgentNetwork(model, game, signature)
