import contextlib
from dataclasses import asdict
from pathlib import Path

from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import print_blocks, print_json
from connectx.errors import ConnectXError
from connectx.reports.validation import network_alone, validation_blocks
from connectx.submission.kaggle_command import COMPETITION, RULES_PAGE
from connectx.submission.records import DEFAULT_FILE, Packing, Report, beside, read_beside
from connectx.submission.validation import ValidationSettings, validate_file
from connectx.system.shell import command_line

FILE_HELP = f"a .py file or a .tar.gz (default {DEFAULT_FILE})"


def main(arguments: list[str]) -> bool:
    parser = Parser("validate")
    parser.epilog = (
        "Validating runs the file with your own rights. Validate only files that you trust."
    )
    parser.add_argument("file", type=Path, nargs="?", default=DEFAULT_FILE, help=FILE_HELP)
    parser.add_settings(ValidationSettings)
    flags = parser.parse_args(arguments)
    report = validate_file(flags.file, settings_from(ValidationSettings, flags))
    if flags.json:
        print_json(asdict(report))
    else:
        print_report(flags.file, report)
    return report.passed


def print_report(file: Path, report: Report) -> None:
    saved_as = beside(file, Report.KIND) if is_saved(file, report) else None
    print_blocks(validation_blocks(report, saved_as))
    if report.passed_for_ladder:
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


def print_network_alone(packing: Packing) -> None:
    for line in network_alone(packing):
        print(line)
