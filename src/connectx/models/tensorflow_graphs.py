"""Graphs that cost little to call, for when Keras runs on TensorFlow.

Import it only once Keras has started, so that TensorFlow starts quietly.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

LEAST_FUSED_WEIGHTS = 100_000  # a smaller update stays in cache, and is not worth compiling

OnTensors = Callable[..., Any]


def graph(function: OnTensors, fused: bool = False) -> Any:
    """A `fused` one is compiled by XLA, anew for each shape of its arguments."""
    return tf.function(function, jit_compile=fused, reduce_retracing=not fused, autograph=False)


def direct_call(function: OnTensors, specs: Sequence[Any] = ()) -> OnTensors:
    """`function` as one operation, from arrays to a list of tensors.

    A `tf.function` checks and converts its arguments in Python, and hands its work to another
    thread. For a small network that is two thirds of the time.
    """
    concrete = graph(function).get_concrete_function(*specs)
    if len(tf.config.list_logical_devices()) > 1:  # the usual call places work on an accelerator
        return lambda *arrays: tf.nest.flatten(concrete(*map(tf.constant, arrays)))
    variables, types = concrete.captured_inputs, [output.dtype for output in concrete.outputs]
    return lambda *arrays: tf.raw_ops.StatefulPartitionedCall(
        args=[*arrays, *variables], Tout=types, f=concrete
    )


def call_by_shapes(function: OnTensors, fused: bool) -> OnTensors:
    """A direct call, built anew for each set of shapes that it meets."""
    inner = graph(function, fused=True) if fused else function

    @functools.cache
    def call_for(*kinds: tuple[tuple[int, ...], np.dtype[Any]]) -> OnTensors:
        # XLA starts more quickly from inside another graph than as the operation itself.
        return direct_call(lambda *tensors: inner(*tensors), [tf.TensorSpec(*k) for k in kinds])

    return lambda *arrays: call_for(*[(array.shape, array.dtype) for array in arrays])(*arrays)


def fuse_large_updates(optimizer: Any) -> None:
    """Have XLA compile the optimiser's own rule, or each operation is a pass through memory."""
    update = optimizer.update_step

    def update_step(gradient: Any, variable: Any, learning_rate: Any) -> None:
        is_dense = isinstance(gradient, tf.Tensor)  # an embedding's is not
        if is_dense and variable.shape.num_elements() >= LEAST_FUSED_WEIGHTS:
            graph(lambda dense: update(dense, variable, learning_rate), fused=True)(gradient)
        else:
            update(gradient, variable, learning_rate)

    optimizer.update_step = update_step
