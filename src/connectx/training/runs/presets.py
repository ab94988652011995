"""The defaults of a new run: its game's, and smaller rounds where moves are slow."""

from typing import Any

from connectx.games.presets import Presets
from connectx.games.registry import entry_for
from connectx.runtime.network.lines import MIRROR_LAYOUT
from connectx.settings import CONNECTX, BoardSettings
from connectx.system.user_code import FunctionName

Preset = dict[str, Any]

PRESET_CHOOSERS = ("game", "opponent", "rows", "columns", "architecture")
UNBATCHED_ENDINGS = (".py", ".tar.gz", ".tgz", ":search", ":perfect")
# Where each move takes the interpreter or an agent, rounds must be small to stay short.
SLOW_MOVES: Presets = {
    "alphazero": {"games": 4, "simulations": 16, "batch_size": 128},
    "dqn": {"games": 16, "moves_a_step": 16, "steps": 8, "warm_up": 500},
    "reinforce": {"games": 8, "steps": 1},
    "tabular": {"games": 16, "steps": 1},
}


def preset_for(learner: str, given: Preset) -> Preset:
    layers = entry_for(given.get("game", CONNECTX)).presets
    layers += (SLOW_MOVES,) if has_slow_moves(given) else ()
    preset = {name: value for layer in layers for name, value in layer.get(learner, {}).items()}
    if given.get("architecture", "") not in ("", preset.get("architecture", "mlp")):
        preset["width"] = 0  # the other architecture's own
    if given.get("input", "") not in ("", MIRROR_LAYOUT):
        preset.setdefault("architecture", "mlp")  # `mirror` takes no other layout
    return preset


def has_slow_moves(given: Preset) -> bool:
    sizes = {name: given[name] for name in ("rows", "columns") if name in given}
    opponent = given.get("opponent", "")
    is_unbatched = isinstance(opponent, FunctionName) or opponent.endswith(UNBATCHED_ENDINGS)
    return is_unbatched or not BoardSettings(**sizes).shape.fits_word
