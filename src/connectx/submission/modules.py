"""The runtime's modules as text, in an order in which they can be joined."""

import ast
import graphlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from connectx import runtime

PACKAGE = runtime.__name__
ENTRY, GUARDED_ENTRY = "agent.entry", "agent.guarded_entry"
RULE = "# " + "=" * 98


class Module:
    """A runtime module, such as `rules.board`, split into its imports and the rest."""

    def __init__(self, name: str) -> None:
        self.name = name
        path = Path(runtime.__file__).parent.joinpath(*name.split(".")).with_suffix(".py")
        self.lines = path.read_text("utf-8").splitlines()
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
    _, ours, name = getattr(statement, "module", "").partition(f"{PACKAGE}.")
    return name if ours else ""


def modules_in_order(last: str = ENTRY) -> list[Module]:
    """That module and all it needs, each after its dependencies."""
    modules, wanted = {}, [last]
    while wanted:
        if (name := wanted.pop()) not in modules:
            modules[name] = Module(name)
            wanted += modules[name].dependencies()
    graph = {name: module.dependencies() for name, module in modules.items()}
    return [modules[name] for name in graphlib.TopologicalSorter(graph).static_order()]
