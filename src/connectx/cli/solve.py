import argparse
import math
from dataclasses import asdict
from pathlib import Path

from connectx.analysis.position_files import Entry, read_positions
from connectx.analysis.solving import Solution, solve_position
from connectx.cli.flags import Parser, at_least, settings_from
from connectx.cli.printing import duration, print_json, print_table, value_word
from connectx.errors import ConnectXError
from connectx.notation import board_rows, draw_board, position_from_moves
from connectx.settings import BoardSettings


def main(arguments: list[str]) -> None:
    parser = Parser("solve")
    parser.add_argument(
        "moves", nargs="?", help="columns from 1, such as 4453 (default: the empty board)"
    )
    parser.add_argument(
        "--positions", type=Path, metavar="FILE", help="solve each position in a file"
    )
    parser.add_argument("--exact", action="store_true", help="also find the distance to the end")
    parser.add_argument("--no-book", action="store_true", help="search even where the book knows")
    parser.add_argument(
        "--each-column",
        action=argparse.BooleanOptionalAction,
        help="also solve every move (default: for MOVES, but not for a file)",
    )
    parser.add_argument(
        "--time-limit",
        type=at_least(0.001, float),
        default=math.inf,
        metavar="SECONDS",
        help="for each position",
    )
    parser.add_settings(BoardSettings)
    flags = parser.parse_args(arguments)
    shape = settings_from(BoardSettings, flags).shape

    if flags.positions and flags.moves is not None:
        parser.error("give MOVES or --positions, not both")
    if flags.positions:
        entries = read_positions(flags.positions, shape)
    else:
        entries = [Entry(position_from_moves(flags.moves or "", shape), flags.moves or "")]
    each_column = not flags.positions if flags.each_column is None else flags.each_column
    for entry in entries:
        try:
            solution = solve_position(
                entry.position, flags.exact, each_column, not flags.no_book, flags.time_limit
            )
        except ConnectXError as error:
            raise ConnectXError(f"position {name_of(entry)!r}: {error}") from error
        if flags.json:
            board = {"board": entry.position.to_board()} if entry.moves is None else {}
            found = {name: value for name, value in asdict(solution).items() if value is not None}
            print_json({"moves": entry.moves, **board, **found})
        elif flags.positions:
            columns = "".join(f" {word:>4}" for word in column_words(solution))
            print(
                f"{name_of(entry)}  {verdict(solution)}  {duration(solution.seconds)}{columns}",
                flush=True,
            )
        else:
            print_solution(entry, solution)


def name_of(entry: Entry) -> str:
    position = entry.position
    return (
        "/".join(board_rows(position.to_board(), position.shape))
        if entry.moves is None
        else entry.moves
    )


def verdict(solution: Solution) -> str:
    distance = f" in {solution.plies_to_end} plies (score {solution.score})"
    return value_word(solution.value) + ("" if solution.score is None else distance)


def column_words(solution: Solution) -> list[str]:
    describe = value_word if solution.score is None else str
    return ["full" if result is None else describe(result) for result in solution.columns or []]


def print_solution(entry: Entry, solution: Solution) -> None:
    position = entry.position
    print(draw_board(position.to_board(), position.shape))
    print(f"\n{' XO'[position.mark]} to move: {verdict(solution)} ({duration(solution.seconds)})")
    if words := column_words(solution):
        print()
        header = ["Column (from 1)", *(str(column + 1) for column in range(len(words)))]
        print_table(header, [["Value" if solution.score is None else "Score", *words]])
