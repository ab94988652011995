"""The transposition table: bounds on the scores of positions already searched.

A key's high bits are its tag. Its low bits, plus a number scrambled from the tag, pick its bucket.
So the bucket and the tag give back the key, and a match is never a collision. That holds for a
region of any size, which lets the main one grow with the work, and spares a short search the
paging in of a large table.

A bucket holds two entries, the costliest and the latest. An entry is as wide as a bitboard:

    | tag | work | floor | ceiling |

Each bound is stored as its distance from "no bound", so the empty entry, 0, claims nothing.

End games are most of the nodes, and cheaper to solve again than to fetch from main memory. Each
thread has a region of its own for them, small enough to stay in its processor's cache.
"""

from typing import NamedTuple

from connectx.runtime.instructions import as_word, bit_length, prefetch, remainder
from connectx.runtime.jit import Buffer, kernel
from connectx.runtime.rules.board import Shape, canonical_key, position_key
from connectx.runtime.solver.node import NO, OPEN, YES, Node, horizon

MAIN_BITS, ENDGAME_BITS = 22, 14  # of a bucket's number: at most 64 MB of words, and 256 KB
MAIN_ENTRIES, ENDGAME_ENTRIES = 2 << MAIN_BITS, 2 << ENDGAME_BITS
LEAST_MAIN_BITS = 16
NODES_A_BUCKET = 2  # the main region doubles when it has served more
SCRAMBLER = 82_951_103  # a prime with no pattern in its bits
ENDGAME_PLIES = 16  # from the horizon
WORK_BITS = 6
MIRROR_PLIES = 20  # later on, mirror images meet too rarely to repay the flip


class Regions(NamedTuple):
    main: Buffer[int]
    endgames: Buffer[int]
    main_bits: int  # how much of `main` is in use


def main_bits_after(shape: Shape, nodes: int) -> int:
    wanted = (nodes // NODES_A_BUCKET).bit_length()
    return min(max(wanted, LEAST_MAIN_BITS, untagged_bits(shape)), MAIN_BITS)


@kernel
def untagged_bits(shape: Shape) -> int:
    """Those of a key that only its bucket records. The fullest words have room for short tags."""
    return max(WORK_BITS + 2 * shape.score_bits - shape.spare_bits, ENDGAME_BITS)


@kernel
def table_key(shape: Shape, mine: int, theirs: int, ply: int) -> int:
    return canonical_key(shape, mine, theirs) if ply < MIRROR_PLIES else position_key(mine, theirs)


@kernel
def is_endgame(shape: Shape, ply: int, target: int) -> bool:
    return untagged_bits(shape) == ENDGAME_BITS and horizon(shape, ply, target) <= ENDGAME_PLIES


@kernel
def locate(
    shape: Shape, table: Regions, mine: int, theirs: int, ply: int, target: int
) -> tuple[Buffer[int], int, int]:
    """The position's region, its bucket's first entry, and its tag."""
    key = table_key(shape, mine, theirs, ply)
    tag = key >> untagged_bits(shape)
    bucket = as_word(key) ^ remainder(tag << untagged_bits(shape), SCRAMBLER)
    if is_endgame(shape, ply, target):
        return table.endgames, 2 * (bucket & ((1 << ENDGAME_BITS) - 1)), tag
    return table.main, 2 * (bucket & ((1 << table.main_bits) - 1)), tag


@kernel
def prefetch_bucket(
    shape: Shape, table: Regions, mine: int, theirs: int, ply: int, target: int
) -> None:
    if not is_endgame(shape, ply, target):
        region, bucket, _ = locate(shape, table, mine, theirs, ply, target)
        prefetch(region, bucket)


@kernel
def bounds_in(shape: Shape, costliest: int, latest: int, tag: int) -> tuple[int, int]:
    """The floor and the ceiling that a bucket has for a tag."""
    tag_shift, score_mask = WORK_BITS + 2 * shape.score_bits, (1 << shape.score_bits) - 1
    entry = as_word(latest) if latest >> tag_shift == tag else 0
    entry = as_word(costliest) if costliest >> tag_shift == tag else entry
    floor = ((entry >> shape.score_bits) & score_mask) - shape.cells
    return floor, shape.cells - (entry & score_mask)


@kernel
def probe_table(shape: Shape, table: Regions, mine: int, theirs: int, ply: int, target: int) -> int:
    region, bucket, tag = locate(shape, table, mine, theirs, ply, target)
    floor, ceiling = bounds_in(shape, region[bucket], region[bucket + 1], tag)
    return NO if ceiling < target else YES if floor >= target else OPEN


@kernel
def store_answer(shape: Shape, table: Regions, node: Node, answer: int, nodes: int) -> None:
    region, bucket, tag = locate(shape, table, node.mine, node.theirs, node.ply, node.target)
    costliest = region[bucket]
    floor, ceiling = bounds_in(shape, costliest, region[bucket + 1], tag)
    floor, ceiling = (node.target, ceiling) if answer == YES else (floor, node.target - 1)
    work, work_shift = bit_length(nodes), 2 * shape.score_bits
    bounds = ((floor + shape.cells) << shape.score_bits) | (shape.cells - ceiling)
    entry = (((tag << WORK_BITS) | work) << work_shift) | bounds
    costliest_work = (as_word(costliest) >> work_shift) & ((1 << WORK_BITS) - 1)
    if costliest >> (work_shift + WORK_BITS) == tag:
        region[bucket] = entry
    elif is_endgame(shape, node.ply, node.target) or work >= costliest_work:  # small ones turn over
        region[bucket], region[bucket + 1] = entry, costliest
    else:
        region[bucket + 1] = entry
