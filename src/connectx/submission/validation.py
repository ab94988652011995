"""Is a file fit to upload? Play it as Kaggle would, and report."""

import itertools
import statistics
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from connectx.analysis.exam import built_in_exam
from connectx.matches.agent_files import main_text, read_agent
from connectx.matches.forfeits import Forfeit
from connectx.matches.kaggle_env import BUILT_IN_AGENTS
from connectx.matches.ladder_python import check_ladder_python
from connectx.matches.runner import Conditions
from connectx.runtime.agent.clock import ACT_TIMEOUT, BANK
from connectx.runtime.solver.loader import SOLVER_LINE
from connectx.settings import BoardSettings, setting
from connectx.submission.keeping import keep_if_passed
from connectx.submission.lost_games import delete_lost_games, save_lost_games
from connectx.submission.records import Packing, Report, read_beside, sha256_of, write_beside
from connectx.submission.trials import ITSELF, Outcome, Trial, run_trial
from connectx.system.files import failure_only_noted
from connectx.system.jobs import Workers
from connectx.system.progress import tracked
from connectx.system.signals import stops_deferred

SLOWDOWN = 8  # how much slower than a laptop an entrant found Kaggle's CPU
SEEDS_A_RUN = 100_003
LOG_LINES = 10
GAMES_WITH_NUMBA = 2  # against each opponent, in case Kaggle mends its image

PlayedTrials = list[tuple[Trial, Outcome]]


@dataclass(frozen=True)
class ValidationSettings(BoardSettings):
    games: int = setting(10, "games against each of random and negamax", 2, 10_000)
    min_random: float = setting(0.9, "the score needed against random; a draw is half", 0, 1)
    min_negamax: float = setting(0.5, "the score needed against negamax", 0, 1)
    act_timeout: float = setting(ACT_TIMEOUT, "free seconds a move", 0.01, ACT_TIMEOUT)
    bank: float = setting(BANK, "seconds of overage a game", 0, BANK)
    seed: int = setting(0, "reproduces the games", 0, 2**32 - 1)
    also_installed: str = setting("", "modules that you know the ladder has, with commas between")


def validate_file(file: Path, settings: ValidationSettings) -> Report:
    try:
        source = read_agent(file)
    except Forfeit as forfeit:
        report, packing = Report("", asdict(settings)), None
        report.fail_by(forfeit)
    else:
        packing = read_beside(file, Packing, source)
        report = validate_source(source, settings)
    with failure_only_noted(), stops_deferred():
        save_report(file, report, packing)
    return report


def validate_source(source: bytes, settings: ValidationSettings) -> Report:
    report = Report(sha256_of(source), asdict(settings))
    try:
        check_ladder_python(main_text(source))
    except Forfeit as forfeit:
        report.fail_by(forfeit)
        return report
    played = play_until_forfeit(plan_trials(source, settings))
    summarise(played, report)
    if forfeit_in_game := played[-1][1].forfeit:
        report.fail_by(forfeit_in_game)
    else:
        report.problems += low_scores(report.matches, settings)
        judge_slow_cpu(played, report)
    report.passed = not report.problems
    return report


def plan_trials(source: bytes, settings: ValidationSettings) -> list[Trial]:
    modules = tuple(settings.also_installed.replace(",", " ").split())
    ladder = Conditions(settings.act_timeout, settings.bank, numba=False, also_installed=modules)
    mended = replace(ladder, numba=True)
    games = [(ITSELF, 0, ladder)]  # as on Kaggle, the first game is against a copy
    for conditions, count in ((ladder, settings.games), (mended, GAMES_WITH_NUMBA)):
        games += [(name, n % 2, conditions) for name in BUILT_IN_AGENTS for n in range(count)]
    seeds = itertools.count(settings.seed * SEEDS_A_RUN, 2)
    return [
        Trial(source, settings.shape, opponent, seat, next(seeds), conditions)
        for opponent, seat, conditions in games
    ]


def play_until_forfeit(trials: list[Trial], activity: str = "validating") -> PlayedTrials:
    played: PlayedTrials = []
    with Workers() as workers:
        outcomes = tracked(workers.map(run_trial, trials), len(trials), activity)
        for trial, outcome in zip(trials, outcomes, strict=True):
            played.append((trial, outcome))
            if outcome.forfeit:
                break
    return played


def as_on_ladder(played: PlayedTrials) -> PlayedTrials:
    return [(trial, outcome) for trial, outcome in played if not trial.conditions.numba]


def summarise(played: PlayedTrials, report: Report) -> None:
    groups: dict[tuple[str, bool, int], list[Outcome]] = {}
    for trial, outcome in played:
        groups.setdefault((trial.opponent, trial.conditions.numba, trial.seat), []).append(outcome)
    report.matches = [match_summary(*key, outcomes) for key, outcomes in groups.items()]
    report.entry = played[0][1].entry
    lines = dict.fromkeys(line for _, o in as_on_ladder(played) for line in o.log_lines)
    said = [line.removeprefix(SOLVER_LINE) for line in lines if line.startswith(SOLVER_LINE)]
    report.solver = said[0] if said else None
    report.log_lines = [line for line in lines if not line.startswith(SOLVER_LINE)][:LOG_LINES]
    report.lost_games = [
        outcome.replay
        for trial, outcome in played
        if outcome.forfeit or (outcome.reward < 0 and trial.opponent != ITSELF)
    ]


def match_summary(opponent: str, numba: bool, seat: int, outcomes: list[Outcome]) -> dict[str, Any]:
    rewards = [outcome.reward for outcome in outcomes]
    games = [seconds for outcome in outcomes for seconds in outcome.move_seconds if seconds]
    later = [seconds for game in games for seconds in game[1:]] or [0.0]
    return {
        "opponent": opponent,
        "numba": numba,
        "seat": seat + 1,
        "wins": rewards.count(1),
        "draws": rewards.count(0),
        "losses": rewards.count(-1),
        "first_move_seconds": max((game[0] for game in games), default=0.0),
        "median_seconds": statistics.median(later),
        "slowest_seconds": max(later),
    }


def judge_slow_cpu(played: PlayedTrials, report: Report) -> None:
    """Scaling the times up is unfair to an agent that watches its clock. So where that would
    overdraw the bank, play the worst game again, really slowed.
    """
    estimates = [
        (bank_left(seconds, trial.conditions, SLOWDOWN), trial)
        for trial, outcome in as_on_ladder(played)
        for seconds in outcome.move_seconds
    ]
    report.bank_left_when_slow, worst = min(estimates, key=lambda estimate: estimate[0])
    if report.bank_left_when_slow < 0:
        slow = replace(worst, conditions=replace(worst.conditions, slowdown=SLOWDOWN))
        ((_, outcome),) = play_until_forfeit([slow], "playing on a slowed CPU")
        report.slow_game = "forfeited" if outcome.forfeit else "finished"
        report.bank_left_when_slow = min(
            bank_left(s, slow.conditions) for s in outcome.move_seconds
        )


def bank_left(move_seconds: list[float], conditions: Conditions, slowdown: float = 1) -> float:
    """Had every move taken `slowdown` times as long."""
    overage = (max(slowdown * seconds - conditions.act_timeout, 0) for seconds in move_seconds)
    return conditions.bank - sum(overage)


def low_scores(matches: list[dict[str, Any]], settings: ValidationSettings) -> list[str]:
    problems = []
    for opponent, needed in (("random", settings.min_random), ("negamax", settings.min_negamax)):
        rows = [row for row in matches if row["opponent"] == opponent and not row["numba"]]
        score = sum(row["wins"] + row["draws"] / 2 for row in rows) / settings.games
        if score < needed:
            problems.append(
                f"it scored {score:.0%} against {opponent}, under the {needed:.0%} needed"
            )
    return problems


def save_report(file: Path, report: Report, packing: Packing | None) -> None:
    """Beside the file, with each lost game as a replay."""
    if packing and packing.network_good_moves is not None:
        report.network_good_moves = packing.network_good_moves
        vars(report).update(built_in_exam().baselines)
    replays, report.lost_games = report.lost_games, []
    delete_lost_games(file)
    report.lost_games = save_lost_games(file, replays)
    write_beside(file, report)
    if packing:
        keep_if_passed(file)


def has_passed(file: Path, source: bytes) -> bool:
    """Have exactly these bytes passed validation, on the ladder's board?"""
    report = read_beside(file, Report, source)
    return bool(report and report.passed_for_ladder)
