"""Where models live: run folders, model files, and the shipped weights."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connectx import assets
from connectx.errors import ConnectXError
from connectx.models.file_kinds import SAVED_MODEL_FILE, saved_model_advice
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import LADDER, Shape
from connectx.settings import CONNECTX, BoardSettings
from connectx.system.files import BUILD
from connectx.system.formats import blaming, read_arrays, read_record, write_arrays

RUNS = BUILD / "runs"
RUN_FILE, MODEL_FILE, NETWORK_FILE = "run.json", "model.keras", "network.npz"
TABLE_FILE = "table.npz"
RUN_VERSION = NETWORK_VERSION = TABLE_VERSION = 1


@dataclass(frozen=True)
class RunRecord:
    learner: str
    settings: dict[str, Any]  # one that is absent has its default


def run_folder(name: str | Path) -> Path:
    """A bare name means a folder under build/runs, unless a run of that name is right here."""
    path = Path(name).expanduser()
    is_bare = path.name == str(name) and not (path / RUN_FILE).exists()
    return RUNS / path if is_bare else path


def locate_model(name: str | Path) -> Path:
    """A ConnectX run or a model file."""
    path = find_model(name)
    if path.is_dir() and not is_agent(path):
        raise ConnectXError(f"{path} is a run of {game_of(path)}, so it cannot be a ConnectX agent")
    return path


def find_model(name: str | Path) -> Path:
    """A run of any game, or a model file."""
    if name == "shipped":
        return assets.WEIGHTS
    path = Path(name).expanduser()
    if path.is_file():
        return path
    if (path / SAVED_MODEL_FILE).exists():
        raise ConnectXError(saved_model_advice(path))
    folder = run_folder(name)
    if not folder.is_dir():
        raise ConnectXError(f"there is no run or model file {name}")
    if not weights_file(folder).exists():
        raise ConnectXError(f"{folder} has no {MODEL_FILE}")
    return folder


def weights_file(folder: Path) -> Path:
    return folder / TABLE_FILE if holds_table(folder) else folder / MODEL_FILE


def holds_table(path: Path) -> bool:
    return (path / TABLE_FILE).exists()


def settings_of_run(folder: Path) -> dict[str, Any]:
    record = folder / RUN_FILE
    return read_record(record, RUN_VERSION, RunRecord).settings if record.exists() else {}


def game_of(folder: Path) -> str:
    return str(settings_of_run(folder).get("game", CONNECTX))


def is_agent(folder: Path) -> bool:
    return game_of(folder) == CONNECTX


def board_of_run(folder: Path) -> Shape:
    sizes = {k: v for k, v in settings_of_run(folder).items() if k in vars(BoardSettings())}
    with blaming(folder / RUN_FILE, "is damaged"):
        return BoardSettings(**sizes).shape


def describe_model(path: Path) -> str:
    if path == assets.WEIGHTS:
        return "the shipped weights"
    return f"the run {path}" if path.is_dir() else f"the model {path}"


def write_network(folder: Path, network: Network) -> None:
    """A run's exported network, which lets it play without TensorFlow."""
    arrays = {"plan": json.dumps(network.plan), **network.arrays}
    write_arrays(folder / NETWORK_FILE, NETWORK_VERSION, arrays, compress=True)


def read_network(folder: Path) -> Network:
    arrays = read_arrays(folder / NETWORK_FILE, NETWORK_VERSION)
    plan = str(arrays["plan"])
    with blaming(folder / NETWORK_FILE):
        return Network(json.loads(plan), {name: a for name, a in arrays.items() if name != "plan"})


@functools.cache
def shipped_network() -> Network:
    return read_network(assets.WEIGHTS)


def shipped_network_for(shape: Shape) -> Network | None:
    """While they are being trained afresh, there are none."""
    is_shipped = shape == LADDER and (assets.WEIGHTS / NETWORK_FILE).exists()
    return shipped_network() if is_shipped else None
