"""Rules of the tree that import-linter cannot state."""

import ast
import collections
import re
from pathlib import Path

import pytest

from connectx import compiling, runtime

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("folder", "others"),
    [("tests", "benchmarks"), ("benchmarks", "tests"), ("support", "tests|benchmarks")],
)
def test_what_tests_and_benchmarks_share_is_in_support(folder, others):
    statement = re.compile(rf"^\s*(from|import) ({others})\b", re.MULTILINE)
    assert [p for p in (ROOT / folder).rglob("*.py") if statement.search(p.read_text())] == []


def test_a_types_name_means_one_thing():
    homes = collections.defaultdict(list)
    for path in (ROOT / "src").rglob("*.py"):
        for statement in ast.parse(path.read_text()).body:
            name = ast.unparse(statement.targets[0]) if isinstance(statement, ast.Assign) else ""
            homes[getattr(statement, "name", name)].append(path.name)
    types = {name: files for name, files in homes.items() if re.match("[A-Z][a-z]", name)}
    assert {name: files for name, files in types.items() if len(files) > 1} == {}


def test_the_compile_cache_follows_an_edit_in_a_subfolder(tmp_path, monkeypatch):
    (kernel := tmp_path / "solver/proof.py").parent.mkdir()
    monkeypatch.setattr(runtime, "__file__", str(tmp_path / "__init__.py"))
    digests = []
    for text in ("before", "after"):
        kernel.write_text(text)
        digests.append(compiling.kernel_digest.__wrapped__())
    assert digests[0] != digests[1]
