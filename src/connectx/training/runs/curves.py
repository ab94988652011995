"""A run's metrics as curves, and in words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from connectx.analysis.exam import BASELINES

Metrics = list[dict[str, float]]  # a row a round; each has at least `round` and `seconds`

SMOOTHING = 0.05  # the share of a run that a noisy curve is averaged over


class Measure(NamedTuple):
    title: str
    is_share: bool = False
    is_noisy: bool = False

    def format(self, value: float) -> str:
        return (
            f"{value:.1%}"
            if self.is_share
            else f"{value:.3f}"
            if abs(round(value, 3)) < 10
            else f"{value:.1f}"
        )


MEASURES = {
    "defence_points": Measure("defence points", is_noisy=True),
    "wins_negamax": Measure("wins against negamax", is_share=True),
    "wins_random": Measure("wins against random", is_share=True),
    "draws_negamax": Measure("draws against negamax", is_share=True),
    "draws_random": Measure("draws against random", is_share=True),
    "mistakes": Measure("mistakes", is_share=True),
    "hard_mistakes": Measure("hard mistakes", is_share=True),
    "greedy_reward": Measure("greedy reward"),
    "reward": Measure("average reward", is_noisy=True),
    "loss": Measure("loss", is_noisy=True),
    "value_bias": Measure("value bias"),
    "value_error": Measure("value error"),
}
DRAWS = {"wins_negamax": "draws_negamax", "wins_random": "draws_random"}  # shown beside those
COMPLEMENTS = {"mistakes": "good_moves", "hard_mistakes": "hard_good_moves"}  # which are stored
MEASURES_IN_STATUS = 5


def series(metrics: Metrics, name: str, baseline: str = "") -> tuple[np.ndarray, np.ndarray]:
    """Minutes and values, the run's own or a baseline's; empty if it has no such measure."""
    stored = (baseline and f"{baseline}_") + COMPLEMENTS.get(name, name)
    rows = [row for row in metrics if stored in row]
    minutes, values = (
        np.array([[row["seconds"] / 60, row[stored]] for row in rows]).reshape(-1, 2).T
    )
    if name in COMPLEMENTS:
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
    values = latest(metrics, baseline)

    def in_words(name: str) -> str:
        draws = values.get(DRAWS.get(name, ""))
        beside = f" (draws {draws:.1%})" if draws is not None else ""
        return f"{MEASURES[name].title} {MEASURES[name].format(values[name])}{beside}"

    shown = [name for name in values if name not in DRAWS.values()][:MEASURES_IN_STATUS]
    return ", ".join(map(in_words, shown))


def describe_baselines(metrics: Metrics) -> list[str]:
    described = {label: describe(metrics, key) for key, label in BASELINES.items()}
    return [f"For comparison, {label}: {text}." for label, text in described.items() if text]
