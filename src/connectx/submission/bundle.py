"""Joins the runtime's real modules, and a player's data, into one readable file."""

import ast
import base64
import graphlib
import hashlib
import pprint
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from connectx import runtime

PACKAGE = runtime.__name__
ENTRY = "entry"
RULE = "# " + "=" * 98

Arrays = Mapping[str, np.ndarray]


class Module:
    """A runtime module, split into its imports and the rest."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines = (Path(runtime.__file__).parent / f"{name}.py").read_text("utf-8").splitlines()
        self.tree = ast.parse("\n".join(self.lines))
        self.imports = [s for s in self.tree.body if isinstance(s, ast.Import | ast.ImportFrom)]

    def dependencies(self) -> list[str]:
        return [name for statement in self.imports if (name := runtime_module_of(statement))]

    def outside_imports(self) -> Iterator[str]:
        """One statement for each name, so that repeats among modules fall away."""
        for statement in self.imports:
            origin = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
            if not runtime_module_of(statement):
                yield from (f"{origin}import {ast.unparse(alias)}" for alias in statement.names)

    def text(self, constants: Mapping[str, str]) -> str:
        """Its docstring as a banner, then its code with any of `constants` filled in."""
        lines = list(self.lines)
        for statement in reversed(self.tree.body):
            if isinstance(statement, ast.AnnAssign):
                name = ast.unparse(statement.target)
                if name in constants:
                    span = slice(statement.lineno - 1, statement.end_lineno)
                    lines[span] = [f"{name} = {constants[name]}"]
        code = "\n".join(lines[self.imports[-1].end_lineno :]).strip("\n")
        about = f"{self.name}: {ast.get_docstring(self.tree)}".splitlines()
        return "\n".join([RULE, *(f"# {line}".rstrip() for line in about), RULE, "", code])


def runtime_module_of(statement: ast.Import | ast.ImportFrom) -> str:
    package, _, name = getattr(statement, "module", "").rpartition(".")
    return name if package == PACKAGE else ""


def modules_in_order() -> list[Module]:
    """The entry and all it needs, each after its dependencies."""
    modules, wanted = {}, [ENTRY]
    while wanted:
        if (name := wanted.pop()) not in modules:
            modules[name] = Module(name)
            wanted += modules[name].dependencies()
    graph = {name: module.dependencies() for name, module in modules.items()}
    return [modules[name] for name in graphlib.TopologicalSorter(graph).static_order()]


def arrays_literal(groups: Mapping[str, Arrays]) -> str:
    lines = ["{"]
    for group, arrays in groups.items():
        lines.append(f"    {group!r}: {{")
        for name, array in arrays.items():
            data = base64.b64encode(zlib.compress(array.tobytes())).decode()
            lines.append(f"        {name!r}: ({array.dtype.str!r}, {array.shape}, {data!r}),")
        lines.append("    },")
    return "\n".join([*lines, "}"])


def bundle(style: str, plan: Mapping[str, Any], groups: Mapping[str, Arrays]) -> str:
    """The same inputs give the same text. No name or path of the user's goes into it."""
    modules = modules_in_order()
    imports = sorted({line for module in modules for line in module.outside_imports()})
    imports.sort(key=lambda line: line.startswith("from"))
    constants = {
        "STYLE": repr(style),
        "NETWORK_PLAN": pprint.pformat(plan, width=100, compact=True),
        "ARRAYS": arrays_literal(groups),
    }

    def text() -> str:
        header = f'"""A ConnectX agent in the {style} style. Kaggle calls `agent`, at the end."""'
        parts = ["\n".join([header, "", *imports]), *(module.text(constants) for module in modules)]
        return "\n\n\n".join(parts) + "\n"

    constants["BUILD_ID"] = repr(hashlib.sha256(text().encode()).hexdigest()[:16])
    return text()
