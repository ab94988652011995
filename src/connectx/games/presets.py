"""Settings, by learner, that suit a family of games. A learner's own defaults are for ConnectX."""

from typing import Any

Presets = dict[str, dict[str, Any]]

SMALL_NETWORK: dict[str, Any] = {"architecture": "plain", "width": 64, "depth": 1}
ONE_PLAYER: Presets = {
    "dqn": SMALL_NETWORK
    | {"learning_rate": 0.001, "dueling": False}
    | {"discount": 0.99, "lookahead": 3, "final_epsilon": 0.02, "warm_up": 2000}
    | {"memory": 100_000, "games": 32, "batch_size": 128, "moves_a_step": 8, "burst": 32}
    | {"steps": 1024, "target_every": 256},
    "reinforce": SMALL_NETWORK
    | {"discount": 0.99, "entropy": 0.01, "learning_rate": 0.005, "games": 16, "steps": 2},
    "tabular": {"discount": 0.9, "epsilon": 0.2, "games": 64, "steps": 4},
}
ATARI: Presets = {
    "dqn": {"architecture": "atari", "width": 0, "learning_rate": 0.00025, "clip_rewards": True}
    | {"lookahead": 5, "exploration": 0.1, "final_epsilon": 0.01, "memory": 40_000, "games": 16}
    | {"batch_size": 32, "burst": 2, "steps": 32, "target_every": 400},
    "reinforce": {"architecture": "atari", "width": 0, "learning_rate": 0.00025, "games": 2},
}
