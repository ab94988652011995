"""From what a user asked for to the run that it means: a new one, or one to resume."""

import dataclasses
import secrets
import time
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.files import is_in_use
from connectx.games.catalogue import NICKNAMES
from connectx.models.store import RUN_FILE, RUNS
from connectx.settings import CONNECTX, check_names, flag_name
from connectx.training.learners import DEFAULT_LEARNER, FOR_CONNECTX_ONLY, learner_named
from connectx.training.presets import PRESET_CHOOSERS, preset_for
from connectx.training.run import Run

BUDGET_SETTINGS = {"minutes", "rounds"}  # the only ones that may change when a run resumes


def plan_run(folder: Path | None, learner: str | None, given: dict[str, Any]) -> Run:
    if isinstance(game := given.get("game"), str):
        given = given | {"game": NICKNAMES.get(game, game)}
    if folder and (folder / RUN_FILE).exists():
        return resumed(Run.open(folder), learner, given)
    if folder and folder.is_dir() and any(folder.glob("[!.]*")):
        raise ConnectXError(f"{folder} is not a run, and is not empty; name another folder")
    learner = learner or DEFAULT_LEARNER
    settings_type = learner_named(learner).Settings
    check_names(settings_type, given, learner)
    if learner in FOR_CONNECTX_ONLY and game not in (None, CONNECTX):
        raise ConnectXError(f"{learner} learns only connectx; for {game} try dqn or tabular")
    settings_type(**{name: given[name] for name in PRESET_CHOOSERS if name in given})  # vets them
    run = Run(folder or Path(), learner, settings_type(**preset_for(learner, given) | given))
    return run if folder else dataclasses.replace(run, folder=folder_for(run))


def resumed(run: Run, learner: str | None, given: dict[str, Any]) -> Run:
    if learner not in (None, run.learner):
        raise ConnectXError(f"{run.folder} was started with learner {run.learner}, not {learner}")
    check_names(type(run.settings), given, run.learner)
    for name, value in given.items():
        if name not in BUDGET_SETTINGS and value != (saved := getattr(run.settings, name)):
            flag = flag_name(name)
            raise ConnectXError(f"{run.folder} was started with {flag} {saved}, not {value}")
    if "minutes" in given:
        given = {"rounds": 0} | given  # or the old budget of rounds would overrule the new one
    return dataclasses.replace(run, settings=dataclasses.replace(run.settings, **given))


def folder_for(run: Run) -> Path:
    """That of an unnamed run that the same command left unfinished, or else an unused one."""
    for record in sorted(RUNS.glob(f"{run.learner}-{'[0-9]' * 8}-*/{RUN_FILE}"), reverse=True):
        if was_cut_short(dataclasses.replace(run, folder=record.parent)):
            return record.parent
    # The tag keeps apart runs that a script starts in the same second.
    return RUNS / f"{run.learner}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"


def was_cut_short(run: Run) -> bool:
    try:
        is_same = Run.open(run.folder) == run
        return is_same and run.has_begun and not run.is_finished() and not is_in_use(run.folder)
    except ConnectXError:  # someone else's damaged run is no reason to refuse a new one
        return False
