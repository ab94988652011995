"""Settings that suit a game better than a learner's own defaults, which are for ConnectX."""

from typing import Any

from connectx.games import tictactoe
from connectx.games.registry import FLAPPY_BIRD, GRIDWORLD, SNAKE, is_atari
from connectx.settings import CONNECTX, BoardSettings

Preset = dict[str, Any]

PRESET_CHOOSERS = ("game", "opponent", "rows", "columns", "architecture")
SMALL_NETWORK: Preset = {"architecture": "plain", "width": 64, "depth": 1}
ONE_PLAYER: dict[str, Preset] = {
    "dqn": SMALL_NETWORK
    | {"learning_rate": 0.001, "dueling": False}
    | {"discount": 0.99, "lookahead": 3, "final_epsilon": 0.02, "warm_up": 2000}
    | {"memory": 100_000, "games": 32, "batch_size": 128, "moves_a_step": 8, "burst": 32}
    | {"steps": 1024, "target_every": 256},
    "reinforce": SMALL_NETWORK
    | {"discount": 0.99, "entropy": 0.01, "learning_rate": 0.005, "games": 16, "steps": 2},
    "tabular": {"discount": 0.9, "epsilon": 0.2, "games": 64, "steps": 4},
}
ATARI: dict[str, Preset] = {
    "dqn": {"architecture": "atari", "width": 0, "learning_rate": 0.00025, "clip_rewards": True}
    | {"lookahead": 5, "exploration": 0.1, "final_epsilon": 0.01, "memory": 40_000, "games": 16}
    | {"batch_size": 32, "burst": 2, "steps": 32, "target_every": 400},
    "reinforce": {"architecture": "atari", "width": 0, "learning_rate": 0.00025, "games": 2},
}
BY_GAME: dict[str, dict[str, Preset]] = {
    GRIDWORLD: {"tabular": {"minutes": 0.05}},
    tictactoe.NAME: {
        "dqn": SMALL_NETWORK | {"width": 128, "final_epsilon": 0.3},
        "reinforce": SMALL_NETWORK,
        "tabular": {"minutes": 0.2, "epsilon": 0.5, "games": 2048},
    },
    # Once the pole stays up, a memory without the early falls forgets what a fall looks like.
    "CartPole-v1": {"dqn": {"memory": 3_000_000, "final_epsilon": 0.1, "lookahead": 5}},
    SNAKE: {"dqn": {"discount": 0.95, "clip_errors": 100, "final_epsilon": 0.0, "lookahead": 5}},
    FLAPPY_BIRD: {"dqn": {"width": 128, "depth": 2, "final_epsilon": 0.002, "lookahead": 5}},
}
# Where each move takes the interpreter or an agent, rounds must be small to stay short.
SLOW_MOVES: dict[str, Preset] = {
    "alphazero": {"games": 4, "simulations": 16, "batch_size": 128},
    "dqn": {"games": 16, "moves_a_step": 16, "steps": 8, "warm_up": 500},
    "reinforce": {"games": 8, "steps": 1},
    "tabular": {"games": 16, "steps": 1},
}


def preset_for(learner: str, given: Preset) -> Preset:
    game = given.get("game", CONNECTX)
    layers = [BY_GAME.get(game, {})]
    if game == CONNECTX:
        layers.append(SLOW_MOVES if has_slow_moves(given) else {})
    elif game != tictactoe.NAME:
        layers = [ONE_PLAYER, ATARI if is_atari(game) else {}, *layers]
    preset = {name: value for layer in layers for name, value in layer.get(learner, {}).items()}
    if given.get("architecture", "") not in ("", preset.get("architecture", "mlp")):
        preset["width"] = 0  # the other architecture's own
    return preset


def has_slow_moves(given: Preset) -> bool:
    sizes = {name: given[name] for name in ("rows", "columns") if name in given}
    is_unbatched = given.get("opponent", "").endswith((".py", ":search", ":perfect"))
    return is_unbatched or not BoardSettings(**sizes).shape.fits_word
