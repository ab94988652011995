from pathlib import Path

from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import print_json
from connectx.settings import BoardSettings
from connectx.system.files import BUILD, check_writable
from connectx.system.jobs import jobs_on
from connectx.training.data.dataset import LabelSettings, label_boards

DEFAULT_ARRAYS = BUILD / "labels.npz"


def main(arguments: list[str]) -> None:
    parser = Parser("labels", clustered=True)
    usual = LabelSettings.count
    parser.add_argument("count", type=int, nargs="?", default=usual, help=f"default {usual}")
    parser.add_argument("--out", type=Path, default=DEFAULT_ARRAYS, help="default %(default)s")
    parser.add_settings(LabelSettings, "seed", *vars(BoardSettings()))
    flags = parser.parse_args(arguments)
    settings = settings_from(LabelSettings, flags)
    if flags.out.suffix != ".npz" or flags.out.is_dir():
        parser.error(f"--out must name a .npz file, not {flags.out}")
    check_writable(flags.out)

    with jobs_on(flags.cluster):
        labelled = label_boards(settings)
    labelled.save(flags.out)
    if flags.json:
        print_json({"file": str(flags.out), "count": settings.count})
    else:
        print(f"Saved {settings.count:,} positions in {flags.out}: {', '.join(labelled._fields)}.")
