"""What real games show of real rivals: where they go wrong, and which lines they play."""

import collections
import sys
from pathlib import Path

import numpy as np

from connectx.analysis.episodes import Episode, replay_files, try_episodes
from connectx.errors import ConnectXError
from connectx.oracle import shared_solver
from connectx.runtime.defence.forecast import DRAWN, LOST, WON
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.system.jobs import Workers
from connectx.system.progress import tracked

LEAST_GAMES = 20
SIGHTING_FIELDS = np.dtype(
    [
        ("rival", np.int32),
        ("mine", np.int64),  # the rival's stones, since it is to move
        ("theirs", np.int64),
        ("move", np.int8),
        ("standing", np.int8),  # the defender's, before the move
        ("outcome", np.int8),  # and after it
    ]
)


def sightings_in(job: tuple[list[Position], list[int], int, int]) -> np.ndarray:
    """The moves that one seat made in a game while it was not losing."""
    positions, moves, first_ply, rival = job
    solver, rows = shared_solver(LADDER), []
    for ply in reversed(range(first_ply, len(moves), 2)):  # each solve warms the table for the next
        before, after = positions[ply : ply + 2]
        if (standing := DRAWN - solver.value(before)) != WON:
            outcome = DRAWN + solver.value(after)
            rows.append((rival, before.mine, before.theirs, moves[ply], standing, outcome))
    return np.array(rows, SIGHTING_FIELDS)


def scout(folder: Path, workers: Workers) -> np.ndarray:
    """Of every team but the user's own, which is the one in the most games."""
    episodes = distinct_episodes(folder)
    names = dict.fromkeys(team for episode in episodes for team in episode.teams)
    teams = {name: number for number, name in enumerate(names, start=1)}
    seats = [(episode, seat) for episode in episodes for seat in (0, 1)]
    jobs = [
        (e.positions, e.moves, e.given_plies + (e.given_plies + s) % 2, teams[e.teams[s]])
        for e, s in seats
    ]
    found = list(tracked(workers.map(sightings_in, jobs), len(jobs), "reviewing episodes"))
    own = own_team(found, [rival for *_, rival in jobs])
    games = [each for each, (*_, rival) in zip(found, jobs, strict=True) if rival != own]
    games = [each for each in games if np.any(each["standing"] == LOST)]
    if len(games) < LEAST_GAMES:
        say(
            f"Only {len(games)} game(s) in {folder} show a rival with a win to lose, and it takes"
            f" {LEAST_GAMES} to learn from. The defence trains as it would without them."
        )
        return np.zeros(0, SIGHTING_FIELDS)
    sightings = np.concatenate(games)
    mistakes = np.count_nonzero(sightings["outcome"] != sightings["standing"])
    rivals = len(set(sightings["rival"]))
    say(f"Learning from {len(games)} games against {rivals} rival(s), with {mistakes} mistakes.")
    return sightings


def own_team(found: list[np.ndarray], teams: list[int]) -> int:
    """Between two that only played each other, it is the one that erred less."""
    games, mistakes = collections.Counter(teams), collections.Counter[int]()
    for team, sightings in zip(teams, found, strict=True):
        mistakes[team] += int(np.count_nonzero(sightings["outcome"] != sightings["standing"]))
    return max(games, key=lambda team: (games[team], -mistakes[team]), default=0)


def distinct_episodes(folder: Path) -> list[Episode]:
    """A damaged one is named and skipped. The same game between the same teams counts once."""
    if not folder.exists():
        raise ConnectXError(f"there is no folder {folder}")
    episodes = {}
    for path in replay_files([folder]):
        for name, episode in try_episodes(path).items():
            if isinstance(episode, ConnectXError):
                say(f"connectx: skipped: {episode}")
            elif episode.shape != LADDER:
                say(f"connectx: skipped: {name} is a game on {episode.shape}")
            else:
                episodes[*episode.teams, *episode.moves] = episode
    return list(episodes.values())


def say(line: str) -> None:
    print("".join(filter(str.isprintable, line)), file=sys.stderr)
