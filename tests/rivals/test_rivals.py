import itertools
import random

import numpy as np
import pytest

from connectx.builders.quickest_book import build_quickest_book
from connectx.errors import ConnectXError
from connectx.matches.gauntlet import HELD_OUT_RIVALS
from connectx.matches.players import RivalPlayer
from connectx.rivals.alphabeta import alphabeta_moves
from connectx.rivals.books import any_good_move, quickest_good_move, stored_quickest_wins
from connectx.rivals.rival import Rival
from connectx.rivals.uct import uct_move
from connectx.runtime.rules.board import LADDER
from connectx.runtime.rules.position import Position
from connectx.system.formats import read_arrays
from connectx.training.data.partners import SEARCHERS, SPARRING_NETWORKS
from support.bitbully_peer import peer_scores
from tests.helpers import random_position, sign

WINDOWS = [
    [(row + down * step) * 7 + column + right * step for step in range(4)]
    for row, column in np.ndindex(6, 7)
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
    if row + 3 * down < 6 and 0 <= column + 3 * right < 7
]


def open_positions(plies):
    """With a choice of safe moves, and no win in one. Gives each one's scores too."""
    for seed in itertools.count():
        position, moves = random_position(LADDER, plies, seed)
        if position.ply == plies and position.safe_moves()[1:] and not position.winning_moves():
            yield position, peer_scores(moves)


def best_of(scores, key=lambda score: score):
    return sorted(m for m in scores if key(scores[m]) == key(max(scores.values())))


def plain_negamax(position, depth):
    if not position.safe_moves():
        return position.ply - 10_000
    if depth:
        return max(-plain_negamax(position.play(m), depth - 1) for m in position.safe_moves())
    board, total = position.to_board(), 0
    for mark, side in ((position.mark, 1), (3 - position.mark, -1)):
        windows = ([board[cell] for cell in window] for window in WINDOWS)
        counts = [cells.count(mark) for cells in windows if 3 - mark not in cells]
        total += side * (2 * counts.count(2) + 5 * counts.count(3) + 3 * board[3::7].count(mark))
    return total


def test_alphabeta_ties_the_same_moves_as_plain_negamax():
    for position, _ in itertools.islice(open_positions(15), 12):
        scores = {m: -plain_negamax(position.play(m), 2) for m in position.safe_moves()}
        assert alphabeta_moves(position, "lines", 3) == best_of(scores)


def test_both_engines_are_right_once_they_can_see_the_end():
    for position, scores in itertools.islice(open_positions(32), 20):
        assert alphabeta_moves(position, "threats", 12) == best_of(scores)
        assert uct_move(position, 20_000, seed=0) in best_of(scores, sign)


def test_books_pick_among_all_the_wins_or_only_the_quickest():
    rng, won = random.Random(0), ((p, s) for p, s in open_positions(14) if max(s.values()) > 0)
    for position, scores in itertools.islice(won, 10):
        assert {any_good_move(position, rng) for _ in range(50)} == {*best_of(scores, sign)}
        assert {quickest_good_move(position, rng) for _ in range(30)} == {*best_of(scores)}


def test_the_stored_quickest_wins_are_bitbullys():
    rng = random.Random(0)
    for _ in range(40):
        position, moves = Position(LADDER), []
        while position.ply < 8 and not position.winning_moves():
            if position.mark == 1:
                assert stored_quickest_wins(position) == best_of(peer_scores(moves))
            moves.append(rng.choice(stored_quickest_wins(position) or position.sensible_moves()))
            position = position.play(moves[-1])


def test_the_builder_stores_a_positions_quickest_wins(tmp_path):
    position, scores = next((p, s) for p, s in open_positions(20) if 0 < max(s.values()) < 6)
    build_quickest_book(tmp_path / "b.npz", position, plies=4)
    moves = read_arrays(tmp_path / "b.npz", 1)["moves"].tolist()
    stored = {child for key, child in moves if key == position.key}
    assert stored == {position.play(move).key for move in best_of(scores)}
    assert len(moves) > len(stored)


def test_a_name_says_what_a_rival_is():
    assert Rival.named("mcts500-quickbook8-exact20") == Rival("mcts", 500, 8, True, 20)
    assert Rival.named("strong-network") == Rival("strong")
    assert Rival.named("mcts") is Rival.named("my-network") is None
    with pytest.raises(ConnectXError, match="from 1 to 16"):
        Rival.named("alphabeta-lines99")


def test_no_engine_of_the_gauntlets_is_trained_against():
    trained = {(r.engine, r.effort) for rivals in SEARCHERS.values() for r in rivals}
    trained |= {(name, 0) for name in SPARRING_NETWORKS}
    assert trained.isdisjoint((r.engine, r.effort) for r in map(Rival.named, HELD_OUT_RIVALS))


def test_a_patching_rival_never_repeats_a_mistake():
    player, mended = RivalPlayer("", Rival("weak"), patches={}), 0
    with player.seated(0) as choose:
        for position, scores in itertools.islice(open_positions(16), 100):
            first, second = choose([position, position])
            assert second in best_of(scores, sign)
            mended += first != second
    assert mended > 2
