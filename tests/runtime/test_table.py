import itertools
from collections import defaultdict

import pytest

from connectx.runtime.rules.board import DOUBLE_WORD_BITS, LADDER, WORD_BITS, board_shape
from connectx.runtime.solver.node import NO, OPEN, YES, Node
from connectx.runtime.solver.table import (
    ENDGAME_BITS,
    MAIN_BITS,
    MIRROR_PLIES,
    Regions,
    locate,
    main_bits_after,
    probe_table,
    store_answer,
)

COMPILED_SHAPES = [
    shape
    for rows in range(1, 33)
    for columns in range(1, 33)
    if (shape := board_shape(rows, columns, 4)).compiles
]
MIDDLE_GAME, END_GAME = MIRROR_PLIES, 30  # plies, at which a key is just `theirs`


def new_table(main_bits=ENDGAME_BITS):
    return Regions(defaultdict(int), defaultdict(int), main_bits)


def store(table, key, target, answer, ply=MIDDLE_GAME, nodes=1, shape=LADDER):
    node = Node()
    node.theirs, node.ply, node.target = key, ply, target
    store_answer(shape, table, node, answer, nodes)


def probe(table, key, target, ply=MIDDLE_GAME, shape=LADDER):
    return probe_table(shape, table, 0, key, ply, target)


def keys_of_one_bucket(table, count):
    keys = (key for key in itertools.count() if locate(LADDER, table, 0, key, 20, 1)[1] == 10)
    return list(itertools.islice(keys, count))


def test_the_widest_entries_fill_their_words_exactly_and_read_back():
    widths = {True: set(), False: set()}
    for shape, ply in itertools.product(COMPILED_SHAPES, (MIDDLE_GAME, 99)):
        table, key, best = new_table(MAIN_BITS), (1 << shape.bits) - 1, (shape.cells + 1) // 2
        store(table, key, best, YES, ply, 2**63 - 1, shape)
        store(table, key, 1 - best, NO, ply, 2**63 - 1, shape)
        assert probe(table, key, 1 - best, ply, shape) == NO
        widths[shape.fits_word] |= {e.bit_length() for r in table[:2] for e in r.values()}
    assert (max(widths[True]), max(widths[False])) == (WORD_BITS, DOUBLE_WORD_BITS)


@pytest.mark.parametrize("sizes", [(6, 7), (6, 9), (20, 6)])
def test_keys_that_share_a_tag_never_share_a_bucket(sizes):
    shape = board_shape(*sizes)
    table, last = new_table(main_bits_after(shape, 0)), (1 << shape.bits) - 1
    keys = [last ^ 1 << bit for bit in range(shape.bits)] + list(range(last - 40_000, last))
    for ply in (MIDDLE_GAME, shape.cells):
        assert len({locate(shape, table, 0, key, ply, 1)[1:] for key in keys}) == len(set(keys))


def test_answers_bound_the_score_from_both_sides():
    table = new_table()
    store(table, 99, -1, YES)
    store(table, 99, 2, NO)
    assert [probe(table, 99, target) for target in range(-2, 4)] == [YES, YES, OPEN, OPEN, NO, NO]


@pytest.mark.parametrize(
    ("ply", "works", "kept"),
    [
        (MIDDLE_GAME, [1000, 1, 2], [0, 2]),  # the costliest, and the latest
        (MIDDLE_GAME, [1, 10, 1000], [1, 2]),
        (MIDDLE_GAME, [10, 1000, 1], [1, 2]),
        (END_GAME, [1000, 1, 2], [1, 2]),  # only the latest two
    ],
)
def test_a_full_bucket_keeps_the_right_two(ply, works, kept):
    table = new_table()
    keys = keys_of_one_bucket(table, len(works))
    for key, work in zip(keys, works, strict=True):
        store(table, key, 1, YES, ply, work)
    assert [n for n, key in enumerate(keys) if probe(table, key, 1, ply) == YES] == kept


def test_a_position_stored_again_takes_no_second_place():
    table = new_table()
    first, second = keys_of_one_bucket(table, 2)
    for key, target, work in ((first, 0, 1), (second, 1, 99), (second, 2, 99)):
        store(table, key, target, YES, nodes=work)
    assert [probe(table, first, 0), probe(table, second, 2)] == [YES, YES]
