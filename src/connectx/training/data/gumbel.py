"""Searching many positions at once with few simulations (Danihelka et al., 2022).

The trees are the runtime's. Only the root differs: moves are drawn with Gumbel noise, and the worse
half is dropped again and again, so that the policy improves even on a small budget.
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
    descend,
    plant_forest,
    policies_and_values,
    take_opinion,
)
from connectx.runtime.mcts.search import Judge
from connectx.runtime.network.layers import log_softmax
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import Shape, position_key

CACHE_SLOTS = 130_363  # a prime far from a power of two, so that keys spread
LOGITS_A_WORTH = 10.0  # how far what the search finds outweighs what the policy expected
LOGITS_A_PROOF = 100.0  # beyond any guess and any prejudice


class Verdict(NamedTuple):
    moves: np.ndarray
    policies: np.ndarray  # [positions, columns], better than the network's
    values: np.ndarray  # for the mover


@functools.cache
def forest_kernels(shape: Shape) -> tuple[Callable[..., int], Callable[..., None]]:
    def find_leaves(forest: Forest, roots: Any, columns: Any, leaves: Any) -> int:
        """One simulation from each root. Lists the leaves that wait for the network."""
        count = 0
        for index in range(len(roots)):
            leaf = descend(shape, forest, int(roots[index]), int(columns[index]))
            if forest.proven[leaf]:
                back_up(shape, forest, leaf)
            else:
                leaves[count] = leaf
                count += 1
        return count

    def take_opinions(forest: Forest, leaves: Any, policies: Any, values: Any) -> None:
        for index in range(len(leaves)):
            take_opinion(shape, forest, leaves[index], policies[index], values[index])
            back_up(shape, forest, leaves[index])

    return compiled_for(shape, find_leaves), compiled_for(shape, take_opinions)


class CachedJudge:
    """Each search meets many of the last one's positions, and games share their openings."""

    def __init__(self, judge: Judge, like: Batch) -> None:
        self.judge = judge
        self.keys = np.full(CACHE_SLOTS, -1, like.mine.dtype)
        self.policies = np.zeros((CACHE_SLOTS, like.shape.columns), np.float32)
        self.values = np.zeros(CACHE_SLOTS, np.float32)

    def __call__(self, positions: Batch) -> tuple[np.ndarray, np.ndarray]:
        keys = position_key(positions.mine, positions.theirs)
        slots = (keys % CACHE_SLOTS).astype(np.intp)
        policies, values = self.policies.take(slots, axis=0), self.values.take(slots)
        if len(new := np.flatnonzero(self.keys[slots] != keys)):
            policies[new], values[new] = policies_and_values(self.judge(positions[new]))
            self.keys[slots[new]] = keys[new]
            new = new[self.keys[slots[new]] == keys[new]]  # of two that want one slot, its owner
            self.policies[slots[new]], self.values[slots[new]] = policies[new], values[new]
        return policies, values


class GumbelSearch:
    def __init__(self, roots: Batch, judge: CachedJudge, simulations: int) -> None:
        self.shape, self.judge, self.simulations = roots.shape, judge, simulations
        self.find_leaves, self.take_opinions = forest_kernels(self.shape)
        self.forest = plant_forest(roots, roots.sensible_cells(), 1 + simulations)
        self.roots, self.allowed = np.arange(len(roots)), roots.sensible_moves()
        self.logits = np.where(self.allowed, np.log(self.judge_nodes(self.roots)), -np.inf)

    def run(self, rng: np.random.Generator) -> Verdict:
        noise = rng.gumbel(size=self.logits.shape)
        for contenders, turns in halving_schedule(self.shape.columns, self.simulations):
            ranking = np.argsort(-self.merits() - noise, axis=1)[:, :contenders]
            dropped = np.full_like(noise, -np.inf)
            np.put_along_axis(dropped, ranking, 0, axis=1)
            noise += dropped
            choices = self.allowed.sum(axis=1).clip(max=contenders)
            for turn in range(turns):
                self.simulate(ranking[self.roots, turn % choices])
        merits = self.merits()
        policies = np.exp(log_softmax(merits))
        solved = self.forest.proven[self.roots]
        moves = np.where(solved[:, None], merits, merits + noise).argmax(axis=1)
        values = np.where(solved, self.root_values(), (policies * self.move_worths()).sum(axis=1))
        return Verdict(moves, policies, values)

    def simulate(self, columns: np.ndarray) -> None:
        forest, roots = self.forest, self.roots[~self.forest.proven[self.roots]]
        leaves = np.empty_like(roots)
        if count := self.find_leaves(forest, roots, columns[roots], leaves):
            self.judge_nodes(leaves[:count])

    def judge_nodes(self, nodes: np.ndarray) -> np.ndarray:
        positions = Batch(self.shape, self.forest.mine[nodes], self.forest.theirs[nodes])
        policies, values = self.judge(positions)
        self.take_opinions(self.forest, nodes, policies, values)
        return policies

    def root_values(self) -> np.ndarray:
        return -self.forest.worth[self.roots]

    def move_worths(self) -> np.ndarray:
        """[positions, columns]. A move that was not tried is worth what its position is."""
        children = self.children()
        return np.where(
            children != NO_NODE, self.forest.worth[children], self.root_values()[:, None]
        )

    def merits(self) -> np.ndarray:
        children = self.children()
        proven = (children != NO_NODE) & self.forest.proven[children]
        return self.logits + self.move_worths() * np.where(proven, LOGITS_A_PROOF, LOGITS_A_WORTH)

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
