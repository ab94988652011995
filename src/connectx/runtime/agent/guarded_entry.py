"""What Kaggle calls, in a file packed from the user's own agent. The packer fills in its lines."""

import contextlib
from collections.abc import Mapping
from typing import Any

from connectx.runtime.agent.clock import Clock
from connectx.runtime.agent.guard import guarded_move
from connectx.runtime.agent.guest import Guest
from connectx.runtime.agent.harness import answer_kaggle, lasting_list, read_field
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.loader import report_fallback

GUEST_LINES: list[str] = []

THIS_LOAD = object()  # each game loads the file again, and so gets a fresh guest
MOST_IDLE_GUESTS = 8  # nothing says when a game is over, so a long local match would pile them up


def idle_guest() -> Guest:
    for load, guest in list(idle := lasting_list("guests")):
        if load is THIS_LOAD:
            with contextlib.suppress(ValueError):  # another thread took it
                idle.remove((load, guest))
                return guest
    return Guest("".join(GUEST_LINES))


def set_aside(guest: Guest) -> None:
    (idle := lasting_list("guests")).append((THIS_LOAD, guest))
    if len(idle) > MOST_IDLE_GUESTS:
        idle.pop(0)[1].end()


def fields_of(source: Any, *always: str) -> dict[str, Any]:
    fields = source if isinstance(source, Mapping) else getattr(source, "__dict__", {})
    return {**fields, **{name: read_field(source, name) for name in always}}


def choose_with_guest(
    style: Any, position: Position, clock: Clock, observation: Any, configuration: Any
) -> int:
    try:
        guest = idle_guest()
    except OSError as error:
        report_fallback(f"your agent could not be started: {error}; the solver plays this move")
        return style.choose(position, clock)
    sizes = dict(zip(("rows", "columns", "inarow"), position.shape.sizes, strict=True))
    guest.ask(fields_of(observation, "board", "mark"), fields_of(configuration) | sizes)
    move = guarded_move(style, position, clock, guest.answer)
    if guest.end.alive:
        set_aside(guest)
    return move


def agent(observation: Any, configuration: Any) -> int:
    """Kaggle calls the last callable in the file, so nothing may follow this."""

    def choose(style: Any, position: Position, clock: Clock) -> int:
        return choose_with_guest(style, position, clock, observation, configuration)

    return answer_kaggle(observation, configuration, choose)
