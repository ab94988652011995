"""Two classic fallible players, compiled so that thousands of games are affordable."""

import numba
import numpy as np

from connectx.runtime.jit import compile_entry, count_bits
from connectx.runtime.rules.board import LADDER, column_cells, safe_cells, threat_cells

compile_entry(lambda: None)  # lets numba call the rules
CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)
WON = 10_000
UCT_EXPLORATION = 1.4


@numba.njit
def safe(mine, theirs):
    return safe_cells(LADDER, mine | theirs, threat_cells(LADDER, theirs, mine | theirs))


@numba.njit
def promise(own, stones, my_rows):
    threats = threat_cells(LADDER, own, stones)
    centre = 3 * count_bits(own & column_cells(LADDER, 3))
    centre += count_bits(own & (column_cells(LADDER, 2) | column_cells(LADDER, 4)))
    return 6 * count_bits(threats) + 10 * count_bits(threats & my_rows) + centre


@numba.njit
def alpha_beta(mine, theirs, depth, alpha, beta):
    """Judges by threats, their parity and the centre. The mover has no win in one."""
    stones, moves = mine | theirs, safe(mine, theirs)
    if not moves:
        return 0 if stones == LADDER.everywhere else count_bits(stones) - WON
    if depth == 0:
        my_rows = LADDER.top_rows if count_bits(stones) % 2 else ~LADDER.top_rows
        return promise(mine, stones, my_rows) - promise(theirs, stones, ~my_rows)
    for column in CENTRE_FIRST:
        move = moves & column_cells(LADDER, column)
        if move:
            alpha = max(alpha, -alpha_beta(theirs, mine | move, depth - 1, -beta, -alpha))
            if alpha >= beta:
                break
    return alpha


@numba.njit
def random_cell(cells):
    for _ in range(np.random.randint(count_bits(cells))):
        cells &= cells - 1
    return cells & -cells


@numba.njit
def playout(mine, theirs):
    """Random safe moves to the end. The result is for the mover."""
    sign, moves = 1, safe(mine, theirs)
    while moves:
        mine, theirs, sign = theirs, mine | random_cell(moves), -sign
        moves = safe(mine, theirs)
    return 0 if mine | theirs == LADDER.everywhere else -sign


@numba.njit
def monte_carlo(mine, theirs, simulations, seed):
    """Plain UCT. Gives each column's visits."""
    np.random.seed(seed)
    children = np.zeros((simulations + 1, LADDER.columns), np.int64)
    visits, totals = np.zeros(simulations + 1), np.zeros(simulations + 1)
    for fresh in range(1, simulations + 1):
        path, own, other = [0], mine, theirs
        while path[-1] != fresh and safe(own, other):
            moves = safe(own, other)
            column = uct_column(moves, children[path[-1]], visits, totals, visits[path[-1]])
            children[path[-1], column] = children[path[-1], column] or fresh
            path.append(children[path[-1], column])
            move = moves & column_cells(LADDER, column)
            own, other = other, own | move
        result = playout(own, other)
        for node in path[::-1]:
            result = -result
            visits[node] += 1
            totals[node] += result
    return np.where(children[0] > 0, visits[children[0]], 0)


@numba.njit
def uct_column(moves, children, visits, totals, parent_visits):
    best, best_bound = 0, -np.inf
    for column in CENTRE_FIRST:
        child = children[column]
        if moves & column_cells(LADDER, column):
            if not child:
                return column
            doubt = np.sqrt(np.log(parent_visits) / visits[child])
            bound = totals[child] / visits[child] + UCT_EXPLORATION * doubt
            if bound > best_bound:
                best, best_bound = column, bound
    return best
