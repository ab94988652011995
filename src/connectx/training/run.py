"""A run's folder: its settings, model, metrics, curves and checkpoint."""

import contextlib
import dataclasses
import itertools
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.files import (
    read_arrays,
    read_record,
    replacing,
    sole_use_of,
    write_arrays,
    write_json,
)
from connectx.models.architectures import at_half_precision
from connectx.models.export import export, halved
from connectx.models.store import MODEL_FILE, RUN_FILE, RUN_VERSION, RUNS, write_network
from connectx.settings import flag_name
from connectx.training.curves import plot_curves
from connectx.training.learner import Learner, RunSettings
from connectx.training.learners import DEFAULT_LEARNER, learner_named

CHECKPOINT_FILE, METRICS_FILE, CURVES_FILE = "checkpoint.npz", "metrics.json", "curves.png"
BUDGET_SETTINGS = {"minutes", "rounds"}  # the only ones that may change when a run resumes

Metrics = list[dict[str, float]]  # each has at least `round` and `seconds`


@dataclasses.dataclass(frozen=True)
class Run:
    folder: Path
    learner: str
    settings: RunSettings

    @classmethod
    def plan(cls, folder: Path | None, learner: str | None, given: dict[str, Any]) -> "Run":
        """A new run, or the one in `folder` if what was given does not contradict it."""
        saved: dict[str, Any] = {}
        if folder and (folder / RUN_FILE).exists():
            record = read_record(folder / RUN_FILE, RUN_VERSION)
            saved = record["settings"]
            refuse_conflicts(
                folder, {"learner": record["learner"], **saved}, {"learner": learner, **given}
            )
            learner = record["learner"]
            if "minutes" in given:
                saved["rounds"] = 0  # or the old budget of rounds would overrule the new one
        elif folder and folder.is_dir() and any(folder.glob("[!.]*")):
            raise ConnectXError(f"{folder} is not a run, and is not empty; name another folder")
        learner = learner or DEFAULT_LEARNER
        settings_type = learner_named(learner).Settings
        for name in given.keys() - {field.name for field in dataclasses.fields(settings_type)}:
            raise ConnectXError(f"{learner} has no setting {name!r}")
        return cls(folder or unused_folder(learner), learner, settings_type(**(saved | given)))

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the only process that writes here."""
        with sole_use_of(self.folder, "training"):
            for abandoned in self.folder.glob(".draft-*"):
                abandoned.unlink()
            record = {"learner": self.learner, "settings": dataclasses.asdict(self.settings)}
            write_json(self.folder / RUN_FILE, {"version": RUN_VERSION, **record})
            yield

    def save(self, learner: Learner, metrics: Metrics) -> None:
        model = at_half_precision(learner.model)
        model.name = learner.reading.to_model_name()
        network = export(model, learner.reading)  # refuses a diverged model before any write
        write_network(self.folder, halved(network))
        with replacing(self.folder / MODEL_FILE) as draft:
            model.save(draft)
        state = learner.state() | {"metrics": np.array(json.dumps(metrics))}
        write_arrays(self.folder / CHECKPOINT_FILE, RUN_VERSION, state)
        write_json(self.folder / METRICS_FILE, {"version": RUN_VERSION, "metrics": metrics})
        plot_curves(metrics, self.folder / CURVES_FILE)

    def restore(self, learner: Learner) -> Metrics:
        checkpoint = self.folder / CHECKPOINT_FILE
        if not checkpoint.exists():
            if (self.folder / METRICS_FILE).exists():
                raise ConnectXError(
                    f"{self.folder} has a model but no {CHECKPOINT_FILE} to resume from"
                )
            return []
        state = read_arrays(checkpoint, RUN_VERSION)
        learner.restore(state)
        return list(json.loads(str(state["metrics"])))


def refuse_conflicts(folder: Path, saved: dict[str, Any], given: dict[str, Any]) -> None:
    for name, value in given.items():
        if name not in BUDGET_SETTINGS and value not in (None, saved.get(name, value)):
            label = name if name == "learner" else flag_name(name)
            raise ConnectXError(f"{folder} was started with {label} {saved[name]}, not {value}")


def unused_folder(learner: str) -> Path:
    stem = f"{learner}-{time.strftime('%Y%m%d-%H%M%S')}"
    folders = (RUNS / (f"{stem}-{number}" if number else stem) for number in itertools.count())
    return next(folder for folder in folders if not folder.exists())
