import textwrap
from collections.abc import Iterator
from typing import Any

from connectx.display import Block, Diagram, Table, duration, results
from connectx.runtime.rules.board import LADDER, Shape
from connectx.submission.records import Packing, Report
from connectx.submission.validation import SLOWDOWN, ValidationSettings


def validation_blocks(report: Report, saved_as: object = None) -> Iterator[Block]:
    shape = ValidationSettings(**report.settings).shape
    if report.matches:
        yield ""
        yield matches_table(report)
        yield ""
        yield from notes(report)
    yield from network_alone(report)
    if report.forfeit:
        yield from forfeit_blocks(report.forfeit, shape)
    yield from (f"Lost game: {replay}" for replay in report.lost_games)
    yield f"Report: {saved_as}\n" if saved_as else ""
    if not report.passed:
        yield f"FAILED: {'; '.join(report.problems)}"
    else:
        yield "PASSED." if shape == LADDER else f"PASSED on {shape}. The ladder plays {LADDER}."


def matches_table(report: Report) -> Table:
    return Table(
        ["Against", "Seat", "Won-drawn-lost", "First move", "Median later", "Slowest later"],
        [
            [
                row["opponent"] + (", if numba worked" if row["numba"] else ""),
                row["seat"],
                results(row),
                *(duration(row[f"{name}_seconds"]) for name in ("first_move", "median", "slowest")),
            ]
            for row in report.matches
        ],
    )


def notes(report: Report) -> Iterator[str]:
    if report.entry:
        yield f"Kaggle will call `{report.entry}`."
    if report.solver:
        yield f"Its solver here, without numba as on the ladder: {report.solver}."
    if report.bank_left_when_slow is not None:
        yield f"On a CPU {SLOWDOWN} times slower, {slow_cpu_verdict(report)}."
    yield from (f"On its stderr: {line[:200]}" for line in report.log_lines)


def slow_cpu_verdict(report: Report) -> str:
    bank = f"{report.bank_left_when_slow:.0f} s of the {report.settings['bank']:g} s bank"
    return {
        "": f"{bank} would be left",
        "finished": f"tried by slowing it for one game, it kept to the clock with {bank} left",
        "forfeited": "tried by slowing it for one game, it forfeited",
    }[report.slow_game]


def network_alone(record: Packing | Report) -> Iterator[str]:
    if record.network_good_moves is not None:
        yield (
            f"The network alone makes {record.network_good_moves:.1%} good moves on held-out"
            f" positions. A random player makes {record.chance_good_moves:.1%}, and the shipped"
            f" weights {record.shipped_good_moves:.1%}."
        )


def forfeit_blocks(forfeit: dict[str, Any], shape: Shape) -> Iterator[Block]:
    yield f"\nForfeit: {forfeit['cause']}."
    if forfeit["board"]:
        yield "The position, with X first to move and columns from 0:"
        yield Diagram(forfeit["board"], shape, first_column=0, indent="  ")
    if forfeit["traceback"]:
        yield textwrap.indent(forfeit["traceback"].rstrip(), "  ")
    yield f"Fix: {forfeit['fix']}\n"
