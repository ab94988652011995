import collections
import random

import numpy as np
import pytest

from connectx.oracle import shared_solver
from connectx.runtime.defence.forecast import LOST, Defence
from connectx.runtime.defence.lookahead import Lookahead
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.solver import NO_LIMIT
from connectx.system.jobs import Workers
from connectx.training.data import opening_tree
from connectx.training.data.repertoire import plan_repertoire, water_fill
from support.bitbully_peer import peer_scores

PLIES = 6  # of a shrunken opening, all inside the book


def test_no_other_chances_beat_the_water_filled_ones():
    rng = np.random.default_rng(0)
    points, room = rng.random((50, 7)), rng.exponential(3, (50, 7)) * (rng.random((50, 7)) < 0.8)
    rivals = rng.dirichlet(np.full(7, 0.3), (2000, 50)) * (room > 0) + 1e-12 * (room > 0)
    rivals /= rivals.sum(axis=2, keepdims=True)

    def worth(chances):
        return (chances * points - chances**2 / room.clip(min=1e-30) / 2).sum(axis=-1)

    best = water_fill(points, room)
    assert best.sum(axis=1) == pytest.approx(1)
    assert np.all(worth(best) >= worth(rivals).max(axis=0) - 1e-9)
    assert np.all(worth(best) >= worth(0.99 * best + 0.01 * rivals).max(axis=0) - 1e-9)


def line_chances(repertoire, moves=(), position=None, chance=1.0):
    """Of every line, against a book that picks any of the wins that BitBully finds."""
    position = position or Position(LADDER)
    if position.ply == PLIES:
        yield chance
        return
    if position.ply % 2:
        chances = repertoire.chances(Batch.of([position]))[0]
    else:
        wins = [move for move, score in peer_scores(list(moves)).items() if score > 0]
        chances = np.isin(range(7), wins) / len(wins)
    for move in np.flatnonzero(chances).tolist():
        after = position.play(move)
        yield from line_chances(repertoire, (*moves, move), after, chance * chances[move])


@pytest.mark.parametrize("lines", [15, 60])
def test_two_games_share_a_line_as_rarely_as_was_asked(defence, monkeypatch, lines):
    monkeypatch.setattr(opening_tree, "OPENING_PLIES", PLIES)
    with Workers() as workers:
        stages = list(opening_tree.OpeningTree(workers).grow(defence, 100))
    chances = np.array(list(line_chances(plan_repertoire(stages, lines, caution=0))))
    assert chances.sum() == pytest.approx(1, abs=0.01)
    assert 1 / np.sum(chances**2) == pytest.approx(lines, rel=0.05)


def test_the_agent_follows_its_repertoire(defence):
    position, chances = Position(LADDER).play(3), [0.75, 0, 0, 0, 0.25, 0, 0]
    own = {
        "opening_keys": np.array([position.key]),
        "opening_chances": np.array([chances], np.float16),
    }
    prepared = Defence(defence.network.plan, {**defence.network.arrays, **own})
    lookahead = Lookahead(prepared, shared_solver(LADDER), NO_LIMIT)
    random.seed(0)
    played = collections.Counter(lookahead.choose(position, [*range(7)], LOST) for _ in range(200))
    assert [played[move] / 200 for move in range(7)] == pytest.approx(chances, abs=0.08)
