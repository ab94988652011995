"""Searching many positions at once with few simulations (Danihelka et al., 2022).

The trees are the runtime's. Only the root differs: moves are drawn with Gumbel noise, and the worse
half is dropped again and again, so that the policy improves even on a small budget.

It departs from the paper in three ways:
- The paper's sigma(q) is (c_visit + the most visits) * c_scale * q, on q scaled to run from 0 to 1.
  Here it is a constant times q, since the budget is fixed and q already runs from -1 to 1.
- An untried move's Q is completed by the root's mean value, not by the mixed value v_mix.
- Below the root, moves are chosen by PUCT.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from connectx.compiling import compiled_for
from connectx.runtime.mcts.forest import (
    NO_NODE,
    Forest,
    back_up,
    expand_leaf,
    plant_forest,
    policies_and_values,
    select_leaf,
)
from connectx.runtime.mcts.search import Evaluator
from connectx.runtime.network.layers import log_softmax
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import Shape, position_key

CACHE_SLOTS = 130_363  # a prime far from a power of two, so that keys spread
Q_SCALE = 10.0  # sigma: how far what the search finds outweighs what the policy expected
PROVEN_Q_SCALE = 100.0  # beyond any guess and any prejudice


class SearchResult(NamedTuple):
    moves: np.ndarray
    policies: np.ndarray  # [positions, columns], better than the network's
    values: np.ndarray  # for the mover


@functools.cache
def forest_kernels(shape: Shape) -> tuple[Callable[..., int], Callable[..., None]]:
    def find_leaves(forest: Forest, roots: Any, columns: Any, leaves: Any) -> int:
        """One simulation from each root. Lists the leaves that wait for the network."""
        count = 0
        for index in range(len(roots)):
            leaf = select_leaf(shape, forest, int(roots[index]), int(columns[index]))
            if forest.proven[leaf]:
                back_up(shape, forest, leaf)
            else:
                leaves[count] = leaf
                count += 1
        return count

    def expand_leaves(forest: Forest, leaves: Any, policies: Any, values: Any) -> None:
        for index in range(len(leaves)):
            expand_leaf(shape, forest, leaves[index], policies[index], values[index])
            back_up(shape, forest, leaves[index])

    if not shape.fits_word:  # the forest's arrays then hold Python's integers
        return find_leaves, expand_leaves
    return compiled_for(shape, find_leaves), compiled_for(shape, expand_leaves)


class CachedEvaluator:
    """Each search meets many of the last one's positions, and games share their openings."""

    def __init__(self, evaluator: Evaluator, like: Batch) -> None:
        self.evaluator = evaluator
        self.keys = np.full(CACHE_SLOTS, -1, like.mine.dtype)
        self.policies = np.zeros((CACHE_SLOTS, like.shape.columns), np.float32)
        self.values = np.zeros(CACHE_SLOTS, np.float32)

    def __call__(self, positions: Batch) -> tuple[np.ndarray, np.ndarray]:
        keys = position_key(positions.mine, positions.theirs)
        slots = (keys % CACHE_SLOTS).astype(np.intp)
        policies, values = self.policies.take(slots, axis=0), self.values.take(slots)
        if len(new := np.flatnonzero(self.keys[slots] != keys)):
            policies[new], values[new] = policies_and_values(self.evaluator(positions[new]))
            self.keys[slots[new]] = keys[new]
            new = new[self.keys[slots[new]] == keys[new]]  # of two that want one slot, its owner
            self.policies[slots[new]], self.values[slots[new]] = policies[new], values[new]
        return policies, values


class GumbelSearch:
    def __init__(self, roots: Batch, evaluator: CachedEvaluator, simulations: int) -> None:
        self.shape, self.evaluator, self.simulations = roots.shape, evaluator, simulations
        self.find_leaves, self.expand_leaves = forest_kernels(self.shape)
        self.forest = plant_forest(roots, roots.sensible_cells(), 1 + simulations)
        self.roots, self.allowed = np.arange(len(roots)), roots.sensible_moves()
        self.logits = np.where(self.allowed, np.log(self.evaluate_nodes(self.roots)), -np.inf)

    def run(self, rng: np.random.Generator) -> SearchResult:
        noise = rng.gumbel(size=self.logits.shape)
        for contenders, turns in halving_schedule(self.shape.columns, self.simulations):
            ranking = np.argsort(-self.improved_logits() - noise, axis=1)[:, :contenders]
            dropped = np.full_like(noise, -np.inf)
            np.put_along_axis(dropped, ranking, 0, axis=1)
            noise += dropped
            choices = self.allowed.sum(axis=1).clip(max=contenders)
            for turn in range(turns):
                self.simulate(ranking[self.roots, turn % choices])
        logits = self.improved_logits()
        policies = np.exp(log_softmax(logits))
        solved = self.forest.proven[self.roots]
        moves = np.where(solved[:, None], logits, logits + noise).argmax(axis=1)
        values = np.where(solved, self.root_values(), (policies * self.completed_q()).sum(axis=1))
        return SearchResult(moves, policies, values)

    def simulate(self, columns: np.ndarray) -> None:
        forest, roots = self.forest, self.roots[~self.forest.proven[self.roots]]
        leaves = np.empty_like(roots)
        if count := self.find_leaves(forest, roots, columns[roots], leaves):
            self.evaluate_nodes(leaves[:count])

    def evaluate_nodes(self, nodes: np.ndarray) -> np.ndarray:
        positions = Batch(self.shape, self.forest.mine[nodes], self.forest.theirs[nodes])
        policies, values = self.evaluator(positions)
        self.expand_leaves(self.forest, nodes, policies, values)
        return policies

    def root_values(self) -> np.ndarray:
        return -self.forest.q[self.roots]

    def completed_q(self) -> np.ndarray:
        """[positions, columns]. A move that was not tried is worth what its position is."""
        children = self.children()
        return np.where(children != NO_NODE, self.forest.q[children], self.root_values()[:, None])

    def improved_logits(self) -> np.ndarray:
        children = self.children()
        proven = (children != NO_NODE) & self.forest.proven[children]
        return self.logits + self.completed_q() * np.where(proven, PROVEN_Q_SCALE, Q_SCALE)

    def children(self) -> np.ndarray:
        return self.forest.child[: self.allowed.size].reshape(self.allowed.shape)


def halving_schedule(columns: int, simulations: int) -> list[tuple[int, int]]:
    """For each phase, the moves still in contention and the simulations that they share."""
    contenders = min(columns, simulations)
    schedule = []
    for phases_left in range(max(math.ceil(math.log2(contenders)), 1), 0, -1):
        turns = min(max(simulations // phases_left // contenders, 1) * contenders, simulations)
        schedule.append((contenders, turns if phases_left > 1 else simulations))
        simulations, contenders = simulations - turns, math.ceil(contenders / 2)
    return schedule
