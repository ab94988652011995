"""Spreading the defender's openings evenly over its best lines.

A rival could patch its book against a few favourite lines. So the repertoire maximises

    points - price * collision,

where collision is the chance that two games share a line. An entropy bonus would leave a few lines
very common, and waste games on a long tail of poor ones. This gives poor lines no games at all.
"""

import numpy as np

from connectx.runtime.defence.repertoire import Repertoire
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import position_key
from connectx.training.data.opening_tree import Stage

SWEEPS = 100
PRICE_A_LINE, PRICE_STEP, PRICE_RANGE = 0.05, 0.5, (1e-3, 1e4)  # its first guess, and its search
BOOK_COLLISION = 0.75  # for each stage beyond the tree, where only the rival's choices vary
TINY, LEAST_CROWDING = 1e-12, 1e-6


def plan_repertoire(stages: list[Stage], lines: int, caution: float) -> Repertoire:
    """In it, two games share a line once in `lines` times.

    Of many forecasts the highest are mostly errors, so an untried line is marked down by `caution`.
    """
    stages = [each._replace(points=each.points - caution * ~each.is_familiar) for each in stages]
    policies = [each.replies.moves / each.replies.moves.sum(axis=1)[:, None] for each in stages]
    price = PRICE_A_LINE * lines
    for _ in range(SWEEPS):
        collision = improve(stages, policies, price)
        price = float(np.clip(price * (collision * lines) ** PRICE_STEP, *PRICE_RANGE))

    is_reached = np.concatenate([one > 0 for one, _ in reaches(stages, policies)])
    positions = Batch.joining([stage.rival.wins.children for stage in stages])[is_reached]
    order = np.argsort(keys := position_key(positions.mine, positions.theirs))
    return Repertoire(keys[order], np.concatenate(policies)[is_reached][order].astype(np.float16))


def reaches(stages: list[Stage], policies: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    """By stage, for the defender's positions: the chance that one game gets there, and that two do
    by the same moves.
    """
    one, two, found = np.ones(1), np.ones(1), []
    for (rival, replies, _, _, followed), policy in zip(stages, policies, strict=True):
        one, two = rival.wins.carry(one, rival.flows), rival.wins.carry(two, rival.picks**2)
        found.append((one, two))
        one, two = replies.carry(one, policy)[followed], replies.carry(two, policy**2)[followed]
    return found


def improve(stages: list[Stage], policies: list[np.ndarray], price: float) -> float:
    """Make each policy the best given the others, last stage first. Gives the collision."""
    later_points, later_collision = np.zeros(0), np.zeros(0)
    steps = list(zip(stages, policies, reaches(stages, policies), strict=True))
    for turns_left, (stage, policy, (one, two)) in enumerate(reversed(steps)):
        rival, replies, points = stage.rival, stage.replies, stage.points.copy()
        collision = np.full(len(points), BOOK_COLLISION**turns_left)
        points[stage.followed], collision[stage.followed] = later_points, later_collision
        points, collision = points[replies.leads_to], collision[replies.leads_to]

        crowding = 2 * price * (two / (one + TINY))[:, None] * collision
        policy[:] = water_fill(points, replies.moves / crowding.clip(min=LEAST_CROWDING))
        points, collision = (policy * points).sum(axis=1), (policy**2 * collision).sum(axis=1)
        later_points = rival.given_away + (rival.flows * points[rival.wins.leads_to]).sum(axis=1)
        later_collision = (rival.picks**2 * collision[rival.wins.leads_to]).sum(axis=1)
    return float(later_collision[0])


def water_fill(points: np.ndarray, room: np.ndarray) -> np.ndarray:
    """By row, the chances p that maximise sum(p * points - p**2 / room / 2).

    They are room * (points - level) above one level, as in sparsemax (Martins and Astudillo, 2016).
    """
    order = np.argsort(np.where(room > 0, -points, np.inf), axis=1)
    best_first, their_room = (np.take_along_axis(each, order, 1) for each in (points, room))
    levels = (np.cumsum(best_first * their_room, axis=1) - 1) / np.cumsum(their_room, axis=1)
    chances = room * (points - levels.max(axis=1, keepdims=True)).clip(min=0)
    return chances / chances.sum(axis=1, keepdims=True)
