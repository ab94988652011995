"""The engines that the defence spars with. None of them is in the gauntlet.

A trap that fools one engine can be learned by heart, and fools no other. So each kind of engine
comes in many variants, and the one to ask is drawn afresh at every turn.
"""

import random

import numpy as np

from connectx.models.store import shipped_network
from connectx.rivals.rival import Rival, rival_network
from connectx.runtime.defence.profiles import (
    BY_LINES,
    BY_THREATS,
    ENGINES,
    MCTS,
    STRONG_NETWORK,
    WEAK_NETWORK,
)
from connectx.runtime.network.network import Network
from connectx.runtime.rules.batch import Batch

NO_MOVE = -1
DEPTHS = (6, 7, 8, 8, 10, 10)
SEARCHERS = {
    BY_LINES: [Rival("alphabeta-lines", depth) for depth in DEPTHS],
    BY_THREATS: [Rival("alphabeta-threats", depth) for depth in DEPTHS],
    MCTS: [Rival("mcts", playouts) for playouts in (2000, 6000)],
}
SHARE_ASKED = {BY_LINES: 0.7, BY_THREATS: 0.7, MCTS: 0.3}  # the rest is left to learned habits
SPARRING_NETWORKS = WEAK_PARTNER, STRONG_PARTNER = "sparring-weak", "sparring-strong"


def partners_moves(positions: Batch, coin: random.Random) -> np.ndarray:
    """[positions, engines], with NO_MOVE where one was not asked."""
    moves = np.full((len(positions), ENGINES), NO_MOVE)
    for row, position in enumerate(positions.positions()):
        for engine, variants in SEARCHERS.items():
            if coin.random() < SHARE_ASKED[engine]:
                moves[row, engine] = coin.choice(variants).own_move(position, coin)

    weak, strong = rival_network(WEAK_PARTNER), [rival_network(STRONG_PARTNER), shipped_network()]
    as_seen = [(network, mirrored) for network in strong for mirrored in (False, True)]
    sensible, is_mirrored = positions.sensible_moves(), coin.random() < 0.5
    scores = {
        WEAK_NETWORK: (
            by_values(positions, weak, is_mirrored)
            if coin.random() < 0.5
            else by_policy(positions, coin.choice([weak, *strong]), is_mirrored)
        ),
        STRONG_NETWORK: sum(by_values(positions, *view) for view in coin.sample(as_seen, 2)),
    }
    for engine, by_column in scores.items():
        moves[:, engine] = np.where(sensible, by_column, -np.inf).argmax(axis=1)
    return moves


def by_values(positions: Batch, network: Network, mirrored: bool) -> np.ndarray:
    sensible = positions.sensible_moves()
    children, scores = positions.children()[sensible], np.zeros(sensible.shape)
    scores[sensible] = -network.evaluate(children.mirrored() if mirrored else children).values
    return scores


def by_policy(positions: Batch, network: Network, mirrored: bool) -> np.ndarray:
    logits = network.evaluate(positions.mirrored() if mirrored else positions).logits
    return logits[:, ::-1] if mirrored else logits
