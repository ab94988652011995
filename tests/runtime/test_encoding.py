import numpy as np
import pytest

from connectx.runtime.network.encoding import LAYOUTS, encode, line_matrix
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER
from tests.helpers import after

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
