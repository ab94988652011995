"""All the runs that were trained from this folder, best first at each game."""

import contextlib
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.models.recent import noted_runs
from connectx.models.store import RUN_FILE, RUNS
from connectx.runtime.rules.board import LADDER
from connectx.settings import CONNECTX
from connectx.system.files import is_in_use, sole_use_of
from connectx.training.runs.curves import MEASURES, Measure, Metrics, latest
from connectx.training.runs.run import CHECKPOINT_FILE, Run

# A run's strength is the first of these that it has measured.
STRENGTHS = {"good_moves": Measure("good moves", is_share=True)} | {
    name: MEASURES[name] for name in ("defence_points", "wins_random", "greedy_reward")
}


def run_folders(within: Iterable[Path] = ()) -> list[Path]:
    """Those in or under `within`; by default under build/runs, and any that were kept elsewhere."""
    folders = [] if within else [folder for _, folder in noted_runs()]
    for root in within or [RUNS]:
        found = [record.parent for record in root.rglob(RUN_FILE)]
        if within and not found:
            raise ConnectXError(f"there is no run {root}")
        folders += found
    return sorted({f.resolve(): f for f in folders if (f / RUN_FILE).exists()}.values())


def facts_about(run: Run) -> dict[str, Any]:
    metrics, game = run.metrics(), run.settings.game
    measure, strength = strength_of(metrics)
    return {
        "name": run.name,
        "folder": str(run.folder),
        "game": game,
        "board": run.settings.shape.sizes if game == CONNECTX else None,
        "learner": run.learner,
        "seconds": metrics[-1]["seconds"] if metrics else 0,
        "finished": run.progress(metrics) >= 1,
        "measure": measure,
        "strength": strength,
        "bytes": size_of(run.folder),
    }


def strength_of(metrics: Metrics) -> tuple[str | None, float | None]:
    known = latest(metrics)
    known |= {"good_moves": 1 - known["mistakes"]} if "mistakes" in known else {}
    return next(((name, known[name]) for name in STRENGTHS if name in known), (None, None))


def size_of(folder: Path) -> int:
    size = 0
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):  # a draft of a run that is saving
            size += path.stat().st_size
    return size


def rank_of(facts: dict[str, Any]) -> tuple[Any, ...]:
    """The ladder's board leads. Strengths are compared only within a game and a measure."""
    game = (
        facts["board"] != LADDER.sizes,
        facts["game"] != CONNECTX,
        facts["game"],
        facts["board"],
    )
    strength = -math.inf if facts["strength"] is None else facts["strength"]
    return *game, [*STRENGTHS, None].index(facts["measure"]), -strength


def drop_checkpoint(run: Run) -> int:
    """The bytes freed. It stays if the run is unfinished or in use, or has lost its model."""
    checkpoint = run.folder / CHECKPOINT_FILE
    if not run.has_begun or is_in_use(run.folder):
        return 0
    with sole_use_of(run.folder, "training"):
        if not Run.open(run.folder).is_complete():  # it may have been extended meanwhile
            return 0
        size = checkpoint.stat().st_size
        checkpoint.unlink()
    return size
