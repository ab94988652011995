"""Finds what the Python here would run, but the ladder's older one would refuse to load."""

import ast
import builtins
import contextlib
import io
import math
import tokenize
from collections.abc import Iterator

from connectx.matches.forfeits import Forfeit

LADDER_PYTHON = (3, 11)
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

Obstacle = tuple[int, str]  # a line, and what is wrong there


def check_ladder_python(source: str) -> None:
    if obstacle := min(obstacles(source), default=None):
        line, cause = obstacle
        raise Forfeit("newer Python", f"line {line} would not load on Python 3.11 ({cause})")


def obstacles(source: str) -> Iterator[Obstacle]:
    """What is not Python here either is left for its own error to explain."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        try:
            tree = ast.parse(source, feature_version=LADDER_PYTHON)
        except SyntaxError as error:
            ast.parse(source)
            yield error.lineno or 1, error.msg
        else:
            yield from newer_f_strings(source)
            yield from early_annotations(tree)


def newer_f_strings(source: str) -> Iterator[Obstacle]:
    """Before 3.12 an f-string was first read as a plain string, so its fields had to fit in one."""
    quotes: list[str] = []  # of the f-strings that are open
    for token in tokenize.generate_tokens(io.StringIO(source, newline=None).readline):
        if token.type == tokenize.FSTRING_END:
            quotes.pop()
        enclosing = quotes[:-1] if token.type == tokenize.FSTRING_MIDDLE else quotes
        if any(ends_old_f_string(token, quote) for quote in enclosing):
            yield token.start[0], f"an f-string has {token.string[:20]!r} between its braces"
        if token.type == tokenize.FSTRING_START:
            quotes.append(token.string.lstrip("fFrR"))


def ends_old_f_string(token: tokenize.TokenInfo, quote: str) -> bool:
    barred = [quote, "\\"] + ["\n"] * (len(quote) == 1)
    return token.type == tokenize.COMMENT or any(text in token.string for text in barred)


def early_annotations(tree: ast.Module) -> Iterator[Obstacle]:
    """Before 3.14 an annotation was evaluated where it stands, so its names had to exist."""
    bound_at: dict[str, int] = dict.fromkeys(dir(builtins), 0)
    for line, name in sorted(bindings(tree)):
        bound_at.setdefault(name, line)
    if "*" in bound_at or postpones_annotations(tree):
        return
    for annotation in annotations_met_in_loading(tree):
        for node in ast.walk(annotation):
            if isinstance(node, ast.Name) and bound_at.get(node.id, math.inf) > node.lineno:
                yield node.lineno, f"an annotation names {node.id} before it is defined"


def bindings(tree: ast.Module) -> Iterator[tuple[int, str]]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()):
                yield node.lineno, name
            case ast.alias(name=name, asname=alias):
                yield node.lineno, alias or name.partition(".")[0]
            case ast.ClassDef(name=name) | ast.FunctionDef(name=name):
                yield (node.end_lineno or node.lineno) + 1, name


def postpones_annotations(tree: ast.Module) -> bool:
    imports = (s for s in tree.body if isinstance(s, ast.ImportFrom) and s.module == "__future__")
    return any(alias.name == "annotations" for each in imports for alias in each.names)


def annotations_met_in_loading(scope: ast.Module | ast.ClassDef) -> Iterator[ast.expr]:
    for statement in scope.body:
        if isinstance(statement, ast.ClassDef):
            yield from annotations_met_in_loading(statement)
        elif isinstance(statement, ast.AnnAssign):
            yield statement.annotation
        elif isinstance(statement, FUNCTIONS):
            arguments = (node for node in ast.walk(statement.args) if isinstance(node, ast.arg))
            yield from filter(None, [*(each.annotation for each in arguments), statement.returns])
