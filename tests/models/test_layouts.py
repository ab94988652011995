import pytest

from connectx.errors import ConnectXError
from connectx.models.layouts import checked_layout, fit_layout
from connectx.runtime.rules.board import board_shape


@pytest.mark.parametrize(
    ("input_shape", "columns", "layout", "is_last"),
    [
        ([6, 7, 6], 7, "tactical", True),
        ([6, 6, 7], 7, "tactical", False),
        ([6, 7, 6], 7, "tactical,by-column", False),
        ([6, 6, 6], 6, "tactical", True),
        ([6, 6, 6], 6, "tactical,channels-first", False),
        ([84], 7, "planes", False),
        ([84], 7, "planes,channels-last", True),
        ([7, 6, 2], 7, "planes", True),
        ([1, 6, 7, 1], 7, "raw", False),
    ],
)
def test_the_inputs_shape_tells_where_its_channels_are(input_shape, columns, layout, is_last):
    assert fit_layout(input_shape, board_shape(6, columns, 4), layout)["channels_last"] == is_last


def test_a_layout_has_one_spelling():
    assert checked_layout("mine + theirs, by-column,bottom-first") == (
        "mine+theirs,bottom-first,by-column"
    )


@pytest.mark.parametrize("text", ["", "raw,upside-down", "raw-mark+turn", "mine+", "by-column", 3])
def test_a_misspelled_layout_is_refused(text):
    with pytest.raises(ConnectXError, match="must be one of"):
        checked_layout(text)
