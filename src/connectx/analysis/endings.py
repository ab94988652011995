"""Why a game ended as it did, in words that the command and the page share."""

from typing import Any

from connectx.analysis.episodes import Episode
from connectx.runtime.solver.solver import DRAW, LOSS, WIN

PLAYERS = ("the first player", "the second player")
RESULTS: dict[tuple[float, ...], str] = {
    (1, 0): "the first player won",
    (0, 1): "the second player won",
    (0.5, 0.5): "drawn",
    (0, 0): "both lost",
}
VALUE_NAMES = {WIN: "a win", DRAW: "a draw", LOSS: "a loss"}

Values = list[int | None]  # for the first player, at each position; None where it is not known


def result_of(episode: Episode) -> str:
    result = RESULTS.get(tuple(episode.points or ()), "unfinished")
    return f"{result} by forfeit" if episode.forfeits else result


def is_decided_by_forfeit(episode: Episode, values: Values) -> bool:
    """Unless the side that forfeited is known to have been lost anyway."""
    return any(values[-1] != (LOSS, WIN)[seat] for seat in episode.forfeits)


def settled_ply(values: Values) -> int:
    """From here on, the value is the last one."""
    return 1 + max((ply for ply, value in enumerate(values) if value != values[-1]), default=-1)


def deciding_move(episode: Episode, values: Values) -> int | None:
    """Counted from 1: the last that changed the value. A forfeit is the move after the last."""
    if is_decided_by_forfeit(episode, values):
        return len(episode.moves) + 1
    ply = settled_ply(values)
    is_known = ply > episode.given_plies and values[ply - 1] is not None
    return ply if is_known and episode.points else None


def explain(episode: Episode, values: Values, mistakes: list[dict[str, Any]]) -> str:
    if is_decided_by_forfeit(episode, values):
        return f"the forfeit decided it{position_forfeited(episode, values[-1])}"
    if (value := values[-1]) is None:
        return "the game stops early, in a position that is too large to solve"
    state = "the game was drawn" if value == DRAW else f"{PLAYERS[value == WIN]} was lost"
    if not episode.points:
        return f"the game stops early, when {state}"
    if deciding_move(episode, values):
        last = mistakes[-1]
        return (
            f"move {last['move']} decided it; {PLAYERS[last['seat'] - 1]} played column"
            f" {last['column']}, turning {change_of(last)}"
        )
    if (ply := settled_ply(values)) > episode.given_plies:
        return f"{state} after move {ply}; before that, the board is too large to solve"
    since = "after the random opening" if episode.given_plies else "from the start"
    return f"no move changed the result; {state} {since}"


def position_forfeited(episode: Episode, value: int | None) -> str:
    if value is None:
        return ", in a position that is too large to solve"
    seat = min(episode.forfeits)
    return f"; {PLAYERS[seat]} had {VALUE_NAMES[-value if seat else value]} on the board"


def change_of(mistake: dict[str, Any]) -> str:
    return f"{VALUE_NAMES[mistake['value_before']]} into {VALUE_NAMES[mistake['value_after']]}"


def advice_for(right_columns: list[int], are_all_solved: bool) -> str:
    right = ", ".join(map(str, right_columns))
    if not right:
        return "The right column is unknown: the board is too large to solve."
    return f"Right: {right}." if are_all_solved else f"Right: {right}, and perhaps others."
