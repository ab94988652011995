"""Runs side by side. Those that differ only in their seed form a group."""

from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.store import RUN_FILE
from connectx.training.runs.curves import MEASURES, Metrics, baselines_of, plot_curves, series
from connectx.training.runs.run import Run


def runs_in(folder: Path) -> list[Run]:
    """The run itself, or all those in a folder of them."""
    inside = [] if (folder / RUN_FILE).exists() else sorted(folder.glob(f"*/{RUN_FILE}"))
    return [Run.open(record.parent) for record in inside] or [Run.open(folder)]


def compare_runs(runs: list[Run], picture: Path) -> list[dict[str, Any]]:
    runs = list({run.folder.resolve(): run for run in runs}.values())
    groups: dict[str, list[Metrics]] = {}
    for run, label in zip(runs, labels_of(runs), strict=True):
        if not (metrics := run.metrics()):
            raise ConnectXError(f"{run.folder} has saved nothing yet")
        groups.setdefault(label, []).append(metrics)
    plot_curves(groups, picture)
    return [
        {
            "label": label,
            "runs": len(group),
            "measures": summarise(group),
            "baselines": {name: rates for name in MEASURES if (rates := baselines_of(group, name))},
        }
        for label, group in groups.items()
    ]


def labels_of(runs: list[Run]) -> list[str]:
    """The learner, and the settings that set a run apart from others of that learner."""

    def is_telling(name: str, run: Run) -> bool:
        rivals = [other for other in runs if other.learner == run.learner or name == "game"]
        return name != "seed" and len({getattr(rival.settings, name) for rival in rivals}) > 1

    def label(run: Run) -> str:
        telling = [f"{name} {v}" for name, v in vars(run.settings).items() if is_telling(name, run)]
        return ", ".join([run.learner, *telling])

    return list(map(label, runs))


def summarise(group: list[Metrics]) -> dict[str, dict[str, dict[str, float]]]:
    """Where each curve ended, and its mean over time, which tells how soon it got there."""
    summary = {}
    for name in MEASURES:
        if curves := [curve for run in group if len((curve := series(run, name))[0])]:
            finals = [values[-1] for _, values in curves]
            summary[name] = {"final": spread(finals), "mean": spread(list(map(time_mean, curves)))}
    return summary


def time_mean(curve: tuple[np.ndarray, np.ndarray]) -> float:
    minutes, values = curve
    span = minutes[-1] - minutes[0]
    return float(np.trapezoid(values, minutes) / span if span else values.mean())


def spread(values: list[float]) -> dict[str, float]:
    return {"mean": float(np.mean(values)), "low": float(min(values)), "high": float(max(values))}
