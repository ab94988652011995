"""A network as it ships: a list of steps, their arrays, and what its input and outputs mean."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from connectx.runtime.network.encoding import cell_order, encode
from connectx.runtime.network.layers import OPERATIONS, Tensor
from connectx.runtime.network.mirroring import FOLDED_LAYOUT, FoldedLayer
from connectx.runtime.network.planes import cell_planes
from connectx.runtime.process_tuning import keep_freed_memory
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import board_shape, playable_cells, position_key

WINNING_SCORE = 1e30  # above anything that a network says
CHUNK_POSITIONS = 512  # at a time, which bounds memory and keeps the work in cache


class Evaluation(NamedTuple):
    logits: np.ndarray  # [positions, columns]
    values: np.ndarray  # [positions], for the mover: 1 is a win and -1 a loss


class Network:
    """`plan` is plain JSON; docs/formats.md describes it."""

    def __init__(self, plan: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        keep_freed_memory()
        self.plan, self.arrays = plan, arrays
        self.shape = board_shape(*plan["board"])
        self.has_value = "value" in plan
        self.steps = [(bind_step(step, arrays), step["inputs"]) for step in plan["steps"]]

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.plan, self.arrays)  # to reach a worker; the steps are rebuilt there

    def encode(self, batch: Batch) -> np.ndarray:
        return encode(batch, **self.plan["input"])

    def forward(self, inputs: np.ndarray) -> list[Tensor]:
        """What the model returns for `inputs`."""
        return self.resume([inputs])

    def resume(self, tensors: list[Tensor]) -> list[Tensor]:
        """The outputs, given the input and the results of the first few steps."""
        for operation, sources in self.steps[len(tensors) - 1 :]:
            tensors.append(operation(*[tensors[source] for source in sources]))
        return [tensors[index] for index in self.plan["outputs"]]

    def forward_with_images(self, batch: Batch) -> list[Tensor]:
        """Each output has the rows for `batch`, and then those for its mirror images."""
        if self.folded_layer:
            return self.resume([None, self.folded_layer(self.encode(batch))])
        return self.forward(self.encode(Batch.joining([batch, batch.mirrored()])))

    @functools.cached_property
    def folded_layer(self) -> FoldedLayer | None:
        """The first step, if it is a dense layer and nothing else reads the input."""
        given, (first, *rest) = self.plan["input"], self.plan["steps"]
        is_flat = given["layout"] == FOLDED_LAYOUT and len(given["input_shape"]) == 1
        if is_flat and first["op"] == "dense" and not any(0 in step["inputs"] for step in rest):
            return FoldedLayer(self.shape, **self.steps[0][0].keywords)
        return None

    def evaluate(self, batch: Batch) -> Evaluation:
        """A head that the model lacks reads as zeros."""
        if len(batch) > CHUNK_POSITIONS:
            parts = map(self.evaluate, chunks_of(batch, CHUNK_POSITIONS))
            return Evaluation(*map(np.concatenate, zip(*parts, strict=True)))
        outputs = [output.reshape(len(batch), -1) for output in self.forward(self.encode(batch))]
        logits, values = np.zeros((len(batch), self.shape.columns)), np.zeros(len(batch))
        if head := self.plan.get("policy"):
            logits = self.column_logits(outputs[head["output"]], head, batch)
        if head := self.plan.get("value"):
            values = mover_values(outputs[head["output"]], head, batch)
        return Evaluation(logits, values)

    def column_logits(self, scores: Tensor, head: Mapping[str, Any], batch: Batch) -> Tensor:
        if head.get("by_cell"):  # a column's score is that of the cell where the stone would land
            shape, layout = self.shape, self.plan["input"]["layout"]
            landing = cell_planes(shape, playable_cells(shape, batch.stones))[0].T
            scores = scores[:, cell_order(shape, layout).argsort()] * landing
            scores = scores.reshape(len(batch), shape.rows, shape.columns).sum(axis=1)
        return OPERATIONS["log"](scores) if head["probabilities"] else scores

    def move_scores(self, batch: Batch) -> np.ndarray:
        """[positions, columns] from one forward pass. Higher is better; a full column is -inf."""
        legal = batch.legal_moves()
        scores = np.full(legal.shape, -np.inf)
        if self.plan["plays_by"] == "policy":
            scores[legal] = self.evaluate(batch).logits[legal]
        else:
            scores[legal] = self.child_scores(batch.children()[legal])
        return np.where(legal, np.nan_to_num(scores, nan=-WINNING_SCORE), -np.inf)

    def child_scores(self, children: Batch) -> np.ndarray:
        """For the side that just moved. The rules judge finished games, which no net trains on."""
        is_symmetric = self.plan["symmetric"]
        keys = children.keys if is_symmetric else position_key(children.mine, children.theirs)
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        distinct = children[firsts]  # many games reach the same positions
        if is_symmetric:
            parts = chunks_of(distinct, CHUNK_POSITIONS // 2)
            values = np.concatenate([self.symmetric_values(part) for part in parts])
        else:
            values = self.evaluate(distinct).values
        return np.where(children.is_over, children.is_lost * WINNING_SCORE, -values[places])

    def symmetric_values(self, batch: Batch) -> Tensor:
        """The mean of each position's value and its mirror image's."""
        head = self.plan["value"]
        own, image = self.forward_with_images(batch)[head["output"]].reshape(2, len(batch), -1)
        return (mover_values(own, head, batch) + mover_values(image, head, batch)) / 2


def chunks_of(batch: Batch, size: int) -> list[Batch]:
    return [batch[start : start + size] for start in range(0, len(batch), size)]


def mover_values(output: Tensor, head: Mapping[str, Any], batch: Batch) -> Tensor:
    if outcomes := head.get("outcomes"):
        values = (output if head["probabilities"] else OPERATIONS["softmax"](output)) @ outcomes
    else:
        values = 2 * output[:, 0] - 1 if head["probabilities"] else output[:, 0]
    values = -values if head.get("negated") else values
    return np.where(batch.plies % 2, -values, values) if head["for_first_player"] else values


def bind_step(step: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Any:
    """Weights may be stored at half precision, but arithmetic is always at single."""
    bound = {role: arrays[name] for role, name in step["arrays"].items()}
    floats = {role: a.astype(np.float32) for role, a in bound.items() if a.dtype == np.float16}
    return functools.partial(OPERATIONS[step["op"]], **(bound | floats), **step["options"])
