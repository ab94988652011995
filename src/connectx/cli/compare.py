from pathlib import Path
from typing import Any

from connectx.cli.flags import Parser
from connectx.cli.printing import print_json, print_table
from connectx.files import BUILD, check_writable
from connectx.models.store import run_folder
from connectx.training.comparison import compare_runs, runs_in
from connectx.training.curves import MEASURES, Measure
from connectx.training.run import Run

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
    for name, measure in MEASURES.items():
        rows = [
            [group["label"], group["runs"], *(cell(measure, each) for each in found.values())]
            for group in groups
            if (found := group["measures"].get(name))
        ]
        if rows:
            print_table([measure.title.capitalize(), "Runs", "At the end", "Over the run"], rows)
            print()
    print(f"Saved {picture}.")


def cell(measure: Measure, spread: dict[str, Any]) -> str:
    mean, low, high = (measure.format(spread[name]) for name in ("mean", "low", "high"))
    return mean if low == high else f"{mean} ({low} to {high})"
