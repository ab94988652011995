"""From what a user asked for to the run that it means: a new one, or one to resume."""

import dataclasses
import re
import secrets
import time
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.games.registry import entry_for
from connectx.models.architectures import tune_tensorflow_for
from connectx.models.loading import load_model
from connectx.models.store import RUN_FILE, RUNS
from connectx.runtime.rules.board import LADDER
from connectx.settings import check_names, flag_name
from connectx.system.files import is_in_use
from connectx.training.learners import default_learner, learner_named
from connectx.training.learners.base import MINUTES_A_MONTH, FittingSettings
from connectx.training.runs.presets import PRESET_CHOOSERS, preset_for
from connectx.training.runs.run import Run

BUDGET_SETTINGS = {"minutes", "rounds"}  # the only ones that may change when a run resumes
MINUTES_BEHIND_A_FILE = 60


def plan_run(folder: Path | None, learner: str | None, given: dict[str, Any]) -> Run:
    if folder and (folder / RUN_FILE).exists():
        return resumed(Run.open(folder), learner, with_full_names(given))
    if folder and folder.is_dir() and any(folder.glob("[!.]*")):
        raise ConnectXError(f"{folder} is not a run, and is not empty; name another folder")
    run = fresh_run(folder or Path(), learner or default_learner(given), given)
    source = isinstance(run.settings, FittingSettings) and run.settings.source_of_weights()
    if source and not given.keys() & {"learning_rate", "pretrained_minutes"}:
        tune_tensorflow_for(run.settings)  # since the next step may load Keras
        run = run.with_settings(pretrained_minutes=minutes_behind(source))
    return run if folder else dataclasses.replace(run, folder=folder_for(run))


def fresh_run(folder: Path, learner: str, given: dict[str, Any]) -> Run:
    """With the defaults for all that is not given, whatever the folder holds."""
    algorithm, given = learner_named(learner), with_full_names(given)
    check_names(settings_type := algorithm.Settings, given, learner)
    game = settings_type(**{name: given[name] for name in PRESET_CHOOSERS if name in given}).game
    if algorithm.needs_connectx and not entry_for(game).makes_agents:
        raise ConnectXError(f"{learner} learns only connectx; for {game} try dqn or tabular")
    return Run(folder, learner, settings_type(**preset_for(learner, given) | given))


def with_full_names(given: dict[str, Any]) -> dict[str, Any]:
    game = given.get("game")
    return given | {"game": entry_for(game).name} if isinstance(game, str) else given


def overruled(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """A later budget of minutes also ends an earlier one of rounds, which would come first."""
    return earlier | ({"rounds": 0} if "minutes" in later else {}) | later


def minutes_behind(path: Path) -> float:
    """How long it has been trained. A Keras file does not say, but a new one has no biases."""
    if (path / RUN_FILE).exists() and (metrics := (run := Run.open(path)).metrics()):
        earlier = getattr(run.settings, "pretrained_minutes", 0)
        return min(round(earlier + metrics[-1]["seconds"] / 60, 2), MINUTES_A_MONTH)
    biases = [w.numpy() for w in load_model(path).trainable_weights if w.name in ("bias", "beta")]
    return MINUTES_BEHIND_A_FILE if any(bias.any() for bias in biases) else 0


def resumed(run: Run, learner: str | None, given: dict[str, Any]) -> Run:
    if learner not in (None, run.learner):
        raise ConnectXError(f"{run.folder} was started with learner {run.learner}, not {learner}")
    check_names(type(run.settings), given, run.learner)
    for name, value in given.items():
        if name not in BUDGET_SETTINGS and value != (saved := getattr(run.settings, name)):
            flag = flag_name(name)
            raise ConnectXError(f"{run.folder} was started with {flag} {saved}, not {value}")
    return run.with_settings(**overruled({}, given))


def folder_for(run: Run) -> Path:
    """That of an unnamed run that the same command left unfinished, or else an unused one."""
    for record in sorted(RUNS.glob(f"{run.learner}*-{'[0-9]' * 8}-*/{RUN_FILE}"), reverse=True):
        if was_cut_short(dataclasses.replace(run, folder=record.parent)):
            return record.parent
    # The tag keeps apart runs that a script starts in the same second.
    when, tag = time.strftime("%Y%m%d-%H%M%S"), secrets.token_hex(2)
    return RUNS / f"{run.learner}-{game_in_a_name(run)}-{when}-{tag}"


def game_in_a_name(run: Run) -> str:
    game, shape = entry_for(run.settings.game), run.settings.shape
    board = "" if shape == LADDER else f"-{shape.columns}x{shape.rows}"
    return re.sub(r"[^\w-]", "-", game.nickname or game.name) + board


def was_cut_short(run: Run) -> bool:
    try:
        is_same = Run.open(run.folder) == run
        return is_same and run.has_begun and not run.is_finished() and not is_in_use(run.folder)
    except ConnectXError:  # someone else's damaged run is no reason to refuse a new one
        return False
