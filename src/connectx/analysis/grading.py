"""How often an agent errs, against the solver."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from connectx.analysis.exam import Exam, hard_exam, move_scores, standard_exam
from connectx.analysis.position_files import Entry, read_positions
from connectx.errors import ConnectXError
from connectx.matches.forfeits import Forfeit
from connectx.matches.players import Player
from connectx.models.store import shipped_network_for
from connectx.notation import FULL_COLUMN
from connectx.oracle import move_values, shared_solver
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.runtime.solver.solver import Limit
from connectx.settings import BoardSettings, setting
from connectx.system.jobs import Workers, core_count
from connectx.system.progress import tracked

PHASES = ("opening", "middle game", "end game")  # thirds of the board
FORFEITED = -1
MAX_FORFEITS = 3  # a job; an agent that hangs would otherwise take a minute on every position
JOBS_A_CORE = 4
SOLVE_SECONDS = 600


@dataclass(frozen=True)
class GradeSettings(BoardSettings):
    limit: int | None = setting(None, "use only the first N positions", 1, 10**9)
    mistakes: int = setting(3, "to draw", 0, 10**9)
    seed: int = setting(0, "for the agent's choices", 0, 2**32 - 1)


def grade_agent(
    player: Player, source: Path | list[Position] | None, settings: GradeSettings
) -> dict[str, Any]:
    exam = load_exam(source, settings.shape, settings.limit)
    report = grade_player(player, exam, settings.seed, settings.mistakes) | {"hard": None}
    if source is None and (hard := hard_exam(settings.shape)):
        report["hard"] = grade_player(player, hard.first(settings.limit), settings.seed, mistakes=0)
    return report


def load_exam(source: Path | list[Position] | None, shape: Shape, most: int | None = None) -> Exam:
    """Those positions, solved where they have no scores; else the project's own."""
    if source is None:
        return standard_exam(shape).first(most)
    if isinstance(source, Path):
        entries = read_positions(source, shape)[:most]
    elif not (entries := [Entry(position, None, from_game=True) for position in source[:most]]):
        raise ConnectXError("there are no positions to grade on")
    unscored = [entry for entry in entries if entry.move_scores is None]
    with Workers() as workers:
        solved = iter(list(tracked(workers.map(solve_moves, unscored), len(unscored), "solving")))
    scores = np.array([entry.move_scores or next(solved) for entry in entries])
    inexact = np.array(list(map(is_only_valued, entries)))
    return Exam(Batch.of([entry.position for entry in entries]), scores, inexact)


def is_only_valued(entry: Entry) -> bool:
    """Every game has an opening, whose values the book knows but whose scores take minutes."""
    return entry.from_game and entry.position.shape == LADDER and entry.position.ply < BOOK_PLIES


def solve_moves(entry: Entry) -> list[int]:
    position, solver = entry.position, shared_solver(entry.position.shape)
    if is_only_valued(entry):
        values = move_values(solver, position)
        return [values.get(column, FULL_COLUMN) for column in range(position.shape.columns)]
    try:
        return move_scores(solver, position, Limit(time.monotonic() + SOLVE_SECONDS))
    except TimeoutError as error:
        message = f"a position at ply {position.ply} was not solved in {SOLVE_SECONDS} s"
        raise ConnectXError(message) from error


def answer(job: tuple[Player, list[Position], int]) -> list[int]:
    """The player's moves. After a forfeit it is loaded afresh."""
    player, positions, seed = job
    moves: list[int] = []
    while len(moves) < len(positions):
        try:
            with player.seated(seed, one_game=False) as choose:
                for position in positions[len(moves) :]:
                    moves += choose([position])
        except Forfeit as forfeit:
            moves.append(FORFEITED)
            if moves.count(FORFEITED) > MAX_FORFEITS:
                message = f"{player.name} keeps forfeiting: {forfeit.cause}. {forfeit.fix}"
                raise ConnectXError(message) from forfeit
    return moves


def sit_exam(player: Player, exam: Exam, seed: int) -> np.ndarray:
    positions = exam.positions.positions()
    if player.is_batched(exam.positions.shape):
        with player.seated(seed) as choose:
            return np.array(choose(positions))
    size = math.ceil(len(positions) / (JOBS_A_CORE * core_count()))
    jobs = [(player, positions[at : at + size], seed + at) for at in range(0, len(positions), size)]
    with Workers() as workers:
        return np.concatenate(list(tracked(workers.map(answer, jobs), len(jobs), "grading")))


def grade_player(player: Player, exam: Exam, seed: int = 0, mistakes: int = 3) -> dict[str, Any]:
    moves, shape = sit_exam(player, exam, seed), exam.positions.shape
    good, perfect = marks(exam, moves)
    shipped = shipped_network_for(shape)
    return {
        "agent": player.name,
        **rates_by_phase(exam, good, perfect),
        "forfeits": int((moves == FORFEITED).sum()),
        "worst_mistakes": worst_mistakes(exam, moves, ~good & (moves != FORFEITED))[:mistakes],
        "chance": rates_by_phase(exam, *map(exam.chance_of, (exam.good_moves, exam.perfect_moves))),
        "shipped": shipped and rates_by_phase(exam, *marks(exam, exam.moves_of(shipped))),
    }


def marks(exam: Exam, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the moves are good, and which perfect."""
    played, answered = (np.arange(len(moves)), moves), moves != FORFEITED
    return exam.good_moves[played] & answered, exam.perfect_moves[played] & answered


def rates_by_phase(exam: Exam, good: np.ndarray, perfect: np.ndarray) -> dict[str, Any]:
    matters = exam.choice_matters
    phases = exam.positions.plies * len(PHASES) // exam.positions.shape.cells

    def rates(among: np.ndarray) -> dict[str, Any]:
        return {
            "positions": int(among.sum()),
            "good_moves": mean_of(good[among]),
            "perfect_moves": mean_of(perfect[among & ~exam.only_valued]),
            "choice_matters": int((among & matters).sum()),
            "good_when_it_matters": mean_of(good[among & matters]),
        }

    by_phase = {name: rates(phases == index) for index, name in enumerate(PHASES)}
    return rates(phases >= 0) | {"phases": by_phase}


def mean_of(flags: np.ndarray) -> float | None:
    return float(flags.mean()) if len(flags) else None


def worst_mistakes(exam: Exam, moves: np.ndarray, wrong: np.ndarray) -> list[dict[str, Any]]:
    """By the value thrown away, then by the score. Actions count from 0."""
    mistakes = [
        {
            "board": position.to_board(),
            "action": move,
            "score_before": max(scores),
            "score_after": scores[move],
            "good_actions": np.flatnonzero(good).tolist(),
        }
        for position, move, scores, good in zip(
            exam.positions[wrong].positions(),
            moves[wrong].tolist(),
            exam.scores[wrong].tolist(),
            exam.good_moves[wrong],
            strict=True,
        )
    ]

    def damage(mistake: dict[str, Any]) -> tuple[int, int]:
        before, after = mistake["score_before"], mistake["score_after"]
        return np.sign(before) - np.sign(after), before - after

    return sorted(mistakes, key=damage, reverse=True)
