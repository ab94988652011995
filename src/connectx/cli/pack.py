import argparse
import sys
from dataclasses import asdict
from pathlib import Path

from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import print_json
from connectx.cli.validate import print_network_alone, print_report
from connectx.models.loading import ModelHints
from connectx.models.recent import last_trained
from connectx.runtime.agent.styles import STYLES
from connectx.runtime.rules.board import board_shape
from connectx.submission.keeping import kept_folder
from connectx.submission.packing import pack_model
from connectx.submission.publishing import Published, check_destination, publish
from connectx.submission.records import DEFAULT_FILE, note_on_board
from connectx.submission.validation import ValidationSettings
from connectx.system.files import MEGABYTE
from connectx.system.shell import command_line

VALIDATION_FLAGS = ("games", "min_random", "min_negamax", "seed")


def main(arguments: list[str]) -> bool:
    parser = Parser("pack")
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "model",
        nargs="?",
        help="a run or a Keras file (default: the newest run for the ladder, else `shipped`)",
    )
    source.add_argument(
        "--last-trained", action="store_true", help="the run that `train` last worked on, or stop"
    )
    parser.add_argument("--style", choices=STYLES, default=STYLES[0], help=f"default {STYLES[0]}")
    parser.add_argument("--out", type=Path, default=DEFAULT_FILE, help=f"default {DEFAULT_FILE}")
    parser.add_settings(ModelHints)
    parser.add_argument(
        "--validate",
        action=argparse.BooleanOptionalAction,
        help="keep the file only if it passes (default: when it would replace one that has passed)",
    )
    parser.add_settings(ValidationSettings, *VALIDATION_FLAGS)
    flags = parser.parse_args(arguments)
    hints = settings_from(ModelHints, flags)
    settings = settings_from(ValidationSettings, flags, *VALIDATION_FLAGS)

    check_destination(flags.out)
    data, packing = pack_model(
        last_trained() if flags.last_trained else flags.model, flags.style, hints
    )
    if not flags.json:
        print(f"Packing {packing.model} ({board_shape(*packing.board)}), {packing.style} style.")
    if not flags.json and packing.keras_difference is not None:
        print(f"Its numpy outputs match Keras to {packing.keras_difference:.0e}.", flush=True)
    if note := note_on_board(packing.board):
        print(note, file=sys.stderr if flags.json else sys.stdout, flush=True)
    published = publish(data, packing, flags.out, flags.validate, settings)
    if flags.json:
        report = published.report and asdict(published.report)
        print_json({"file": str(published.file), **asdict(packing), "validation": report})
    else:
        print_published(published, flags.out)
    return published.report is None or published.report.passed


def print_published(published: Published, out: Path) -> None:
    file, packing, report = published
    untouched = "" if file == out else f"; {out} is untouched"
    print(f"Wrote {file} ({packing.bytes / MEGABYTE:.2f} MB){untouched}.")
    if kept_folder(file).is_dir():
        print(f"Every entry that has passed is kept in {kept_folder(file)}.")
    if report:
        print_report(file, report)
    else:
        print_network_alone(packing)
        print(f"Next: {command_line('connectx', 'validate', file)}")
