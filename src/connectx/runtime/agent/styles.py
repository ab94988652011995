"""The three ways that a packed file can play."""

from collections.abc import Callable

from connectx.runtime.agent.clock import Clock
from connectx.runtime.agent.traps import Trapper
from connectx.runtime.defence.forecast import DRAWN, LOST, Defence
from connectx.runtime.defence.lookahead import Lookahead
from connectx.runtime.defence.profiles import LAST_DEFENDED_PLY
from connectx.runtime.mcts.search import search_move
from connectx.runtime.network.heuristic import heuristic_evaluation
from connectx.runtime.network.network import Evaluation, Network
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, Shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.runtime.solver.loader import NO_SOLVER, SolverLoader, report_fallback
from connectx.runtime.solver.move_values import (
    moves_reaching,
    quickest_win,
    secure_value,
    stubborn_moves,
)
from connectx.runtime.solver.solver import DRAW, LOSS, WIN, CompiledSolver, Limit, Solver

# Work is budgeted in simulations and nodes, so that a seed reproduces a game on any machine fast
# enough to finish it. The clock only caps it.
SIMULATIONS = 800
INTERPRETED_NODES = 8_000
OPTIONAL_NODES_IN_BOOK = 150_000  # to choose among moves of equal value
OPTIONAL_NODES = 2_000_000
INTERPRETED_CELLS = 30  # with more empty cells than this, the interpreter leaves it to the book
STUBBORN_TURNS = 12  # the further off a loss is, the fewer opponents can see it


class NetworkStyle:
    """One forward pass, and nothing else."""

    def __init__(self, network: Network) -> None:
        self.network = network

    def choose(self, position: Position, clock: Clock) -> int:
        if position.shape != self.network.shape:
            report_fallback(unused_network(self.network.shape, position.shape))
        return self.best_move(position, clock)

    def best_move(self, position: Position, clock: Clock) -> int:
        fits = position.shape == self.network.shape
        moves = position.legal_moves() if fits else position.sensible_moves()
        return self.ranked(position, moves)[0]

    def describe_solver(self) -> str:
        return f"{NO_SOLVER} (only the perfect style has one)"

    def ranked(self, position: Position, moves: list[int]) -> list[int]:
        """Best first. Ties go to the left, as in `argmax`."""
        if position.shape == self.network.shape:
            scores = self.network.move_scores(Batch.of([position]))[0]
        else:
            logits, values = heuristic_evaluation(Batch.of([position]).children()[0])
            scores = logits[0] / position.shape.columns - values
        return sorted(moves, key=lambda move: -scores[move])


class SearchStyle(NetworkStyle):
    """Tree search, led by the network where it fits the board."""

    def best_move(self, position: Position, clock: Clock) -> int:
        return self.search(position, position.sensible_moves(), clock.deadline())

    def search(self, position: Position, moves: list[int], deadline: float) -> int:
        if len(moves) == 1:
            return moves[0]
        return search_move(position, moves, self.evaluate, SIMULATIONS, deadline)

    def evaluate(self, batch: Batch) -> Evaluation:
        if batch.shape != self.network.shape:
            return heuristic_evaluation(batch)
        evaluation = self.network.evaluate(batch)
        if self.network.has_value:
            return evaluation
        return evaluation._replace(values=heuristic_evaluation(batch).values)


class PerfectStyle(SearchStyle):
    """Book, then solver. The networks choose among equals, and search covers for the solver."""

    def __init__(self, network: Network, loader: SolverLoader, defence: Defence | None) -> None:
        super().__init__(network)
        self.loader, self.defence = loader, defence

    def describe_solver(self) -> str:
        return self.loader.describe()

    def best_move(self, position: Position, clock: Clock) -> int:
        solver = self.loader.solver(position.shape, clock.deadline(0.5, borrow=True))
        moves = position.sensible_moves()
        if len(moves) == 1 or position.winning_moves() or not position.safe_moves():
            return moves[0]
        moves = self.ranked(position, moves)
        value, moves, complete = secure_value(
            solver, position, moves, essential_limit(solver, position, clock)
        )
        if complete:
            return self.best_of_equals(solver, position, moves, value, clock.deadline())
        report_fallback("not solved in time; playing by search")
        if value == LOSS:
            return self.search(position, moves, clock.search_deadline())
        return moves[0]

    def best_of_equals(
        self, solver: Solver, position: Position, moves: list[int], value: int, deadline: float
    ) -> int:
        limit = optional_limit(solver, position, deadline)
        if value == WIN:
            return quickest_win(solver, position, moves, limit)
        is_defended = position.shape == LADDER and position.ply < LAST_DEFENDED_PLY
        if value == DRAW:
            moves = moves[:1] + moves_reaching(solver, position, moves[1:], DRAW, limit)
        elif not is_defended:
            moves = stubborn_moves(solver, position, moves, STUBBORN_TURNS, limit)
        if len(moves) == 1:
            return moves[0]
        limit = optional_limit(solver, position, deadline)
        if is_defended and self.defence:
            lookahead = Lookahead(self.defence, solver, limit)
            return lookahead.choose(position, moves, DRAWN if value == DRAW else LOST)
        return Trapper(self.evaluate, solver, value, limit).choose(position, moves)


def unused_network(made_for: Shape, board: Shape) -> str:
    return f"the network is for {made_for}, so it is unused on {board}; a heuristic stands in"


def essential_limit(solver: Solver, position: Position, clock: Clock) -> Limit:
    """For the value itself, which is worth the bank wherever a solve is likely to finish."""
    if isinstance(solver, CompiledSolver):
        is_within_reach = position.empty_cells <= LADDER.cells
        return Limit(clock.deadline(0.9, borrow=True) if is_within_reach else clock.deadline(0.5))
    nodes = INTERPRETED_NODES if position.empty_cells <= INTERPRETED_CELLS else 0
    return Limit(clock.deadline(0.5), solver.nodes + nodes)


def optional_limit(solver: Solver, position: Position, deadline: float) -> Limit:
    if not isinstance(solver, CompiledSolver):
        nodes = INTERPRETED_NODES // 4
    else:
        nodes = OPTIONAL_NODES_IN_BOOK if position.ply < BOOK_PLIES else OPTIONAL_NODES
    return Limit(deadline, solver.nodes + nodes)


STYLES = ("perfect", "search", "network")


def make_style(
    name: str, network: Network, equip: Callable[[], tuple[SolverLoader, Defence | None]]
) -> NetworkStyle:
    """Only the perfect style calls `equip`."""
    if name == "perfect":
        return PerfectStyle(network, *equip())
    return SearchStyle(network) if name == "search" else NetworkStyle(network)
