import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectx.errors import ConnectXError
from connectx.models.backend import keras
from connectx.models.export import (
    Signature,
    check_parity,
    difference_between,
    export,
    game_positions,
)
from connectx.models.graph import Graph
from connectx.runtime.network.layers import ACTIVATIONS
from connectx.runtime.rules.board import LADDER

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
        lambda: layers.SeparableConv2D(3, size, strides[0], padding, use_bias=bias, **form),
        lambda: layers.DepthwiseConv2D(size, padding=padding, depth_multiplier=2, **form),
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


def test_functions_and_constants_match_keras():
    ops, inputs = keras.ops, keras.Input((6, 7, 2))
    x = keras.layers.Dense(3)(inputs)
    names = "relu relu6 leaky_relu elu selu gelu silu hard_silu softplus softsign tanh sigmoid"
    names += " hard_sigmoid exp softmax log_softmax negative square abs"
    parts = [getattr(ops, name)(x) for name in names.split()]
    parts += [ops.sqrt(x**2 + 1), ops.log(1 + x * x), 2 - x / np.float32([[[[1, 2, 3]]]])]
    parts += [ops.clip(x, -0.1, 0.2), ops.flip(x, 2), ops.cast(x > 0.1, "float32")]
    parts += [ops.pad(x[:, 1:], ((0, 0), (0, 1), (0, 0), (0, 0))), ops.tile(x, (1, 1, 1, 2))]
    x = ops.transpose(ops.concatenate(parts, axis=-1), (0, 2, 3, 1))
    x = ops.mean(x, axis=(2, 3)) + ops.squeeze(ops.sum(ops.min(x, 2), -1, keepdims=True), -1)
    assert_matches_keras(keras.Model(inputs, x))


@pytest.mark.parametrize("data_format", ["channels_last", "channels_first"])
def test_layers_of_one_dimension_match_keras(data_format):
    layers, form = keras.layers, {"data_format": data_format}
    x = inputs = keras.Input((42, 2) if data_format == "channels_last" else (2, 42))
    for layer in (
        layers.Conv1D(4, 3, padding="causal", dilation_rate=2, activation="relu", **form),
        layers.SeparableConv1D(4, 4, strides=2, padding="same", depth_multiplier=2, **form),
        layers.DepthwiseConv1D(2, **form),
        layers.ZeroPadding1D((1, 2), **form),
        layers.MaxPooling1D(3, 2, "same", **form),
        layers.AveragePooling1D(3, 2, "same", **form),
        layers.Cropping1D(1),
        layers.GlobalAveragePooling1D(**form),
    ):
        x = layer(x)
    assert_matches_keras(keras.Model(inputs, layers.Dense(7)(x)))


@pytest.mark.parametrize(
    "mixing", [lambda x: x - keras.ops.mean(x), lambda x: keras.ops.flip(x, 0)]
)
def test_mixing_the_positions_of_a_batch_is_refused(mixing):
    inputs = keras.Input((42,))
    with pytest.raises(ConnectXError, match="mixing the positions"):
        Graph(keras.Model(inputs, keras.layers.Dense(7)(mixing(inputs))))


def test_a_mask_does_not_blunt_the_parity_check():
    assert difference_between(np.array([-np.inf, 0.5]), np.array([-np.inf, 0.5])) == 0
    assert difference_between(np.array([-1e9, 0.5]), np.array([-1e9, 0.75])) == 0.25


def test_the_parity_check_notices_a_wrong_weight():
    model = keras.Sequential([keras.Input((42,)), keras.layers.Dense(7)])
    network = export(model, Signature(LADDER, "raw"))
    assert check_parity(model, network, POSITIONS) < 1e-5
    network.arrays["dense_1_bias"][3] += 0.01
    with pytest.raises(ConnectXError, match="differs from Keras"):
        check_parity(model, network, POSITIONS)
