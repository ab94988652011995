import argparse
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from connectx.cli.flags import Parser, at_least, settings_from
from connectx.cli.printing import print_json, print_table
from connectx.cli.validate import print_network_alone, print_report
from connectx.matches.gauntlet import short_gauntlets
from connectx.models.hints import ModelHints
from connectx.models.recent import last_trained
from connectx.reports.gauntlet import POINTS_HEADER, points_cells
from connectx.runtime.agent.styles import STYLES
from connectx.runtime.rules.board import board_shape
from connectx.submission.keeping import kept_folder
from connectx.submission.packing import pack_model
from connectx.submission.publishing import Published, check_destination, other_good_file, publish
from connectx.submission.records import DEFAULT_FILE, Packing, note_on_board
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
        help="a run, a Keras or ONNX file, or your own agent's .py file"
        " (default: the newest run for the ladder, else `shipped`)",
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
    parser.add_argument(
        "--gauntlet",
        type=at_least(0),
        default=0,
        metavar="N",
        help="then play N games against each rival, beside the entry that it replaces",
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
        print_packing(packing)
    if note := note_on_board(packing.board):
        print(note, file=sys.stderr if flags.json else sys.stdout, flush=True)
    replaced = other_good_file(flags.out, data)
    published = publish(data, packing, flags.out, flags.validate, settings)
    passed = published.report is None or published.report.passed
    entries = {"this entry": data} | ({"the one it replaces": replaced} if replaced else {})
    if not flags.json:
        print_published(published, flags.out)
    gauntlets = short_gauntlets(entries, flags.gauntlet) if flags.gauntlet and passed else []
    if flags.json:
        report = published.report and asdict(published.report)
        found = {"validation": report, "gauntlet": gauntlets}
        print_json({"file": str(published.file), **asdict(packing), **found})
    elif gauntlets:
        print_side_by_side(gauntlets, published.file)
    return passed


def print_packing(packing: Packing) -> None:
    if packing.agent:
        print(f"Packing {packing.model}. It chooses, and the solver overrules only its mistakes.")
        return
    print(f"Packing {packing.model} ({board_shape(*packing.board)}), {packing.style} style.")
    if packing.measurement:
        print(packing.measurement)
    if packing.defence:
        print(f"In lost and drawn positions it plays by {packing.defence}.")
    if (difference := packing.keras_difference) is not None:
        print(f"Its numpy outputs match {packing.checked_against} to {difference:.0e}.", flush=True)


def print_side_by_side(gauntlets: list[dict[str, Any]], file: Path) -> None:
    print("\nFrom the second seat, against strong rivals:\n")
    print_table(["Entry", *POINTS_HEADER], ([g["agent"], *points_cells(g)] for g in gauntlets))
    print(f"\nFor a closer measure: {command_line('connectx', 'gauntlet', file)}")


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
