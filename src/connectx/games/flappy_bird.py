"""Flappy Bird, seen through its 12 features in place of lidar."""

import flappy_bird_gymnasium  # noqa: F401 (registers the game)

from connectx.games.adapter import Env, make_registered


def make(name: str, render_mode: str | None) -> Env:
    return make_registered(name, render_mode, use_lidar=False)
