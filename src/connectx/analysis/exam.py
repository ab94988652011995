"""Positions with the solver's score for every move: what agents are graded against."""

import contextlib
import functools
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from connectx import assets
from connectx.errors import ConnectXError
from connectx.matches.openings import solvable_start
from connectx.models.store import shipped_network_for
from connectx.notation import FULL_COLUMN
from connectx.oracle import limit_off_ladder, shared_solver
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.move_values import secure_value
from connectx.runtime.solver.solver import NO_LIMIT, Limit, Solver
from connectx.system.formats import read_arrays, write_arrays
from connectx.system.jobs import Workers
from connectx.system.progress import tracked

# Training leaves out an exam's positions and their children. Earlier ones are too few to spare: a
# network that had never seen the main openings would lose real games there.
FIRST_EXAM_PLY, FIRST_PLY_OFF_LADDER = 10, 6
BLUNDER_RATES = (0.05, 0.15, 0.3, 0.6)  # one is drawn for each game
POSITIONS_A_GAME = 3
POSITIONS_A_JOB = 25
GAMES_A_JOB = 100  # at most: a tiny board may have too few positions
EXAM_SIZE, EXAM_SIZE_OFF_LADDER = 2000, 200
NODES_OFF_LADDER = 300_000  # without a book, a position that costs more is skipped
BASELINES = {"chance": "a random player", "shipped": "the shipped weights"}


@dataclass(frozen=True)
class Exam:
    positions: Batch
    scores: np.ndarray  # [positions, columns], for the mover
    only_valued: np.ndarray | np.bool = np.False_  # where the scores say nothing of distance

    @property
    def good_moves(self) -> np.ndarray:
        """Those that keep the win, draw or loss."""
        values = np.where(self.scores == FULL_COLUMN, FULL_COLUMN, np.sign(self.scores))
        return values == values.max(axis=1, keepdims=True)

    @property
    def perfect_moves(self) -> np.ndarray:
        """Those that keep the exact score."""
        return self.scores == self.scores.max(axis=1, keepdims=True)

    @property
    def choice_matters(self) -> np.ndarray:
        return np.any(~self.good_moves & (self.scores != FULL_COLUMN), axis=1)

    def first(self, most: int | None) -> "Exam":
        """Of an exam whose positions are all scored alike."""
        return Exam(self.positions[:most], self.scores[:most], self.only_valued)

    def moves_of(self, network: Network) -> np.ndarray:
        return network.move_scores(self.positions).argmax(axis=1)

    def good_move_rate(self, network: Network) -> float:
        return float(self.good_moves[np.arange(len(self.scores)), self.moves_of(network)].mean())

    def chance_of(self, moves: np.ndarray) -> np.ndarray:
        """For each position, how likely a random legal move is to be one of `moves`."""
        return moves.sum(axis=1) / (self.scores != FULL_COLUMN).sum(axis=1)

    @functools.cached_property
    def baselines(self) -> dict[str, float | None]:
        """The rates of good moves that give any other rate its meaning."""
        shipped = shipped_network_for(self.positions.shape)
        return {
            "chance_good_moves": float(self.chance_of(self.good_moves).mean()),
            "shipped_good_moves": self.good_move_rate(shipped) if shipped else None,
        }

    def save(self, path: Path) -> None:
        arrays = {
            "mine": self.positions.mine,
            "theirs": self.positions.theirs,
            "scores": self.scores,
        }
        write_arrays(path, assets.GRADING_SET_VERSION, arrays, compress=True)


def read_exam(path: Path, only_valued: bool = False) -> Exam:
    arrays = read_arrays(path, assets.GRADING_SET_VERSION)
    positions = Batch(LADDER, arrays["mine"], arrays["theirs"])
    return Exam(positions, arrays["scores"], np.bool(only_valued))


@functools.cache
def built_in_exam() -> Exam:
    return read_exam(assets.GRADING_SET)


@functools.cache
def hard_exam(shape: Shape) -> Exam | None:
    """Early positions with one good move among many. Only the ladder's board has one."""
    return read_exam(assets.HARD_GRADING_SET, only_valued=True) if shape == LADDER else None


@functools.cache
def standard_exam(shape: Shape) -> Exam:
    """The same for a shape every time, and held out of training."""
    if shape == LADDER:
        return built_in_exam()
    if not shape.compiles:
        raise ConnectXError(f"{shape} is too large for the solver to set an exam on")
    return make_exam(shape, EXAM_SIZE_OFF_LADDER)


def held_out_keys(shape: Shape) -> np.ndarray:
    """A network plays by judging children, so those are held out too. Keys cover mirror images."""
    exams = filter(None, (standard_exam(shape), hard_exam(shape)))
    positions = Batch.joining([exam.positions for exam in exams])
    both = Batch.joining([positions, positions.children()[positions.legal_moves()]])
    return np.unique(both.keys)


def move_scores(solver: Solver, position: Position, limit: Limit = NO_LIMIT) -> list[int]:
    scores = [FULL_COLUMN] * position.shape.columns
    for move in position.legal_moves():
        scores[move] = -solver.score(position.play(move), limit)
    return scores


def make_exam(shape: Shape, size: int) -> Exam:
    """Up to `size` positions, from games between players of mixed skill."""
    jobs = [(shape, seed) for seed in range(-(-size // POSITIONS_A_JOB))]
    scored: dict[Position, list[int]] = {}
    with Workers() as workers:
        for found in tracked(workers.map(scored_positions, jobs), len(jobs), "setting the exam"):
            scored |= found
    if not scored:
        raise ConnectXError(f"games on {shape} leave no positions to grade")
    return Exam(Batch.of(list(scored)[:size]), np.array(list(scored.values())[:size]))


def scored_positions(job: tuple[Shape, int]) -> dict[Position, list[int]]:
    shape, seed = job
    rng, solver = random.Random(seed), shared_solver(shape)
    solver.forget()
    first_ply = FIRST_EXAM_PLY if shape == LADDER else min(FIRST_PLY_OFF_LADDER, shape.inarow + 2)
    scored: dict[Position, list[int]] = {}
    for _ in range(GAMES_A_JOB):
        game = [position for position in fallible_game(solver, rng) if position.ply >= first_ply]
        for position in rng.sample(game, min(POSITIONS_A_GAME, len(game))):
            with contextlib.suppress(TimeoutError):
                scored[position] = move_scores(solver, position, affordable(solver))
        if len(scored) >= POSITIONS_A_JOB:
            break
    return scored


def affordable(solver: Solver) -> Limit:
    return limit_off_ladder(solver, NODES_OFF_LADDER)


def fallible_game(solver: Solver, rng: random.Random) -> list[Position]:
    """The unfinished positions of a game of good moves, with some that are only sensible."""
    blunder_rate, position, game = rng.choice(BLUNDER_RATES), solvable_start(solver.shape, rng), []
    while not position.is_over:
        game.append(position)
        moves = sorted(
            position.sensible_moves(), key=lambda m: rng.random() / centrality(position, m)
        )
        if rng.random() > blunder_rate:
            moves = secure_value(solver, position, moves, affordable(solver)).moves
        position = position.play(moves[0])
    return game


def centrality(position: Position, move: int) -> int:
    return 1 + min(move, position.shape.columns - 1 - move)
