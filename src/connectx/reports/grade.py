from collections.abc import Iterator
from pathlib import Path
from typing import Any

from connectx.analysis.exam import BASELINES
from connectx.display import Block, Diagram, Table, percent, value_word
from connectx.matches.agent_files import is_agent_file
from connectx.runtime.rules.board import Shape
from connectx.system.shell import command_line


def grade_blocks(report: dict[str, Any], shape: Shape) -> Iterator[Block]:
    yield rates_table(report)
    yield "\nA good move keeps the win, draw or loss. A perfect one keeps the distance to it too."
    if hard := report["hard"]:
        yield "The hard exam is a second set: early positions in which one move of many is good."
    if forfeits := report["forfeits"] + (hard["forfeits"] if hard else 0):
        validate = command_line("connectx", "validate", report["agent"])
        advice = f"; `{validate}` says why" if is_agent_file(Path(report["agent"])) else ""
        yield f"{forfeits} forfeit(s) count as mistakes{advice}."
    for mistake in report["worst_mistakes"]:
        yield f"\n{describe_mistake(mistake)}"
        yield Diagram(mistake["board"], shape, indent="  ")


def rates_table(report: dict[str, Any]) -> Table:
    rows = report["phases"] | with_baselines("all", report)
    rows |= with_baselines("hard", report["hard"]) if report["hard"] else {}
    return Table(
        ["Phase", "Positions", "Good", "Perfect", "Choice matters", "Good there"],
        [
            [
                name,
                row["positions"],
                percent(row["good_moves"]),
                percent(row["perfect_moves"]),
                row["choice_matters"],
                percent(row["good_when_it_matters"]),
            ]
            for name, row in rows.items()
        ],
    )


def with_baselines(name: str, report: dict[str, Any]) -> dict[str, Any]:
    others = {f"{name}, by {label}": report[key] for key, label in BASELINES.items() if report[key]}
    return {name: report} | others


def describe_mistake(mistake: dict[str, Any]) -> str:
    board = mistake["board"]
    mover = "X" if board.count(1) == board.count(2) else "O"
    change = f"a {value_word(mistake['score_before'])} into a {value_word(mistake['score_after'])}"
    right = ", ".join(str(action + 1) for action in mistake["good_actions"])
    column = mistake["action"] + 1
    return f"{mover} played column {column} (from 1), turning {change}. Right: {right}."
