"""A copy of every entry that has passed, so that replacing one loses nothing."""

import time
from dataclasses import replace
from pathlib import Path

from connectx.submission.lost_games import lost_games_of
from connectx.submission.records import Packing, Report, read_beside, sha256_of, write_beside
from connectx.system.files import write_bytes

KEPT_FOLDER = "passed"


def kept_folder(file: Path) -> Path:
    return file.parent if file.parent.name == KEPT_FOLDER else file.parent / KEPT_FOLDER


def keep_if_passed(file: Path) -> None:
    """Copy the file, its records and its lost games, unless those bytes are kept already."""
    if not file.exists():
        return
    source, folder = file.read_bytes(), kept_folder(file)
    report, ending = read_beside(file, Report, source), f"-{sha256_of(source)[:8]}.py"
    if not (report and report.passed):
        return
    if any(kept.read_bytes() == source for kept in folder.glob(f"*{ending}")):
        return

    written = time.localtime(file.stat().st_mtime)
    kept = folder / (time.strftime("%Y%m%d-%H%M%S", written) + ending)
    if packing := read_beside(file, Packing, source):
        write_beside(kept, packing)
    copies = []
    for game in lost_games_of(file, report):
        copies.append(kept.with_name(kept.stem + game.name.removeprefix(file.stem)))
        write_bytes(copies[-1], game.read_bytes())
    write_beside(kept, replace(report, lost_games=list(map(str, copies))))
    write_bytes(kept, source)  # last, so that a copy always has its records
