from pathlib import Path
from typing import Any

from connectx.analysis.exam import BASELINES
from connectx.cli.flags import Parser
from connectx.cli.printing import percent, print_json, print_table
from connectx.models.store import run_folder
from connectx.system.files import BUILD, check_writable
from connectx.training.runs.comparison import compare_runs, runs_in
from connectx.training.runs.curves import MEASURES, Measure
from connectx.training.runs.run import Run

DEFAULT_PICTURE = BUILD / "compare.png"
PICTURE_SUFFIXES = (".png", ".svg", ".pdf")


def main(arguments: list[str]) -> None:
    parser = Parser("compare")
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run, or a folder of runs")
    parser.add_argument("--out", type=Path, default=DEFAULT_PICTURE, help="default %(default)s")
    flags = parser.parse_intermixed_args(arguments)
    check_picture(parser, flags.out)
    report([run for name in flags.runs for run in runs_in(run_folder(name))], flags.out, flags.json)


def check_picture(parser: Parser, picture: Path) -> None:
    if picture.suffix not in PICTURE_SUFFIXES:
        parser.error(f"--out must end in {' or '.join(PICTURE_SUFFIXES)}")
    check_writable(picture)


def report(runs: list[Run], picture: Path, as_json: bool) -> None:
    groups = compare_runs(runs, picture)
    if as_json:
        print_json({"picture": str(picture), "groups": groups})
        return
    for name in MEASURES:
        if measured := [group for group in groups if name in group["measures"]]:
            print_measure(name, measured)
    print(f"Saved {picture}.")


def print_measure(name: str, groups: list[dict[str, Any]]) -> None:
    measure = MEASURES[name]
    rates = [group["baselines"].get(name, {}) for group in groups]
    baselines = [key for key in BASELINES if any(key in each for each in rates)]
    header = [measure.title, "Runs", "At the end", "Over the run", *baselines]
    rows = (
        [
            group["label"],
            group["runs"],
            *(cell(measure, spread) for spread in group["measures"][name].values()),
            *(percent(each.get(key)) for key in baselines),
        ]
        for group, each in zip(groups, rates, strict=True)
    )
    print_table([title.capitalize() for title in header], rows)
    print()


def cell(measure: Measure, spread: dict[str, Any]) -> str:
    mean, low, high = (measure.format(spread[name]) for name in ("mean", "low", "high"))
    return mean if low == high else f"{mean} ({low} to {high})"
