"""From Kaggle's call to a player, a position and a clock. The packer fills in the constants."""

import base64
import contextlib
import io
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from connectx.runtime.agent.clock import ACT_TIMEOUT, RUN_TIMEOUT, Clock
from connectx.runtime.agent.styles import NetworkStyle, make_style
from connectx.runtime.defence.forecast import Defence
from connectx.runtime.network.network import Network
from connectx.runtime.process_tuning import no_garbage_collection, one_blas_thread
from connectx.runtime.rules.board import LADDER, Shape, board_shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import Book
from connectx.runtime.solver.loader import SOLVER_LINE, SolverLoader, report_fallback

BUILD_ID: str = ""
STYLE: str = ""
NETWORK_PLAN: dict[str, Any] = {}
DEFENCE_PLAN: dict[str, Any] = {}
ARRAYS: dict[str, str] = {}  # each group of numpy arrays is an .npz file, in base64

ANNOUNCED_SOLVERS: set[str] = set()  # by this load of the file

MoveMaker = Callable[[NetworkStyle, Position, Clock], int]


def unpack_arrays(group: str) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(base64.b64decode(ARRAYS[group]))) as arrays:
        return {name: arrays[name] for name in arrays if name not in ("version", "plan")}


def unpack_equipment() -> tuple[SolverLoader, Defence]:
    book, guide = Book.from_arrays(unpack_arrays("book")), unpack_arrays("guide")
    loader = SolverLoader(book, guide, lambda: unpack_arrays("machine_code")["code"])
    return loader, Defence(DEFENCE_PLAN, unpack_arrays("defence"))


def lasting_list(name: str) -> list[Any]:
    """The same one for every load of this file in a process."""
    home = f"_connectx_{BUILD_ID}"
    return vars(sys.modules.setdefault(home, types.ModuleType(home))).setdefault(name, [])


@contextlib.contextmanager
def borrowed_style() -> Iterator[NetworkStyle]:
    """A player that no other thread is using: its solver has room for one search at a time.

    Players outlive this load. Kaggle's harness runs the file again for every game, and numba never
    frees what it has compiled, so a long local match would otherwise compile and grow each time.
    """
    idle = lasting_list("idle")
    try:
        style = idle.pop()
    except IndexError:
        style = make_style(STYLE, Network(NETWORK_PLAN, unpack_arrays("network")), unpack_equipment)
    try:
        yield style
    finally:
        idle.append(style)


def announce_solver(description: str) -> None:
    """On the first move, and again if it changes."""
    if description not in ANNOUNCED_SOLVERS:
        ANNOUNCED_SOLVERS.add(description)
        sys.stderr.write(f"{SOLVER_LINE}{description}\n")


def read_field(source: Any, name: str, default: Any = None) -> Any:
    """Scoring scripts pass dicts or structs, often with only `board` and `mark`."""
    value = source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
    return default if value is None else value


def start_clock(observation: Any, configuration: Any, shape: Shape) -> Clock:
    """Old versions of the environment have only `timeout`, and no bank."""
    old_timeout = read_field(configuration, "timeout", ACT_TIMEOUT)
    # On the largest boards, the limit on the whole episode is the tighter one.
    share_of_episode = read_field(configuration, "runTimeout", RUN_TIMEOUT) / shape.cells
    return Clock(
        min(read_field(configuration, "actTimeout", old_timeout), share_of_episode),
        read_field(observation, "remainingOverageTime", 0),
        loading=not ANNOUNCED_SOLVERS,
    )


def choose_column(observation: Any, configuration: Any, choose: MoveMaker) -> int:
    sizes = ("rows", "columns", "inarow")
    shape = board_shape(*(int(read_field(configuration, n, getattr(LADDER, n))) for n in sizes))
    clock = start_clock(observation, configuration, shape)
    board, mark = read_field(observation, "board"), read_field(observation, "mark")
    with borrowed_style() as style:
        column = choose(style, Position.from_board(shape, board, mark), clock)
        announce_solver(style.describe_solver())
    return column


def answer_kaggle(observation: Any, configuration: Any, choose: MoveMaker) -> int:
    try:
        with no_garbage_collection(), one_blas_thread():
            return int(choose_column(observation, configuration, choose))
    except Exception as error:
        report_fallback(f"{error!r}; playing the first open column")
        return list(read_field(observation, "board")).index(0)
