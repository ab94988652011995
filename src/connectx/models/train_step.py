"""Gradient steps and predictions on any Keras backend, at little cost a call on TensorFlow."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from connectx.models.backend import Model, keras
from connectx.runtime.process_tuning import keep_freed_memory

ILLEGAL_SCORE = -1e9

Loss = Callable[..., Any]  # from the model's outputs and a batch's targets, to a loss for each row


class TrainStep:
    def __init__(
        self, models: Sequence[Model], loss: Loss, optimizer: Any, forward: Model | None = None
    ) -> None:
        """`loss` gets the outputs of `forward`, by default the first model, and may call any."""
        model = forward or models[0]

        class Trainee(keras.Model):  # type: ignore[misc,name-defined]
            def call(self, batch: Any, training: bool = False) -> Any:
                return loss(model(batch[0], training=training), *batch[1:])

        keep_freed_memory()
        self.trainee, self.optimizer = Trainee(), optimizer
        self.learning_rate: float | None = None
        self.trainee.parts, self.trainee.built = [model, *models[1:]], True
        self.trainee.compile(optimizer, loss=lambda _, losses: losses, jit_compile="auto")
        optimizer.build(self.trainee.trainable_variables)
        self.variables = [w for each in models for w in each.weights] + optimizer.variables
        # XLA fuses a small network's many operations, but on a CPU its convolutions are slow.
        self.fuses = not convolves(model)

    def state(self) -> dict[str, np.ndarray]:
        return {f"variable_{n}": variable.numpy() for n, variable in enumerate(self.variables)}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        for number, variable in enumerate(self.variables):
            variable.assign(state[f"variable_{number}"])

    def run(self, batch: Sequence[np.ndarray], learning_rate: float) -> float:
        """`batch` holds the inputs and then the targets. Gives the mean loss."""
        return self.run_many([part[None] for part in batch], learning_rate, one_size=False)

    def run_many(
        self, batches: Sequence[np.ndarray], learning_rate: float, one_size: bool = True
    ) -> float:
        """The same for a stack of batches. It is quicker if they are `one_size` in every call."""
        if learning_rate != self.learning_rate:
            self.optimizer.learning_rate = self.learning_rate = learning_rate
        if on_tensorflow():
            return float(self.tensorflow_loops[one_size](*batches)[0])
        each = zip(*batches, strict=True)
        return float(np.mean([self.trainee.train_on_batch(b, np.zeros(len(b[0]))) for b in each]))

    @functools.cached_property
    def tensorflow_loops(self) -> dict[bool, Any]:
        """`train_on_batch` costs a millisecond a call, so this takes many steps in one."""
        import tensorflow as tf

        from connectx.models.tensorflow_graphs import call_by_shapes, fuse_large_updates, graph

        def run(*stacked: Any) -> Any:
            def step(index: Any, _: Any) -> Any:
                batch = tuple(part[index] for part in stacked)
                return index + 1, self.trainee.train_step((batch, tf.zeros(1)))["loss"]

            self.trainee.reset_metrics()
            count = tf.shape(stacked[0])[0]
            return tf.while_loop(lambda i, _: i < count, step, (0, 0.0), parallel_iterations=1)[1:]

        fuse_large_updates(self.optimizer)
        return {False: graph(run), True: call_by_shapes(run, self.fuses)}


def on_tensorflow() -> bool:
    return keras.backend.backend() == "tensorflow"


def predictor(model: Model) -> Callable[[np.ndarray], np.ndarray]:
    """The model's first output, for batches of any size."""
    if not on_tensorflow():
        # JAX compiles for each size of batch, so only powers of two are asked for.
        return padded(
            lambda inputs: first_output(model.predict_on_batch(inputs)),
            lambda size: 1 << (size - 1).bit_length(),
        )
    import tensorflow as tf

    from connectx.models.tensorflow_graphs import direct_call

    shape, dtype = model.inputs[0].shape, model.inputs[0].dtype
    call = direct_call(
        lambda inputs: first_output(model(inputs, training=False)), [tf.TensorSpec(shape, dtype)]
    )

    def predict(inputs: np.ndarray) -> np.ndarray:
        return call(np.asarray(inputs, dtype))[0].numpy()

    return padded(predict, lambda size: max(size, 2))  # oneDNN may have no quick kernel for one


def convolves(model: Model) -> bool:
    return any(len(weight.shape) >= 4 for weight in model.weights)


def padded(
    predict: Callable[[np.ndarray], Any], good_size: Callable[[int], int]
) -> Callable[[np.ndarray], np.ndarray]:
    def predict_any(inputs: np.ndarray) -> np.ndarray:
        size = len(inputs)
        if good_size(size) != size:
            inputs = inputs.take(np.arange(good_size(size)), axis=0, mode="wrap")
        return predict(inputs)[:size]

    return predict_any


def first_output(outputs: Any) -> Any:
    return keras.tree.flatten(outputs)[0]


def masked(scores: Any, legal: Any) -> Any:
    """Finite, so that an illegal move's chance of 0 times its score is still 0."""
    return keras.ops.where(legal, scores, ILLEGAL_SCORE)
