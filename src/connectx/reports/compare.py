import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from connectx.analysis.exam import BASELINES
from connectx.display import Block, Picture, Table, percent
from connectx.training.runs.comparison import recipe_of
from connectx.training.runs.curves import DRAWS, MEASURES, Measure

Group = dict[str, Any]

MOST_SETTINGS, MOST_NAMES = 4, 5  # in a line of the key
LINE_LENGTH = 100


def compare_blocks(report: dict[str, Any]) -> Iterator[Block]:
    for game in dict.fromkeys(group["game"] for group in report["groups"]):
        groups = [group for group in report["groups"] if group["game"] == game]
        yield from (f"Runs of {game}:", *map(key_to, groups), "")
        for name in (name for name in MEASURES if name not in DRAWS.values()):
            if measured := [group for group in groups if name in group["measures"]]:
                yield from (measure_table(name, measured), "")
    yield Picture(Path(report["picture"]))


def key_to(group: Group) -> str:
    """What its label stands for."""
    settings, names = list(group["settings"].items()), group["names"]
    recipe = recipe_of(group["learner"], dict(settings[:MOST_SETTINGS]))
    recipe += and_more(len(settings) - MOST_SETTINGS)
    members = " and ".join(names[:MOST_NAMES]) + and_more(len(names) - MOST_NAMES)
    meaning = "; ".join(part for part in (members, recipe) if part != group["label"])
    indents: dict[str, Any] = {"initial_indent": "  ", "subsequent_indent": "      "}
    line = f"{group['label']}: {meaning or recipe}"
    return textwrap.fill(line, LINE_LENGTH, break_on_hyphens=False, **indents)


def and_more(count: int) -> str:
    return f", and {count} more that --json lists" if count > 0 else ""


def measure_table(name: str, groups: list[Group]) -> Table:
    measure = MEASURES[name]
    columns: dict[str, list[object]] = {
        measure.title: [group["label"] for group in groups],
        "runs": [group["runs"] for group in groups],
        "at the end": [cell(measure, group["measures"][name]["final"]) for group in groups],
    }
    if any(draws := [group["measures"].get(DRAWS.get(name)) for group in groups]):
        columns["draws"] = [cell(measure, each["final"]) if each else "-" for each in draws]
    columns["over the run"] = [cell(measure, group["measures"][name]["mean"]) for group in groups]
    for key in BASELINES:
        rates = [group["baselines"].get(name, {}).get(key) for group in groups]
        if any(rate is not None for rate in rates):
            columns[key] = list(map(percent, rates))
    return Table(list(map(str.capitalize, columns)), list(zip(*columns.values(), strict=True)))


def cell(measure: Measure, spread: dict[str, Any]) -> str:
    mean, low, high = (measure.format(spread[name]) for name in ("mean", "low", "high"))
    return mean if low == high else f"{mean} ({low} to {high})"
