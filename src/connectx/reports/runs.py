from collections.abc import Iterator
from typing import Any

from connectx.display import Block, Table
from connectx.system.files import MEGABYTE
from connectx.system.progress import rough_time
from connectx.training.runs.listing import STRENGTHS


def runs_blocks(report: dict[str, Any]) -> Iterator[Block]:
    if report["runs"]:
        header = ["Run", "Game", "Board", "Learner", "Time", "Strength", "Size", ""]
        yield Table(header, list(map(run_cells, report["runs"])), labels=4)
    elif not report["errors"]:
        yield "No run has been trained from this folder yet."
    if report["freed_bytes"] is not None:
        yield f"\nDropping checkpoints freed {megabytes(report['freed_bytes'])}."


def run_cells(run: dict[str, Any]) -> list[str]:
    measure = STRENGTHS.get(run["measure"])
    notes = {
        "unfinished": not run["finished"],
        "in an entry": run["entries"],
        "uploaded": run["uploads"],
    }
    return [
        run["name"],
        run["game"],
        "{1}x{0}, {2} in a row".format(*run["board"]) if run["board"] else "-",
        run["learner"],
        rough_time(run["seconds"]),
        f"{measure.format(run['strength'])} {measure.title}" if measure else "-",
        megabytes(run["bytes"]),
        ", ".join(note for note, holds in notes.items() if holds),
    ]


def megabytes(size: int) -> str:
    return f"{size / MEGABYTE:,.1f} MB"
