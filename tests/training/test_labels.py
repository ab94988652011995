import numpy as np

from connectx import assets
from connectx.games.connectx import ConnectX
from connectx.models.store import read_network
from connectx.oracle import shared_solver
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.rules.position import Position
from connectx.training.data.labels import Label, label_games, label_records, play_games
from connectx.training.data.ring_buffer import RingBuffer
from connectx.training.learners.distill import UNKNOWN, DistillSettings, training_batch
from connectx.training.learners.trainable import new_agent_network
from tests.helpers import after, minimax_scores, sign


def test_labels_span_the_game_and_agree_with_minimax(network):
    labels = label_games(network, 24, [0])
    plies = Batch(LADDER, labels.played["mine"], labels.played["theirs"]).plies
    assert plies.min() <= 3
    assert (plies >= 32).sum() >= 5
    for mine, theirs, floor, ceiling, good_moves in labels.played[plies >= 32].tolist():
        values = {m: sign(s) for m, s in minimax_scores(Position(LADDER, mine, theirs)).items()}
        assert floor == ceiling == max(values.values())
        assert good_moves == sum(1 << move for move, value in values.items() if value == floor)


def test_mistakes_are_the_children_of_positions_that_the_network_gets_wrong():
    network = read_network(assets.RIVALS / "weak")
    labels = label_games(network, 40, [2])
    positions = Batch.of_records(LADDER, labels.played)
    choices = network.move_scores(positions).argmax(axis=1)
    wrong = positions[labels.played["good_moves"] >> choices & 1 == 0]
    children = wrong.children()[wrong.legal_moves()]
    assert 0 < len(wrong) < len(positions) / 4
    kept = Batch.of_records(LADDER, labels.mistakes)
    assert set(kept.keys) == set(children[~children.is_over].keys)


def test_in_an_earnest_game_the_first_player_makes_its_best_moves(network):
    starts, rng = Batch.of([Position(LADDER)] * 20), np.random.default_rng(0)
    seen, scores = play_games(starts, network.move_scores, rng, earnest_share=1)
    is_firsts = seen.plies % 2 == 0
    after_best = seen[is_firsts].play(scores[is_firsts].argmax(axis=1))
    assert set(seen[~is_firsts].keys) == set(after_best[~after_best.is_over].keys)
    assert len(set(seen[seen.plies == 4].keys)) > 5


def test_many_games_open_aimlessly_but_no_earnest_one_does():
    def loves_the_left(batch):
        return np.where(batch.legal_moves(), -np.arange(7.0) / 3, -np.inf)

    def share_opening_on_the_right(earnest_share):
        starts, rng = Batch.of([after("4")] * 1000), np.random.default_rng(0)
        seen, _ = play_games(starts, loves_the_left, rng, earnest_share)
        on_the_right = [after(f"4{column}").stones for column in "567"]
        return np.isin(seen[seen.plies == 2].stones, on_the_right).mean()

    assert share_opening_on_the_right(0) > 0.3  # a random move goes there 3 times in 7
    assert share_opening_on_the_right(1) < 0.15


def test_a_wide_board_is_labelled_truly():
    shape = board_shape(7, 8, 4)
    labels = label_games(untrained_network(shape), 6, [0])
    positions = Batch.of_records(shape, labels.children).positions()
    late = [pair for pair in zip(positions, labels.children, strict=True) if pair[0].ply >= 26]
    assert len(late) > 10
    for position, label in late:
        assert label["floor"] == label["ceiling"] == shared_solver(shape).value(position)


def untrained_network(shape):
    settings = DistillSettings(rows=shape.rows, columns=shape.columns, width=4)
    return new_agent_network(settings, ConnectX(shape), with_value=True).network()


def test_proof_labels_bound_the_true_value(network):
    proofs = label_games(network, 4, [1]).proofs[::20]
    assert len(proofs) > 20
    for mine, theirs, floor, ceiling, _ in proofs.tolist():
        assert floor <= shared_solver(LADDER).value(Position(LADDER, mine, theirs)) <= ceiling


def test_a_mirrored_position_gets_a_mirrored_policy(network):
    position = after("1")
    labels = label_records(LADDER, [Label(position, 0, 1, 0b11)] * 20)
    inputs, policy, outcome = training_batch(network, labels, np.random.default_rng(0))
    as_given = (inputs == network.encode(Batch.of([position]))).all(axis=1)
    assert 0 < as_given.sum() < 20
    assert (policy[as_given] == [0.5, 0.5, 0, 0, 0, 0, 0]).all()
    assert (policy[~as_given] == [0, 0, 0, 0, 0, 0.5, 0.5]).all()
    assert (outcome == [1, UNKNOWN]).all()


def test_memory_keeps_only_the_latest():
    memory = RingBuffer(5, np.dtype(np.int64))
    memory.add(np.arange(3))
    assert memory.oldest_first().tolist() == [0, 1, 2]
    memory.add(np.arange(3, 12))
    assert memory.oldest_first().tolist() == [7, 8, 9, 10, 11]
