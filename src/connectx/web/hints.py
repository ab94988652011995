"""What stands over each column: the solver's verdict, and what the two networks make of it."""

import itertools
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from connectx.analysis.verdicts import GLANCE, LOOK, Verdicts
from connectx.oracle import shared_solver
from connectx.runtime.defence.forecast import DRAWN, LOST, SURE_POINTS, Defence
from connectx.runtime.defence.lookahead import Lookahead
from connectx.runtime.defence.profiles import LAST_DEFENDED_PLY
from connectx.runtime.network.layers import log_softmax
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import DRAW, LOSS, WIN, Limit, Solver
from connectx.web.piecework import Findings, compile_solver, needs_compiling

INTERPRETED_SECONDS = 1.0  # on a new size, before it is worth compiling for
DEFENCE_NODES = 1_000_000


def hints_for(position: Position, network: Network, defence: Defence) -> Iterator[Findings]:
    """By column, for the side to move. None marks a full column, or one that is not solved."""
    verdicts, columns = Verdicts(position), range(position.shape.columns)
    fits = network.shape == position.shape and not position.is_over
    opinion = network_opinion(position, network) if fits else None

    def findings() -> Findings:
        return {"verdicts": list(map(verdicts.values.get, columns)), "opinion": opinion}

    yield findings()
    yield from (findings() for _ in solve_moves(verdicts))
    yield findings()
    if position.shape == LADDER and max(verdicts.values.values(), default=WIN) < WIN:
        chances = error_chances(position, verdicts.values, defence)
        yield findings() | {"chances": list(map(chances.get, columns))}


def solve_moves(verdicts: Verdicts) -> Iterator[None]:
    """The interpreter gives the cheap answers at once, and on a tiny board it gives them all."""
    shape = verdicts.position.shape
    if shape != LADDER and needs_compiling(shape):
        deadline = time.monotonic() + INTERPRETED_SECONDS
        steps = verdicts.try_each(Solver(shape), itertools.chain([GLANCE], itertools.repeat(LOOK)))
        yield from itertools.takewhile(lambda _: time.monotonic() < deadline, steps)
    if verdicts.unsolved():
        yield from compile_solver(shape)
        yield from verdicts.solve(shared_solver(shape))


def network_opinion(position: Position, network: Network) -> dict[str, Any]:
    """From 0 to 1 for each column: the points that it expects, or else its share of the policy."""
    scores = network.move_scores(Batch.of([position]))[0]
    by_policy = network.plan["plays_by"] == "policy"
    shares = np.exp(log_softmax(scores)) if by_policy else (scores.clip(-1, 1) + 1) / 2
    return {
        "kind": "policy" if by_policy else "value",
        "shares": [None if np.isinf(s) else float(x) for s, x in zip(scores, shares, strict=True)],
    }


def error_chances(position: Position, values: dict[int, int], defence: Defence) -> dict[int, float]:
    """For each move, the share that the defence expects to gain of the points that are not sure.

    After a drawing move, that is the chance of an error that hands over the win. After a losing
    one, an error that only allows a draw counts half. Late in a game there is no forecast.
    """
    if position.ply >= LAST_DEFENDED_PLY:
        return {}
    solver, chances = shared_solver(LADDER), dict.fromkeys(values, 0.0)
    for value, standing in ((DRAW, DRAWN), (LOSS, LOST)):
        if moves := [move for move in position.safe_moves() if values[move] == value]:
            lookahead = Lookahead(defence, solver, Limit(nodes=solver.nodes + DEFENCE_NODES))
            points, sure = (
                lookahead.points_by_move(position, moves, standing),
                SURE_POINTS[standing],
            )
            chances.update(
                zip(moves, ((points - sure) / (1 - sure)).clip(0, 1).tolist(), strict=True)
            )
    return chances
