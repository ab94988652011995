"""A race among the ways of reading a model: which makes the most good moves?

It is successive halving (Karnin, Koren and Somekh, 2013). Each round gives the ways that are left
the same new positions, and drops the worse half. Work is budgeted by an estimate, so that any
machine finds the same; the clock only caps it.
"""

import functools
import math
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from connectx import assets
from connectx.models.export import Signature, plan_of
from connectx.models.program import Program
from connectx.notation import FULL_COLUMN
from connectx.runtime.network.layers import Tensor
from connectx.runtime.network.network import Network
from connectx.runtime.process_tuning import one_blas_thread
from connectx.runtime.rules.batch import Batch, sample_moves
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.system.formats import read_arrays

SECONDS, SECONDS_FOR_A_VALUE = 3.5, 1.5  # planned; a model with two heads has two races
MOST_OVERRUN = 1.7
# The estimate's seconds: for a product in a kernel, a number in a tensor, and a board to encode.
PRODUCT_SECONDS, NUMBER_SECONDS, BOARD_SECONDS = 3e-11, 6e-10, 2e-6
WAY_SECONDS = 4e-4  # for each way in each round
FINALISTS = 3
FEWEST_POSITIONS = 12  # in a round
GAMES_OFF_LADDER = 100
# Leads, in standard errors and as shares of the positions.
TIED_ERRORS, CLEAR_ERRORS, CLEAR_LEAD = 2.0, 3.0, 0.10
# An untrained network gains a few points just by liking some cells, and more if it judges children.
CLEAR_LEAD_OVER_CHANCE = {"policy": 0.09, "children": 0.13}

Filter = Callable[[Signature], bool]


class Questions(NamedTuple):
    positions: Batch
    good_moves: np.ndarray  # [positions, columns]


class Standing(NamedTuple):
    signature: Signature
    good: np.ndarray  # was its move good, in each position so far?
    chance: float
    beats_chance: bool

    @property
    def rate(self) -> float:
        return float(self.good.mean())

    def lead_over(self, other: "Standing") -> tuple[float, float]:
        """And its standard error."""
        differences = self.good.astype(int) - other.good
        return differences.mean(), differences.std() / math.sqrt(len(differences))

    def clearly_beats(self, other: "Standing") -> bool:
        lead, error = self.lead_over(other)
        return bool(lead >= max(CLEAR_ERRORS * error, CLEAR_LEAD))

    def ties_with(self, other: "Standing") -> bool:
        lead, error = self.lead_over(other)
        return bool(abs(lead) <= TIED_ERRORS * error)


class Race:
    """`ways` come in order of how usual they are. The first, and the best allowed, stay in."""

    def __init__(
        self, program: Program, ways: list[Signature], is_allowed: Filter, seconds: float
    ) -> None:
        self.program, self.standings = program, dict[Signature, Standing]()
        self.plays_by = plan_of(program, ways[0])["plays_by"]
        self.questions = questions_for(ways[0].shape, self.plays_by == "children")
        self.pass_seconds = seconds_a_pass(program, ways[0])
        self.deadline = time.thread_time() + MOST_OVERRUN * seconds
        while ways and self.affordable(ways, seconds / 3) < FEWEST_POSITIONS:
            ways = ways[: len(ways) * 3 // 4]
        # The luckiest of n stands about sqrt(2 ln n) errors above the rest.
        self.clear_errors = 1 + math.sqrt(2 * math.log(max(len(ways), 8)))
        with one_blas_thread(), np.errstate(all="ignore"):  # a wrong input may overflow
            if ways:
                self.run(ways, is_allowed, seconds)

    def run(self, ways: list[Signature], is_allowed: Filter, seconds: float) -> None:
        moves = {way: np.zeros(0, int) for way in ways}
        asked, rounds = 0, 1 + math.ceil(math.log2(max(len(ways) / FINALISTS, 1)))
        for _ in range(rounds):
            count = max(self.affordable(ways, seconds / rounds), FEWEST_POSITIONS)
            positions = self.questions.positions[asked : asked + count]
            if not len(positions) or not (answers := self.ask(ways, positions)):
                return
            moves = {way: np.append(moves[way], answers[way]) for way in ways}
            self.standings = {way: self.standing(way, moves[way]) for way in ways}
            asked += count
            leaders = [self.winner(), self.winner(is_allowed), self.standings[ways[0]]]
            leaders += self.ranking()[: max(len(ways) // 2, FINALISTS)]
            kept = {standing.signature for standing in leaders if standing}
            ways = [way for way in ways if way in kept]

    def affordable(self, ways: list[Signature], seconds: float) -> int:
        """How many positions. Ways with the same layout share their forward passes."""
        boards = ways[0].shape.columns if self.plays_by == "children" else 1
        layouts = len({way.layout for way in ways})
        each = boards * (layouts * self.pass_seconds + len(ways) * BOARD_SECONDS)
        return int((seconds - len(ways) * WAY_SECONDS) / each)

    def ask(self, ways: list[Signature], positions: Batch) -> dict[Signature, np.ndarray]:
        """Nothing, if time runs out."""
        moves, layout, passes = {}, "", dict[bytes, list[Tensor]]()
        for way in ways:
            if time.thread_time() > self.deadline:
                return {}
            layout, passes = way.layout, passes if way.layout == layout else {}
            network = Remembering(plan_of(self.program, way), self.program.arrays, passes)
            moves[way] = network.move_scores(positions).argmax(axis=1)
        return moves

    def standing(self, way: Signature, moves: np.ndarray) -> Standing:
        """Chance is the better of a random player and a blind one with this way's pet columns."""
        good = self.questions.good_moves[: len(moves)]
        legal = self.questions.positions[: len(moves)].legal_moves()
        habits = np.bincount(moves, minlength=way.shape.columns) + 1
        chance = max(np.mean(good @ w / (legal @ w)) for w in (habits, np.ones_like(habits)))
        marks, error = (
            good[np.arange(len(moves)), moves],
            math.sqrt(chance * (1 - chance) / len(moves)),
        )
        needed = max(self.clear_errors * error, CLEAR_LEAD_OVER_CHANCE[self.plays_by])
        return Standing(way, marks, float(chance), bool(marks.mean() - chance >= needed))

    def ranking(self) -> list[Standing]:
        return sorted(self.standings.values(), key=lambda standing: -standing.rate)

    def winner(self, among: Filter = lambda _: True) -> Standing | None:
        """The most usual of those that tie with the best."""
        standings = [one for one in self.standings.values() if among(one.signature)]
        best = max(standings, key=lambda standing: standing.rate, default=None)
        return next((one for one in standings if best and one.ties_with(best)), None)


class Remembering(Network):
    def __init__(
        self, plan: Mapping[str, Any], arrays: Mapping[str, Any], passes: dict[bytes, list[Tensor]]
    ) -> None:
        super().__init__(plan, arrays)
        self.passes = passes

    def forward(self, inputs: np.ndarray) -> list[Tensor]:
        if (key := inputs.tobytes()) not in self.passes:
            self.passes[key] = super().forward(inputs)
        return self.passes[key]


def seconds_a_pass(program: Program, signature: Signature) -> float:
    every_tensor = {"outputs": range(1, len(program.steps) + 1)}
    network = Network(plan_of(program, signature) | every_tensor, program.arrays)
    tensors = network.forward(network.encode(Batch.of([Position(signature.shape)])))
    seconds = 0.0
    for step, tensor in zip(program.steps, tensors, strict=True):
        if name := step["arrays"].get("kernel"):
            products = program.arrays[name].shape[-2]  # for each number that it gives
            gathered = "windows" in step["arrays"] and products / program.arrays[name].shape[-1]
            seconds += tensor.size * (products * PRODUCT_SECONDS + gathered * NUMBER_SECONDS)
        seconds += tensor.size * NUMBER_SECONDS * (step["op"] not in ("reshape", "transpose"))
    return seconds


@functools.cache
def questions_for(shape: Shape, by_children: bool) -> Questions:
    """Positions where the move matters. The rules find a win in one for a model of values."""
    positions, good = solved_positions() if shape == LADDER else tactical_positions(shape)
    legal = positions.legal_moves()
    matters = (legal & ~good).any(axis=1)
    if by_children:
        matters &= ~(positions.children().is_lost & legal).any(axis=1)
    order = np.random.default_rng(0).permutation(np.flatnonzero(matters))
    return Questions(positions[order], good[order])


def solved_positions() -> Questions:
    """Those of the built-in exam, and their mirror images, which few networks play alike."""
    arrays = read_arrays(assets.GRADING_SET, assets.GRADING_SET_VERSION)
    values = np.where(arrays["scores"] == FULL_COLUMN, FULL_COLUMN, np.sign(arrays["scores"]))
    positions = Batch(LADDER, arrays["mine"], arrays["theirs"])
    good = values == values.max(axis=1, keepdims=True)
    return Questions(Batch.joining([positions, positions.mirrored()]), np.r_[good, good[:, ::-1]])


def tactical_positions(shape: Shape) -> Questions:
    """Where the solver could take minutes, a move is good if it is right for the next two plies."""
    rng, games, seen = np.random.default_rng(0), Batch.of([Position(shape)] * GAMES_OFF_LADDER), []
    while len(games):
        seen.append(games)
        games = games.play(sample_moves(np.where(games.legal_moves(), 0, -np.inf), rng))
        games = games[~games.is_over]
    positions = Batch.joining(seen)
    positions = Batch.of(list(dict.fromkeys(positions.positions())))
    return Questions(positions, positions.sensible_moves())
