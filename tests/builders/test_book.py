import json

import numpy as np
import pytest

from connectx import assets
from connectx.builders.book import build_book, check_book
from connectx.errors import ConnectXError
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.solver.book import Book
from support.bitbully_peer import peer_scores
from tests.helpers import random_position, sign


def test_the_shipped_book_reproduces_tromps_table(cli):
    report = json.loads(cli("book", "--samples", 10, "--json")[1])
    assert report["unforced_8_ply"] == {"wins": 44_473, "losses": 16_635, "draws": 6_449}


def test_the_shipped_book_agrees_with_bitbully():
    for seed in range(300):
        position, moves = random_position(LADDER, seed % 9, seed)
        assert assets.shipped_book().value(position) == sign(max(peer_scores(moves).values()))


def test_the_check_notices_one_wrong_value():
    book = assets.shipped_book()
    values = book.values.copy()
    values[0] = 0
    with pytest.raises(ConnectXError, match="disagrees"):
        check_book(Book(book.keys, values), samples=0)


def test_a_build_resumes_from_its_finished_chunks(tmp_path):
    shape = board_shape(4, 6, 4)
    whole = build_book(tmp_path, shape, plies=5)
    assert whole.values[0] == -1  # published: the second player wins 6x4
    lost, *kept = sorted(tmp_path.glob("chunk-*"))
    written = [path.stat().st_mtime_ns for path in kept]
    lost.unlink()
    assert np.array_equal(build_book(tmp_path, shape, plies=5).values, whole.values)
    assert kept
    assert [path.stat().st_mtime_ns for path in kept] == written
