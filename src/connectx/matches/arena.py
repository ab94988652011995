"""A round robin: every pair of players, on the same varied openings, from both seats."""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.matches.kaggle_env import GIVEN_PLIES_KEY, replay_of
from connectx.matches.openings import random_opening
from connectx.matches.players import Player
from connectx.matches.ratings import Sample, elo_ratings, score_interval
from connectx.matches.referee import Opening, PlayedGame, play_games
from connectx.notation import format_moves
from connectx.runtime.rules.board import Shape
from connectx.settings import BoardSettings, setting
from connectx.system.files import check_writable, write_new_json
from connectx.system.jobs import Workers, core_count
from connectx.system.progress import tracked

BATCHED_GAMES = 4096  # at most. The more games in a batch, the more positions they share
TRIES_AN_OPENING = 50

Seating = tuple[int, int]  # the players' indices, by seat
Results = dict[Seating, list[PlayedGame]]  # in the order of the openings
Keeper = Callable[[Seating, PlayedGame], None]


@dataclass(frozen=True)
class ArenaSettings(BoardSettings):
    games: int = setting(100, "games for each pair of agents, two an opening", 2, 200_000)
    opening_plies: int = setting(4, "random moves that start a game; more if these run out", 0, 64)
    seed: int = setting(0, "reproduces the openings and the agents' choices", 0, 2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.games % 2:
            raise ConnectXError("--games must be even: each opening is played from both seats")


def hold_arena(players: list[Player], settings: ArenaSettings, save: Path | None) -> dict[str, Any]:
    """`save` is a folder for every game's replay."""
    names = distinct_names([player.name for player in players])
    keep = replay_saver(names, settings.shape, save) if save else None
    return arena_report(names, play_round_robin(players, settings, keep), settings.shape)


def distinct_names(names: list[str]) -> list[str]:
    return [
        f"{name} #{names[: index + 1].count(name)}" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def varied_openings(settings: ArenaSettings) -> list[Opening]:
    """All different, mirror images too: between deterministic agents a repeat is no new evidence.

    A tiny board may have fewer than were asked for. With no opening plies, all games start empty.
    """
    shape, rng, plies = settings.shape, random.Random(settings.seed), settings.opening_plies
    if not plies:
        return [Opening(*random_opening(shape, 0, rng))] * (settings.games // 2)
    openings: dict[int, Opening] = {}
    repeats = 0
    while len(openings) < settings.games // 2 and plies <= max(shape.cells, settings.opening_plies):
        position, moves = random_opening(shape, plies, rng)
        repeats = repeats + 1 if (key := position.key) in openings else 0
        openings.setdefault(key, Opening(position, moves))
        if repeats == TRIES_AN_OPENING:
            plies, repeats = plies + 1, 0
    return list(openings.values())


def play_round_robin(
    players: list[Player], settings: ArenaSettings, keep: Keeper | None = None
) -> Results:
    """`keep` is given each game as soon as it is known, so that a stop loses none."""
    if len(players) < 2:
        raise ConnectXError("an arena needs at least two agents")
    shape, openings, rng = settings.shape, varied_openings(settings), random.Random(settings.seed)
    results: Results = {seats: [] for seats in itertools.permutations(range(len(players)), 2)}
    played_as = {  # swapping the seats of twins would only repeat their games
        (a, b): (b, a) if b < a and players[a].plays_like(players[b], shape) else (a, b)
        for a, b in results
    }
    distinct = dict.fromkeys(played_as.values())
    with Workers() as workers:
        started = {}
        for seating in distinct:
            pair = (players[seating[0]], players[seating[1]])
            is_batched = all(player.is_batched(shape) for player in pair)
            size = batch_size(len(openings), len(distinct)) if is_batched else 1
            seeds = [rng.getrandbits(31) for _ in openings]
            started[seating] = [
                workers.start(play_games, pair, openings[start : start + size], seeds[start])
                for start in range(0, len(openings), size)
            ]
        jobs = [(seating, job) for seating in results for job in started[played_as[seating]]]
        games = ((seating, game) for seating, job in jobs for game in job.result())
        for seating, game in tracked(games, len(results) * len(openings), "playing"):
            results[seating].append(game)
            if keep:
                keep(seating, game)
    return results


def batch_size(openings: int, seatings: int) -> int:
    """Equal batches, as few as will keep every core busy."""
    batches = max(math.ceil(openings / BATCHED_GAMES), math.ceil(core_count() / seatings))
    return math.ceil(openings / batches)


def arena_report(names: list[str], results: Results, shape: Shape) -> dict[str, Any]:
    points = {
        seats: np.array([g.first_seat_points for g in games]) for seats, games in results.items()
    }
    distinct = {seats: len({tuple(g.moves) for g in games}) for seats, games in results.items()}
    samples = {
        (a, b): Sample(
            (points[a, b] + 1 - points[b, a]) / 2,
            (distinct[a, b] + distinct[b, a]) / (2 * len(points[a, b])),
        )
        for a, b in itertools.combinations(range(len(names)), 2)
    }
    ratings = elo_ratings(samples, len(names))
    return {
        "agents": [
            {"name": name, "elo": ratings[index]._asdict(), **conduct(index, results)}
            for index, name in enumerate(names)
        ],
        "matches": [
            {
                "agent": names[a],
                "opponent": names[b],
                "as_first": tally(points[a, b]),
                "as_second": tally(1 - points[b, a]),
                "games": 2 * len(sample.scores),
                "distinct_games": distinct[a, b] + distinct[b, a],
                "score": (estimate := score_interval(sample))._asdict(),
                "significant": not estimate.low <= 0.5 <= estimate.high,
            }
            for (a, b), sample in samples.items()
        ],
        "forfeits": [
            {"agent": names[seats[game.position.ply % 2]], "moves": format_moves(game.moves, shape)}
            | game.forfeit.to_json()
            for seats, games in results.items()
            for game in games
            if game.forfeit
        ],
    }


def tally(points: np.ndarray) -> dict[str, int]:
    return {
        name: int((points == p).sum()) for name, p in (("wins", 1), ("draws", 0.5), ("losses", 0))
    }


def conduct(player: int, results: Results) -> dict[str, Any]:
    seated = [
        (s.index(player), game) for s, games in results.items() if player in s for game in games
    ]
    seconds = [move for seat, game in seated for move in game.seconds[seat]] or [0.0]
    return {
        "forfeits": sum(bool(g.forfeit) and g.position.ply % 2 == seat for seat, g in seated),
        "median_seconds": float(np.median(seconds)),
        "slowest_seconds": max(seconds),
    }


def replay_saver(names: list[str], shape: Shape, folder: Path) -> Keeper:
    """Numbers the games on from any that are already there."""
    check_writable(folder / "game.json")
    paths = (folder / f"game-{number:05}.json" for number in itertools.count(1))

    def save(seating: Seating, game: PlayedGame) -> None:
        replay = replay_of(shape, [names[seat] for seat in seating], game.moves, game.forfeit)
        replay["info"][GIVEN_PLIES_KEY] = game.opening_plies
        write_new_json(paths, replay)

    return save
