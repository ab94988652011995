"""The solver as a guard: another agent chooses, and is overruled only where it would err."""

import time
from collections.abc import Callable

from connectx.runtime.agent.clock import BANK, Clock
from connectx.runtime.agent.guest import GuestError
from connectx.runtime.agent.styles import PerfectStyle, essential_limit
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.loader import report_fallback
from connectx.runtime.solver.move_values import SecuredValue, moves_reaching, secure_value
from connectx.runtime.solver.solver import LOSS, Solver

# Shares of `actTimeout`: what the guest has beyond the clock's own plan, and the check of its move.
GUEST_SHARE, CHECK_SHARE = 0.2, 0.15
SOLVERS_BANK = BANK / 2  # seconds that the guest may never spend
GUEST_BANK_SHARE = 2 / 3  # of the rest, for any one move


def guarded_move(
    style: PerfectStyle, position: Position, clock: Clock, answer: Callable[[float], int]
) -> int:
    """The value is proved while the guest thinks. `answer` waits for it until a deadline."""
    solver = style.loader.solver(position.shape, clock.deadline(0.5, borrow=True))
    moves = style.ranked(position, position.sensible_moves())
    secured = secure_value(solver, position, moves, essential_limit(solver, position, clock))
    if not secured.complete:
        report_fallback("not solved in time; only a move that is proven worse is overruled")
    try:
        if (move := answer(guest_deadline(clock))) not in position.legal_moves():
            raise GuestError(f"chose column {move}, which is not open")
        if keeps_value(solver, position, move, secured, rest_of(clock)):
            return move
    except GuestError as error:
        report_fallback(f"your agent {error}; the solver plays this move")
    if len(secured.moves) == 1 or position.winning_moves() or not position.safe_moves():
        return secured.moves[0]
    deadline = max(clock.deadline(), rest_of(clock).deadline(0.5))
    if secured.complete:
        return style.best_of_equals(solver, position, secured.moves, secured.value, deadline)
    is_open = secured.value == LOSS
    return style.search(position, secured.moves, deadline) if is_open else secured.moves[0]


def keeps_value(
    solver: Solver, position: Position, move: int, secured: SecuredValue, clock: Clock
) -> bool:
    """Where a value is secured, a move that cannot be proved to keep it does not count."""
    if secured.value == LOSS:
        return secured.complete or move in secured.moves
    limit = essential_limit(solver, position, clock)
    is_proved = move == secured.moves[0]
    return is_proved or bool(moves_reaching(solver, position, [move], secured.value, limit))


def guest_deadline(clock: Clock) -> float:
    credit = max(clock.bank - SOLVERS_BANK, 0) * GUEST_BANK_SHARE
    return clock.deadline() + GUEST_SHARE * clock.act_timeout + credit


def rest_of(clock: Clock) -> Clock:
    """A short clock that starts now, with what is left of the bank."""
    overage = max(time.monotonic() - clock.started - clock.act_timeout, 0)
    return Clock(CHECK_SHARE * clock.act_timeout, clock.bank - overage)
