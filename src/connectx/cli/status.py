import contextlib
import sys
from typing import Any

from connectx.cli.flags import Parser, at_least
from connectx.cli.kaggle_log import report_solver
from connectx.cli.printing import print_json, print_table
from connectx.submission.entries import episode_folder, fetch_episodes, list_entries
from connectx.submission.kaggle_command import PAGE_SIZE
from connectx.submission.uploading import PENDING
from connectx.system.shell import command_line


def main(arguments: list[str]) -> None:
    parser = Parser("status")
    parser.add_argument(
        "ref",
        nargs="?",
        type=at_least(1),
        help="whose log and episodes to fetch (default: the newest entry)",
    )
    parser.add_argument(
        "--episodes",
        type=at_least(0),
        default=20,
        metavar="N",
        help="new replays to fetch (default 20)",
    )
    flags = parser.parse_args(arguments)

    with contextlib.redirect_stdout(sys.stderr if flags.json else sys.stdout):
        entries = list_entries()
        if not flags.json:
            print_entries(entries)
        ref = flags.ref or next((entry["ref"] for entry in entries if entry["ref"]), None)
        # An entry that Kaggle is still validating has no log yet.
        judged = (entry["ref"] for entry in entries if entry["ref"] and entry["status"] != PENDING)
        logged = flags.ref or next(judged, None)
        solver = report_solver(logged) if logged else None
    folder = episode_folder(ref) if ref and flags.episodes else None
    fetched, errors = fetch_episodes(ref, flags.episodes) if ref and folder else (0, [])
    for error in errors:
        print(f"connectx: {error}", file=sys.stderr)
    if flags.json:
        entries = [e | {"solver": solver if e["ref"] == logged else None} for e in entries]
        episodes = {"episodes": folder and str(folder), "fetched": fetched, "errors": errors}
        print_json({"entries": entries, **episodes})
    elif folder and folder.exists():
        review = command_line("connectx", "review", folder)
        print(f"\nFetched {fetched} new episode(s) of {ref}. Next: {review}")


def print_entries(entries: list[dict[str, Any]]) -> None:
    if not entries:
        print("No entries yet.")
        return
    rows = (
        [
            e["ref"] or "-",
            e["date"][:16],
            e["status"],
            e["score"] or "-",
            e["description"][:50],
            e["file"] or "-",
        ]
        for e in entries
    )
    print_table(["Ref", "Date", "Status", "Score", "Description", "Local file"], rows, labels=6)
    if len(entries) >= PAGE_SIZE:
        print(f"Beyond the newest {PAGE_SIZE}, only entries sent from here can be listed.")
