"""Atari as the DQN paper saw it: every fourth frame, grey, 84 pixels square, four at a time."""

import weakref
from typing import Any

import ale_py
import gymnasium

FRAMES_SKIPPED = FRAMES_STACKED = 4
IDLE_FRAMES = 30  # at most, to vary the start of a game

ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)  # no banner


class Lives(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Reports a lost life, and presses FIRE to start each one, which Breakout waits for."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        meanings = env.get_wrapper_attr("get_action_meanings")()
        self.fire = meanings.index("FIRE") if "FIRE" in meanings else 0

    def reset(self, **options: Any) -> tuple[Any, dict[str, Any]]:
        self.env.reset(**options)
        frame, _, _, _, info = self.env.step(self.fire)
        self.lives = info["lives"]
        return frame, info

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        frame, reward, over, timed_out, info = self.env.step(action)
        life_lost, total = info["lives"] < self.lives, float(reward)
        if life_lost and not (over or timed_out):
            frame, reward, over, timed_out, info = self.env.step(self.fire)
            total += float(reward)
        self.lives = info["lives"]
        return frame, total, over, timed_out, info | {"life_lost": life_lost}


def make(name: str, render_mode: str | None) -> gymnasium.Env[Any, Any]:
    console = gymnasium.make(name, frameskip=1, obs_type="grayscale", render_mode=render_mode)
    # Free the emulator at exit, or its bindings print a page of warnings about leaks.
    weakref.finalize(console, vars(console.unwrapped).clear)
    can_wait = console.get_wrapper_attr("get_action_meanings")()[0] == "NOOP"
    frames = gymnasium.wrappers.AtariPreprocessing(console, can_wait * IDLE_FRAMES, FRAMES_SKIPPED)
    return gymnasium.wrappers.FrameStackObservation(Lives(frames), FRAMES_STACKED)
