import argparse
import math
from pathlib import Path

from connectx.analysis.position_files import Entry, read_positions
from connectx.analysis.solving import solve_position
from connectx.analysis.team import checked_threads
from connectx.cli.flags import Parser, at_least, settings_from
from connectx.cli.printing import print_blocks, print_json
from connectx.display import duration
from connectx.errors import ConnectXError
from connectx.notation import board_rows, position_from_moves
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
    parser.add_argument(
        "--threads",
        type=int,
        default=0,
        metavar="N",
        help="for a hard position (default: all cores)",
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
    threads = checked_threads(flags.threads)
    how = flags.exact, each_column, not flags.no_book, flags.time_limit, threads
    for entry in entries:
        try:
            solution = solve_position(entry.position, *how)
        except ConnectXError as error:
            raise ConnectXError(f"position {name_of(entry)!r}: {error}") from error
        if flags.json:
            board = {"board": entry.position.to_board()} if entry.moves is None else {}
            found = {k: v for k, v in vars(solution).items() if v is not None and k != "position"}
            print_json({"moves": entry.moves, **board, **found})
        elif flags.positions:
            columns = "".join(f" {word:>4}" for word in solution.column_words())
            print(
                f"{name_of(entry)}  {solution.verdict()}  {duration(solution.seconds)}{columns}",
                flush=True,
            )
        else:
            print_blocks(solution.blocks())


def name_of(entry: Entry) -> str:
    position = entry.position
    return (
        "/".join(board_rows(position.to_board(), position.shape))
        if entry.moves is None
        else entry.moves
    )
