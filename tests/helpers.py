"""Oracles that share no code with the product, and ways to make positions and agents."""

import functools
import io
import json
import platform
import random
import sys
import tarfile
import textwrap
from types import SimpleNamespace

import pytest
from hypothesis import strategies as st

from connectx.matches.kaggle_env import kaggle_environments
from connectx.notation import position_from_board, position_from_moves
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.rules.position import Position

RANDOM_AGENT = """
    import random
    def agent(observation, configuration):
        return random.choice([c for c in range(configuration.columns) if not observation.board[c]])
"""

needs_x86_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="the machine code is for it"
)


def write_agent(folder, source, name="agent.py"):
    (folder / name).write_text(textwrap.dedent(source))
    return folder / name


def archive_of(members):
    """A .tar.gz. Each name maps to its text, its bytes, or the fields of a header without any."""
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            if isinstance(content, dict):
                for field, value in content.items():
                    setattr(header, field, value)
                content = b""
            data = textwrap.dedent(content).encode() if isinstance(content, str) else content
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return packed.getvalue()


def moves_that_seem_to_take(seconds):
    """A line for an agent file, after which each look at the sandbox's clock finds it moved on."""
    ticks = f"itertools.count(time.perf_counter() + {seconds}, {seconds})"
    return f"import itertools, time; time.perf_counter = {ticks}.__next__"


def metrics_of(folder):
    return json.loads((folder / "metrics.json").read_text())["metrics"]


def load_agent(source):
    return kaggle_environments().agent.get_last_callable(source)


def kaggle_rules():
    kaggle_environments()
    from kaggle_environments.envs.connectx import connectx

    return connectx


def after(moves, shape=LADDER):
    return position_from_moves(moves, shape)


def drawn(picture, inarow=4):
    rows = picture.split()
    shape = board_shape(len(rows), len(rows[0]), inarow)
    return position_from_board([".XO".index(cell) for cell in "".join(rows)], shape)


def shapes(max_side):
    sides = st.integers(1, max_side)
    return st.builds(board_shape, sides, sides, st.integers(1, min(max_side, 6)))


def random_position(shape, plies, seed):
    """After up to `plies` moves that avoid ending the game. Gives the moves too."""
    rng, position, moves = random.Random(seed), Position(shape), []
    for _ in range(plies):
        options = position.safe_moves() or position.legal_moves()
        if not (quiet := [move for move in options if not position.play(move).is_over]):
            break
        moves.append(rng.choice(quiet))
        position = position.play(moves[-1])
    return position, moves


def minimax_scores(position):
    """Each legal move's score, by trying every game with Kaggle's own rules."""
    return dict(minimax_on(position.shape)(tuple(position.to_board()), position.mark))


@functools.lru_cache(maxsize=2)
def minimax_on(shape):
    """It remembers, since a test's positions often lead to each other."""
    rules, config = kaggle_rules(), SimpleNamespace(**shape._asdict())

    @functools.cache
    def scores(board, mark):
        found = {}
        for column in (c for c in range(config.columns) if not board[c]):
            if rules.is_win(board, column, mark, config, has_played=False):
                found[column] = (board.count(0) + 1) // 2
            else:
                child = list(board)
                rules.play(child, column, mark, config)
                found[column] = -max(scores(tuple(child), 3 - mark).values(), default=0)
        return found

    return scores


def sign(number):
    return (number > 0) - (number < 0)
