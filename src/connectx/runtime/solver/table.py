"""The transposition table: bounds on the scores of positions already searched.

A key's remainder by a prime picks its bucket, and the quotient is kept as a tag, so a match is
never a collision. A bucket holds two entries, the costliest and the latest. An entry is one word:

    | tag | work | floor | ceiling |

Each bound is stored as its distance from "no bound", so the empty entry, 0, claims nothing.

End games are most of the nodes, and cheaper to solve again than to fetch from main memory. They
have a region of their own, small enough to stay in the processor's cache.
"""

from connectx.runtime.jit import Buffer, bit_length, kernel, prefetch
from connectx.runtime.rules.board import Shape, canonical_key, position_key
from connectx.runtime.solver.node import Node, horizon

MAIN_BUCKETS = 4_194_319  # 64 MB
ENDGAME_BUCKETS = 16_411  # 256 KB
TABLE_ENTRIES = 2 * (MAIN_BUCKETS + ENDGAME_BUCKETS)
ENDGAME_PLIES = 16  # from the horizon
ENDGAME_KEY_BITS = 57  # a longer key would leave too long a tag in the small region
WORK_BITS = 6
MIRROR_PLIES = 20  # later on, mirror images meet too rarely to repay the flip

TranspositionTable = Buffer[int]


@kernel
def table_key(shape: Shape, node: Node) -> int:
    if node.ply < MIRROR_PLIES:
        return canonical_key(shape, node.mine, node.theirs)
    return position_key(node.mine, node.theirs)


@kernel
def is_endgame(shape: Shape, node: Node) -> bool:
    return horizon(shape, node) <= ENDGAME_PLIES and shape.bits <= ENDGAME_KEY_BITS


@kernel
def bucket_and_tag(shape: Shape, node: Node) -> tuple[int, int]:
    if is_endgame(shape, node):
        return 2 * (MAIN_BUCKETS + node.key % ENDGAME_BUCKETS), node.key // ENDGAME_BUCKETS
    return 2 * (node.key % MAIN_BUCKETS), node.key // MAIN_BUCKETS


@kernel
def prefetch_bucket(shape: Shape, table: TranspositionTable, node: Node) -> None:
    prefetch(table, bucket_and_tag(shape, node)[0])


@kernel
def probe_table(shape: Shape, table: TranspositionTable, node: Node) -> None:
    """Tighten the node's bounds with what the table knows."""
    bucket, tag = bucket_and_tag(shape, node)
    tag_shift = WORK_BITS + 2 * shape.score_bits
    costliest, latest = table[bucket], table[bucket + 1]
    entry = latest if latest >> tag_shift == tag else 0
    entry = costliest if costliest >> tag_shift == tag else entry
    score_mask = (1 << shape.score_bits) - 1
    node.floor = max(node.floor, ((entry >> shape.score_bits) & score_mask) - shape.cells)
    node.ceiling = min(node.ceiling, shape.cells - (entry & score_mask))


@kernel
def store_bounds(shape: Shape, table: TranspositionTable, node: Node) -> None:
    bucket, tag = bucket_and_tag(shape, node)
    work, work_shift = bit_length(node.work), 2 * shape.score_bits
    bounds = ((node.floor + shape.cells) << shape.score_bits) | (shape.cells - node.ceiling)
    entry = (((tag << WORK_BITS) | work) << work_shift) | bounds
    costliest = table[bucket]
    costliest_work = (costliest >> work_shift) & ((1 << WORK_BITS) - 1)
    if costliest >> (work_shift + WORK_BITS) == tag:
        table[bucket] = entry
    elif work >= costliest_work or is_endgame(shape, node):  # small buckets must turn over
        table[bucket], table[bucket + 1] = entry, costliest
    else:
        table[bucket + 1] = entry
