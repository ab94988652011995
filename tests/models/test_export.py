import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectx.errors import ConnectXError
from connectx.models.backend import keras
from connectx.models.export import Signature, check_parity, export
from connectx.models.graph import Graph
from connectx.runtime.network.layers import ACTIVATIONS
from connectx.runtime.rules.board import LADDER
from connectx.submission.packing import game_positions

POSITIONS = game_positions(LADDER)[:16]
TAME_ACTIVATIONS = [None, *(name for name in ACTIVATIONS if name != "exponential")]


def randomised(model):
    """Fresh normalisation layers and biases are identities, which would hide mistakes."""
    rng = np.random.default_rng(0)
    for weight in model.weights:
        noise = rng.normal(0, 0.3, weight.shape)
        weight.assign(0.5 + np.abs(noise) if "variance" in weight.name else noise)
    return model


def assert_matches_keras(model, layout="planes"):
    network = export(randomised(model), Signature(LADDER, layout))
    inputs = network.encode(POSITIONS)
    for ours, theirs in zip(
        network.forward(inputs), keras.tree.flatten(model(inputs)), strict=True
    ):
        assert ours.dtype == np.float32
        np.testing.assert_allclose(ours, theirs, atol=1e-4, rtol=1e-4)


def image_layer(draw, x, data_format):
    layers, form = keras.layers, {"data_format": data_format}
    height, width = x.shape[1:3] if data_format == "channels_last" else x.shape[2:]
    size = (draw(st.integers(1, min(height, 4))), draw(st.integers(1, min(width, 4))))
    strides = (draw(st.integers(1, 3)), draw(st.integers(1, 3)))
    padding = draw(st.sampled_from(["valid", "same"]))
    activation, bias = draw(st.sampled_from(TAME_ACTIVATIONS)), draw(st.booleans())
    choices = [
        lambda: layers.Conv2D(
            3, size, strides, padding, activation=activation, use_bias=bias, **form
        ),
        lambda: layers.Conv2D(2, size, padding="same", dilation_rate=(2, 1), **form),
        lambda: layers.MaxPooling2D(size, strides, padding, **form),
        lambda: layers.AveragePooling2D(size, strides, padding, **form),
        lambda: layers.ZeroPadding2D(((1, 0), (0, 2)), **form),
        lambda: layers.BatchNormalization(axis=draw(st.sampled_from([1, -1])), center=bias),
        lambda: layers.LayerNormalization(axis=draw(st.sampled_from([-1, [1, 2, 3]])), scale=bias),
        lambda: layers.Permute(draw(st.permutations([1, 2, 3]))),
        lambda: layers.Dense(3, activation),
        lambda: layers.Dropout(0.5),
        lambda: layers.Softmax(axis=draw(st.sampled_from([1, [1, 2], [-1, 2]]))),
    ]
    return draw(st.sampled_from(choices))()


@settings(max_examples=70)
@given(st.data())
def test_random_architectures_match_keras(data):
    draw, layers = data.draw, keras.layers
    data_format = draw(st.sampled_from(["channels_last", "channels_first"]))
    x = inputs = keras.Input((6, 7, 2) if data_format == "channels_last" else (2, 6, 7))
    for _ in range(draw(st.integers(1, 4))):
        x = image_layer(draw, x, data_format)(x)
        if merge := draw(st.sampled_from([None, "Add", "Subtract", "Multiply", "Concatenate"])):
            x = getattr(layers, merge)()([x, layers.Dense(x.shape[-1], "tanh")(x)])
    reducer = draw(st.sampled_from(["Flatten", "GlobalMaxPooling2D", "GlobalAveragePooling2D"]))
    x = getattr(layers, reducer)(data_format=data_format)(x)
    heads = [layers.Dense(7, "softmax")(x), layers.Dense(1, "tanh")(x)]
    outputs = draw(st.sampled_from([heads[0], heads[1], heads, heads[::-1]]))
    assert_matches_keras(keras.Model(inputs, outputs))


def test_every_activation_matches_keras():
    layers, inputs = keras.layers, keras.Input((84,))
    x = layers.Rescaling(3, -0.5)(layers.Dense(16)(inputs))
    activations = [
        *map(layers.Activation, [*TAME_ACTIVATIONS[1:], "swish"]),
        layers.ReLU(),
        layers.ReLU(max_value=2.0, negative_slope=0.1, threshold=0.5),
        layers.LeakyReLU(0.3),
        layers.PReLU(),
        layers.ELU(0.7),
        layers.Softmax(),
        layers.Softmax(axis=[-1]),
        layers.Dense(16, activation=layers.Softmax()),
        layers.Dense(16, activation=layers.LeakyReLU(0.1)),
    ]
    small = layers.Rescaling(0.1)(x)
    parts = [layer(x) for layer in activations] + [layers.Activation("exponential")(small)]
    parts += [merge()([x, small]) for merge in (layers.Average, layers.Maximum, layers.Minimum)]
    assert_matches_keras(keras.Model(inputs, layers.Dense(7)(layers.Concatenate()(parts))))


def test_nested_and_shared_models_match_keras():
    layers, inputs = keras.layers, keras.Input((42,))
    block = keras.Sequential([keras.Input((42,)), layers.Dense(42, "relu"), layers.Dense(42)])
    left, right = keras.Input((42,)), keras.Input((42,))
    pair = keras.Model([left, right], [layers.Subtract()([left, block(right)]), right * left])
    one, other = pair([block(inputs), block(block(inputs))])
    image = layers.Reshape((6, 7, 1))(one + other)
    gate = layers.Dense(1, "sigmoid")(layers.GlobalAveragePooling2D()(image))
    gated = layers.Flatten()(layers.Multiply()([image, gate]))
    assert_matches_keras(keras.Model(inputs, layers.Dense(7)(gated)), "raw")


def test_a_duelling_head_matches_keras():
    layers, inputs = keras.layers, keras.Input((6, 7, 2))
    x = layers.Flatten()(layers.GlobalMaxPooling2D(keepdims=True)(layers.Conv2D(9, 3)(inputs)))
    value, advantages = layers.Dense(1)(x), layers.Dense(7)(x)
    scores = value + advantages - keras.ops.mean(advantages, axis=1, keepdims=True)
    assert_matches_keras(keras.Model(inputs, scores))


@pytest.mark.parametrize("arithmetic", [lambda x: x + 1, lambda x: 2 - x, lambda x: x * x.shape[1]])
def test_arithmetic_with_a_constant_is_refused(arithmetic):
    inputs = keras.Input((42,))
    with pytest.raises(ConnectXError, match="constant"):
        Graph(keras.Model(inputs, keras.layers.Dense(7)(arithmetic(inputs))))


def test_the_parity_check_notices_a_wrong_weight():
    model = keras.Sequential([keras.Input((42,)), keras.layers.Dense(7)])
    network = export(model, Signature(LADDER, "raw"))
    assert check_parity(model, network, POSITIONS) < 1e-5
    network.arrays["dense_1_bias"][3] += 0.01
    with pytest.raises(ConnectXError, match="differs from Keras"):
        check_parity(model, network, POSITIONS)
