"""Fresh inputs for the benchmarks, written to the working folder."""

import functools
import random
from dataclasses import asdict
from pathlib import Path

from benchmarks.measuring import connectx
from connectx.matches.openings import random_opening
from connectx.models.backend import keras
from connectx.notation import format_moves
from connectx.runtime.rules.board import LADDER
from connectx.submission.records import Report, sha256_of, write_beside
from connectx.submission.validation import ValidationSettings

MID_GAME_PLY, LATE_PLY = 14, 24


class Inputs:
    """For `str.format_map`: each method makes one kind of input, of this size."""

    def __init__(self, count: int) -> None:
        self.count = count

    def __getitem__(self, name: str) -> object:
        return getattr(self, name)()

    def size(self) -> int:
        return self.count

    def seed(self) -> int:
        return random.getrandbits(31)

    def mid_game(self, ply: int = MID_GAME_PLY) -> str:
        while len(moves := random_opening(LADDER, ply, random.Random())[1]) < ply:
            pass
        return format_moves(moves, LADDER)

    def positions(self, ply: int = MID_GAME_PLY) -> str:
        Path("positions.txt").write_text("\n".join(self.mid_game(ply) for _ in range(self.count)))
        return "positions.txt"

    def late_positions(self) -> str:
        return self.positions(LATE_PLY)

    def replays(self) -> str:
        """Between strong players, whose close games are the slowest to solve."""
        folder, games = f"replays-{self.count}", max(self.count, 2)
        connectx(
            "arena", *["shipped"] * 2, "--games", games, "--seed", self.seed(), "--save", folder
        )
        return folder if self.count > 1 else f"{folder}/game-00001.json"

    def model(self) -> str:
        """Two hidden layers with about this many weights in all."""
        width, path = round((self.count + 625) ** 0.5 - 25), f"model-{self.seed()}.keras"
        hidden = [keras.layers.Dense(width, "relu") for _ in range(2)]
        keras.Sequential([keras.Input((42,)), *hidden, keras.layers.Dense(7)]).save(path)
        return path

    def run(self) -> str:
        """The shipped network after this many more rounds: as large, and as long in its games."""
        name = f"run-{self.seed()}"
        connectx("train", "distill", "--model", "shipped", "--rounds", self.count, "--run", name)
        return name

    def agent(self) -> str:
        return packed_network()

    def validated(self) -> str:
        """Padded to this many megabytes, and marked as passed so that only the upload is timed."""
        source = Path(self.agent()).read_bytes() + b"#"
        path = Path(f"padded-{self.count}.py")
        path.write_bytes(source.ljust(self.count * 1_000_000, b"-"))
        write_beside(path, Report(sha256_of(path.read_bytes()), asdict(ValidationSettings()), True))
        return str(path)

    def grid(self) -> str:
        path, seeds = Path(f"grid-{self.count}.toml"), list(range(self.count))
        path.write_text(f'learner = "tabular"\ngame = "gridworld"\nrounds = 10\nseed = {seeds}')
        return str(path)

    def swept(self) -> str:
        connectx("sweep", grid := self.grid())
        return Path(grid).stem

    def snake_run(self) -> str:
        connectx("train", "tabular", "--game", "snake", "--rounds", 10, "--run", "snake")
        return "snake"


@functools.cache
def packed_network() -> str:
    connectx("pack", "shipped", "--style", "network", "--out", "agent.py")
    return "agent.py"
