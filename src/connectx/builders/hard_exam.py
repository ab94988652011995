"""Sets the hard exam: early positions from good games, in which only one move of many is good."""

import itertools
import random

import numpy as np

from connectx.analysis.exam import (
    FIRST_EXAM_PLY,
    POSITIONS_A_GAME,
    POSITIONS_A_JOB,
    Exam,
    fallible_game,
)
from connectx.analysis.verdicts import FULL_EFFORT, near_ending
from connectx.notation import FULL_COLUMN
from connectx.oracle import move_values, shared_solver
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import LOSS, Solver
from connectx.system.jobs import Workers
from connectx.system.progress import tracked

HARD_PLIES = range(FIRST_EXAM_PLY, 23)  # networks rarely err later
LEAST_SAFE_MOVES = 4
FIRST_SEED = 1_000_000  # so that the games are not those of the main exam


def make_hard_exam(size: int) -> Exam:
    found: dict[int, tuple[Position, list[int]]] = {}
    seeds = itertools.count(FIRST_SEED)
    with Workers() as workers:
        while missing := max(size - len(found), 0):
            jobs = list(itertools.islice(seeds, -(-missing // POSITIONS_A_JOB)))
            for riddles in tracked(workers.map(find_riddles, jobs), len(jobs), "setting the exam"):
                found |= {position.key: (position, values) for position, values in riddles}
    positions, values = zip(*list(found.values())[:size], strict=True)
    return Exam(Batch.of(positions), np.array(values), only_valued=np.True_)


def find_riddles(seed: int) -> list[tuple[Position, list[int]]]:
    """Each with the value of every column."""
    rng, solver = random.Random(seed), shared_solver(LADDER)
    riddles: list[tuple[Position, list[int]]] = []
    while len(riddles) < POSITIONS_A_JOB:
        game = [position for position in fallible_game(solver, rng) if position.ply in HARD_PLIES]
        hard = (position for position in rng.sample(game, len(game)) if is_hard(solver, position))
        for position in itertools.islice(hard, POSITIONS_A_GAME):
            values = move_values(solver, position)
            riddles.append((position, [values.get(m, FULL_COLUMN) for m in range(LADDER.columns)]))
    return riddles


def is_hard(solver: Solver, position: Position) -> bool:
    """Looking a few moves ahead must not find the good move."""
    moves, value = position.safe_moves(), solver.value(position)
    if len(moves) < LEAST_SAFE_MOVES or value == LOSS or near_ending(solver, position, FULL_EFFORT):
        return False
    good_moves = (move for move in moves if not solver.reaches(position.play(move), 1 - value))
    return len(list(itertools.islice(good_moves, 2))) == 1
