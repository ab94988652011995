"""Games of stones in a line, against oneself or an opponent. The rules are the runtime's."""

import contextlib
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from connectx.errors import ConnectXError
from connectx.games.game import (
    MAX_TABLE_STATES,
    NO_FUTURE,
    OTHER_PLAYER,
    SAME_PLAYER,
    Game,
    Payoff,
    Step,
)
from connectx.games.pictures import BLUE, RED, YELLOW, paint
from connectx.runtime.network.encoding import encode
from connectx.runtime.rules.batch import Batch, bitboards, bitboards_from_bytes, bitboards_to_bytes
from connectx.runtime.rules.board import Shape

Reply = Callable[[Batch], np.ndarray]
Opponent = Callable[[np.random.Generator], AbstractContextManager[Reply]]

GOING, DRAWN, WON = range(3)  # what a move can lead to


@dataclass
class BoardGame(Game):
    shape: Shape
    payoff: Payoff = Payoff()  # noqa: RUF009 (it is immutable)
    opponent: Opponent | None = None  # None is self-play
    rules: ClassVar[type[Batch]] = Batch
    has_pixels = False
    frames_a_second = 1

    def __post_init__(self) -> None:
        self.actions = self.empty_boards(1).legal_moves().shape[1]
        self.input_shape = (2 * self.shape.cells,)

    @property
    def encoding(self) -> dict[str, Any]:
        return {"layout": "planes", "input_shape": [*self.input_shape], "channels_last": False}

    @contextlib.contextmanager
    def start(
        self, count: int, rng: np.random.Generator, filmed: bool = False
    ) -> Iterator["SelfPlay"]:
        if self.opponent is None:
            yield SelfPlay(self, count)
        else:
            with self.opponent(rng) as reply:
                yield AgainstOpponent(self, count, reply, rng)

    def empty_boards(self, count: int) -> Batch:
        return self.rules(self.shape, *bitboards(self.shape, [0, 0])[:, None].repeat(count, axis=1))

    def states_of(self, positions: Batch) -> np.ndarray:
        sides = np.stack([positions.mine, positions.theirs], axis=1)
        return bitboards_to_bytes(self.shape, sides)[:, None]

    def positions(self, states: np.ndarray) -> Batch:
        return self.rules(self.shape, *bitboards_from_bytes(self.shape, states[:, 0]).T)

    def features(self, states: np.ndarray) -> np.ndarray:
        return encode(self.positions(states), **self.encoding)

    def key_places(self) -> np.ndarray:
        """Each cell is a digit in base 3."""
        if not self.shape.fits_word or arrangements(self.shape) > MAX_TABLE_STATES:
            raise ConnectXError(
                f"a {self.shape.columns}x{self.shape.rows} board is too large for a table, which"
                f" holds {MAX_TABLE_STATES:,} positions; try --rows 4 --columns 4 --inarow 3"
            )
        return np.outer([1, 2], 3 ** np.arange(self.shape.cells)).ravel()


def arrangements(shape: Shape) -> int:
    """A bound on the positions: each way to stack the stones, times each way to share them."""
    stackings = np.ones(1)
    for _ in range(shape.columns):
        stackings = np.convolve(stackings, np.ones(shape.rows + 1))
    return int(sum(ways * math.comb(ply, ply // 2) for ply, ways in enumerate(stackings)))


class SelfPlay:
    def __init__(self, game: BoardGame, count: int) -> None:
        self.game, self.boards = game, game.empty_boards(count)
        win, loss, draw, move = game.payoff
        self.rewards = np.array([[move, 0], [draw, draw], [win, loss]], np.float32)  # by outcome

    def states(self) -> np.ndarray:
        return self.game.states_of(self.boards)

    def legal_moves(self) -> np.ndarray:
        return self.boards.legal_moves()

    def step(self, moves: np.ndarray) -> Step:
        self.boards = self.boards.play(moves)
        outcomes = outcomes_of(self.boards)
        ended = outcomes != GOING
        return Step(self.rewards.take(outcomes, axis=0), signs_of(ended, OTHER_PLAYER), ended)

    def restart(self, which: np.ndarray) -> None:
        boards, going = self.boards, ~which
        self.boards = self.game.rules(boards.shape, boards.mine * going, boards.theirs * going)

    def keep(self, which: np.ndarray) -> None:
        self.boards = self.boards[which]

    def points(self) -> np.ndarray:
        return np.full(len(self.boards), np.nan)

    def picture(self) -> np.ndarray:
        shape, first = self.boards.shape, self.boards[:1]
        marks = np.reshape(first.positions()[0].to_board(), (shape.rows, shape.columns))
        return paint(marks, [BLUE, RED, YELLOW])


class AgainstOpponent(SelfPlay):
    """A step is a move and the reply to it. The opponent starts half of the games."""

    def __init__(self, game: BoardGame, count: int, reply: Reply, rng: np.random.Generator) -> None:
        super().__init__(game, count)
        self.reply = reply
        self.next_seat = int(rng.integers(2))
        self.restart(np.ones(count, bool))

    def step(self, moves: np.ndarray) -> Step:
        rewards, _, ended = super().step(moves)
        outcomes = self.let_opponent_move(np.flatnonzero(~ended))
        rewards[~ended] += self.rewards[outcomes, ::-1]
        ended[~ended] = outcomes != GOING
        return Step(rewards, signs_of(ended, SAME_PLAYER), ended)

    def restart(self, which: np.ndarray) -> None:
        super().restart(which)
        fresh = np.flatnonzero(which)
        self.let_opponent_move(fresh[1 - self.next_seat :: 2])
        self.next_seat = (self.next_seat + len(fresh)) % 2
        super().restart(which & self.boards.is_over)  # where one stone ends the game, we play it

    def let_opponent_move(self, games: np.ndarray) -> np.ndarray:
        boards = self.boards[games]
        if len(games):
            boards = boards.play(self.reply(boards))
            self.boards.mine[games], self.boards.theirs[games] = boards.mine, boards.theirs
        return outcomes_of(boards)


def outcomes_of(boards: Batch) -> np.ndarray:
    """For the side that has just moved."""
    is_full = boards.stones == boards.shape.everywhere
    return np.maximum(boards.is_lost * np.int8(WON), is_full * np.int8(DRAWN))


def signs_of(ended: np.ndarray, if_going: int) -> np.ndarray:
    return np.where(ended, np.int8(NO_FUTURE), np.int8(if_going))
