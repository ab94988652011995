import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectx.analysis.exam import built_in_exam
from connectx.games.connectx import ConnectX
from connectx.games.rollouts import play_out
from connectx.runtime.mcts.search import SEARCH_ROOT, SearchTree
from connectx.runtime.network.network import Evaluation
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import board_shape
from connectx.training.data import gumbel
from connectx.training.data.gumbel import (
    CachedEvaluator,
    GumbelSearch,
    SearchResult,
    halving_schedule,
)
from connectx.training.data.selfplay import value_targets
from tests.helpers import minimax_scores, random_position, sign


def blind(batch):
    return Evaluation(np.zeros((len(batch), batch.shape.columns)), np.zeros(len(batch)))


def search_of(positions, evaluator, simulations):
    roots = Batch.of(positions)
    return GumbelSearch(roots, CachedEvaluator(evaluator, roots), simulations)


def test_the_cache_gives_each_position_its_own_opinion(network, monkeypatch):
    monkeypatch.setattr(gumbel, "CACHE_SLOTS", 97)
    positions, rng = built_in_exam().positions[:150], np.random.default_rng(0)
    cached, judged = (
        CachedEvaluator(network.evaluate, positions),
        network.evaluate(positions).values,
    )
    for picks in rng.integers(len(positions), size=(10, 100)):
        assert cached(positions[picks])[1] == pytest.approx(judged[picks], abs=1e-4)


@given(st.integers(1, 32), st.integers(1, 500))
def test_halving_spends_exactly_its_simulations(columns, simulations):
    contenders, turns = zip(*halving_schedule(columns, simulations), strict=True)
    assert sum(turns) == simulations
    assert list(contenders) == sorted(contenders, reverse=True)
    assert turns[0] >= contenders[0] == min(columns, simulations)


@pytest.mark.parametrize(("sizes", "plies"), [((4, 4, 3), 6), ((4, 4, 4), 9)])
def test_what_either_search_proves_is_true(sizes, plies):
    positions = [random_position(board_shape(*sizes), plies, seed)[0] for seed in range(30)]
    search = search_of(positions, blind, simulations=600)
    result = search.run(np.random.default_rng(0))
    proven = search.forest.proven[: len(positions)]
    assert proven.sum() >= 8  # a draw stays unproven once halving has dropped a move
    for position, is_proven, move, policy, guess in zip(positions, proven, *result, strict=True):
        scores = minimax_scores(position)
        value = sign(max(scores.values()))
        if is_proven:
            assert sign(scores[move]) == sign(scores[policy.argmax()]) == guess == value

        tree = SearchTree(position, position.legal_moves(), blind, nodes=4000)
        while not tree.forest.proven[SEARCH_ROOT]:
            tree.simulate()
        assert -tree.forest.q[SEARCH_ROOT] == value


def test_one_simulation_samples_from_the_policy():
    logits = np.log([0.1, 0.2, 0.3, 0.4])

    def evaluator(batch):
        return blind(batch)._replace(logits=np.tile(logits, (len(batch), 1)))

    roots = [random_position(board_shape(4, 4, 4), 0, 0)[0]] * 4000
    moves = search_of(roots, evaluator, simulations=1).run(np.random.default_rng(0)).moves
    assert np.bincount(moves) / len(moves) == pytest.approx(np.exp(logits), abs=0.03)


def test_value_targets_follow_the_game_only_through_the_searchs_own_moves():
    moves, guesses = (
        iter([0, 1, 0]),
        [0.2, -0.4, 0.6],
    )  # the first player wins with its second stone
    with ConnectX(board_shape(2, 2, 2)).start(1, None) as environment:
        turns = list(play_out(environment, lambda *_: np.array([next(moves)])))

    def targets(searched):
        results = [
            SearchResult([m], None, np.array([v])) for m, v in zip(searched, guesses, strict=True)
        ]
        return value_targets(turns, results)

    last = 0.7 * 1 + 0.3 * 0.6
    middle = 0.7 * -last + 0.3 * -0.4
    assert targets([0, 1, 0]) == pytest.approx([0.7 * -middle + 0.3 * 0.2, middle, last])
    assert targets([0, 0, 0]) == pytest.approx([0.7 * 0.4 + 0.3 * 0.2, -0.4, last])
