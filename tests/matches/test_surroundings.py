"""An agent finds the packages that the ladder has, its own scratch files, and nothing else."""

import sqlite3
import subprocess
import sys
import sysconfig
import textwrap

import h5py
import numpy as np
import pytest

from connectx.matches.forfeits import Forfeit
from connectx.matches.kaggle_env import configuration_of, observation_of
from connectx.matches.runner import Conditions
from connectx.matches.sandbox import Sandbox
from connectx.runtime.rules.board import LADDER
from tests.helpers import after, archive_of


def load(code, conditions=None, **others):
    """Gives the lines on its stderr. With `others`, it is the main.py of an archive."""
    source = f"{textwrap.dedent(code)}\ndef agent(observation): return 3"
    source = archive_of({"main.py": source, **others}) if others else source.encode()
    with Sandbox(source, 0, conditions or Conditions()) as sandbox:
        sandbox.act(observation_of(after("")), configuration_of(LADDER))
    return sandbox.log_lines


def forfeit_of(*arguments):
    with pytest.raises(Forfeit) as caught:
        load(*arguments)
    return caught.value


@pytest.mark.parametrize(
    "use",
    [
        "import h5py; h5py.File(path)",
        "import sqlite3; sqlite3.connect(path)",
        "import ctypes; ctypes.CDLL(path)",
        "import subprocess; subprocess.run(['cat', path])",
        "import os; os.chmod(path, 0o755); open(path)",
    ],
)
def test_a_side_file_is_caught_whatever_opens_it(tmp_path, use):
    h5py.File(path := tmp_path / "weights.h5", "w").close()
    forfeit = forfeit_of(f"path = {str(path)!r}; {use}")
    assert (forfeit.kind, "It will not be uploaded" in forfeit.cause) == ("side file", True)


def test_an_agent_that_looks_for_a_side_file_finds_none():
    load(f"import os, pathlib; assert not os.path.exists({__file__!r})")


def test_scratch_files_may_be_read_back_in_game_after_game(tmp_path):
    code = f"""
        import h5py, os, sqlite3, subprocess, numpy as np
        os.chdir({str(tmp_path)!r})
        if not os.path.exists("table.npy"):
            np.save("table.npy", 3)
        assert np.load("table.npy") == 3
        h5py.File("native.h5", "w").close()
        h5py.File("native.h5").close()
        subprocess.run("echo 3 > child.txt", shell=True)
        assert int(open("child.txt").read()) == 3
        sqlite3.connect("table.db").execute("create table if not exists t(x)")
    """
    np.save(tmp_path / "table.npy", "left by an earlier validation")
    conditions = Conditions()
    load(code, conditions)
    load(code, conditions)
    assert sqlite3.connect(tmp_path / "table.db").execute("select * from t").fetchall() == []


@pytest.fixture(scope="module")
def ladder(tmp_path_factory):
    """A Python with numpy, onnxruntime, a scipy that needs another package, and no torch."""
    folder = tmp_path_factory.mktemp("python")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    for path in (f"{sysconfig.get_path('platlib')}/{name}" for name in ("numpy", "numpy.libs")):
        (packages / path.rpartition("/")[2]).symlink_to(path)
    modules = {"onnxruntime": "", "homemade": "", "scipy": "import homemade"}
    for name, text in modules.items():
        (packages / f"{name}.py").write_text(text)
    return Conditions(python=str(folder / "bin/python"), also_installed=())


@pytest.mark.parametrize(
    ("code", "kind", "advice"),
    [
        ("import torch.nn", "not installed", "install it to validate"),
        ("import onnxruntime", "not on the ladder", "need only numpy"),
        ("import importlib; importlib.import_module('homemade')", "missing module", "Inline"),
        ("import compression.zstd", "missing module", "Inline"),
        ("import numpy.gone", "exception", "traceback"),
    ],
)
def test_an_import_is_judged_by_what_the_ladder_has(ladder, code, kind, advice):
    forfeit = forfeit_of(code, ladder)
    assert (forfeit.kind, advice in forfeit.fix) == (kind, True)


def test_an_agent_may_look_for_packages_and_bring_its_own(ladder):
    code = """
        from importlib.util import find_spec
        assert not find_spec("onnxruntime") and not find_spec("torch")
        import scipy
    """
    assert load(code, ladder) == ["torch is on the ladder, but is not installed here"]
    load("from onnxruntime import OWN", ladder, **{"onnxruntime/__init__.py": "OWN = 1"})
