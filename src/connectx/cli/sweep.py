import sys
from pathlib import Path

from connectx.cli.compare import report
from connectx.cli.flags import Parser
from connectx.models.store import run_folder
from connectx.system.files import read_toml
from connectx.training.runs.comparison import check_picture
from connectx.training.runs.sweep import plan_sweep, train_sweep


def main(arguments: list[str]) -> None:
    parser = Parser("sweep")
    parser.add_argument("file", type=Path, help="TOML settings for `train`; each list is swept")
    parser.add_argument("--run", metavar="DIR", help="for the runs (default: named after the file)")
    parser.add_argument("--out", type=Path, help="default: compare.png beside the runs")
    flags = parser.parse_args(arguments)

    folder = run_folder(flags.run or flags.file.stem)
    runs = plan_sweep(folder, read_toml(flags.file))
    picture = flags.out or folder / "compare.png"
    check_picture(picture)
    print(f"Training {len(runs)} runs in {folder}", file=sys.stderr)
    train_sweep(runs)
    report(runs, picture, flags.json)
