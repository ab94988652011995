"""Labels a minute, and steps of `ConnectX-v0` beside a wrapper around Kaggle's own trainer.

Each environment is driven through Gymnasium's interface by random legal moves, resets included.
"""

import argparse
import tempfile
import time
from collections.abc import Callable

import gymnasium
import numpy as np

from benchmarks.measuring import connectx
from connectx.cli.printing import print_table
from connectx.matches.kaggle_env import kaggle_environments

ENV_ID = "connectx:ConnectX-v0"
VECTOR_SIZES = (64, 256, 1024, 4096)
REPEATS = 3


class KaggleTrainer(gymnasium.Env):
    """What Kaggle's course teaches: `env.train`, with the board as an image."""

    def __init__(self, opponent: str) -> None:
        self.trainer = kaggle_environments().make("connectx").train([None, opponent])
        self.action_space = gymnasium.spaces.Discrete(7)
        self.observation_space = gymnasium.spaces.Box(0, 2, (1, 6, 7), int)

    def reset(self, *, seed=None, options=None):
        return self.seen(self.trainer.reset())

    def step(self, action):
        observation, reward, done, _ = self.trainer.step(int(action))
        board, info = self.seen(observation)
        return board, reward, done, False, info

    def seen(self, observation):
        board = np.reshape(observation["board"], (1, 6, 7))
        return board, {"action_mask": board[0, 0] == 0}


def stepper(env: gymnasium.Env) -> Callable[[], int]:
    """A function that takes some steps, and says how many."""
    preferences, info = np.random.default_rng(0).random((100, 7)), env.reset(seed=0)[1]

    def take_steps() -> int:
        nonlocal info
        for preference in preferences:
            _, _, ended, _, info = env.step((preference * info["action_mask"]).argmax())
            if ended:
                info = env.reset()[1]
        return len(preferences)

    return take_steps


def vector_stepper(envs: gymnasium.vector.VectorEnv) -> Callable[[], int]:
    """A step that only restarts a game is not counted."""
    rng, info, restarting = np.random.default_rng(0), envs.reset(seed=0)[1], 0

    def take_steps() -> int:
        nonlocal info, restarting
        mask, played = info["action_mask"], envs.num_envs - restarting
        _, _, ended, _, info = envs.step((rng.random(mask.shape) * mask).argmax(axis=1))
        restarting = int(ended.sum())
        return played

    return take_steps


def steps_a_second(take_steps: Callable[[], int], seconds: float) -> float:
    """By this thread's CPU time."""
    steps, started = 0, time.thread_time()
    while (spent := time.thread_time() - started) < seconds:
        steps += take_steps()
    return steps / spent


def time_environments(opponent: str, layout: str, seconds: float) -> None:
    options = {"opponent": opponent, "layout": layout}
    steppers = {
        "Kaggle's trainer": stepper(KaggleTrainer(opponent)),
        "single": stepper(gymnasium.make(ENV_ID, **options)),
    } | {
        f"vector of {size}": vector_stepper(gymnasium.make_vec(ENV_ID, size, **options))
        for size in VECTOR_SIZES
    }
    rounds = [[steps_a_second(each, seconds) for each in steppers.values()] for _ in range(REPEATS)]
    rates = np.median(rounds, axis=0)
    rows = zip(steppers, rates, rates / rates[0], strict=True)
    header = [f"Against {opponent}, {layout}", "Steps a second", "Times Kaggle's"]
    print_table(header, ([name, f"{rate:,.0f}", f"{ratio:,.0f}"] for name, rate, ratio in rows))
    print()


def time_labels(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        connectx("labels", 1, "--seed", 1, "--out", f"{scratch}/a.npz")  # the first use compiles
        seconds = connectx("labels", count, "--out", f"{scratch}/a.npz")
    print(f"{count:,} labels took {seconds:.1f} s in all: {60 * count / seconds:,.0f} a minute.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=("labels", "steps"))
    parser.add_argument("--count", type=int, default=100_000, help="labels")
    parser.add_argument("--seconds", type=float, default=1, help="for each timing of steps")
    parser.add_argument("--opponent", choices=("random", "negamax"), default="random")
    parser.add_argument("--layouts", nargs="+", default=["planes", "raw"])
    flags = parser.parse_args()
    for layout in flags.layouts if flags.only != "labels" else ():
        time_environments(flags.opponent, layout, flags.seconds)
    if flags.only != "steps":
        time_labels(flags.count)


if __name__ == "__main__":
    main()
