"""Agents by name. Every command that takes an AGENT comes through here."""

import contextlib
import functools
import io
import os
import pickle
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import loky.backend.reduction
import numpy as np

from connectx import assets
from connectx.errors import ConnectXError, first_line
from connectx.matches.agent_files import is_agent_file, main_text, read_agent
from connectx.matches.forfeits import Forfeit
from connectx.matches.functions import AgentFunction, FunctionRunner
from connectx.matches.kaggle_env import (
    BUILT_IN_AGENTS,
    built_in_move,
    configuration_of,
    kaggle_environments,
    observation_of,
)
from connectx.matches.runner import Conditions, Runner
from connectx.matches.sandbox import Sandbox
from connectx.models.defence import defence_folder, read_defence
from connectx.models.hints import ModelHints
from connectx.models.loading import load_network
from connectx.models.store import locate_model, run_folder
from connectx.oracle import native_prove, shared_solver
from connectx.rivals.books import any_good_move
from connectx.rivals.rival import Rival
from connectx.runtime.agent.clock import Clock
from connectx.runtime.agent.styles import STYLES, make_style
from connectx.runtime.defence.forecast import Defence
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.loader import FALLBACK_LINE, SolverLoader

Chooser = Callable[[list[Position]], list[int]]  # may raise Forfeit


@dataclass(frozen=True)
class Player:
    """Loaded and ready to send to a worker. This base class is one of Kaggle's own agents."""

    name: str

    def is_batched(self, shape: Shape) -> bool:
        """Is it worth giving many positions at once?"""
        return False

    def plays_like(self, other: "Player", shape: Shape) -> bool:
        """Are the two sure to make the same moves?"""
        return False

    @contextlib.contextmanager
    def seated(self, seed: int, one_game: bool = True) -> Iterator[Chooser]:
        """Ready to move. Without `one_game`, positions are unrelated and each has a full clock."""
        kaggle_environments()  # not on the first move's time
        random.seed(seed)
        yield lambda positions: [built_in_move(self.name, position) for position in positions]


@dataclass(frozen=True)
class FilePlayer(Player):
    source: bytes
    conditions: Conditions

    @contextlib.contextmanager
    def seated(self, seed: int, one_game: bool = True) -> Iterator[Chooser]:
        kaggle_environments()
        with Sandbox(self.source, seed, self.conditions) as sandbox:
            yield chooser_of(sandbox, one_game)
        pass_on_fallbacks(sandbox.log_lines)


@dataclass(frozen=True)
class FunctionPlayer(Player):
    function: AgentFunction
    conditions: Conditions

    @contextlib.contextmanager
    def seated(self, seed: int, one_game: bool = True) -> Iterator[Chooser]:
        kaggle_environments()
        random.seed(seed)
        np.random.seed(seed % 2**32)
        yield chooser_of(FunctionRunner(self.function, self.conditions), one_game)

    def __reduce__(self) -> tuple[Any, ...]:
        """loky pickles a lambda or a notebook's function by value, with all that it refers to."""
        try:
            return unpickled_player, (bytes(loky.backend.reduction.dumps(vars(self))),)
        except Exception as error:  # raised here, it would be lost in the pool's own error
            return UnsentPlayer, (self.name, first_line(error))


def unpickled_player(fields: bytes) -> FunctionPlayer:
    return FunctionPlayer(**pickle.loads(fields))


@dataclass(frozen=True)
class UnsentPlayer(Player):
    reason: str

    def seated(self, seed: int, one_game: bool = True) -> Any:
        raise ConnectXError(
            f"{self.name} uses something that cannot be sent to a worker process ({self.reason});"
            " make that inside the function, or save the agent as a .py file"
        )


@dataclass(frozen=True)
class ModelPlayer(Player):
    network: Network
    style: str
    defence: Defence | None = None  # for the perfect style

    def is_batched(self, shape: Shape) -> bool:
        return self.style == "network" and shape == self.network.shape

    def plays_like(self, other: Player, shape: Shape) -> bool:
        if not (
            isinstance(other, ModelPlayer) and self.is_batched(shape) and other.is_batched(shape)
        ):
            return False
        ours, theirs = self.network, other.network
        return ours.plan == theirs.plan and all(
            np.array_equal(array, theirs.arrays[name]) for name, array in ours.arrays.items()
        )

    @contextlib.contextmanager
    def seated(self, seed: int, one_game: bool = True) -> Iterator[Chooser]:
        random.seed(seed)
        style = make_style(self.style, self.network, lambda: (shared_loader(), self.defence))

        def choose(positions: list[Position]) -> list[int]:
            if self.is_batched(positions[0].shape):
                return self.network.move_scores(Batch.of(positions)).argmax(axis=1).tolist()
            with contextlib.redirect_stderr(io.StringIO()) as fallbacks:
                moves = [style.choose(position, Clock()) for position in positions]
            pass_on_fallbacks(fallbacks.getvalue().splitlines())
            return moves

        yield choose


@dataclass(frozen=True)
class RivalPlayer(Player):
    rival: Rival
    patches: dict[Position, int] | None = None  # if it mends its mistakes from game to game

    @contextlib.contextmanager
    def seated(self, seed: int, one_game: bool = True) -> Iterator[Chooser]:
        rng = random.Random(seed)
        yield lambda positions: [self.move(position, rng) for position in positions]

    def move(self, position: Position, rng: random.Random) -> int:
        if self.patches is None:
            return self.rival.move(position, rng)
        if position not in self.patches:
            move, good_move = self.rival.move(position, rng), any_good_move(position, rng)
            solver = shared_solver(position.shape)
            if solver.value(position.play(move)) != solver.value(position.play(good_move)):
                self.patches[position] = good_move
            return move
        return self.patches[position]


def chooser_of(runner: Runner, one_game: bool) -> Chooser:
    def choose(position: Position) -> int:
        if not one_game:
            runner.bank = runner.conditions.bank
        return runner.act(observation_of(position), configuration_of(position.shape))

    return lambda positions: list(map(choose, positions))


def pass_on_fallbacks(lines: list[str]) -> None:
    for line in lines:
        if line.startswith(FALLBACK_LINE):
            say_once(line)


@functools.cache
def say_once(line: str) -> None:
    print(line, file=sys.stderr)


@functools.cache
def shared_loader() -> SolverLoader:
    return SolverLoader(assets.shipped_book(), assets.shipped_guide(), compile_search=native_prove)


def load_player(
    name: str | AgentFunction, hints: ModelHints | None = None, conditions: Conditions | None = None
) -> Player:
    """`random`, `negamax`, a rival, an agent's file or function, or a model with any `:STYLE`."""
    if callable(name):
        title = getattr(name, "__name__", type(name).__name__)
        return FunctionPlayer(title, name, conditions or Conditions())
    if name in BUILT_IN_AGENTS:
        return Player(name)
    if not run_folder(name).is_dir() and (rival := Rival.named(name)):
        return RivalPlayer(name, rival)
    if is_agent_file(file := Path(os.path.expanduser(name))):
        try:
            source = read_agent(file)
            main_text(source)  # refuses what Kaggle could not load
        except Forfeit as forfeit:
            raise ConnectXError(f"{name}: {forfeit.cause}. {forfeit.fix}") from forfeit
        return FilePlayer(name, source, conditions or Conditions())
    model, colon, style = name.rpartition(":")
    if not colon or style not in STYLES:
        model, style = name, "network"
    path = locate_model(model)
    defence = read_defence(defence_folder(path)) if style == "perfect" else None
    return ModelPlayer(name, load_network(path, hints or ModelHints()), style, defence)
