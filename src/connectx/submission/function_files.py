"""An agent file from a function, as a notebook would have it: with all that the function uses."""

import ast
import contextlib
import dis
import inspect
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from connectx.errors import ConnectXError
from connectx.system.files import BUILD, write_bytes

WRITTEN_AGENTS = BUILD / "agents"


def write_function(function: Any) -> Path:
    """It comes last, since Kaggle calls the last callable in a file."""
    source = source_of(function)
    statements: dict[str, str] = {function.__name__: ""}  # by the name that each binds
    gather(function, statements)
    text = "\n".join([*filter(None, statements.values()), source])
    write_bytes(path := WRITTEN_AGENTS / f"{function.__name__}.py", text.encode())
    return path


def source_of(function: Any) -> str:
    with contextlib.suppress(OSError):  # as for one typed at a bare prompt
        if isinstance(function, FunctionType) and function.__name__.isidentifier():
            return textwrap.dedent(inspect.getsource(function))
    raise ConnectXError(f"the source of {function!r:.80} is not at hand; put the agent in a file")


def gather(function: FunctionType, statements: dict[str, str]) -> None:
    """Adds the statements that it needs, each after those that it needs in turn."""
    surroundings = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    for name in outside_names(function):
        if name in surroundings and name not in statements:
            statements[name], value = "", surroundings[name]
            if is_helper := isinstance(value, FunctionType) and is_beside(value, function, name):
                gather(value, statements)
            del statements[name]
            statements[name] = source_of(value) if is_helper else binding(name, value)


def is_beside(helper: FunctionType, function: FunctionType, name: str) -> bool:
    return helper.__globals__ is function.__globals__ and helper.__name__ == name


def outside_names(function: FunctionType) -> Iterator[str]:
    """Those in its body, its defaults and its annotations."""
    codes = [compile(source_of(function), function.__name__, "exec")]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        loads = dis.get_instructions(code)
        yield from (load.argval for load in loads if load.opname in ("LOAD_GLOBAL", "LOAD_NAME"))


def binding(name: str, value: Any) -> str:
    if isinstance(value, ModuleType):
        return f"import {value.__name__} as {name}\n"
    with contextlib.suppress(ValueError, SyntaxError):
        if type(ast.literal_eval(repr(value))) is type(value):
            return f"{name} = {value!r}\n"
    home, own_name = (getattr(value, field, None) or "" for field in ("__module__", "__name__"))
    if home != "__main__" and getattr(sys.modules.get(home), own_name, None) is value:
        return f"from {home} import {own_name} as {name}\n"
    raise ConnectXError(
        f"the agent uses `{name}`, a {type(value).__name__}, which cannot be written into its"
        " file; make it inside the function, or put the agent in a file"
    )
