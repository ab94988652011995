"""Vetting what a call is given, as flags do for a command."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from connectx.errors import ConnectXError

PathLike = str | os.PathLike[str]


def public[**Parameters, Returned](
    call: Callable[Parameters, Returned],
) -> Callable[Parameters, Returned]:
    """Arguments that do not fit its signature are bad input like any other."""
    signature = inspect.signature(call)

    @functools.wraps(call)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        try:
            signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise ConnectXError(f"{call.__name__}(): {error}") from None
        return call(*arguments, **keywords)

    return checked


def text_of(value: Any, name: str) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or "\0" in text:
        raise ConnectXError(f"{name} must be text or a path, not {value!r:.80}")
    return text


def truth_of(value: Any, name: str) -> bool:
    if not isinstance(value, int | np.bool):
        raise ConnectXError(f"{name} must be true or false, not {value!r:.80}")
    return bool(value)


def optional_text(value: Any, name: str) -> str | None:
    return None if value is None else text_of(value, name)


def path_of(value: Any, name: str) -> Path:
    return Path(text_of(value, name)).expanduser()


def optional_path(value: Any, name: str) -> Path | None:
    return None if value is None else path_of(value, name)


def listed(*given: Any) -> list[Any]:
    """Several things may come as arguments or in a list, and one thing by itself."""

    def is_collection(thing: Any) -> bool:
        is_one = isinstance(thing, str | bytes | os.PathLike) or callable(thing)
        return isinstance(thing, Iterable) and not is_one

    return [each for thing in given for each in (thing if is_collection(thing) else [thing])]
