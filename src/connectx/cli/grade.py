import textwrap
from pathlib import Path
from typing import Any

from connectx.analysis.exam import BASELINES
from connectx.analysis.grading import grade_player, load_exam
from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, at_least, settings_from
from connectx.cli.printing import percent, print_json, print_table, value_word
from connectx.notation import draw_board
from connectx.runtime.rules.board import Shape
from connectx.settings import BoardSettings
from connectx.system.jobs import jobs_on
from connectx.system.shell import command_line


def main(arguments: list[str]) -> None:
    parser = Parser("grade", clustered=True)
    parser.add_argument("agent", help=AGENT_HELP)
    parser.add_argument("--positions", type=Path, metavar="FILE", help="default: the built-in set")
    parser.add_argument(
        "--limit", type=at_least(1), metavar="N", help="use only the first N positions"
    )
    parser.add_argument(
        "--mistakes", type=at_least(0), default=3, metavar="N", help="to draw (default 3)"
    )
    parser.add_argument(
        "--seed", type=at_least(0), default=0, metavar="N", help="for the agent's choices"
    )
    parser.add_settings(BoardSettings)
    add_agent_flags(parser)
    flags = parser.parse_args(arguments)
    shape = settings_from(BoardSettings, flags).shape

    player = player_from(flags.agent, flags)
    with jobs_on(flags.cluster):
        exam = load_exam(flags.positions, shape, flags.limit)
        report = grade_player(player, exam, flags.seed, flags.mistakes)
    if flags.json:
        print_json(report)
        return
    print_rates(report)
    for mistake in report["worst_mistakes"]:
        print_mistake(mistake, shape)


def print_rates(report: dict[str, Any]) -> None:
    rows = report["phases"] | {"all": report}
    rows |= {f"all, by {label}": report[key] for key, label in BASELINES.items() if report[key]}
    print_table(
        ["Phase", "Positions", "Good", "Perfect", "Choice matters", "Good there"],
        (
            [
                name,
                row["positions"],
                percent(row["good_moves"]),
                percent(row["perfect_moves"]),
                row["choice_matters"],
                percent(row["good_when_it_matters"]),
            ]
            for name, row in rows.items()
        ),
    )
    print("\nA good move keeps the win, draw or loss. A perfect one keeps the distance to it too.")
    if report["forfeits"]:
        validate = command_line("connectx", "validate", report["agent"])
        print(f"{report['forfeits']} forfeit(s) count as mistakes; `{validate}` says why.")


def print_mistake(mistake: dict[str, Any], shape: Shape) -> None:
    board = mistake["board"]
    mover = "X" if board.count(1) == board.count(2) else "O"
    change = f"a {value_word(mistake['score_before'])} into a {value_word(mistake['score_after'])}"
    right = ", ".join(str(action + 1) for action in mistake["good_actions"])
    column = mistake["action"] + 1
    print(f"\n{mover} played column {column} (from 1), turning {change}. Right: {right}.")
    print(textwrap.indent(draw_board(board, shape), "  "))
