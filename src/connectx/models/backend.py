"""Keras, imported on first use and without TensorFlow's start-up chatter."""

import contextlib
import functools
import logging
import os
import sys
from collections.abc import Iterator
from typing import Any

from connectx.errors import ConnectXError, first_line
from connectx.runtime.process_tuning import no_garbage_collection
from connectx.system.signals import stops_deferred

Model = Any  # Keras ships no type information


@contextlib.contextmanager
def native_stderr_silenced() -> Iterator[None]:
    """TensorFlow's C++ writes to the descriptor itself, before any logging setting applies."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


@functools.cache
def import_keras() -> Any:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        # An interrupt inside TensorFlow's start-up aborts the process. Collecting adds a second.
        with stops_deferred(), native_stderr_silenced(), no_garbage_collection():
            import keras

            keras.ops.zeros(1)  # the backend probes for devices on its first operation
    except Exception as error:  # a broken install raises many kinds
        raise ConnectXError(
            f"Keras cannot start: {type(error).__name__}: {first_line(error)}. If `pip list` shows"
            " both tensorflow and tensorflow-cpu, uninstall both and install tensorflow again"
        ) from error
    for noisy in ("tensorflow", "absl"):
        logging.getLogger(noisy).setLevel(logging.ERROR)
    return keras


class LazyKeras:
    def __getattr__(self, name: str) -> Any:
        return getattr(import_keras(), name)


keras = LazyKeras()


@functools.cache
def import_h5py() -> Any:
    try:
        import h5py
    except Exception as error:
        raise ConnectXError(f"h5py cannot start: {first_line(error)}") from error
    return h5py
