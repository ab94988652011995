"""Runs side by side. Those that differ only in their seed form a group."""

from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.models.store import RUN_FILE
from connectx.system.files import BUILD, check_writable
from connectx.training.runs.curves import MEASURES, Metrics, baselines_of, series
from connectx.training.runs.plotting import LABEL_LENGTH, plot_curves
from connectx.training.runs.run import Run

DEFAULT_PICTURE = BUILD / "compare.png"
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def runs_in(folder: Path) -> list[Run]:
    """The run itself, or all those in a folder of them."""
    inside = [] if (folder / RUN_FILE).exists() else sorted(folder.glob(f"*/{RUN_FILE}"))
    return [Run.open(record.parent) for record in inside] or [Run.open(folder)]


def check_picture(picture: Path) -> None:
    if picture.suffix not in PICTURE_SUFFIXES:
        raise ConnectXError(f"--out must end in {' or '.join(PICTURE_SUFFIXES)}")
    check_writable(picture)


def compare_runs(runs: list[Run], picture: Path) -> dict[str, Any]:
    if not runs:
        raise ConnectXError("there are no runs to compare")
    check_picture(picture)
    groups: list[dict[str, Any]] = []
    curves: dict[str, list[Metrics]] = {}
    for members in grouped(runs):
        metrics, settings = list(map(saved_metrics, members)), telling_settings(members[0], runs)
        label = label_of(members, settings, taken=curves)
        curves[label] = metrics
        groups.append(
            {
                "label": label,
                "game": members[0].game_title,
                "learner": members[0].learner,
                "settings": settings,
                "names": [run.name for run in members],
                "runs": len(members),
                "measures": summarise(metrics),
                "baselines": {n: rates for n in MEASURES if (rates := baselines_of(metrics, n))},
            }
        )
    plot_curves(curves, picture, {group["label"]: group["game"] for group in groups})
    return {"picture": str(picture), "groups": groups}


def grouped(runs: list[Run]) -> list[list[Run]]:
    groups: dict[object, list[Run]] = {}
    for run in {run.folder.resolve(): run for run in runs}.values():
        groups.setdefault((run.learner, run.with_settings(seed=0).settings), []).append(run)
    return list(groups.values())


def saved_metrics(run: Run) -> Metrics:
    if not (metrics := run.metrics()):
        raise ConnectXError(f"{run.folder} has saved nothing yet")
    return metrics


def telling_settings(run: Run, runs: list[Run]) -> dict[str, Any]:
    """Those that set it apart from other runs of its learner at its game."""
    peers = [r for r in runs if (r.learner, r.game_title) == (run.learner, run.game_title)]
    return {
        name: value
        for name, value in vars(run.settings).items()
        if name != "seed" and any(getattr(peer.settings, name) != value for peer in peers)
    }


def label_of(members: list[Run], settings: dict[str, Any], taken: Container[str]) -> str:
    """A run's name. Seeds of one recipe go by the recipe, if that is short and tells them apart."""
    first, *others = members
    if not others:
        return first.name
    recipe = recipe_of(first.learner, settings)
    is_apt = len(recipe) <= LABEL_LENGTH and recipe not in taken
    return recipe if is_apt else f"{first.name} and {len(others)} more"


def recipe_of(learner: str, settings: dict[str, Any]) -> str:
    return ", ".join([learner, *(f"{name} {value}" for name, value in settings.items())])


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
