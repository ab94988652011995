"""`ConnectX-v0`: the game against an opponent, for other libraries' learners."""

import contextlib
import functools
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from connectx.analysis.board_arrays import boards_of, usual_input
from connectx.errors import ConnectXError
from connectx.games.boards import AgainstOpponent, Reply, for_other_side, one_stone_ends, picture_of
from connectx.games.connectx import ConnectX, opponent_for
from connectx.games.opponents import random_opponent
from connectx.games.registration import ENV_ID
from connectx.games.rewards import DRAWN, GOING, ILLEGAL, LOST, WON, checked_reward, rewards_by
from connectx.models.hints import ModelHints
from connectx.models.layouts import checked_layout
from connectx.notation import draw_board
from connectx.runtime.network.encoding import encode
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import Shape
from connectx.runtime.rules.position import Position
from connectx.settings import BoardSettings, names_in, setting, settings_of

Info = dict[str, Any]

USUAL_REWARDS = (0.0, 0.0, 1.0, -1.0, -1.0)  # by outcome
LEAST_INPUT, GREATEST_INPUT = -1, 2  # in any layout
RENDER_MODES = ["ansi", "rgb_array"]


@dataclass(frozen=True)
class EnvSettings(BoardSettings):
    layout: str = setting("planes", "how the board is observed")
    input: str = setting("", "the layout of an opponent that is a model of one's own")
    seat: int | None = setting(None, "1 moves first and 2 second; by default, either", 1, 2)
    render_mode: str | None = setting(None, "what `render` gives", choices=RENDER_MODES)


class Matchup:
    """What the single and the vectorised game share."""

    def __init__(self, opponent: Any = "random", reward: Any = None, **options: Any) -> None:
        self.settings = settings = settings_of(EnvSettings, options, ENV_ID)
        self.reward = None if reward is None else checked_reward(reward)
        sizes = {name: getattr(settings, name) for name in names_in(BoardSettings)}
        hints = ModelHints(settings.input, **sizes) if settings.input else None
        self.shape, self.opponent = settings.shape, opponent_for(opponent, hints)
        self.input = usual_input(self.shape, checked_layout(settings.layout, "layout"))
        self.observations = spaces.Box(LEAST_INPUT, GREATEST_INPUT, self.input["input_shape"])
        self.actions = spaces.Discrete(self.shape.columns)
        self.seated = contextlib.ExitStack()

    def seat_opponent(self, rng: np.random.Generator) -> Reply:
        self.seated.close()
        return self.seated.enter_context(self.opponent(rng))

    def observe(self, boards: Batch) -> np.ndarray:
        return encode(boards, **self.input)

    def render(self, boards: Batch) -> Any:
        """The first of them."""
        if self.settings.render_mode == "ansi":
            return draw_board(boards_of(boards[:1]).ravel().tolist(), self.shape)
        return picture_of(boards) if self.settings.render_mode else None


class ConnectXEnv(gymnasium.Env[np.ndarray, Any]):
    """It runs the rules on plain integers, since numpy's cost a call would be most of a step."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012 (Gymnasium's way)

    def __init__(self, **options: Any) -> None:
        self.matchup = matchup = Matchup(**options)
        self.observation_space, self.action_space = matchup.observations, matchup.actions
        self.render_mode = matchup.settings.render_mode
        self.position, self.has_ended = Position(matchup.shape), True
        self.reply: Callable[[Position], int] | None = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        if self.reply is None or seed is not None:
            self.reply = self.seat_opponent()
        self.position = empty = Position(self.matchup.shape)
        seat = self.matchup.settings.seat or 1 + self.np_random.integers(2)
        if seat == 2 and not one_stone_ends(empty.shape):
            self.position = empty.play(self.reply(empty))
        self.has_ended = False
        return self.observation(), self.info()

    def seat_opponent(self) -> Callable[[Position], int]:
        if self.matchup.opponent is random_opponent:
            choice = random.Random(int(self.np_random.integers(2**63))).choice
            return lambda position: choice(open_columns(position)[0])
        reply = self.matchup.seat_opponent(self.np_random)
        return lambda position: int(reply(Batch.of([position]))[0])

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        if self.has_ended:
            raise ConnectXError("no game is under way; call reset()")
        before, column = self.position, column_of(action, self.matchup.shape)
        outcome = self.take_turn(column) if column in open_columns(before)[0] else ILLEGAL
        reward, self.has_ended = USUAL_REWARDS[outcome], outcome != GOING
        if self.matchup.reward:
            turn = (Batch.of([before]), [column], Batch.of([self.position]), [outcome])
            (reward,) = rewards_by(self.matchup.reward, *turn)
        return self.observation(), reward, self.has_ended, False, self.info()

    def take_turn(self, column: int) -> int:
        assert self.reply
        self.position = position = self.position.play(column)
        if position.is_over:
            return WON if position.is_lost else DRAWN
        self.position = position = position.play(self.reply(position))
        if position.is_over:
            return LOST if position.is_lost else DRAWN
        return GOING

    def observation(self) -> np.ndarray:
        return self.matchup.observe(Batch.of([self.position]))[0]

    def info(self) -> Info:
        return {"action_mask": open_columns(self.position)[1].copy()}

    def action_masks(self) -> np.ndarray:
        """Under the name that sb3-contrib's MaskablePPO asks for."""
        return open_columns(self.position)[1].astype(bool)

    def render(self) -> Any:
        return self.matchup.render(Batch.of([self.position]))

    def close(self) -> None:
        self.matchup.seated.close()
        self.reply, self.has_ended = None, True


def column_of(action: Any, shape: Shape) -> int:
    is_whole = isinstance(action, int | np.integer) or (
        isinstance(action, np.ndarray) and action.shape == () and action.dtype.kind in "iu"
    )
    if not (is_whole and 0 <= action < shape.columns):
        raise not_a_column(action, shape)
    return int(action)


def not_a_column(action: Any, shape: Shape) -> ConnectXError:
    return ConnectXError(f"an action is a column from 0 to {shape.columns - 1}, not {action!r:.80}")


def open_columns(position: Position) -> tuple[list[int], np.ndarray]:
    """As a list, and as a mask."""
    shape = position.shape
    return columns_below(shape, position.stones & shape.bottom << shape.rows - 1)


@functools.lru_cache(maxsize=4096)
def columns_below(shape: Shape, top_stones: int) -> tuple[list[int], np.ndarray]:
    tops = (column * shape.stride + shape.rows - 1 for column in range(shape.columns))
    mask = np.array([not top_stones >> top & 1 for top in tops], np.int8)
    return np.flatnonzero(mask).tolist(), mask


class ConnectXVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """As usual in Gymnasium, the step after a game's last starts another, whatever its action."""

    metadata = ConnectXEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, num_envs: int = 1, **options: Any) -> None:
        if not (isinstance(num_envs, int | np.integer) and num_envs > 0):
            raise ConnectXError(f"num_envs must be a whole number from 1, not {num_envs!r:.80}")
        self.matchup = matchup = Matchup(**options)
        self.num_envs, self.render_mode = int(num_envs), matchup.settings.render_mode
        self.single_observation_space = matchup.observations
        self.single_action_space = matchup.actions
        self.observation_space = batch_space(matchup.observations, self.num_envs)
        self.action_space = batch_space(matchup.actions, self.num_envs)
        self.started: AgainstOpponent | None = None

    @property
    def games(self) -> AgainstOpponent:
        if self.started is None:
            raise ConnectXError("no games are under way; call reset()")
        return self.started

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        matchup, rng = self.matchup, self.np_random
        game, reply = ConnectX(matchup.shape), matchup.seat_opponent(rng)
        self.started = AgainstOpponent(game, self.num_envs, reply, rng, matchup.settings.seat or 0)
        self.ended = np.zeros(self.num_envs, bool)
        return matchup.observe(self.games.boards), self.info()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        games, moves, playing = self.games, self.columns_of(actions), ~self.ended
        before, is_legal = games.boards, games.legal_moves()[np.arange(self.num_envs), moves]
        own, replies = games.take_turns(moves, playing & is_legal)
        outcomes = own + for_other_side(replies) + ILLEGAL * (playing & ~is_legal)
        rewards = np.take(USUAL_REWARDS, outcomes)
        if self.matchup.reward:
            turns = (before[playing], moves[playing], games.boards[playing], outcomes[playing])
            rewards[playing] = rewards_by(self.matchup.reward, *turns)
        games.restart(self.ended)
        self.ended = outcomes != GOING
        observations = self.matchup.observe(games.boards)
        return observations, rewards, self.ended.copy(), np.zeros_like(self.ended), self.info()

    def columns_of(self, actions: Any) -> np.ndarray:
        moves, shape = np.asarray(actions), self.matchup.shape
        if moves.shape != (self.num_envs,):
            raise ConnectXError(f"give {self.num_envs} actions, not an array of {moves.shape}")
        if moves.dtype.kind not in "iu" or moves.min() < 0 or moves.max() >= shape.columns:
            raise not_a_column(actions, shape)
        return moves

    def info(self) -> Info:
        """Under `_action_mask`, Gymnasium's vectors say which games have an `action_mask`."""
        mask = self.action_masks().astype(np.int8)
        return {"action_mask": mask, "_action_mask": np.ones(self.num_envs, bool)}

    def action_masks(self) -> np.ndarray:
        return self.games.legal_moves()

    def render(self) -> Any:
        boards = self.games.boards
        return tuple(self.matchup.render(boards[game : game + 1]) for game in range(len(boards)))

    def close_extras(self, **_: Any) -> None:
        self.matchup.seated.close()
        self.started = None
