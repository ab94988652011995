"""Runs' curves as a picture, with a section for each game."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from connectx.analysis.exam import BASELINES
from connectx.system.files import replacing
from connectx.training.runs.curves import DRAWS, MEASURES, Metrics, baselines_of, latest, series

Groups = Mapping[str, Sequence[Metrics]]  # by label

BAND_POINTS = 200
PANELS_A_ROW = 3
PANEL_WIDTH, PANEL_HEIGHT, LINE_HEIGHT = 4.2, 3.1, 0.23  # in inches
LABEL_LENGTH = 44  # what fits under one panel
BASELINE_DASHES = {"chance": ":", "shipped": "--"}
MARKERS = ("", "o", "s", "^", "x")  # for when the ten colours have run out
WITH_DRAWS = "wins and draws"


class Section(NamedTuple):
    title: str
    groups: Groups

    def measures(self) -> list[str]:
        found = {name for runs in self.groups.values() for run in runs for name in latest(run)}
        return [name for name in MEASURES if name in found and name not in DRAWS.values()]

    def height(self, columns: int) -> float:
        legend_rows = math.ceil((len(self.groups) + len(BASELINES) + 1) / columns)
        rows = max(math.ceil(len(self.measures()) / columns), 1)
        return PANEL_HEIGHT * rows + LINE_HEIGHT * (legend_rows + bool(self.title))


def plot_curves(groups: Groups, path: Path, games: Mapping[str, str] | None = None) -> None:
    """A line for each group's mean, in a band from its lowest run to its highest."""
    from matplotlib.figure import Figure  # slow to import, and needs no display

    titles = games or dict.fromkeys(groups, "")
    sections = [
        Section(title, {label: runs for label, runs in groups.items() if titles[label] == title})
        for title in dict.fromkeys(titles.values())
    ]
    columns = min(max(len(section.measures()) for section in sections), PANELS_A_ROW) or 1
    heights = [section.height(columns) for section in sections]
    figure = Figure(figsize=(PANEL_WIDTH * columns, sum(heights)), layout="constrained")
    parts = figure.subfigures(len(sections), height_ratios=heights, squeeze=False)
    for (part,), section in zip(parts, sections, strict=True):
        draw_section(part, section, columns)
    with replacing(path) as draft:
        figure.savefig(draft, dpi=90)


def draw_section(figure: Any, section: Section, columns: int) -> None:
    names, lines = section.measures(), dict[str, Any]()
    for number, name in enumerate(names, 1):
        axes = figure.add_subplot(math.ceil(len(names) / columns), columns, number)
        lines |= draw_panel(axes, name, section.groups)
    if section.title:
        figure.suptitle(as_written(section.title), weight="bold")
    if any(lines):
        labels = sorted(lines, key=lambda label: label not in section.groups)
        texts = [as_written(shortened(label)) or "this run" for label in labels]
        place = {"loc": "outside lower center", "ncols": columns, "fontsize": 9}
        figure.legend([lines[label] for label in labels], texts, **place)


def shortened(label: str) -> str:
    half = LABEL_LENGTH // 2
    return label if len(label) <= LABEL_LENGTH else f"{label[: half - 1]}…{label[-half:]}"


def as_written(text: str) -> str:
    return text.replace("$", r"\$")


def draw_panel(axes: Any, name: str, groups: Groups) -> dict[str, Any]:
    from matplotlib.ticker import PercentFormatter

    lines: dict[str, Any] = {}
    for index, (label, runs) in enumerate(groups.items()):
        lines |= draw_group(axes, name, label, runs, index)
    levels = {pair for runs in groups.values() for pair in baselines_of(runs, name).items()}
    for key, level in sorted(levels):
        lines[BASELINES[key]] = axes.axhline(level, color="grey", linestyle=BASELINE_DASHES[key])
    axes.set(title=MEASURES[name].title.capitalize(), xlabel="minutes")
    axes.grid(alpha=0.3)
    if MEASURES[name].is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return lines


def draw_group(
    axes: Any, name: str, label: str, runs: Sequence[Metrics], index: int
) -> dict[str, Any]:
    minutes, values = on_one_clock(runs, name)
    if not len(minutes):
        return {}
    colour, is_point = f"C{index}", minutes[0] == minutes[-1]
    marker = MARKERS[index // 10 % len(MARKERS)] or "." * bool(is_point)
    mean, every = values.mean(axis=0), max(len(minutes) // 8, 1)
    lines = {label: axes.plot(minutes, mean, colour, marker=marker, markevery=every)[0]}
    axes.fill_between(minutes, values.min(axis=0), values.max(axis=0), fc=colour, alpha=0.15)
    if name in DRAWS and (draws := on_one_clock(runs, DRAWS[name]))[1].any():
        unbeaten = np.interp(draws[0], minutes, mean) + draws[1].mean(axis=0)
        axes.plot(draws[0], unbeaten, colour, linestyle="-.", linewidth=0.8)
        (lines[WITH_DRAWS],) = axes.plot([], [], "grey", linestyle="-.", linewidth=0.8)
    return lines


def on_one_clock(runs: Sequence[Metrics], name: str) -> tuple[np.ndarray, np.ndarray]:
    """Minutes, and [runs, minutes] of values, over the time that all of them cover."""
    curves = [curve for run in runs if len((curve := series(run, name))[0])]
    if len(curves) < 2:
        return (curves[0][0], curves[0][1][None]) if curves else (np.zeros(0), np.zeros((0, 0)))
    end = min(minutes[-1] for minutes, _ in curves)
    clock = np.linspace(min(end, max(minutes[0] for minutes, _ in curves)), end, BAND_POINTS)
    return clock, np.array([np.interp(clock, *curve) for curve in curves])
