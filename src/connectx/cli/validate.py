import shlex
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import duration, plain, print_json, print_table, results
from connectx.evaluation.notation import draw_board
from connectx.runtime.board import LADDER, Shape
from connectx.submission.kaggle_command import COMPETITION
from connectx.submission.records import DEFAULT_FILE, beside
from connectx.submission.validation import SLOWDOWN, Report, ValidationSettings, validate_file


def main(arguments: list[str]) -> bool:
    parser = Parser("validate")
    parser.epilog = (
        "Validating runs the file with your own rights. Validate only files that you trust."
    )
    parser.add_argument(
        "file", type=Path, nargs="?", default=DEFAULT_FILE, help=f"default {DEFAULT_FILE}"
    )
    parser.add_settings(ValidationSettings)
    flags = parser.parse_args(arguments)
    report = validate_file(flags.file, settings_from(ValidationSettings, flags))
    if flags.json:
        print_json(asdict(report))
    else:
        print_report(flags.file, report)
    return report.passed


def print_report(file: Path, report: Report) -> None:
    shape = ValidationSettings(**report.settings).shape
    if report.matches:
        print_matches(report)
    print_network_alone(report.network_good_moves)
    if report.forfeit:
        print_forfeit(report.forfeit, shape)
    for replay in report.lost_games:
        print(f"Lost game: {replay}")
    print(f"Report: {beside(file, 'report')}\n")
    if not report.passed:
        print(plain(f"FAILED: {'; '.join(report.problems)}"))
    elif shape != LADDER:
        print(f"PASSED on {shape}. The ladder plays {LADDER}.")
    else:
        print("PASSED. Upload it with `connectx submit`, or:")
        words = [
            "kaggle",
            "competitions",
            "submit",
            COMPETITION,
            "-f",
            str(file),
            "-m",
            report.sha256[:8],
        ]
        print(f"  {shlex.join(words)}")


def print_matches(report: Report) -> None:
    print()
    print_table(
        ["Against", "Seat", "Won-drawn-lost", "First move", "Median later", "Slowest later"],
        (
            [
                row["opponent"] + ("" if row["numba"] else ", without numba"),
                row["seat"],
                results(row),
                *(duration(row[f"{name}_seconds"]) for name in ("first_move", "median", "slowest")),
            ]
            for row in report.matches
        ),
    )
    print()
    if report.entry:
        print(plain(f"Kaggle will call `{report.entry}`."))
    bank, left = report.settings["bank"], report.bank_left_when_slow or 0
    outlook = f"{left:.0f} s of the {bank:g} s bank would be left"
    if left < 0:
        outlook = (
            f"the same work would overdraw the bank by {-left:.0f} s, unless it watches the clock"
        )
    print(f"On a CPU {SLOWDOWN} times slower, {outlook}.")
    for line in report.log_lines:
        print(plain(f"On its stderr: {line[:200]}"))


def print_network_alone(good_moves: float | None) -> None:
    if good_moves is not None:
        print(f"The network alone makes {good_moves:.1%} good moves on held-out positions.")


def print_forfeit(forfeit: dict[str, Any], shape: Shape) -> None:
    print(plain(f"\nForfeit: {forfeit['cause']}."))
    if forfeit["board"]:
        print("The position, with X first to move and columns from 0:")
        print(textwrap.indent(draw_board(forfeit["board"], shape, first_column=0), "  "))
    if forfeit["traceback"]:
        print(plain(textwrap.indent(forfeit["traceback"].rstrip(), "  ")))
    print(f"Fix: {forfeit['fix']}\n")
