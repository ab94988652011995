import contextlib
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import duration, plain, print_json, print_table, results
from connectx.errors import ConnectXError
from connectx.notation import draw_board
from connectx.runtime.rules.board import LADDER, Shape
from connectx.submission.kaggle_command import COMPETITION, RULES_PAGE
from connectx.submission.records import DEFAULT_FILE, Packing, Report, beside, read_beside
from connectx.submission.validation import SLOWDOWN, ValidationSettings, validate_file
from connectx.system.shell import command_line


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
    print_network_alone(report)
    if report.forfeit:
        print_forfeit(report.forfeit, shape)
    for replay in report.lost_games:
        print(f"Lost game: {replay}")
    print(f"Report: {beside(file, Report.KIND)}\n" if is_saved(file, report) else "")
    if not report.passed:
        print(plain(f"FAILED: {'; '.join(report.problems)}"))
    elif shape != LADDER:
        print(f"PASSED on {shape}. The ladder plays {LADDER}.")
    else:
        print("PASSED.")
        print_how_to_upload(file, report.sha256[:8])


def is_saved(file: Path, report: Report) -> bool:
    with contextlib.suppress(ConnectXError):
        return read_beside(file, Report, None) == report
    return False


def print_how_to_upload(file: Path, message: str) -> None:
    by_hand = command_line(
        "kaggle", "competitions", "submit", COMPETITION, "-f", file, "-m", message
    )
    print(
        f"Before your first upload, accept the rules at {RULES_PAGE}, and log in:",
        f"  {command_line('kaggle', 'auth', 'login')}",
        "Upload it, and learn how it ran on Kaggle:",
        f"  {command_line('connectx', 'submit', file)}",
        "Or upload it with Kaggle's own command:",
        f"  {by_hand}",
        sep="\n",
    )


def print_matches(report: Report) -> None:
    print()
    print_table(
        ["Against", "Seat", "Won-drawn-lost", "First move", "Median later", "Slowest later"],
        (
            [
                row["opponent"] + (", if numba worked" if row["numba"] else ""),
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
    if report.solver:
        print(plain(f"Its solver here, without numba as on the ladder: {report.solver}."))
    if report.bank_left_when_slow is not None:
        print(f"On a CPU {SLOWDOWN} times slower, {slow_cpu_verdict(report)}.")
    for line in report.log_lines:
        print(plain(f"On its stderr: {line[:200]}"))


def slow_cpu_verdict(report: Report) -> str:
    bank = f"{report.bank_left_when_slow:.0f} s of the {report.settings['bank']:g} s bank"
    return {
        "": f"{bank} would be left",
        "finished": f"tried by slowing it for one game, it kept to the clock with {bank} left",
        "forfeited": "tried by slowing it for one game, it forfeited",
    }[report.slow_game]


def print_network_alone(record: Packing | Report) -> None:
    if record.network_good_moves is not None:
        print(
            f"The network alone makes {record.network_good_moves:.1%} good moves on held-out"
            f" positions. A random player makes {record.chance_good_moves:.1%}, and the shipped"
            f" weights {record.shipped_good_moves:.1%}."
        )


def print_forfeit(forfeit: dict[str, Any], shape: Shape) -> None:
    print(plain(f"\nForfeit: {forfeit['cause']}."))
    if forfeit["board"]:
        print("The position, with X first to move and columns from 0:")
        print(textwrap.indent(draw_board(forfeit["board"], shape, first_column=0), "  "))
    if forfeit["traceback"]:
        print(plain(textwrap.indent(forfeit["traceback"].rstrip(), "  ")))
    print(f"Fix: {forfeit['fix']}\n")
