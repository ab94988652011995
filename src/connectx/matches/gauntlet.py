"""The gauntlet: an agent's points from the second seat, against strong but fallible rivals.

Perfect agents all win from the first seat, so this is what sets them apart on the ladder.
"""

import random
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.matches.arena import Keeper, replay_saver, tally
from connectx.matches.players import FilePlayer, Player, RivalPlayer, load_player
from connectx.matches.ratings import Sample, score_interval
from connectx.matches.referee import EMPTY_BOARD, PlayedGame, play_games
from connectx.matches.runner import Conditions
from connectx.notation import format_moves
from connectx.runtime.rules.board import LADDER
from connectx.settings import Settings, setting
from connectx.system.jobs import Workers
from connectx.system.progress import tracked

# No engine here is one that the defence trains against: `training/data/partners.py` has those.
HELD_OUT_RIVALS = (
    "alphabeta-lines9-book8-exact22",
    "alphabeta-threats9-book12-exact20",
    "mcts10000-book12-exact20",
    "weak-network-book12-exact20",
    "alphabeta-lines9-book16-exact24",
    "alphabeta-threats9-quickbook16-exact24",
    "mcts10000-book16-exact24",
    "fair-network-book16-exact24",
    "strong-network-book8-exact22",
    "strong-network-book12-exact20",
    "strong-network-book16-exact24",
)
LINE_PLIES = 12


@dataclass(frozen=True)
class GauntletSettings(Settings):
    games: int = setting(20, "games against each rival, from the second seat", 1, 100_000)
    first_seat_games: int = setting(1, "and from the first", 0, 100_000)
    patching: bool = setting(False, "our rivals mend each position where they have erred")
    seed: int = setting(0, "reproduces the rivals' choices and the agent's", 0, 2**32 - 1)


@dataclass
class Bout:
    rival: str
    as_second: list[PlayedGame]
    as_first: list[PlayedGame]


def play_in_turn(players: tuple[Player, Player], seeds: list[int]) -> list[PlayedGame]:
    return [game for seed in seeds for game in play_games(players, [EMPTY_BOARD], seed)]


def run_gauntlet(
    agent: Player, rivals: list[Player], settings: GauntletSettings, keep: Keeper | None = None
) -> list[Bout]:
    """`keep` is given each game, with the agent as player 0 and the rivals from 1."""
    if not rivals:
        raise ConnectXError("a gauntlet needs at least one rival")
    rng, bouts, jobs = random.Random(settings.seed), [], []
    with Workers() as workers:
        for number, rival in enumerate(rivals, start=1):
            bouts.append(bout := Bout(rival.name, [], []))
            seeds = [[rng.getrandbits(31)] for _ in range(settings.games)]
            if settings.patching and isinstance(rival, RivalPlayer):  # its games share one memory
                rival, seeds = replace(rival, patches={}), [[seed for (seed,) in seeds]]
            for each in seeds:
                job = workers.start(play_in_turn, (rival, agent), each)
                jobs.append((job, (number, 0), bout.as_second))
            for _ in range(settings.first_seat_games):
                job = workers.start(play_in_turn, (agent, rival), [rng.getrandbits(31)])
                jobs.append((job, (0, number), bout.as_first))
        for job, seating, games in tracked(jobs, len(jobs), "running the gauntlet"):
            for game in job.result():
                games.append(game)
                if keep:
                    keep(seating, game)
    return bouts


def hold_gauntlet(
    agent: Player, rivals: list[Player], settings: GauntletSettings, save: Path | None = None
) -> dict[str, Any]:
    """Gives the report. `save` is a folder for every game's replay."""
    names = [player.name for player in (agent, *rivals)]
    keep = replay_saver(names, LADDER, save) if save else None
    return gauntlet_report(agent.name, run_gauntlet(agent, rivals, settings, keep))


def short_gauntlets(files: dict[str, bytes], games: int) -> list[dict[str, Any]]:
    """A report for each named file, as it would play on the ladder."""
    rivals, settings = list(map(load_player, HELD_OUT_RIVALS)), GauntletSettings(games, 0)
    agents = [FilePlayer(name, source, Conditions(numba=False)) for name, source in files.items()]
    return [hold_gauntlet(agent, rivals, settings) for agent in agents]


def gauntlet_report(agent: str, bouts: list[Bout]) -> dict[str, Any]:
    first_seat = [game for bout in bouts for game in bout.as_first]
    seated = [(g, 1) for bout in bouts for g in bout.as_second] + [(g, 0) for g in first_seat]
    seconds = [move for game, seat in seated for move in game.seconds[seat]] or [0.0]
    return {
        "agent": agent,
        **second_seat(bouts),
        "rivals": [{"name": bout.rival, **second_seat([bout])} for bout in bouts],
        "first_seat": tally(np.array([game.first_seat_points for game in first_seat])),
        "median_seconds": float(np.median(seconds)),
        "forfeits": [
            {"by": agent if game.position.ply % 2 == seat else "a rival"}
            | {"moves": format_moves(game.moves, LADDER), **game.forfeit.to_json()}
            for game, seat in seated
            if game.forfeit
        ],
    }


def second_seat(bouts: list[Bout]) -> dict[str, Any]:
    games = [(bout.rival, game) for bout in bouts for game in bout.as_second]
    points = np.array([1 - game.first_seat_points for _, game in games])
    distinct = len({(rival, *game.moves) for rival, game in games})
    return {
        "points": score_interval(Sample(points, distinct / len(games)))._asdict(),
        **tally(points),
        "games": len(games),
        "distinct_games": distinct,
        "distinct_lines": len({tuple(game.moves[:LINE_PLIES]) for _, game in games}),
    }
