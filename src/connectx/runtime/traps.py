"""Choosing among moves of equal value: which is likeliest to make the opponent err?

Each candidate is followed along a few sample lines. At the opponent's turns, the network says which
moves would throw the value away, and the share of plausible moves that do is the chance of an error
there. The line then goes on with a right move, and with our most dangerous reply to it.
"""

import os
import time

import numpy as np

from connectx.runtime.batch import Batch, sample_moves

E = lambda k, v: type(v)(os.environ.get(k, v))
# How likely an opponent is to be on its own, by ply: books cover the start, and solvers the end.
FALLIBLE_PLIES = (6, 8, 12, 18, 24, 30)
FALLIBILITY = (0.1, 0.4, 1.0, 1.0, 0.4, 0.1)
TURNS = E("TURNS", 5)
LINES = E("LINES", 24)
INSIGHT = E("INSIGHT", 2.0)
HOPE = E("HOPE", 0.5)
NOISE = E("NOISE", 0.01)
SC = E("SC", 1.0)


def trap_chances(network, position, moves, value, rng, deadline):
    copies = max(LINES // len(moves), 1)
    lines = Batch.of([position.play(move) for move in moves for _ in range(copies)])
    survival = np.ones(len(lines))
    going = np.arange(len(lines))
    danger, right = assess(network, lines, value)
    turns = TURNS + max(10 - position.ply, 0) // 2
    for turn in range(turns):
        ply = position.ply + 1 + 2 * turn
        survival[going] *= 1 - SC * danger * np.interp(ply, FALLIBLE_PLIES, FALLIBILITY)
        if turn == turns - 1 or time.monotonic() > deadline:
            break
        lines = lines.play(sample_moves(right, rng))
        alive = ~lines.is_over
        lines, going = lines[alive], going[alive]
        if not len(lines):
            break
        replies = lines.children()
        allowed = lines.sensible_moves() & ~replies.is_over
        alive = allowed.any(axis=1)
        replies, allowed, going = replies[alive], allowed[alive], going[alive]
        if not len(going):
            break
        if ply + 2 < E("BLIND", 0):
            pick = sample_moves(np.where(allowed, 0, -np.inf), rng)
            lines = replies[np.arange(len(pick)), pick]
            danger, right = assess(network, lines, value)
            continue
        options = replies[allowed]
        d, r, best = assess(network, options, value, True)
        merit = np.full(allowed.shape, -np.inf)
        merit[allowed] = d - (HOPE + 3 * (value == 0)) * best
        index = np.cumsum(allowed).reshape(allowed.shape) - 1
        pick = index[np.arange(len(index)), merit.argmax(axis=1)]
        lines, danger, right = options[pick], d[pick], r[pick]
    return 1 - survival.reshape(len(moves), -1).mean(axis=1) + NOISE * rng.gumbel(size=len(moves))


def assess(network, batch, value, more=False):
    sensible = batch.sensible_moves()
    children = batch.children()[sensible]
    scores = np.full(sensible.shape, -1.0)
    scores[sensible] = np.where(
        children.is_over, children.is_lost, -network.opinion(children).values
    )
    keeps = np.clip(scores + 1 + value, 0.001, 1)
    habit = np.where(sensible, np.exp(INSIGHT * scores), 0)
    habit /= habit.sum(axis=1, keepdims=True)
    danger = 1 - (habit * keeps).sum(axis=1)
    right = np.where(sensible, np.log(habit * keeps + 1e-30), -np.inf)
    return (danger, right, scores.max(axis=1)) if more else (danger, right)
