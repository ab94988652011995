"""The user's own modules and functions, which settings know by name."""

import importlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from connectx.errors import ConnectXError, first_line

IN_MEMORY = " (in memory)"


class FunctionName(str):
    """What a run records of a function in memory. In this process it carries the function too."""

    function: Callable[..., Any]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "FunctionName":
        named = function if hasattr(function, "__name__") else type(function)
        name = cls(f"{named.__name__}{IN_MEMORY}")
        name.function = function
        return name


def import_users(module: str) -> ModuleType:
    """An installed module, or else one in the current folder, where a command would not look."""
    if (here := os.getcwd()) not in sys.path:
        sys.path.append(here)  # last, so that no file there can stand in for a library
    try:
        return importlib.import_module(module.removesuffix(".py"))
    except Exception as error:  # another's code can fail in any way
        if isinstance(error, ModuleNotFoundError) and module.startswith(error.name or ""):
            raise ConnectXError(
                f"there is no module {module}, in {Path.cwd()} or installed"
            ) from error
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise ConnectXError(f"importing {module} failed: {cause}") from error


def function_in_memory(name: str) -> Callable[..., Any] | None:
    """None if the name is of something else."""
    if isinstance(name, FunctionName):
        return name.function
    if name.endswith(IN_MEMORY):
        raise ConnectXError(f"the function {name} must be given again, to connectx.train")
    return None


def function_named(name: str) -> Callable[..., Any]:
    """One in memory, or `module:function`."""
    if function := function_in_memory(name):
        return function
    module, _, attribute = name.rpartition(":")
    if not module:
        raise ConnectXError(f"name a function as module:function, not as {name!r}")
    if not callable(function := getattr(import_users(module), attribute, None)):
        raise ConnectXError(f"{module} has no function {attribute}")
    return function
