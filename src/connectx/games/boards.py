"""Games of stones in a line, against oneself or an opponent. The rules are the runtime's."""

import contextlib
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from connectx.analysis.board_arrays import boards_of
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
from connectx.games.rewards import DRAWN, GOING, LOST, WON, Reward, rewards_by
from connectx.runtime.network.encoding import encode
from connectx.runtime.rules.batch import Batch, bitboards, bitboards_from_bytes, bitboards_to_bytes
from connectx.runtime.rules.board import Shape

Reply = Callable[[Batch], np.ndarray]
Opponent = Callable[[np.random.Generator], AbstractContextManager[Reply]]


@dataclass
class BoardGame(Game):
    shape: Shape
    payoff: Payoff = Payoff()  # noqa: RUF009 (it is immutable)
    opponent: Opponent | None = None  # None is self-play
    reward: Reward | None = None  # a user's function, which pays in place of `payoff`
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
        self.reward = game.reward
        self.last_boards, self.last_moves = self.boards, np.zeros(count, int)

    def states(self) -> np.ndarray:
        return self.game.states_of(self.boards)

    def legal_moves(self) -> np.ndarray:
        return self.boards.legal_moves()

    def step(self, moves: np.ndarray) -> Step:
        before, self.boards = self.boards, self.boards.play(moves)
        outcomes = outcomes_of(self.boards)
        ended, rewards = outcomes != GOING, self.rewards.take(outcomes, axis=0)
        if self.reward:  # the other side is told how its last move turned out
            rewards[:, 0] = rewards_by(self.reward, before, moves, self.boards, outcomes)
            told = ended & (before.stones != 0)
            turns = (self.last_boards[told], self.last_moves[told], self.boards[told])
            rewards[told, 1] = rewards_by(self.reward, *turns, for_other_side(outcomes[told]))
        self.last_boards, self.last_moves = before, moves
        return Step(rewards, signs_of(ended, OTHER_PLAYER), ended)

    def restart(self, which: np.ndarray) -> None:
        boards, going = self.boards, ~which
        self.boards = self.game.rules(boards.shape, boards.mine * going, boards.theirs * going)

    def keep(self, which: np.ndarray) -> None:
        self.boards = self.boards[which]
        self.last_boards, self.last_moves = self.last_boards[which], self.last_moves[which]

    def points(self) -> np.ndarray:
        return np.full(len(self.boards), np.nan)

    def picture(self) -> np.ndarray:
        return picture_of(self.boards)


class AgainstOpponent(SelfPlay):
    """A step is a move and the reply to it. With no `seat`, the opponent starts half the games."""

    def __init__(
        self, game: BoardGame, count: int, reply: Reply, rng: np.random.Generator, seat: int = 0
    ) -> None:
        super().__init__(game, count)
        self.reply, self.seat = reply, seat
        self.next_seat = int(rng.integers(2))
        self.restart(np.ones(count, bool))

    def step(self, moves: np.ndarray) -> Step:
        before = self.boards
        own, replies = self.take_turns(moves, np.ones(len(moves), bool))
        rewards = self.rewards[own] + (replies != GOING)[:, None] * self.rewards[replies, ::-1]
        outcomes = own + for_other_side(replies)
        if self.reward:
            rewards[:, 0] = rewards_by(self.reward, before, moves, self.boards, outcomes)
        ended = outcomes != GOING
        return Step(rewards, signs_of(ended, SAME_PLAYER), ended)

    def take_turns(self, moves: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The outcomes of those games' moves and of the replies, each for its mover; else GOING."""
        before, after = self.boards, self.boards.play(moves)
        sides = np.where(which, [after.mine, after.theirs], [before.mine, before.theirs])
        self.boards = self.game.rules(before.shape, *sides)
        own, replies = outcomes_of(after) * which, np.zeros(len(moves), np.int8)
        waiting = np.flatnonzero(which & (own == GOING))
        replies[waiting] = outcomes_of(self.let_opponent_move(waiting))
        return own, replies

    def restart(self, which: np.ndarray) -> None:
        super().restart(which)
        fresh = np.flatnonzero(which)
        if self.seat != 1 and not one_stone_ends(self.game.shape):
            self.let_opponent_move(fresh if self.seat else fresh[1 - self.next_seat :: 2])
        self.next_seat = (self.next_seat + len(fresh)) % 2

    def let_opponent_move(self, games: np.ndarray) -> Batch:
        boards = self.boards[games]
        if len(games):
            boards = boards.play(self.reply(boards))
            self.boards.mine[games], self.boards.theirs[games] = boards.mine, boards.theirs
        return boards


def one_stone_ends(shape: Shape) -> bool:
    """There the learner always starts, or it would never move."""
    return 1 in (shape.inarow, shape.cells)


def picture_of(boards: Batch) -> np.ndarray:
    """Of the first."""
    return paint(boards_of(boards[:1])[0], [BLUE, RED, YELLOW])


def for_other_side(outcomes: np.ndarray) -> np.ndarray:
    return np.where(outcomes == WON, np.int8(LOST), outcomes)


def outcomes_of(boards: Batch) -> np.ndarray:
    """For the side that has just moved."""
    is_full = boards.stones == boards.shape.everywhere
    return np.maximum(boards.is_lost * np.int8(WON), is_full * np.int8(DRAWN))


def signs_of(ended: np.ndarray, if_going: int) -> np.ndarray:
    return np.where(ended, np.int8(NO_FUTURE), np.int8(if_going))
