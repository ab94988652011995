"""What Keras returned for a run's model, kept so that packing the run need not start Keras."""

import contextlib
import hashlib
from pathlib import Path

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.export import check_parity, game_positions
from connectx.models.file_kinds import MAX_MODEL_MEGABYTES
from connectx.models.graph import Graph
from connectx.models.loading import load_model
from connectx.models.program import Program
from connectx.models.store import MODEL_FILE, NETWORK_FILE, read_network
from connectx.runtime.network.network import Network
from connectx.system.files import read_bytes
from connectx.system.formats import read_arrays, write_arrays

PARITY_FILE, PARITY_VERSION = "parity.npz", 1


def record_parity(folder: Path) -> None:
    """The model is read back from its file, so that the record is of that very file."""
    network, graph = read_network(folder), Graph(load_model(folder))
    inputs = network.encode(game_positions(network.shape))
    outputs = {f"output_{n}": output for n, output in enumerate(graph.reference(inputs))}
    record = {"sha256": digest_of(folder, inputs), "name": graph.name, **outputs}
    write_arrays(folder / PARITY_FILE, PARITY_VERSION, record)


class RecordedModel(Program):
    """A run's exported network, with the record in place of Keras."""

    framework = Graph.framework

    def __init__(self, folder: Path, network: Network) -> None:
        record, plan = read_arrays(folder / PARITY_FILE, PARITY_VERSION), network.plan
        self.folder, self.digest, self.name = folder, str(record["sha256"]), str(record["name"])
        self.steps, self.arrays = plan["steps"], dict(network.arrays)
        self.input_shape, self.outputs = plan["input"]["input_shape"], plan["outputs"]
        self.returned = [record[f"output_{n}"] for n in range(len(self.outputs))]
        self.output_sizes = [output[0].size for output in self.returned]

    def reference(self, inputs: np.ndarray) -> list[np.ndarray]:
        if digest_of(self.folder, inputs) != self.digest:
            raise ConnectXError(f"{self.folder} has changed since its {PARITY_FILE} was written")
        return self.returned


def recorded_model(folder: Path) -> RecordedModel | None:
    """None unless the record vouches for the network. In any doubt, Keras itself is to be asked."""
    with contextlib.suppress(ConnectXError):
        network = read_network(folder)
        model = RecordedModel(folder, network)
        check_parity(model, network, game_positions(network.shape))
        return model
    return None


def digest_of(folder: Path, inputs: np.ndarray) -> str:
    """Of the model, the network that was exported from it, and the positions as they saw them."""
    files = [read_bytes(folder / name, MAX_MODEL_MEGABYTES) for name in (MODEL_FILE, NETWORK_FILE)]
    parts = (hashlib.sha256(part).digest() for part in (*files, inputs.tobytes()))
    return hashlib.sha256(b"".join(parts)).hexdigest()
