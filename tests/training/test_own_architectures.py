import numpy as np
import pytest

import connectx
from connectx.analysis.board_arrays import boards_of
from connectx.analysis.exam import built_in_exam
from connectx.games.connectx import ConnectX
from connectx.models.adapting import with_heads
from connectx.models.backend import keras
from connectx.runtime.rules.board import LADDER
from connectx.training.learners.distill import UNKNOWN, DistillSettings, plain_value_loss
from connectx.training.learners.trainable import new_agent_network

QUICK = {
    "rounds": 1,
    "games": 12,
    "jobs": 1,
    "batch_size": 128,
    "steps": 200,
    "learning_rate": 0.01,
}


def two_heads():
    board = keras.Input((6, 7, 6))
    features = keras.layers.Dense(32, activation="relu")(keras.layers.Flatten()(board))
    value = keras.layers.Dense(1, activation="tanh", name="outcome")(features)
    return keras.Model(board, [value, keras.layers.Dense(7, activation="softmax")(features)])


def fully_convolutional(value=True):
    board = keras.Input((6, 7, 6))
    features = keras.layers.Conv2D(8, 3, padding="same", activation="relu")(board)
    chances = keras.layers.Conv2D(7, (6, 7), activation="softmax")(features)
    outputs = [keras.layers.Flatten()(chances)]
    if value:
        outputs.append(keras.layers.Conv2D(1, (6, 7), activation="sigmoid")(features))
    return keras.Model(board, outputs)


@pytest.mark.parametrize("build", [two_heads, fully_convolutional])
def test_distill_teaches_a_users_own_value_head(project, build):
    keras.utils.set_random_seed(0)
    run = connectx.train("distill", model=build(), input="tactical", **QUICK)
    exam = built_in_exam()
    guesses = run.model(connectx.encode(boards_of(exam.positions), run))[1][:, 0]
    assert np.corrcoef(guesses, np.sign(exam.scores.max(axis=1)))[0, 1] > 0.4
    assert run.metrics[-1]["good_moves"] > 0.85  # random play makes about 0.76


@pytest.mark.parametrize("value", [True, False])
def test_convolutional_heads_become_flat_logits_and_a_signed_value(value):
    model = fully_convolutional(value)
    inputs = np.random.default_rng(0).normal(size=(5, 6, 7, 6))
    chances, *own_value = keras.tree.flatten(model(inputs))
    logits, values = with_heads(model, 7, with_value=True)(inputs)
    np.testing.assert_allclose(keras.ops.softmax(logits), chances, atol=1e-6)
    assert values.shape == (5, 1)
    for chance in own_value:
        np.testing.assert_allclose(values, 2 * np.reshape(chance, (5, 1)) - 1, atol=1e-6)


def test_a_plain_value_is_blamed_only_for_leaving_its_bounds():
    answers = np.float32([[1, 1], [1, 0], [0, 0], [1, UNKNOWN], [UNKNOWN, 0]])
    outputs, no_moves = (np.zeros((5, 7), "float32"), np.full((5, 1), 0.5, "float32")), 0.0
    losses = plain_value_loss(outputs, no_moves, answers)
    assert np.asarray(losses).tolist() == [0.25, 0.25, 2.25, 0, 0.25]


@pytest.mark.parametrize(("layout", "axis"), [("raw", 1), ("raw,by-column", 2)])
def test_a_model_of_any_size_with_a_score_a_cell_and_three_outcomes_can_be_trained(
    project, layout, axis
):
    board = keras.Input((None, None, 1))
    outcomes = keras.layers.GlobalAveragePooling2D()(keras.layers.Conv2D(3, 1)(board))
    scores = keras.layers.Conv2D(1, 3, padding="same")(board)
    (model := keras.Model(board, [scores, keras.ops.softmax(outcomes)])).save("mine.keras")
    settings = DistillSettings(model="mine.keras", input=layout)
    network = new_agent_network(settings, ConnectX(LADDER), with_value=True).network()

    positions = built_in_exam().positions[:20]
    by_cell, chances = map(np.asarray, model(network.encode(positions)))
    logits, values = network.evaluate(positions)
    np.testing.assert_allclose(logits, by_cell[..., 0].max(axis=axis), atol=1e-5)
    np.testing.assert_allclose(values, chances[:, 0] - chances[:, 2], atol=1e-5)
