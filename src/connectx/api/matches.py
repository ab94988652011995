"""The calls that measure agents."""

from typing import Any

from connectx.analysis.board_arrays import is_one_position, positions_of
from connectx.analysis.grading import GradeSettings, grade_agent
from connectx.analysis.review import review_files
from connectx.api.arguments import (
    PathLike,
    listed,
    optional_path,
    optional_text,
    path_of,
    public,
    truth_of,
)
from connectx.api.results import Reported
from connectx.errors import ConnectXError
from connectx.matches.agents import player_of
from connectx.matches.arena import ArenaSettings, hold_arena
from connectx.matches.gauntlet import HELD_OUT_RIVALS, GauntletSettings, hold_gauntlet
from connectx.matches.players import Player
from connectx.matches.runner import Conditions
from connectx.models.hints import ModelHints
from connectx.reports.arena import arena_blocks
from connectx.reports.gauntlet import gauntlet_blocks
from connectx.reports.grade import grade_blocks
from connectx.reports.review import review_blocks
from connectx.settings import Settings, check_known, names_in, plain_values
from connectx.submission.validation import ValidationSettings
from connectx.system.jobs import jobs_on

CLOCK_NAMES = ["act_timeout", "bank"]


@public
def grade(
    agent: Any, *, positions: Any = None, cluster: str | None = None, **settings: Any
) -> Reported:
    """Count an agent's mistakes against the solver, on its exam or on a file, folder or list."""
    (player,), chosen = players_and_settings([agent], GradeSettings, settings, "grade")
    shape = chosen.shape
    is_list = not is_one_position(positions, shape)
    source = positions_of(positions, shape) if is_list else optional_path(positions, "positions")
    with jobs_on(optional_text(cluster, "cluster")):
        report = grade_agent(player, source, chosen)
    return Reported.shown_as(report, grade_blocks(report, shape))


@public
def arena(
    *agents: Any, save: PathLike | None = None, cluster: str | None = None, **settings: Any
) -> Reported:
    """Play agents against each other, and rate them."""
    players, chosen = players_and_settings(listed(*agents), ArenaSettings, settings, "arena")
    with jobs_on(optional_text(cluster, "cluster")):
        report = hold_arena(players, chosen, optional_path(save, "save"))
    return Reported.shown_as(report, arena_blocks(report))


@public
def gauntlet(
    agent: Any,
    *,
    rivals: Any = None,
    add: Any = (),
    save: PathLike | None = None,
    cluster: str | None = None,
    **settings: Any,
) -> Reported:
    """Measure an agent's points as second player against strong rivals."""
    agents = [agent, *listed(HELD_OUT_RIVALS if rivals is None else rivals, add)]
    players, chosen = players_and_settings(agents, GauntletSettings, settings, "gauntlet")
    with jobs_on(optional_text(cluster, "cluster")):
        report = hold_gauntlet(players[0], players[1:], chosen, optional_path(save, "save"))
    return Reported.shown_as(report, gauntlet_blocks(report))


@public
def review(*replays: Any, team: str | None = None) -> Reported:
    """Find the moves that decided Kaggle episodes. Each replay may also be a folder of them."""
    if not (paths := [path_of(replay, "a replay") for replay in listed(*replays)]):
        raise ConnectXError("review needs a replay, or a folder of them")
    report = review_files(paths, optional_text(team, "team"))
    errors = [damaged["error"] for damaged in report["damaged"]]
    if not report["games"]:
        raise ConnectXError(errors[0])
    return Reported.shown_as(report, [*review_blocks(report), *errors])


def players_and_settings[AnySettings: Settings](
    agents: list[Any], kind: type[AnySettings], given: dict[str, Any], call: str
) -> tuple[list[Player], AnySettings]:
    """Beside its own settings, a call takes those that say how its agents are read and timed."""
    check_known([*names_in(kind), *names_in(ModelHints), *CLOCK_NAMES, "numba"], given, call)
    own, hints = part_of(given, kind), part_of(given, ModelHints)
    clock = part_of(given, ValidationSettings, *CLOCK_NAMES)
    numba = truth_of(given.get("numba", True), "numba")
    conditions = Conditions(clock.act_timeout, clock.bank, numba)
    return [player_of(agent, hints, conditions) for agent in agents], own


def part_of[AnySettings: Settings](
    given: dict[str, Any], kind: type[AnySettings], *only: str
) -> AnySettings:
    names = given.keys() & (only or names_in(kind))
    return kind(**plain_values({name: given[name] for name in names}))
