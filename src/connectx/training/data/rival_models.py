"""From sightings of real rivals to a profile of them, and to the lines that they play."""

import collections

import numpy as np

from connectx.runtime.defence.forecast import RIVAL_TO_MOVE, SURE_POINTS, Defence, RivalTurn
from connectx.runtime.defence.profiles import ENGINES, SEEN_PROFILE, Population
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, position_key
from connectx.runtime.rules.position import Position

SEEN_WEIGHT = 0.35  # of the population
BLEND_STEPS = 20
NEIGHBOURING_PLIES = (0.25, 0.25, 1, 0.25, 0.25)  # lend each other evidence
DOUBT = 1.0  # mistakes that were expected, to be outweighed before a ply counts as flawless
GUESSED_MOVE_CHANCE = 0.3  # that a rival plays a given move where it has not been seen


def with_sightings(defence: Defence, sightings: np.ndarray) -> Population:
    """The usual population, with its last profile fitted to these rivals, and their lines."""
    usual = Population.usual()
    if not len(sightings):
        return usual
    positions = Batch(LADDER, sightings["mine"], sightings["theirs"])
    turn = RivalTurn(defence, positions, sightings["standing"], defence.forecast(positions).habits)
    for row, (move, outcome) in enumerate(sightings[["move", "outcome"]].tolist()):
        turn.record(row, move, outcome)
    is_mistake = sightings["outcome"] != sightings["standing"]

    blends, fallibility = usual.blends.copy(), usual.fallibility.copy()
    blend = likeliest_blend(turn.policies[turn.rows, :ENGINES, sightings["move"]][is_mistake])
    blends[SEEN_PROFILE, :ENGINES] = blend
    errs = 1 - turn.outcomes[turn.rows, :, turn.standing]
    expected = np.einsum("e,nec,nc->n", blend, turn.policies[:, :ENGINES], errs * turn.moves)
    seen, foreseen = (by_ply(positions.plies, counts) for counts in (is_mistake, expected))
    fallibility[:, SEEN_PROFILE] = np.minimum(
        (seen + DOUBT * fallibility[:, SEEN_PROFILE]) / (foreseen + DOUBT), 1
    )
    weights = usual.weights * (1 - SEEN_WEIGHT)
    weights[SEEN_PROFILE] = SEEN_WEIGHT
    return Population(weights, blends, fallibility, *KnownLines(defence, sightings).gains())


def likeliest_blend(chances: np.ndarray) -> np.ndarray:
    """Of the engines, from [mistakes, engines] of chances, by expectation-maximisation.

    Only a mistake is sure to have come from an engine and not from a book.
    """
    blend = np.full(ENGINES, 1 / ENGINES)
    for _ in range(BLEND_STEPS):
        shares = blend * (chances + 1e-6)
        blend = ((shares / shares.sum(axis=1, keepdims=True)).sum(axis=0) + 1) / (
            len(shares) + ENGINES
        )
    return blend


def by_ply(plies: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return np.convolve(np.bincount(plies, counts, LADDER.cells + 1), NEIGHBOURING_PLIES, "same")


class KnownLines:
    """The tree of positions where rivals have been seen, valued for each rival by expectimax.

    A rival repeats a move as often as it has been seen to. Which rival is across the board shows
    only in the moves that led here, so each position weighs them by their chance to reach it.
    """

    def __init__(self, defence: Defence, sightings: np.ndarray) -> None:
        self.defence, self.rivals = defence, 1 + sightings["rival"].max()
        self.counts = collections.defaultdict[Position, np.ndarray](
            lambda: np.zeros((LADDER.columns, self.rivals))
        )
        self.standings: dict[Position, int] = {}  # the defender's, with either side to move
        for rival, mine, theirs, move, standing, outcome in sightings.tolist():
            position = Position(LADDER, mine, theirs)
            self.counts[position][move, rival] += 1
            self.standings |= {position: standing, position.play(move): outcome}
        self.positions = sorted(self.counts, key=lambda position: position.ply)
        self.novelty = self.novelty_of_each()

    def novelty_of_each(self) -> np.ndarray:
        """By rival: the odds of a new move, in a position where it has been seen once."""
        counts = np.array(list(self.counts.values()))
        visits, moves = counts.sum(axis=1), np.count_nonzero(counts, axis=1)
        surprises, repeats = (moves - 1).clip(0).sum(axis=0), (visits - moves).sum(axis=0)
        return np.minimum(3 * (surprises + 0.5) / (repeats + 1), 3)

    def chances(self, position: Position) -> tuple[np.ndarray, np.ndarray]:
        """[columns, rivals] of repeating each move, and [rivals] of anything else."""
        total = self.counts[position].sum(axis=0) + self.novelty
        return self.counts[position] / total, self.novelty / total

    def replies(self, position: Position, move: int) -> list[Position]:
        after = position.play(move)
        return [] if after.is_over else [after.play(reply) for reply in after.sensible_moves()]

    def reach(self) -> dict[Position, np.ndarray]:
        reach: dict[Position, np.ndarray] = {}
        games = 1 + np.sum([self.counts[p] for p in self.positions if p.ply < 2], axis=(0, 1))
        for position in self.positions:
            here, (repeated, other) = reach.setdefault(position, games), self.chances(position)
            for move in np.flatnonzero(repeated.any(axis=1)).tolist():
                onward = here * (repeated[move] + GUESSED_MOVE_CHANCE * other)
                for reply in self.replies(position, move):
                    reach[reply] = reach.get(reply, 0) + onward
        return reach

    def gains(self) -> tuple[np.ndarray, np.ndarray]:
        """Sorted keys of positions with the rival to move, and their points above the forecast."""
        reach = self.reach()
        forecasts = self.defence.forecast(Batch.of(list(reach))).points[
            :, RIVAL_TO_MOVE, :, SEEN_PROFILE
        ]
        forecast = dict(zip(reach, forecasts, strict=True))
        points: dict[Position, np.ndarray] = {}
        gains = {}
        for position in reversed(self.positions):
            repeated, other = self.chances(position)
            usual = forecast[position][self.standings[position]]
            points[position] = other * usual
            for move in np.flatnonzero(repeated.any(axis=1)).tolist():
                outcome = self.standings[position.play(move)]
                options = [
                    points.get(reply, np.full(self.rivals, forecast[reply][outcome]))
                    for reply in self.replies(position, move)
                ]
                weights = reach[position] * (repeated[move] + GUESSED_MOVE_CHANCE * other)
                best = max(options, key=weights.dot, default=SURE_POINTS[outcome])
                points[position] = points[position] + repeated[move] * best
            gain = np.average(points[position], weights=reach[position]) - usual
            gains[position_key(position.mine, position.theirs)] = gain
        keys = sorted(gains)
        return np.array(keys), np.array([gains[key] for key in keys], np.float32)
