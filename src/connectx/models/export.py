"""From a model to the runtime's `Network`, and the check that the two agree."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from connectx.errors import ConnectXError, Divergence
from connectx.models.backend import Model
from connectx.models.graph import Graph
from connectx.models.layouts import checked_layout, fit_layout
from connectx.models.program import ENDLESS, Program
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch, sample_moves
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position
from connectx.settings import BoardSettings

PARITY_POSITIONS = 128
TOLERANCE = 1e-4  # absolute, or relative for outputs above 1
MASKED = 1e6  # an output beyond this marks a full column, and says nothing of the others' scale
OUTCOME_VALUES = {"win": 1, "draw": 0, "loss": -1}
NAME_PREFIX = "connectx"
MODEL_NAME = re.compile(
    rf"{NAME_PREFIX}\.(?P<layout>[a-z_-]+)"
    r"\.(?P<rows>\d+)\.(?P<columns>\d+)\.(?P<inarow>\d+)(?P<flags>(\.\w+)*)"
)


@dataclass(frozen=True)
class Signature:
    """What a model's input and outputs mean."""

    shape: Shape
    layout: str
    value_for_first_player: bool = False
    judges_children: bool = False  # play by the value head, though there is a policy too
    symmetric: bool = False  # trained on mirror images alike, so their values can be averaged
    value_negated: bool = False  # so it is the opponent's, or the second player's
    outcomes: str = "win-draw-loss"  # the order of a value that has three numbers

    def to_model_name(self) -> str:
        """A run's model carries its signature as its name, so a copy of the file packs alike."""
        flags = [name for name, value in vars(self).items() if value is True]
        layout = self.layout.replace("+", "__").replace(",", "_")  # as TensorFlow's names allow
        return ".".join([NAME_PREFIX, layout, *map(str, self.shape.sizes), *flags])

    @classmethod
    def from_model_name(cls, name: str) -> "Signature | None":
        if not (match := MODEL_NAME.fullmatch(name)):
            return None
        shape = BoardSettings(*map(int, match.group("rows", "columns", "inarow"))).shape
        names = {field.name for field in fields(cls) if field.type is bool}
        flags: dict[str, Any] = dict.fromkeys(names.intersection(match["flags"].split(".")), True)
        layout = match["layout"].replace("__", "+").replace("_", ",")
        return cls(shape, checked_layout(layout, "the layout in the model's name"), **flags)


def program_of(model: Model | Program) -> Program:
    return model if isinstance(model, Program) else Graph(model)


def export(model: Model | Program, signature: Signature) -> Network:
    program = program_of(model)
    plan = plan_of(program, signature)
    check_finite(program.arrays.values())
    return Network(plan, program.arrays)


def plan_of(program: Program, signature: Signature) -> dict[str, Any]:
    heads = find_heads(program, signature)
    by_policy = "policy" in heads and not (signature.judges_children and "value" in heads)
    return {
        "board": signature.shape.sizes,
        "input": fit_layout(program.input_shape, signature.shape, signature.layout),
        **heads,
        "plays_by": "policy" if by_policy else "children",
        "symmetric": signature.symmetric,
        "outputs": program.outputs,
        "steps": program.steps,
    }


def check_finite(weights: Iterable[np.ndarray]) -> None:
    if not all(np.isfinite(array).all() for array in weights):
        raise Divergence("the model has NaN or infinite weights; its training diverged")


def find_heads(program: Program, signature: Signature) -> dict[str, Any]:
    shape, heads = signature.shape, {}
    for output, size in enumerate(program.output_sizes):
        operation = program.last_operation(output)
        if size in (shape.columns, shape.cells) and "policy" not in heads:
            heads["policy"] = {"output": output, "probabilities": operation == "softmax"}
            heads["policy"] |= {} if size == shape.columns else {"by_cell": True}
        elif size in (1, len(OUTCOME_VALUES)) and "value" not in heads:
            heads["value"] = {"output": output, **value_head(size, operation, signature)}
        else:
            raise ConnectXError(
                f"the model's outputs have sizes {program.output_sizes}; they must be scores"
                f" ({shape.columns} columns or {shape.cells} cells), a value (1 number, or 3 for"
                " win, draw and loss), or both"
            )
    return heads


def value_head(size: int, operation: str, signature: Signature) -> dict[str, Any]:
    head: dict[str, Any] = {
        "probabilities": operation == "sigmoid" or (size > 1 and operation == "softmax"),
        "for_first_player": signature.value_for_first_player,
    }
    if size > 1:
        head["outcomes"] = [OUTCOME_VALUES[name] for name in signature.outcomes.split("-")]
    return head | ({"negated": True} if signature.value_negated else {})


def game_positions(shape: Shape) -> Batch:
    """From the start, middle and end of random games."""
    rng, games = np.random.default_rng(0), Batch.of([Position(shape)] * PARITY_POSITIONS)
    lengths = rng.integers(shape.cells, size=PARITY_POSITIONS)
    for ply in range(shape.cells):
        after = games.play(sample_moves(np.where(games.legal_moves(), 0, -np.inf), rng))
        goes_on = (ply < lengths) & ~after.is_over
        sides = np.where(goes_on, [after.mine, after.theirs], [games.mine, games.theirs])
        games = Batch(shape, *sides)
    return games


def check_parity(model: Model | Program, network: Network, positions: Batch) -> float:
    """The largest difference between the model's outputs and numpy's. Raises if it is too large."""
    program, inputs = program_of(model), network.encode(positions)
    ways, theirs = [network.forward(inputs)], program.reference(inputs)
    if network.plan.get("symmetric"):  # it also meets a position as the image of its mirror image
        outputs = network.forward_with_images(positions.mirrored())
        ways.append([output[len(positions) :] for output in outputs])
    pairs = (pair for ours in ways for pair in zip(ours, theirs, strict=True))
    difference = float(np.max([difference_between(*pair) for pair in pairs]))
    if not difference <= TOLERANCE:  # NaN fails too
        raise ConnectXError(
            f"the numpy network differs from {program.framework} by {difference:.2g}"
        )
    return difference


def difference_between(ours: np.ndarray, theirs: np.ndarray) -> float:
    if ours.size != theirs.size:
        return np.inf
    ours, theirs = (np.clip(one.ravel(), -ENDLESS, ENDLESS) for one in (ours, theirs))
    sizes = np.abs(theirs)
    scale = np.maximum(sizes, sizes.max(initial=1, where=sizes < MASKED))
    return float(np.max(np.abs(ours - theirs) / scale))


def halved(network: Network) -> Network:
    """Its kernels at half precision."""
    with np.errstate(over="ignore"):  # an overflow fails the parity check that follows
        arrays = {
            name: array.astype(np.float16) if name.endswith("kernel") else array
            for name, array in network.arrays.items()
        }
    return Network(network.plan, arrays)
