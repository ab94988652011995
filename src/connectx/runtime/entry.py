"""The door that Kaggle calls. The packer fills in the four constants."""

import base64
import functools
import sys
import threading
import types
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from connectx.runtime.board import LADDER, board_shape
from connectx.runtime.book import Book
from connectx.runtime.clock import ACT_TIMEOUT, BANK, RUN_TIMEOUT, Clock
from connectx.runtime.network import Network
from connectx.runtime.pauses import no_garbage_collection, one_blas_thread
from connectx.runtime.position import Position
from connectx.runtime.styles import NetworkStyle, make_style
from connectx.runtime.supply import SolverSupply, report_fallback

BUILD_ID: str = ""
STYLE: str = ""
NETWORK_PLAN: dict[str, Any] = {}
# For the network, the book and the guide: each numpy array's type, shape and deflated bytes.
ARRAYS: dict[str, dict[str, tuple[str, tuple[int, ...], str]]] = {}


def unpack_arrays(group: str) -> dict[str, np.ndarray]:
    return {
        name: np.frombuffer(zlib.decompress(base64.b64decode(data)), dtype).reshape(shape)
        for name, (dtype, shape, data) in ARRAYS[group].items()
    }


def load_supply() -> SolverSupply:
    return SolverSupply(Book.from_arrays(unpack_arrays("book")), unpack_arrays("guide"))


@functools.cache
def load_style() -> NetworkStyle:
    """One player a thread. Kaggle's harness runs this file again for every game, and numba never
    frees what it has compiled, so a long local match would otherwise compile and grow each time.
    """
    name = f"_connectx_{BUILD_ID}_{threading.get_ident()}"
    home: Any = sys.modules.setdefault(name, types.ModuleType(name))
    if not hasattr(home, "style"):
        network = Network(NETWORK_PLAN, unpack_arrays("network"))
        home.style = make_style(STYLE, network, load_supply)
    return home.style


def read_field(source: Any, name: str, default: Any = None) -> Any:
    """Scoring scripts pass dicts or structs, often with only `board` and `mark`."""
    value = source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)
    return default if value is None else value


def choose_column(observation: Any, configuration: Any) -> int:
    sizes = ("rows", "columns", "inarow")
    shape = board_shape(*(int(read_field(configuration, n, getattr(LADDER, n))) for n in sizes))
    # On the largest boards, the limit on the whole episode is the tighter one.
    share_of_episode = read_field(configuration, "runTimeout", RUN_TIMEOUT) / shape.cells
    clock = Clock(
        min(read_field(configuration, "actTimeout", ACT_TIMEOUT), share_of_episode),
        read_field(observation, "remainingOverageTime", BANK),
        loading=not load_style.cache_info().currsize,
    )
    board, mark = read_field(observation, "board"), read_field(observation, "mark")
    return load_style().choose(Position.from_board(shape, board, mark), clock)


def agent(observation: Any, configuration: Any) -> int:
    """Kaggle calls the last callable in the file, so nothing may follow this."""
    try:
        with no_garbage_collection(), one_blas_thread():
            return int(choose_column(observation, configuration))
    except Exception as error:
        report_fallback(f"{error!r}; playing the first open column")
        return list(read_field(observation, "board")).index(0)
