from pathlib import Path

from connectx.cli.flags import Parser
from connectx.cli.printing import print_blocks, print_json
from connectx.models.store import run_folder
from connectx.reports.compare import compare_blocks
from connectx.training.runs.comparison import DEFAULT_PICTURE, compare_runs, runs_in
from connectx.training.runs.run import Run


def main(arguments: list[str]) -> None:
    parser = Parser("compare")
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run, or a folder of runs")
    parser.add_argument("--out", type=Path, default=DEFAULT_PICTURE, help="default %(default)s")
    flags = parser.parse_intermixed_args(arguments)
    report([run for name in flags.runs for run in runs_in(run_folder(name))], flags.out, flags.json)


def report(runs: list[Run], picture: Path, as_json: bool) -> None:
    comparison = compare_runs(runs, picture)
    if as_json:
        print_json(comparison)
    else:
        print_blocks(compare_blocks(comparison))
