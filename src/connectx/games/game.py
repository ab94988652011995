"""What a learner sees of a game. One-player and two-player games look alike."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

import numpy as np

from connectx.errors import ConnectXError
from connectx.games.rewards import Reward
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import LADDER, Shape

SAME_PLAYER, NO_FUTURE, OTHER_PLAYER = 1, 0, -1
MAX_TABLE_STATES = 6_000_000
SELF_PLAY = "self"

Scorer = Callable[[np.ndarray], np.ndarray]  # from states to [states, actions]; higher is better


class Payoff(NamedTuple):
    win: float = 1
    loss: float = -1
    draw: float = 0
    move: float = 0  # for each of one's own moves that does not end the game


class GameOptions(NamedTuple):
    """What a run asks of its game."""

    name: str
    shape: Shape = LADDER
    payoff: Payoff = Payoff()
    opponent: str = SELF_PLAY
    layout: str = ""
    reward: Reward | None = None

    def refuse_board(self) -> None:
        if self.shape != LADDER or self.layout:
            raise ConnectXError("--rows, --columns, --inarow and --input are only for connectx")


class Learned(Protocol):
    """A network or a table, as a game sees it."""

    def scores(self, states: np.ndarray) -> np.ndarray:
        """[states, actions]; higher is better."""

    def network(self) -> Network:
        """As a packed file holds it. Only for ConnectX."""


Assessor = Callable[[Learned], dict[str, float]]


class KnownValues(NamedTuple):
    states: np.ndarray
    legal: np.ndarray
    values: np.ndarray  # what perfect play returns from each


class Step(NamedTuple):
    """What one move in each game brought. A time limit ends a game but leaves it a future."""

    rewards: np.ndarray  # [games, 2]: for the side that moved, and for the other
    signs: np.ndarray  # [games]: whose the next state is; SAME_PLAYER, OTHER_PLAYER or NO_FUTURE
    ended: np.ndarray  # [games] of bool


class Environment(Protocol):
    """Games side by side. One that has ended must be restarted or dropped before the next step."""

    def states(self) -> np.ndarray:
        """[games, history, ...], the newest frame last. Compact; `Game.features` expands them."""

    def legal_moves(self) -> np.ndarray:
        """[games, actions] of bool."""

    def step(self, moves: np.ndarray) -> Step: ...

    def restart(self, which: np.ndarray) -> None: ...

    def keep(self, which: np.ndarray) -> None: ...

    def points(self) -> np.ndarray:
        """[games]: the game's own score, such as pipes or food, or NaN if it keeps none."""

    def picture(self) -> np.ndarray | None:
        """Of the first game, in RGB."""


class Game(Protocol):
    """tests/games/test_contract.py holds every game in the registry to this."""

    actions: int
    input_shape: tuple[int, ...]
    has_pixels: bool  # are the features an image of bytes?
    frames_a_second: int

    def start(
        self, count: int, rng: np.random.Generator, filmed: bool = False
    ) -> AbstractContextManager[Environment]: ...

    def features(self, states: np.ndarray) -> np.ndarray:
        """[states, *input_shape], for a network."""

    def key_places(self) -> np.ndarray:
        """`features @ key_places` numbers the states. Refuses if they do not fit a table."""

    def assessor(self) -> Assessor:
        """What measures a run for its curves. Nothing that it finds feeds back into training."""

    def for_scoring(self) -> "Game":
        """As `connectx score` plays it."""
        return self

    def known_values(self, discount: float) -> KnownValues | None:
        return None

    def draw_policy(self, scores: Scorer) -> str | None:
        """For a game small enough to show whole."""
        return None


def for_previous_mover(returns: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """[games, 2] pairs for the next state's mover and the other, as the last mover sees them."""
    return np.where(signs[:, None] == OTHER_PLAYER, returns[:, ::-1], returns) * abs(signs)[:, None]


def best_moves(scores: np.ndarray, legal: np.ndarray) -> np.ndarray:
    return np.where(legal, scores, -np.inf).argmax(axis=1)


def random_moves(legal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return best_moves(rng.random(legal.shape), legal)


def epsilon_greedy(
    scores: np.ndarray, legal: np.ndarray, epsilon: float, rng: np.random.Generator
) -> np.ndarray:
    exploring = rng.random((len(legal), 1)) < epsilon
    return best_moves(np.where(exploring, rng.random(legal.shape), scores), legal)
