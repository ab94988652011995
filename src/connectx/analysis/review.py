"""What decided a game: the solver's value after every move, and the moves that changed it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from connectx.analysis.endings import Values, advice_for, deciding_move, explain, result_of
from connectx.analysis.episodes import Episode, replay_files, try_episodes
from connectx.analysis.verdicts import FULL_EFFORT, GLANCE, Verdicts, value_within
from connectx.errors import ConnectXError
from connectx.notation import format_moves
from connectx.oracle import shared_solver
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.solver import Solver
from connectx.system.jobs import Workers
from connectx.system.progress import tracked

OPENING_PLIES = 2

Review = dict[str, Any]


class Reviewer:
    """Works on one game in short steps, and can report after any of them."""

    def __init__(self, episode: Episode) -> None:
        self.episode = episode
        self.values: Values = [None] * len(episode.positions)
        self.mistakes: list[dict[str, Any]] = []

    def solve(self, solver: Solver) -> Iterator[None]:
        yield from self.find_values(solver)
        for ply in range(self.episode.given_plies, len(self.episode.moves)):
            before, after = (for_mover(value, ply) for value in self.values[ply : ply + 2])
            if before is not None and after is not None and before != after:
                verdicts = Verdicts(self.episode.positions[ply], before - 1, before)
                yield from verdicts.solve(solver)
                self.mistakes.append(describe_mistake(verdicts, self.episode.moves[ply], after))

    def find_values(self, solver: Solver) -> Iterator[None]:
        """From the end, since each solve warms the table for the one before."""
        effort = math.inf if solver.shape == LADDER else FULL_EFFORT
        for position in reversed(self.episode.positions):
            if (value := value_within(solver, position, effort)) is None:
                effort = GLANCE  # earlier ones are harder still, unless a line was about to be made
            self.values[position.ply] = for_mover(value, position.ply)
            yield

    def findings(self) -> Review:
        episode = self.episode
        return {
            "teams": episode.teams,
            "board": episode.shape.sizes,
            "moves": format_moves(episode.moves, episode.shape),
            "opening": format_moves(episode.moves[:OPENING_PLIES], episode.shape),
            "opening_plies": episode.given_plies,
            "points": episode.points,
            "result": result_of(episode),
            "values": list(self.values),
            "mistakes": list(self.mistakes),
            "forfeits": [{"seat": s + 1, "cause": cause} for s, cause in episode.forfeits.items()],
        }

    def conclusion(self) -> Review:
        """Once it is solved."""
        return {
            "deciding_move": deciding_move(self.episode, self.values),
            "explanation": explain(self.episode, self.values, self.mistakes),
        }


def for_mover(value: int | None, ply: int) -> int | None:
    """From the first player's value, and equally back to it."""
    return -value if value and ply % 2 else value


def describe_mistake(verdicts: Verdicts, move: int, value_after: int) -> dict[str, Any]:
    """Its values are for the side that moved. Columns count from 1."""
    best = verdicts.ceiling
    right_columns = sorted(column + 1 for column, value in verdicts.values.items() if value == best)
    return {
        "move": verdicts.position.ply + 1,
        "seat": verdicts.position.mark,
        "column": move + 1,
        "value_before": best,
        "value_after": value_after,
        "right_columns": right_columns,
        "advice": advice_for(right_columns, set(verdicts.unsolved()) <= {move}),
    }


def review_episode(episode: Episode) -> Review:
    """Values are for the first player, and None where the board is too large to solve."""
    reviewer = Reviewer(episode)
    for _ in reviewer.solve(shared_solver(episode.shape)):
        pass
    return reviewer.findings() | reviewer.conclusion()


def review_file(path: Path) -> list[Review]:
    """A damaged game gives its name and an error, so that the others still run."""
    return [
        {"file": str(path), "name": name}
        | (review_episode(found) if isinstance(found, Episode) else {"error": str(found)})
        for name, found in try_episodes(path).items()
    ]


def review_files(paths: Iterable[Path], team: str | None = None) -> dict[str, Any]:
    files = replay_files(paths)
    with Workers() as workers:
        by_file = tracked(workers.map(review_file, files), len(files), "reviewing")
        reviews = [review for file_reviews in by_file for review in file_reviews]
    games = [review for review in reviews if "error" not in review]
    return {
        "games": games,
        "damaged": [review for review in reviews if "error" in review],
        "summary": summarise(games, team) if games else None,
    }


def summarise(games: list[Review], team: str | None) -> dict[str, Any]:
    """From the side of `team`; by default, the one in the most games."""
    appearances = Counter(name for game in games for name in dict.fromkeys(game["teams"]))
    if team is None:
        team = appearances.most_common(1)[0][0]
    elif team not in appearances:
        raise ConnectXError(f"no game has a team named {team!r}")
    sides = [(game, seat) for game in games for seat in (0, 1) if game["teams"][seat] == team]
    groupings: dict[str, Callable[[Review, int], str]] = {
        "by_seat": lambda _, seat: ("first", "second")[seat],
        "by_opening": lambda game, _: game["opening"],
        "by_opponent": lambda game, seat: game["teams"][1 - seat],
    }
    summary: dict[str, Any] = {"team": team}
    for name, group_of in groupings.items():
        groups = defaultdict(list)
        for game, seat in sides:
            groups[group_of(game, seat)].append((game, seat))
        largest_first = sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
        summary[name] = {group: totals(members) for group, members in largest_first}
    return summary


def totals(sides: list[tuple[Review, int]]) -> dict[str, int]:
    points = [game["points"][seat] for game, seat in sides if game["points"]]

    def count(kind: str, own: bool) -> int:
        return sum((x["seat"] == seat + 1) == own for game, seat in sides for x in game[kind])

    return {
        "games": len(sides),
        "wins": points.count(1),
        "draws": points.count(0.5),
        "losses": points.count(0),
        "forfeits": count("forfeits", own=True),
        "mistakes": count("mistakes", own=True),
        "opponent_mistakes": count("mistakes", own=False),
    }
