from collections import defaultdict

import pytest

from connectx.runtime.rules.board import LADDER, WORD_BITS, board_shape
from connectx.runtime.solver.node import Node
from connectx.runtime.solver.table import ENDGAME_BUCKETS, MAIN_BUCKETS, probe_table, store_bounds

COMPILED_SHAPES = [
    shape
    for rows in range(1, 33)
    for columns in range(1, 33)
    if (shape := board_shape(rows, columns, 4)).fits_word
]


def node_with(**fields):
    node = Node()
    vars(node).update(fields)
    return node


def bounds_found(table, key, ply=0, shape=LADDER):
    node = node_with(key=key, ply=ply, floor=-shape.cells, ceiling=shape.cells)
    probe_table(shape, table, node)
    return node.floor, node.ceiling


def test_the_widest_entry_fills_a_word_exactly_and_reads_back():
    widths = []
    for shape in COMPILED_SHAPES:
        for ply in (0, shape.cells):  # in the main region, and in the end games'
            table, key, best = defaultdict(int), (1 << shape.bits) - 1, (shape.cells + 1) // 2
            node = node_with(key=key, ply=ply, floor=best, ceiling=-best, work=2**63 - 1)
            store_bounds(shape, table, node)
            assert bounds_found(table, key, ply, shape) == (best, -best)
            widths.append(max(table.values()).bit_length())
    assert max(widths) == WORD_BITS


@pytest.mark.parametrize(
    ("ply", "buckets", "works", "kept"),
    [
        (0, MAIN_BUCKETS, [1000, 1, 2], [0, 2]),  # the costliest, and the latest
        (0, MAIN_BUCKETS, [1, 10, 1000], [1, 2]),
        (0, MAIN_BUCKETS, [10, 1000, 1], [1, 2]),
        (30, ENDGAME_BUCKETS, [1000, 1, 2], [1, 2]),  # only the latest two
    ],
)
def test_a_full_bucket_keeps_the_right_two(ply, buckets, works, kept):
    table, keys = defaultdict(int), [5 + (n + 1) * buckets for n in range(len(works))]
    for number, (key, work) in enumerate(zip(keys, works, strict=True)):
        store_bounds(LADDER, table, node_with(key=key, ply=ply, floor=number, ceiling=9, work=work))
    expected = [(n, 9) if n in kept else (-42, 42) for n in range(len(keys))]
    assert [bounds_found(table, key, ply) for key in keys] == expected


def test_a_position_stored_again_takes_no_second_place():
    table = defaultdict(int)
    for key, floor, work in ((7 + MAIN_BUCKETS, 0, 1), (7 + 2 * MAIN_BUCKETS, 1, 99)):
        store_bounds(LADDER, table, node_with(key=key, floor=floor, ceiling=9, work=work))
    store_bounds(LADDER, table, node_with(key=key, floor=2, ceiling=9, work=99))
    assert [bounds_found(table, 7 + n * MAIN_BUCKETS)[0] for n in (1, 2)] == [0, 2]
