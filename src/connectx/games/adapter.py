"""Any Gymnasium environment with discrete actions, as a `Game`."""

import contextlib
import functools
import math
import os
import pkgutil
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from connectx.errors import ConnectXError, first_line, missing_extra
from connectx.games.game import (
    MAX_TABLE_STATES,
    NO_FUTURE,
    SAME_PLAYER,
    Assessor,
    Game,
    Learned,
    Scorer,
    Step,
)
from connectx.games.scoring import greedy, play_episodes
from connectx.system.user_code import import_users

Env = gymnasium.Env[Any, Any]
Maker = Callable[[str | None], Env]  # takes a render mode

MOST_MOVES = 10_000  # for a game with no time limit of its own
GLIMPSE_EPISODES, GLIMPSE_MOVES = 5, 1000  # for the curves; `connectx score` is the measure


@functools.cache
def open_game(name: str, maker: str, extra: str) -> "GymnasiumGame":
    """`maker` is "module:function", for a function of the name and a render mode."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        return GymnasiumGame(name, functools.partial(pkgutil.resolve_name(maker), name))
    except (ImportError, gymnasium.error.DependencyNotInstalled) as error:
        if extra:
            raise missing_extra(name, extra) from error
        raise ConnectXError(f"{name} needs another package: {first_line(error)}") from error
    except gymnasium.error.DeprecatedEnv as error:
        raise ConnectXError(first_line(error)) from error
    except gymnasium.error.Error as error:
        raise LookupError(name) from error
    except ConnectXError:
        raise
    except Exception as error:  # another package's game can fail in any way
        raise ConnectXError(f"{name} cannot be started: {error!r:.300}") from error


def make_registered(name: str, render_mode: str | None, **options: Any) -> Env:
    if module := name.rpartition(":")[0]:
        import_users(module)
    options |= {"render_mode": render_mode} if render_mode else {}
    with warnings.catch_warnings(action="ignore"):  # of newer versions, in colour, for every copy
        env = gymnasium.make(name, disable_env_checker=True, **options)
    has_limit = env.spec and env.spec.max_episode_steps
    return env if has_limit else gymnasium.wrappers.TimeLimit(env, MOST_MOVES)


class GymnasiumGame(Game):
    def __init__(self, name: str, make: Maker) -> None:
        self.name, self.make = name, make
        self.idle: list[Env] = []  # kept for the next `start`, since some are slow to make
        probe = make(None)
        space, moves = probe.observation_space, probe.action_space
        if not isinstance(moves, spaces.Discrete):
            kind = "continuous" if isinstance(moves, spaces.Box) else type(moves).__name__
            raise ConnectXError(f"{name} has {kind} actions; only Discrete ones can be learned")
        if not space.is_np_flattenable:
            raise ConnectXError(f"{name} has observations of no fixed size")
        self.space, self.actions, self.first_action = space, int(moves.n), int(moves.start)
        self.is_array = isinstance(space, spaces.Box | spaces.MultiBinary)
        self.is_image = isinstance(space, spaces.Box) and len(space.shape) == 3
        # A replay buffer can rebuild such a stack from single frames.
        self.is_stacked = self.is_image and getattr(probe, "padding_type", None) == "reset"
        self.has_pixels = self.is_image and space.dtype == np.uint8
        self.can_be_filmed = "rgb_array" in probe.metadata.get("render_modes", ())
        self.frames_a_second = int(probe.metadata.get("render_fps") or 30)
        self.input_shape = self.features(self.state_of(space.sample())[None]).shape[1:]
        self.policy_drawer = getattr(probe.unwrapped, "draw_policy", None)
        self.idle.append(probe)

    def assessor(self) -> Assessor:
        def assess(learned: Learned) -> dict[str, float]:
            played = play_episodes(self, greedy(learned.scores), GLIMPSE_EPISODES, 0, GLIMPSE_MOVES)
            return {"greedy_reward": float(played.rewards.mean())}

        return assess

    def draw_policy(self, scores: Scorer) -> str | None:
        return self.policy_drawer(scores) if self.policy_drawer else None

    @contextlib.contextmanager
    def start(
        self, count: int, rng: np.random.Generator, filmed: bool = False
    ) -> Iterator["GymnasiumEnvironment"]:
        if filmed and self.can_be_filmed:
            with self.make("rgb_array") as env:
                yield GymnasiumEnvironment(self, [env], rng)
            return
        envs = [self.idle.pop() if self.idle else self.make(None) for _ in range(count)]
        yield GymnasiumEnvironment(self, envs, rng)
        self.idle += envs

    def state_of(self, observation: Any) -> np.ndarray:
        if self.is_stacked:
            return observation
        if self.is_image:
            return observation[None]
        if self.is_array:  # the common cases, quickly
            return observation.reshape(1, -1)
        return np.asarray(spaces.flatten(self.space, observation), np.float32)[None]

    def features(self, states: np.ndarray) -> np.ndarray:
        """Images have their channels last, and stay bytes."""
        if self.is_stacked:  # frame by frame, which is four times as quick as numpy's transposing
            return np.stack(list(states.swapaxes(0, 1)), axis=-1)
        if self.is_image:
            return states[:, 0]
        return states.reshape(len(states), -1).astype(np.float32)

    def key_places(self) -> np.ndarray:
        digits = list(digits_of(self.space, self.name))
        if math.prod(base for base, _ in digits) > MAX_TABLE_STATES:
            raise ConnectXError(f"{self.name} has over {MAX_TABLE_STATES:,} states; try dqn")
        units = np.cumprod([1] + [base for base, _ in digits[:-1]])
        return np.concatenate([unit * v for unit, (_, v) in zip(units, digits, strict=True)])


def digits_of(space: spaces.Space[Any], name: str) -> Iterator[tuple[int, np.ndarray]]:
    """The base of each digit of a flattened observation, and what each of its features adds."""
    if isinstance(space, spaces.Discrete):
        yield int(space.n), np.arange(space.n)
    elif isinstance(space, spaces.MultiDiscrete):
        yield from ((int(base), np.arange(base)) for base in space.nvec.flat)
    elif isinstance(space, spaces.MultiBinary):
        yield from [(2, np.ones(1, int))] * math.prod(space.shape)
    elif isinstance(space, spaces.Tuple | spaces.Dict):
        for part in space.values() if isinstance(space, spaces.Dict) else space:
            yield from digits_of(part, name)
    else:
        raise ConnectXError(f"tabular needs states that can be counted, unlike {name}'s; try dqn")


def sign_of(is_over: bool, info: dict[str, Any]) -> int:
    """A lost life cuts off the future too, which teaches its cost much sooner."""
    return NO_FUTURE if is_over or info.get("life_lost") else SAME_PLAYER


class GymnasiumEnvironment:
    def __init__(self, game: GymnasiumGame, envs: list[Env], rng: np.random.Generator) -> None:
        self.game, self.envs = game, envs
        starts = [env.reset(seed=int(rng.integers(2**31))) for env in envs]
        self.frames = [game.state_of(observation) for observation, _ in starts]
        self.infos = [info for _, info in starts]

    def states(self) -> np.ndarray:
        return np.array(self.frames)

    def legal_moves(self) -> np.ndarray:
        return np.ones((len(self.envs), self.game.actions), bool)

    def step(self, moves: np.ndarray) -> Step:
        actions = (moves + self.game.first_action).tolist()
        results = [env.step(action) for env, action in zip(self.envs, actions, strict=True)]
        observations, paid, over, timed_out, infos = zip(*results, strict=True)
        self.frames, self.infos = list(map(self.game.state_of, observations)), list(infos)
        rewards = np.zeros((len(moves), 2), np.float32)
        rewards[:, 0] = paid
        signs = np.array(list(map(sign_of, over, infos)), np.int8)
        return Step(rewards, signs, np.logical_or(over, timed_out))

    def restart(self, which: np.ndarray) -> None:
        for index in np.flatnonzero(which):
            observation, self.infos[index] = self.envs[index].reset()
            self.frames[index] = self.game.state_of(observation)

    def keep(self, which: np.ndarray) -> None:
        kept = np.flatnonzero(which).tolist()
        self.envs = [self.envs[index] for index in kept]
        self.frames = [self.frames[index] for index in kept]
        self.infos = [self.infos[index] for index in kept]

    def points(self) -> np.ndarray:
        return np.array([info.get("score", np.nan) for info in self.infos], float)

    def picture(self) -> Any:
        return self.envs[0].render() if self.game.can_be_filmed else None
