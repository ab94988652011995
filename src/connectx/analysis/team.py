"""Several threads on one hard question. `runtime/solver/teamwork.py` has how they share the work.

Only the leader gives answers. The helpers fill its table, whose entries are single words: a thread
reads each whole or not at all, so there are no locks. A wide board's are not, and it gets no team.
"""

import contextlib
import functools
import numbers
import threading
from collections.abc import Iterator

import numpy as np

from connectx.errors import ConnectXError
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.node import OPEN
from connectx.runtime.solver.solver import CompiledSolver, Limit, Solver
from connectx.runtime.solver.teamwork import CLAIMS

SOLO_NODES = 100_000  # an easier question is over before a team would repay its start
HELPER_SLICE = 3_000  # nodes between looks at whether the leader has finished
MOST_THREADS, MOST_THREADS_UNASKED = 256, 8


def checked_threads(threads: object) -> int:
    if not (isinstance(threads, numbers.Integral) and 0 <= int(threads) <= MOST_THREADS):
        raise ConnectXError(f"threads must be from 0 to {MOST_THREADS}, not {threads!r:.80}")
    return int(threads)


@functools.lru_cache(maxsize=1)
def with_threads(solver: Solver, threads: int) -> Solver:
    """0 is one for each core."""
    if isinstance(solver, CompiledSolver) and solver.shape.fits_word and threads != 1:
        return Team(solver, threads)
    return solver


class Helper(CompiledSolver):
    def __init__(self, leader: CompiledSolver, claims: np.ndarray) -> None:
        super().__init__(leader.shape, leader.native_prove)
        self.use_arrays(main=leader.main, claims=claims, guides=leader.guides.copy())
        self.leader = leader

    def main_bits(self) -> int:
        return self.leader.main_bits()

    def help_until(self, is_done: threading.Event, position: Position, target: int) -> None:
        self.ask(position, target)
        while not is_done.is_set() and self.advance(HELPER_SLICE) == OPEN:
            pass


class Team(Solver):
    def __init__(self, leader: CompiledSolver, threads: int) -> None:
        self.shape, self.book = leader.shape, leader.book
        self.leader, self.threads = leader, threads
        self.claims = np.zeros(CLAIMS, np.int64)

    @property
    def nodes(self) -> int:
        return self.leader.nodes

    @functools.cached_property
    def helpers(self) -> list[Helper]:
        from connectx.system.jobs import core_count  # too slow to import for an easy position

        threads = self.threads or min(core_count(), MOST_THREADS_UNASKED)
        return [Helper(self.leader, self.claims) for _ in range(threads - 1)]

    def search(self, position: Position, target: int, limit: Limit) -> bool:
        self.leader.ask(position, target)
        solo_limit = Limit(limit.deadline, min(limit.nodes, self.nodes + SOLO_NODES))
        with contextlib.suppress(TimeoutError):
            return self.leader.answer(solo_limit)
        with self.helping(position, target) if self.helpers else contextlib.nullcontext():
            return self.leader.answer(limit)

    @contextlib.contextmanager
    def helping(self, position: Position, target: int) -> Iterator[None]:
        from concurrent.futures import ThreadPoolExecutor

        is_done = threading.Event()
        self.claims.fill(0)
        with ThreadPoolExecutor(len(self.helpers)) as pool:
            try:
                self.leader.use_arrays(claims=self.claims)
                for helper in self.helpers:
                    pool.submit(helper.help_until, is_done, position, target)
                yield
            finally:
                is_done.set()
                self.leader.use_arrays(claims=self.claims[:0])
