"""A run's folder: its settings, model, metrics, curves and checkpoint."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.recorded import record_parity
from connectx.models.store import (
    NETWORK_FILE,
    RUN_FILE,
    RUN_VERSION,
    RUNS,
    RunRecord,
    holds_table,
    weights_file,
)
from connectx.settings import CONNECTX
from connectx.system.files import (
    LOCK_FILE,
    remove_abandoned_drafts,
    replacing_together,
    sole_use_of,
)
from connectx.system.formats import blaming, read_arrays, read_record, write_arrays, write_record
from connectx.training.learners import learner_named
from connectx.training.learners.base import Learner, RunSettings
from connectx.training.runs.curves import Metrics
from connectx.training.runs.plotting import plot_curves

CHECKPOINT_FILE, METRICS_FILE, CURVES_FILE = "checkpoint.npz", "metrics.json", "curves.png"
CHECKPOINT_VERSION = 2


@dataclasses.dataclass(frozen=True)
class MetricsRecord:
    metrics: Metrics

    def __post_init__(self) -> None:
        if not all(row.keys() >= {"round", "seconds"} for row in self.metrics):
            raise ValueError("a row lacks its round or its seconds")


@dataclasses.dataclass(frozen=True)
class Run:
    folder: Path
    learner: str
    settings: RunSettings

    @classmethod
    def open(cls, folder: Path) -> "Run":
        if not (folder / RUN_FILE).is_file():
            raise ConnectXError(f"there is no run {folder}")
        record = read_record(folder / RUN_FILE, RUN_VERSION, RunRecord)
        with blaming(folder / RUN_FILE, "is damaged"):
            settings = learner_named(record.learner).Settings(**record.settings)
        return cls(folder, record.learner, settings)

    def with_settings(self, **changes: Any) -> "Run":
        return dataclasses.replace(self, settings=dataclasses.replace(self.settings, **changes))

    @property
    def name(self) -> str:
        """Its place under build/runs, or else its path."""
        folder, home = self.folder.resolve(), RUNS.resolve()
        return str(folder.relative_to(home) if home in folder.parents else self.folder)

    @property
    def game_title(self) -> str:
        game = self.settings.game
        return f"{game}, {self.settings.shape}" if game == CONNECTX else game

    @property
    def has_begun(self) -> bool:
        return (self.folder / CHECKPOINT_FILE).exists()

    def metrics(self) -> Metrics:
        path = self.folder / METRICS_FILE
        return read_record(path, RUN_VERSION, MetricsRecord).metrics if path.exists() else []

    def progress(self, metrics: Metrics) -> float:
        """The share of the budget that those rounds have spent."""
        if self.settings.rounds:
            return len(metrics) / self.settings.rounds
        return metrics[-1]["seconds"] / (60 * self.settings.minutes) if metrics else 0

    def is_finished(self) -> bool:
        return self.progress(self.metrics()) >= 1

    def is_complete(self) -> bool:
        """Is it finished, with nothing left to get from its checkpoint?"""
        is_whole = weights_file(self.folder).exists() and (
            self.settings.game != CONNECTX or (self.folder / NETWORK_FILE).exists()
        )
        return is_whole and self.is_finished()

    def settings_to_build_from(self) -> RunSettings:
        """Once begun, a run no longer needs the model that it started from: it has its own."""
        if self.settings.model and weights_file(self.folder).exists():
            return dataclasses.replace(self.settings, model=str(self.folder.absolute()))
        return self.settings

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only process that writes here. A run that saves nothing leaves nothing."""
        with sole_use_of(self.folder, "training"):
            is_new = not (self.folder / RUN_FILE).exists()
            remove_abandoned_drafts(self.folder)
            self.refuse_to_start_over()
            try:
                yield
            finally:
                if is_new:
                    self.remove_if_blank()

    def refuse_to_start_over(self) -> None:
        results = (
            weights_file(self.folder),
            self.folder / NETWORK_FILE,
            self.folder / METRICS_FILE,
        )
        if not self.has_begun and any(path.exists() for path in results):
            raise ConnectXError(
                f"{self.folder} has been trained, but has no {CHECKPOINT_FILE} to resume from;"
                " give it as --model to a new run"
            )

    def remove_if_blank(self) -> None:
        contents = list(self.folder.iterdir())
        if {path.name for path in contents} <= {RUN_FILE, LOCK_FILE}:
            for path in contents:
                path.unlink()
            with contextlib.suppress(OSError):  # it may be a link, or the working folder
                self.folder.rmdir()

    def save_settings(self) -> None:
        record = RunRecord(self.learner, vars(self.settings))
        write_record(self.folder / RUN_FILE, RUN_VERSION, record)

    def is_saved(self, metrics: Metrics) -> bool:
        return weights_file(self.folder).exists() and len(self.metrics()) == len(metrics)

    def save(self, learner: Learner, metrics: Metrics) -> None:
        """The checkpoint moves in first, and the rest can be made again from it."""
        with replacing_together(self.folder) as drafts:
            learner.trainable.save(drafts)
            if self.settings.game == CONNECTX and not holds_table(drafts):
                with contextlib.suppress(ConnectXError):  # it only saves `pack` some time
                    record_parity(drafts)
            state = learner.state() | {"metrics": np.array(json.dumps(metrics).encode())}
            write_arrays(drafts / CHECKPOINT_FILE, CHECKPOINT_VERSION, state)
            write_record(drafts / METRICS_FILE, RUN_VERSION, MetricsRecord(metrics))
            plot_curves({"": [metrics]}, drafts / CURVES_FILE)

    def restore(self, learner: Learner) -> Metrics:
        if not self.has_begun:
            return []
        path, recorded = self.folder / CHECKPOINT_FILE, self.metrics()
        state = read_arrays(path, CHECKPOINT_VERSION, older=[1])
        metrics = json.loads(state["metrics"].item())
        del state["metrics"]
        if state.version == 1:
            state.update(learner.upgraded(state))
        if [row["seconds"] for row in recorded] != [r["seconds"] for r in metrics[: len(recorded)]]:
            raise ConnectXError(f"{path} and {METRICS_FILE} are not from the same run")
        with blaming(path, f"does not fit the settings in {RUN_FILE}"):
            if kinds_of(state) != kinds_of(learner.state()):
                raise ValueError("it has other arrays than they call for")
            learner.restore(state)
        return list(metrics)


def kinds_of(state: Mapping[str, np.ndarray]) -> dict[str, object]:
    """All but their lengths, since memories grow."""
    return {name: (array.dtype, array.shape[1:]) for name, array in state.items()}
