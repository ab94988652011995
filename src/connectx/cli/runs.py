import sys
from typing import Any

from connectx.cli.flags import Parser
from connectx.cli.printing import print_blocks, print_json
from connectx.display import plain
from connectx.errors import ConnectXError
from connectx.models.store import run_folder
from connectx.reports.runs import runs_blocks
from connectx.submission.provenance import entries_by_run, uploads_by_run
from connectx.training.runs.listing import drop_checkpoint, facts_about, rank_of, run_folders
from connectx.training.runs.run import Run


def main(arguments: list[str]) -> bool:
    parser = Parser("runs")
    parser.add_argument("runs", nargs="*", metavar="RUN", help="only these, or folders of runs")
    parser.add_argument(
        "--drop-checkpoints",
        action="store_true",
        help="delete those of finished runs, which keep their models but cannot be extended",
    )
    flags = parser.parse_intermixed_args(arguments)

    entries, uploads = entries_by_run(), uploads_by_run()
    report: dict[str, Any] = {"runs": [], "errors": [], "freed_bytes": None}
    freed = 0
    for folder in run_folders(list(map(run_folder, flags.runs))):
        try:
            run, home = Run.open(folder), folder.resolve()
            freed += drop_checkpoint(run) if flags.drop_checkpoints else 0
            uses = {"entries": entries.get(home, []), "uploads": uploads.get(home, [])}
            report["runs"].append(facts_about(run) | uses)
        except ConnectXError as error:  # one damaged run must not hide the others
            report["errors"].append(str(error))
    report["runs"].sort(key=rank_of)
    report["freed_bytes"] = freed if flags.drop_checkpoints else None

    if flags.json:
        print_json(report)
    else:
        print_blocks(runs_blocks(report))
    for message in report["errors"]:
        print(plain(f"connectx: {message}"), file=sys.stderr)
    return not report["errors"]
