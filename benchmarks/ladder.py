"""Does a defence learn from episodes? A made-up ladder, before and after `--episodes`.

Its rivals are those that the shipped defence does badly against. Those marked as fixed always make
the same move in the same position.
"""

import argparse
import contextlib
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import connectx
from connectx.cli.printing import print_table
from connectx.matches.gauntlet import GauntletSettings, hold_gauntlet
from connectx.matches.players import Chooser, Player, RivalPlayer, load_player
from connectx.reports.gauntlet import points_cells
from connectx.rivals.rival import Rival

FIXED = ("strong-network-book12-exact20", "mcts10000-book16-exact24", "fair-network-book10-exact16")
VARYING = ("alphabeta-threats9-book4-exact10", "alphabeta-lines9-book20-exact28")


@dataclass(frozen=True)
class FixedRival(RivalPlayer):
    @contextlib.contextmanager
    def seated(self, seed: int, one_game: bool = True) -> Iterator[Chooser]:
        yield lambda batch: [self.move(p, random.Random(f"{self.name}{p}")) for p in batch]


def play(agent: str, games: int, seed: int, folder: Path | None = None) -> list[dict]:
    rivals: list[Player] = [FixedRival(f"fixed {name}", Rival.named(name)) for name in FIXED]
    rivals += map(load_player, VARYING)
    settings = GauntletSettings(games // len(rivals), 0, seed=seed)
    report = hold_gauntlet(load_player(agent), rivals, settings, folder)
    return [*report["rivals"], report]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new one, for the games and the run")
    parser.add_argument("--games", type=int, default=300)
    parser.add_argument("--minutes", type=float, default=3)
    flags = parser.parse_args()
    before = play("shipped:perfect", flags.games, 0, games := flags.folder / "games")
    run = connectx.train("defence", episodes=games, minutes=flags.minutes, run=flags.folder / "run")
    after = play(f"{run.folder}:perfect", flags.games, 1)
    print_table(
        ["Rival", "Before", "95% interval", "After", "95% interval"],
        (
            [old.get("name", "All"), *points_cells(old)[1:], *points_cells(new)[1:]]
            for old, new in zip(before, after, strict=True)
        ),
    )


if __name__ == "__main__":
    main()
