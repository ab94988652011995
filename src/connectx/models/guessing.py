"""How a model file reads the board and gives its value: the likely ways, and the verdict."""

import contextlib
import itertools
from dataclasses import replace
from typing import NamedTuple

from connectx.errors import ConnectXError
from connectx.models.export import Signature, plan_of
from connectx.models.hints import OUTCOME_ORDERS, SIDES, ModelHints, as_flags, board_of
from connectx.models.layouts import fit_layout
from connectx.models.measuring import SECONDS, SECONDS_FOR_A_VALUE, Race, Standing
from connectx.models.program import Program
from connectx.runtime.network.encoding import (
    BOTTOM_FIRST,
    BY_COLUMN,
    CHANNELS_FIRST,
    CHANNELS_LAST,
    SWAPPED,
    split_layout,
)
from connectx.runtime.rules.board import LADDER

# For each number of planes, the more usual first.
USUAL_PLANES = """
    raw signed relative signed-seats signed,swapped signed-seats,swapped relative,swapped raw-mark
    planes first+second theirs+mine second+first raw+mark signed-seats+signed-turn signed+turn
    planes-empty planes-turn one-hot first+second+turn first+second+empty theirs+empty+mine
    empty+mine+theirs planes+second-turn first+second+second-turn planes+ones planes+playable
    mine+empty+theirs theirs+mine+empty planes+signed-turn first+second+signed-turn
    second+first+turn theirs+mine+turn first+empty+second second+empty+first first+second+mark
    planes-empty+turn planes+turn+second-turn first+second+empty+turn one-hot+turn
    planes+playable+turn planes-empty+playable first+second+turn+second-turn
    tactical tactical-lines mirror-lines
""".split()  # noqa: SIM905
ORDERS = ((), (BOTTOM_FIRST,), (BY_COLUMN,), (BOTTOM_FIRST, BY_COLUMN))
LISTED = 3


class Finding(NamedTuple):
    signature: Signature
    measurement: str = ""  # what was chosen by measuring, and by what margin
    objection: str = ""  # if what the user gave is clearly worse than another way


def find_signature(program: Program, hints: ModelHints) -> Finding:
    layouts = fitting_layouts(program, hints)
    heads = plan_of(program, layouts[0])
    if "policy" not in heads:
        ways = [way for layout in layouts for way in value_readings(program, layout, hints)]
        return judge(program, ways, hints)
    first = judge(program, layouts, hints)
    if "value" not in heads or first.objection:
        return first
    by_value = replace(first.signature, judges_children=True)
    known = replace(hints, input=by_value.layout)
    second = judge(program, value_readings(program, by_value, hints), known, "value")
    measurement = f"{first.measurement} {second.measurement}".strip()
    return Finding(replace(second.signature, judges_children=False), measurement, second.objection)


def fitting_layouts(program: Program, hints: ModelHints) -> list[Signature]:
    """The user's own comes first, and must fit. All are for one board."""
    given = [fitted(program, hints)] if hints.input else []
    found = []
    for layout in likely_layouts(hints.input):
        with contextlib.suppress(ConnectXError):
            found += channel_orders(program, fitted(program, replace(hints, input=layout)))
    if not (fitting := list(dict.fromkeys(given + found))):
        raise ConnectXError(
            f"no usual layout fits a model with the input {(*program.input_shape,)} and outputs of"
            f" sizes {program.output_sizes}; give --input, and --rows and --columns if not 6 by 7"
        )
    boards = [signature.shape for signature in fitting]
    board = next((b for b in boards if not given and b.sizes[:2] == LADDER.sizes[:2]), boards[0])
    return [signature for signature in fitting if signature.shape == board]


def fitted(program: Program, hints: ModelHints) -> Signature:
    signature = hints.signature(board_of(program, hints))
    plan_of(program, signature)
    return signature


def likely_layouts(given: str) -> list[str]:
    """The planes that were given are tried in every order of cells too."""
    planes, qualifiers = split_layout(given)
    own = [",".join(["+".join(planes), *{SWAPPED}.intersection(qualifiers)])] if given else []
    return [",".join([name, *order]) for name in own + USUAL_PLANES for order in ORDERS]


def channel_orders(program: Program, signature: Signature) -> list[Signature]:
    """A flat input, for one, does not show where its channels are."""
    is_last = plan_of(program, signature)["input"]["channels_last"]
    other = f"{signature.layout},{CHANNELS_FIRST if is_last else CHANNELS_LAST}"
    with contextlib.suppress(ConnectXError):
        if fit_layout(program.input_shape, signature.shape, other)["channels_last"] != is_last:
            return [signature, replace(signature, layout=other)]
    return [signature]


def value_readings(program: Program, signature: Signature, hints: ModelHints) -> list[Signature]:
    """Three outcomes in every order already include the other side's view of them."""
    has_outcomes = "outcomes" in plan_of(program, signature)["value"]
    sides = list(SIDES)[: 2 if has_outcomes and not hints.outcomes else None]
    ways = itertools.product(
        [hints.value_for, *sides], [hints.outcomes, *OUTCOME_ORDERS * has_outcomes]
    )
    readings = (ModelHints(signature.layout, side, outcomes=order) for side, order in ways)
    return list(
        dict.fromkeys(
            replace(one.signature(signature.shape), judges_children=signature.judges_children)
            for one in readings
        )
    )


def judge(
    program: Program, ways: list[Signature], hints: ModelHints, subject: str = "layout"
) -> Finding:
    """`ways[0]` is the one to take on trust, if the user gave a layout."""
    ways = list(filter(hints.allow, ways)) if hints.insist else ways
    if hints.input and len(ways) == 1:
        return Finding(ways[0])
    race = Race(program, ways, hints.allow, SECONDS if subject == "layout" else SECONDS_FOR_A_VALUE)
    best, allowed = race.winner(), race.winner(hints.allow)
    if not hints.input and not (allowed and allowed.beats_chance):
        raise ConnectXError(no_winner(race))
    if not best or not allowed:
        return Finding(ways[0])
    trusted = race.standings[ways[0]]
    is_measured = not hints.input or (allowed.beats_chance and allowed.clearly_beats(trusted))
    chosen = allowed if is_measured else trusted
    objection = ""
    if not hints.allow(best.signature) and best.beats_chance and best.clearly_beats(chosen):
        objection = f"{compared(best, chosen)}, so the first is probably the right one"
    return Finding(chosen.signature, margin(race, chosen, subject) * is_measured, objection)


def compared(one: Standing, other: Standing | None) -> str:
    against = f"{other.rate:.0%} with {as_flags(other.signature)} and " if other else ""
    return (
        f"with {as_flags(one.signature)} the model makes {one.rate:.0%} good moves on"
        f" {len(one.good):,} positions where the move matters, against {against}"
        f"{one.chance:.0%} by chance"
    )


def margin(race: Race, chosen: Standing, subject: str) -> str:
    others = [standing for standing in race.ranking() if standing is not chosen]
    is_tie = bool(others) and others[0].ties_with(chosen)
    tie = " Those two are too close to tell apart, so it took the more usual." * is_tie
    return f"Measured its {subject}: {compared(chosen, others[0] if others else None)}.{tie}"


def no_winner(race: Race) -> str:
    if not (ranking := race.ranking()[:LISTED]):
        return "the model is too large to measure its layout in a few seconds; give --input"
    best = ", ".join(f"{as_flags(one.signature)} ({one.rate:.0%})" for one in ranking)
    return (
        f"no layout clearly beats chance, which is {ranking[0].chance:.0%} good moves on"
        f" {len(ranking[0].good):,} positions where the move matters; the best were {best}."
        " If the model is untrained or weak, or has another layout, give --input"
    )
