"""Writes small models with the Keras 2 that is installed, and beside each what it returns.

    python make_keras.py keras|tensorflow.keras PREFIX h5|keras|json MODEL...

It runs on Python 3.6, as the oldest Keras needs. PREFIX names the version that made a file.
"""

import importlib
import sys

import numpy as np
import tensorflow as tf

package, prefix, form = sys.argv[1:4]
keras = importlib.import_module(package)
layers = keras.layers


def sequential():
    parts = [
        layers.Conv2D(3, (3, 2), padding="same", input_shape=(6, 7, 2), kernel_regularizer="l2"),
        layers.BatchNormalization(),
        layers.PReLU(shared_axes=[1, 2]),
        layers.SeparableConv2D(2, 2, depth_multiplier=2, activation="hard_sigmoid"),
        layers.LeakyReLU(0.1),
        layers.SpatialDropout2D(0.5),
        layers.AveragePooling2D(padding="same"),
        layers.Reshape((3, 6)),
        layers.Conv1D(3, 2, padding="causal"),
        layers.ThresholdedReLU(0.1),
        layers.Flatten(),
        layers.Dropout(0.5),
        layers.Dense(7, activation="softmax"),
    ]
    return keras.models.Sequential(parts)


def nested():
    """Its blocks are called twice, and one has a frozen layer, which moves its weights last."""
    first = layers.Dense(4, input_shape=(4,), trainable=False)
    block = keras.models.Sequential([first, layers.BatchNormalization(), layers.Dense(4)])
    left, right = layers.Input((4,)), layers.Input((4,))
    both = [layers.Dense(4)(left), layers.multiply([left, right])]
    pair = keras.models.Model([left, right], both)
    board, shared = layers.Input((42,)), layers.Dense(4, activation="tanh")
    x = shared(block(shared(layers.Dense(4)(board))))
    x = layers.concatenate(pair([x, block(x)]))
    return keras.models.Model(board, [layers.Dense(7)(x), layers.Dense(3, activation="softmax")(x)])


def functions():
    board = layers.Input((42,), dtype="int32")
    x = tf.reshape(tf.cast(board, tf.float32) / 2 - 0.5, [-1, 6, 7])
    x = tf.transpose(tf.expand_dims(x, 1), [0, 2, 3, 1])
    x = tf.nn.leaky_relu(layers.Conv2D(2, 3, activation=tf.nn.swish)(x), 0.1)
    x = tf.concat([tf.reduce_max(x, [1, 2]), tf.reduce_sum(x[:, 1:3, 0], axis=1)], axis=-1)
    x = keras.activations.relu(layers.Dense(4, activation=tf.nn.log_softmax)(x) + 2)
    x = tf.maximum(1 - tf.tanh(x) * np.float32([1, 2, 3, 4]), -tf.square(x))
    x = x + tf.abs(x) / (1 + tf.exp(x))
    value, advantages = layers.Dense(1)(x), layers.Dense(7)(x)
    scores = value + advantages - keras.backend.mean(advantages, axis=1, keepdims=True)
    return keras.models.Model(board, [tf.nn.softmax(scores), tf.squeeze(tf.sigmoid(value), -1)])


for name in sys.argv[4:]:
    rng, model, stem = np.random.RandomState(0), globals()[name](), f"{prefix}_{name}"
    model.set_weights([rng.uniform(-0.6, 0.6, w.shape) + (w == 1) for w in model.get_weights()])
    inputs = rng.randint(0, 3, (4, *keras.backend.int_shape(model.inputs[0])[1:]))
    inputs = inputs.astype(np.float32)
    outputs = model.predict(inputs)
    outputs = outputs if isinstance(outputs, list) else [outputs]
    np.savez_compressed(f"{stem}.npz", inputs, *outputs)
    if form == "json":
        with open(f"{stem}.json", "w") as file:
            file.write(model.to_json())
        model.save_weights(f"{stem}_weights.h5")
    else:
        model.save(f"{stem}.{form}")
