"""BitBully, the fastest solver on PyPI: the benchmarks' peer and the tests' oracle."""

import functools

import bitbully
from bitbully import bitbully_core


def peer_board(moves: list[int]) -> bitbully_core.BoardCore:
    board = bitbully_core.BoardCore()
    if not board.setBoard(moves):
        raise ValueError(f"BitBully refused {moves}")
    return board


def peer_value(engine: bitbully_core.BitBullyCore, board: bitbully_core.BoardCore) -> int:
    if engine.negamax(board, 0, 1, 0) > 0:
        return 1
    return 0 if engine.negamax(board, -1, 0, 0) >= 0 else -1


@functools.cache
def booked_peer() -> bitbully.BitBully:
    return bitbully.BitBully(opening_book="12-ply-dist")


def peer_scores(moves: list[int]) -> dict[int, int]:
    """Each legal move's exact score, for the side to move."""
    return booked_peer().score_all_moves(bitbully.Board(moves))
