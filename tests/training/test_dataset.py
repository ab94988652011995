import numpy as np
import pytest

import connectx
from connectx.analysis.exam import built_in_exam
from connectx.notation import position_from_board
from connectx.runtime.rules.board import LADDER, board_shape
from tests.helpers import minimax_scores, sign


@pytest.fixture(scope="module")
def labelled():
    return connectx.labels(2400, seed=1)


def positions_in(labelled, shape=LADDER):
    return [position_from_board(board.ravel().tolist(), shape) for board in labelled.boards]


def assert_minimax_agrees(labelled, shape, most_empty_cells):
    rows = zip(positions_in(labelled, shape), *labelled[1:], strict=True)
    late = [row for row in rows if row[0].empty_cells <= most_empty_cells]
    assert len(late) > 20
    for position, mark, value, move_values in late:
        values = {move: sign(score) for move, score in minimax_scores(position).items()}
        expected = [values.get(column, np.nan) for column in range(shape.columns)]
        np.testing.assert_array_equal(move_values, expected)
        assert (mark, value) == (position.mark, max(values.values()))


def test_labels_span_the_game_and_agree_with_minimax(labelled):
    assert [array.shape for array in labelled] == [(2400, 6, 7), (2400,), (2400,), (2400, 7)]
    assert set(np.count_nonzero(labelled.boards, axis=(1, 2))) >= set(range(2, 40))
    assert_minimax_agrees(labelled, LADDER, 8)
    assert labelled._repr_html_().count("<svg") == 3


def test_no_position_repeats_or_gives_away_the_exam(labelled):
    def keys_near(positions):
        return {each.key for p in positions for each in [p, *map(p.play, p.legal_moves())]}

    positions = positions_in(labelled)
    assert len({position.key for position in positions}) == len(positions)
    assert keys_near(positions).isdisjoint(keys_near(built_in_exam().positions.positions()))


def test_the_command_saves_what_the_call_gives_for_that_seed(cli, refusal, labelled):
    assert cli("labels", 50, "--seed", 1, "--out", "some labels.npz")[0] == 0
    with np.load("some labels.npz") as saved:
        for name, array in labelled._asdict().items():
            np.testing.assert_array_equal(saved[name], array[:50])
    assert not np.array_equal(connectx.labels(50, seed=2).boards, labelled.boards[:50])
    assert "must name a .npz file" in refusal("labels", "--out", "model.keras")
    assert "from 1 to 20,000,000" in refusal("labels", 0)


def test_a_small_board_is_labelled_until_it_has_no_more(monkeypatch):
    sizes = {"rows": 4, "columns": 4, "inarow": 3}
    assert_minimax_agrees(connectx.labels(100, **sizes), board_shape(4, 4, 3), 11)
    monkeypatch.setattr("connectx.training.data.dataset.GAMES_A_JOB_OFF_LADDER", 1)
    monkeypatch.setattr("connectx.training.data.dataset.BARREN_JOBS", 2)
    with pytest.raises(connectx.ConnectXError, match="gave only"):
        connectx.labels(10_000, **sizes)
