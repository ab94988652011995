import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectx.runtime.network.encoding import LAYOUTS, encode, planes_of
from connectx.runtime.network.lines import halves, line_matrix, line_twins
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from tests.helpers import after, random_position, shapes

DEFINITIONS = {
    "raw": lambda board, mark: [board],
    "raw-mark": lambda board, mark: [[*board, mark]],
    "relative": lambda board, mark: [(board == mark) + 2 * (board == 3 - mark)],
    "signed": lambda board, mark: [1 * (board == mark) - (board == 3 - mark)],
    "signed-seats": lambda board, mark: [1 * (board == 1) - (board == 2)],
    "planes": lambda board, mark: [board == mark, board == 3 - mark],
    "planes-empty": lambda board, mark: [board == mark, board == 3 - mark, board == 0],
    "planes-turn": lambda board, mark: [board == mark, board == 3 - mark, [mark == 1] * 42],
    "one-hot": lambda board, mark: [board == 0, board == 1, board == 2],
}


@pytest.mark.parametrize("layout", DEFINITIONS)
@pytest.mark.parametrize("moves", ["4453", "44531"])
def test_layouts_match_their_plain_definitions(layout, moves):
    position = after(moves)
    planes = LAYOUTS[layout](Batch.of([position]))
    assert planes.dtype == np.float32
    assert np.array_equal(
        planes[..., 0], DEFINITIONS[layout](np.array(position.to_board()), position.mark)
    )


PLANE_DEFINITIONS = {
    "theirs+empty+mine": lambda board, mark: [board == 3 - mark, board == 0, board == mark],
    "first+second+ones": lambda board, mark: [board == 1, board == 2, [1] * 42],
    "turn+second-turn": lambda board, mark: [[mark == 1] * 42, [mark == 2] * 42],
    "raw+mark+signed-turn": lambda board, mark: [board, [mark] * 42, [3 - 2 * mark] * 42],
    "playable": lambda board, mark: [(board == 0) & (np.append(board[7:], [1] * 7) != 0)],
    "signed,swapped": lambda board, mark: [1 * (board == 3 - mark) - (board == mark)],
    "raw,swapped": lambda board, mark: [(3 - board) % 3],
}
ORDERS = {
    "": lambda grid: grid,
    ",bottom-first": np.flipud,
    ",by-column": np.transpose,
    ",bottom-first,by-column": lambda grid: np.rot90(grid, -1),
}


@pytest.mark.parametrize("layout", DEFINITIONS | PLANE_DEFINITIONS)
@pytest.mark.parametrize("order", ORDERS)
def test_any_planes_come_in_any_order_of_cells(layout, order):
    positions = [after("4453"), after("44531")]
    planes = planes_of(Batch.of(positions), layout + order)
    assert planes.dtype == np.float32
    for found, position in zip(planes.transpose(2, 0, 1), positions, strict=True):
        define = (DEFINITIONS | PLANE_DEFINITIONS)[layout]
        plain = np.array(define(np.array(position.to_board()), position.mark))
        expected = [[*ORDERS[order](row[:42].reshape(6, 7)).flat, *row[42:]] for row in plain]
        assert np.array_equal(found, expected)


def test_the_order_of_cells_leaves_the_lines_alone():
    batch = Batch.of([after("44531")])
    plain, turned = (planes_of(batch, f"tactical-lines{end}") for end in ("", ",bottom-first"))
    assert np.array_equal(turned[0, :252].flat, planes_of(batch, "tactical,bottom-first").flat)
    assert np.array_equal(turned[0, 252:], plain[0, 252:])


def test_channels_go_first_or_last():
    batch = Batch.of([after("12")])
    first, last = (
        encode(batch, "planes", [2, 6, 7], False),
        encode(batch, "planes", [6, 7, 2], True),
    )
    assert np.argwhere(first[0]).tolist() == [[0, 5, 0], [1, 5, 1]]
    assert np.argwhere(last[0]).tolist() == [[5, 0, 0], [5, 1, 1]]


def test_the_ladder_has_69_lines_and_13_cross_the_centre():
    lines = line_matrix(LADDER).T
    assert lines.sum(axis=0).tolist() == [4] * 69
    assert lines.sum(axis=1).reshape(6, 7)[2].tolist() == [5, 8, 11, 13, 11, 8, 5]


def mirror_halves(batch):
    return planes_of(batch, "mirror-lines").reshape(2, -1, len(batch))


@given(shapes(9), st.integers(0, 1000))
def test_a_mirror_image_swaps_the_halves_of_mirror_lines(shape, seed):
    batch = Batch.of([random_position(shape, shape.cells // part, seed)[0] for part in (1, 2, 3)])
    assert np.array_equal(mirror_halves(batch)[::-1], mirror_halves(batch.mirrored()))


def plain_prospects(position, mark):
    """[3, lines] for one seat, cell by cell."""
    board, lines = np.array(position.to_board()), line_matrix(LADDER).astype(bool)
    playable = (board == 0) & (np.append(board[7:], [1] * 7) != 0)
    threats = lines[lines @ (1 * (board == 3 - mark)) == 3].any(axis=0) & (board == 0)
    out_of_reach = np.append(threats[7:], [False] * 7)
    goes_to_second = (np.arange(42) // 7 % 2 == 0) & ~playable
    for cells in lines:
        stones, gaps = (board[cells] == mark).sum(), cells & (board == 0)
        is_open = stones + gaps.sum() == 4
        is_live = is_open and not out_of_reach[gaps].any()
        readiness = max(stones + playable[gaps].sum() - 2, 0) / 2 * (is_live and stones >= 2)
        is_promised = is_live and (goes_to_second[gaps] == (mark == 2)).all()
        yield is_open * (stones + 1) / 3, readiness, is_promised * (stones + 1) / 3


@given(st.integers(0, 40), st.integers(0, 1000))
def test_the_prospects_of_lines_match_their_plain_definitions(plies, seed):
    position = random_position(LADDER, plies, seed)[0]
    found = mirror_halves(Batch.of([position]))[:, 1 + 4 * 24 :, 0].reshape(2, 3, 2, -1)
    expected = np.array([list(plain_prospects(position, mark)) for mark in (1, 2)])
    by_half = expected[:, halves(line_twins(LADDER))].transpose(1, 3, 0, 2)
    assert found == pytest.approx(by_half)
