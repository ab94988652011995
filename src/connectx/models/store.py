"""Where models live: run folders, Keras files, and the shipped weights."""

import json
from pathlib import Path

from connectx import assets
from connectx.errors import ConnectXError
from connectx.files import BUILD, read_arrays, read_record, write_arrays
from connectx.runtime.network import Network

RUNS = BUILD / "runs"
RUN_FILE, MODEL_FILE, NETWORK_FILE = "run.json", "model.keras", "network.npz"
RUN_VERSION = NETWORK_VERSION = 1


def run_folder(name: str | Path) -> Path:
    """A bare name means a folder under build/runs, unless a run of that name is right here."""
    path = Path(name).expanduser()
    is_bare = path.name == str(name) and not (path / RUN_FILE).exists()
    return RUNS / path if is_bare else path


def locate_model(name: str | Path | None) -> Path:
    """A run folder or a Keras file. The default is the newest run, else the shipped weights."""
    if name is None:
        return newest_run() or assets.WEIGHTS
    if str(name) == "shipped":
        return assets.WEIGHTS
    path = Path(name).expanduser()
    if path.is_file():
        return path
    folder = run_folder(name)
    if not folder.is_dir():
        raise ConnectXError(f"there is no run or model file {name}")
    if not (folder / MODEL_FILE).exists():
        raise ConnectXError(f"{folder} has no {MODEL_FILE}")
    return folder


def newest_run() -> Path | None:
    """The ConnectX run whose model was saved last."""
    for model in sorted(RUNS.glob(f"*/{MODEL_FILE}"), key=lambda path: -path.stat().st_mtime_ns):
        if read_record(model.with_name(RUN_FILE), RUN_VERSION)["settings"]["game"] == "connectx":
            return model.parent
    return None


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
    return Network(json.loads(str(arrays.pop("plan"))), arrays)
