"""A run's metrics in words and pictures, alone or beside other runs'."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectx.analysis.exam import BASELINES
from connectx.system.files import replacing

Metrics = list[dict[str, float]]  # a row a round; each has at least `round` and `seconds`

SMOOTHING = 0.05  # the share of a run that a noisy curve is averaged over
BAND_POINTS = 200
PANELS_A_ROW = 3
BASELINE_DASHES = {"chance": ":", "shipped": "--"}


class Measure(NamedTuple):
    title: str
    is_share: bool = False
    is_noisy: bool = False

    def format(self, value: float) -> str:
        return (
            f"{value:.1%}"
            if self.is_share
            else f"{value:.3f}"
            if abs(value) < 10
            else f"{value:.1f}"
        )


MEASURES = {
    "defence_points": Measure("defence points", is_noisy=True),
    "wins_negamax": Measure("wins against negamax", is_share=True),
    "wins_random": Measure("wins against random", is_share=True),
    "mistakes": Measure("mistakes", is_share=True),
    "greedy_reward": Measure("greedy reward"),
    "reward": Measure("average reward", is_noisy=True),
    "loss": Measure("loss", is_noisy=True),
    "value_bias": Measure("value bias"),
    "value_error": Measure("value error"),
}
MEASURES_IN_STATUS = 4


def series(metrics: Metrics, name: str, baseline: str = "") -> tuple[np.ndarray, np.ndarray]:
    """Minutes and values, the run's own or a baseline's; empty if it has no such measure."""
    stored = (baseline and f"{baseline}_") + ("good_moves" if name == "mistakes" else name)
    rows = [row for row in metrics if stored in row]
    minutes, values = (
        np.array([[row["seconds"] / 60, row[stored]] for row in rows]).reshape(-1, 2).T
    )
    if name == "mistakes":
        values = 1 - values
    if rows and MEASURES[name].is_noisy:
        weights = np.array([row.get("games", 1) if name == "reward" else 1 for row in rows])
        window = max(round(SMOOTHING * len(rows)), 1)
        values = trailing_sums(weights * values, window) / trailing_sums(weights, window)
    return minutes, values


def trailing_sums(values: np.ndarray, window: int) -> np.ndarray:
    sums = np.concatenate([np.zeros(window), np.cumsum(values)])
    return sums[window:] - sums[:-window]


def latest(metrics: Metrics, baseline: str = "") -> dict[str, float]:
    all_values = {name: series(metrics, name, baseline)[1] for name in MEASURES}
    return {name: float(values[-1]) for name, values in all_values.items() if len(values)}


def baselines_of(runs: Sequence[Metrics], name: str) -> dict[str, float]:
    """What chance and the shipped weights get, as far as these runs of one game recorded it."""
    found = ((key, series(run, name, key)[1]) for key in BASELINES for run in runs)
    return {key: float(values[-1]) for key, values in found if len(values)}


def describe(metrics: Metrics, baseline: str = "") -> str:
    shown = list(latest(metrics, baseline).items())[:MEASURES_IN_STATUS]
    return ", ".join(f"{MEASURES[name].title} {MEASURES[name].format(v)}" for name, v in shown)


def describe_baselines(metrics: Metrics) -> list[str]:
    described = {label: describe(metrics, key) for key, label in BASELINES.items()}
    return [f"For comparison, {label}: {text}." for label, text in described.items() if text]


def on_one_clock(runs: Sequence[Metrics], name: str) -> tuple[np.ndarray, np.ndarray]:
    """Minutes, and [runs, minutes] of values, over the time that all of them cover."""
    curves = [curve for run in runs if len((curve := series(run, name))[0])]
    if len(curves) < 2:
        return (curves[0][0], curves[0][1][None]) if curves else (np.zeros(0), np.zeros((0, 0)))
    end = min(minutes[-1] for minutes, _ in curves)
    clock = np.linspace(min(end, max(minutes[0] for minutes, _ in curves)), end, BAND_POINTS)
    return clock, np.array([np.interp(clock, *curve) for curve in curves])


def plot_curves(groups: Mapping[str, Sequence[Metrics]], path: Path) -> None:
    """A line for each group's mean, in a band from its lowest run to its highest."""
    from matplotlib.figure import Figure  # slow to import, and needs no display

    found = {name for runs in groups.values() for run in runs for name in latest(run)}
    names = [name for name in MEASURES if name in found]
    rows, columns = max(-(-len(names) // PANELS_A_ROW), 1), min(len(names), PANELS_A_ROW) or 1
    figure = Figure(figsize=(4.2 * columns, 3.1 * rows + 0.4), layout="constrained")
    lines: dict[str, Any] = {}
    for number, name in enumerate(names, 1):
        lines |= draw_panel(figure.add_subplot(rows, columns, number), name, groups)
    if any(lines):
        labels = [label.replace("$", r"\$") or "this run" for label in lines]
        figure.legend(lines.values(), labels, loc="outside lower center", ncols=min(columns, 2))
    with replacing(path) as draft:
        figure.savefig(draft, dpi=90)


def draw_panel(axes: Any, name: str, groups: Mapping[str, Sequence[Metrics]]) -> dict[str, Any]:
    from matplotlib.ticker import PercentFormatter

    lines = {}
    for index, (label, runs) in enumerate(groups.items()):
        minutes, values = on_one_clock(runs, name)
        if len(minutes):
            colour, marker = f"C{index}", "." if minutes[0] == minutes[-1] else None
            (lines[label],) = axes.plot(minutes, values.mean(axis=0), colour, marker=marker)
            low, high = values.min(axis=0), values.max(axis=0)
            axes.fill_between(minutes, low, high, color=colour, alpha=0.15, linewidth=0)
    levels = {pair for runs in groups.values() for pair in baselines_of(runs, name).items()}
    for key, level in sorted(levels):
        lines[BASELINES[key]] = axes.axhline(level, color="grey", linestyle=BASELINE_DASHES[key])
    axes.set(title=MEASURES[name].title.capitalize(), xlabel="minutes")
    axes.grid(alpha=0.3)
    if MEASURES[name].is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return lines
