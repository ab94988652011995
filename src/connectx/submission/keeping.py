"""A copy of every entry that has passed, so that replacing one loses nothing."""

import time
from pathlib import Path

from connectx.files import write_bytes
from connectx.submission.records import beside, read_beside, sha256_of, write_beside

KEPT_FOLDER = "passed"


def kept_folder(file: Path) -> Path:
    return file.parent if file.parent.name == KEPT_FOLDER else file.parent / KEPT_FOLDER


def keep_if_passed(file: Path) -> None:
    """Copy the file, its records and its lost games, unless those bytes are kept already."""
    if not file.exists():
        return
    source, folder = file.read_bytes(), kept_folder(file)
    report, ending = read_beside(file, "report", source), f"-{sha256_of(source)[:8]}.py"
    if not (report and report["passed"]):
        return
    if any(kept.read_bytes() == source for kept in folder.glob(f"*{ending}")):
        return

    written = time.localtime(file.stat().st_mtime)
    kept = folder / (time.strftime("%Y%m%d-%H%M%S", written) + ending)
    if packing := read_beside(file, "pack", source):
        write_beside(kept, "pack", packing)
    lost_games = copy_lost_games(file, kept, len(report.get("lost_games", [])))
    write_beside(kept, "report", report | {"lost_games": lost_games})
    write_bytes(kept, source)  # last, so that a copy always has its records


def copy_lost_games(file: Path, kept: Path, count: int) -> list[str]:
    kinds = [kind for n in range(count) if beside(file, kind := f"lost-{n + 1}").exists()]
    for kind in kinds:
        write_bytes(beside(kept, kind), beside(file, kind).read_bytes())
    return [str(beside(kept, kind)) for kind in kinds]
