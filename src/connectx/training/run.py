"""A run's folder: its settings, model, metrics, curves and checkpoint."""

import contextlib
import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.files import read_arrays, read_record, sole_use_of, write_arrays, write_json
from connectx.models.store import RUN_FILE, RUN_VERSION
from connectx.training.curves import Metrics, plot_curves
from connectx.training.learner import Learner, RunSettings
from connectx.training.learners import learner_named

CHECKPOINT_FILE, METRICS_FILE, CURVES_FILE = "checkpoint.npz", "metrics.json", "curves.png"


@dataclasses.dataclass(frozen=True)
class Run:
    folder: Path
    learner: str
    settings: RunSettings

    @classmethod
    def open(cls, folder: Path) -> "Run":
        if not (folder / RUN_FILE).is_file():
            raise ConnectXError(f"there is no run {folder}")
        record = read_record(folder / RUN_FILE, RUN_VERSION)
        try:
            settings = learner_named(record["learner"]).Settings(**record["settings"])
        except (KeyError, TypeError) as error:
            raise ConnectXError(f"{folder / RUN_FILE} is damaged: {error}") from error
        return cls(folder, record["learner"], settings)

    @property
    def has_begun(self) -> bool:
        return (self.folder / CHECKPOINT_FILE).exists()

    def metrics(self) -> Metrics:
        path = self.folder / METRICS_FILE
        return read_record(path, RUN_VERSION)["metrics"] if path.exists() else []

    def is_finished(self) -> bool:
        metrics, settings = self.metrics(), self.settings
        if settings.rounds:
            return len(metrics) >= settings.rounds
        return bool(metrics) and metrics[-1]["seconds"] >= 60 * settings.minutes

    def settings_to_build_from(self) -> RunSettings:
        """Once begun, a run no longer needs the model that it started from: it has its own."""
        if self.settings.model and self.has_begun:
            return dataclasses.replace(self.settings, model=str(self.folder.absolute()))
        return self.settings

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only process that writes here. A run that fails to begin leaves nothing."""
        with sole_use_of(self.folder, "training"):
            for abandoned in self.folder.glob(".draft-*"):
                abandoned.unlink()
            record: dict[str, Any] = {"version": RUN_VERSION, "learner": self.learner}
            write_json(self.folder / RUN_FILE, record | {"settings": vars(self.settings)})
            try:
                yield
            except ConnectXError:
                self.remove_if_blank()
                raise

    def remove_if_blank(self) -> None:
        contents = list(self.folder.iterdir())
        if {path.name for path in contents} == {RUN_FILE, ".lock"}:
            for path in contents:
                path.unlink()
            with contextlib.suppress(OSError):  # it may be a link, or the working folder
                self.folder.rmdir()

    def save(self, learner: Learner, metrics: Metrics) -> None:
        learner.brain.save(self.folder)  # first, since it refuses a diverged model
        state = learner.state() | {"metrics": np.array(json.dumps(metrics).encode())}
        write_arrays(self.folder / CHECKPOINT_FILE, RUN_VERSION, state)
        write_json(self.folder / METRICS_FILE, {"version": RUN_VERSION, "metrics": metrics})
        plot_curves({"": [metrics]}, self.folder / CURVES_FILE)

    def restore(self, learner: Learner) -> Metrics:
        if not self.has_begun:
            if (self.folder / METRICS_FILE).exists():
                raise ConnectXError(
                    f"{self.folder} has a model but no {CHECKPOINT_FILE} to resume from"
                )
            return []
        state = read_arrays(self.folder / CHECKPOINT_FILE, RUN_VERSION)
        learner.restore(state)
        return list(json.loads(state["metrics"].item()))
