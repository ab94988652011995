"""Archives load as they do on Kaggle, and those that cannot are refused by their cause."""

import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

from connectx.errors import ConnectXError
from connectx.matches import archives, kaggle_folder
from connectx.matches.forfeits import Forfeit
from connectx.matches.kaggle_env import kaggle_environments
from connectx.matches.players import load_player
from tests.helpers import after, archive_of, write_agent

AGENT = "def agent(observation, configuration): return 3"
WHOLE = archive_of({"main.py": AGENT})
ENGINE = r"""
#include <stdio.h>
int column(void) { return fgetc(fopen("/kaggle_simulations/agent/data/column.txt", "r")) - '0'; }
int main(void) { return column(); }
"""
READER = """
    import ctypes, glob, os, subprocess, sys
    from pathlib import Path
    import h5py, numpy as np
    HOME = "/kaggle_simulations/agent/"
    sys.path.insert(0, HOME + "lib")

    def agent(observation, configuration):
        from connectx import column
        assert os.path.exists(os.path.join("/", "kaggle_simulations", "agent", "main.py"))
        assert Path(configuration["__raw_path__"]).parent == Path(HOME)
        (seen,) = {
            column,
            int(Path(HOME, "link.txt").read_text()),
            int(np.load(glob.glob(HOME + "data/*.npy")[0])),
            int(h5py.File(HOME + "data/column.h5")["column"][()]),
            ctypes.CDLL(HOME + "engine.so").column(),
            subprocess.call(HOME + "engine"),
        }
        return seen
"""


def move_of(file):
    with load_player(str(file)).seated(0) as choose:
        return choose([after("")])[0]


def saved(folder, content, name="submission.tar.gz"):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.fixture(scope="module")
def real_archive(tmp_path_factory):
    """Made by tar itself, with ./ before each name, main.py twice, and a macOS ._ file."""
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    folder = tmp_path_factory.mktemp("entry")
    for name in ("data", "lib/connectx"):
        (folder / name).mkdir(parents=True)
    write_agent(folder, READER, "main.py")
    write_agent(folder, "column = 5", "lib/connectx/__init__.py")
    (folder / "._main.py").write_bytes(b"\0\5\26\7\xff")
    (folder / "data/column.txt").write_text("5")
    (folder / "link.txt").symlink_to("data/column.txt")
    np.save(folder / "data/column.npy", 5)
    with h5py.File(folder / "data/column.h5", "w") as file:
        file["column"] = 5
    (folder / "engine.c").write_text(ENGINE)
    commands = "cc engine.c -o engine && cc -shared -fPIC engine.c -o engine.so"
    subprocess.run(f"{commands} && tar -czf ../e.tgz . main.py", shell=True, check=True, cwd=folder)
    return folder.parent / "e.tgz"


@pytest.mark.parametrize("mounted", [True, False])
def test_files_are_found_under_kaggles_folder_by_any_means(real_archive, monkeypatch, mounted):
    if mounted and not kaggle_folder.can_mount():
        pytest.skip("needs user namespaces")
    monkeypatch.setattr(kaggle_folder, "can_mount", lambda: mounted)
    assert move_of(real_archive) == 5
    assert not os.path.exists("/kaggle_simulations")


@pytest.mark.parametrize(
    ("main", "kind"),
    [
        ("import brain\ndef agent(o): return brain.COLUMN", None),
        ("def agent(o):\n import brain\n return brain.COLUMN", "missing module"),
        ("import sys; sys.path.append('x')\ndef agent(o):\n import brain\n return 3", None),
        ("import brain\ndef agent(o): return len(open(brain.__file__).read()) - 7", None),
        ("def agent(o): return len(open('brain.py').read()) - 7", "side file"),
    ],
)
def test_its_folder_is_searched_just_when_kaggles_loader_searches_it(
    tmp_path, monkeypatch, main, kind
):
    members = {"main.py": main, "brain.py": "COLUMN = 3"}
    try:
        outcome = move_of(saved(tmp_path, archive_of(members)))
    except Forfeit as forfeit:
        outcome = forfeit.kind
    assert outcome == (kind or 3)

    for name, text in members.items():
        write_agent(tmp_path, text, name)
    monkeypatch.setattr("sys.path", list(sys.path))
    environment = kaggle_environments().make("connectx")
    on_kaggle = kaggle_environments().agent.Agent(str(tmp_path / "main.py"), environment)
    action, _ = on_kaggle.act(environment.state[0].observation)
    sys.modules.pop("brain", None)
    assert (action == 3) == (kind is None)


def link(target, kind=tarfile.SYMTYPE):
    return {"type": kind, "linkname": target}


def zipped():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("main.py", AGENT)
    return content.getvalue()


def header_of_size(size):
    header = tarfile.TarInfo("table.bin")
    header.size = size
    return gzip.compress(header.tobuf())


WRONG_CHECKSUM = WHOLE[:-8] + (zlib.crc32(b"other")).to_bytes(4, "little") + WHOLE[-4:]
REFUSED = {
    "'../up.txt' leaves": archive_of({"main.py": AGENT, "../up.txt": "x"}),
    "'/main.py' leaves": archive_of({"/main.py": AGENT}),
    "'hard' leaves": archive_of({"main.py": AGENT, "hard": link("../x", tarfile.LNKTYPE)}),
    "'out' is a link that leaves": archive_of({"main.py": AGENT, "out": link("../x")}),
    "'b' is a link that leaves": archive_of({"main.py": AGENT, "b": link("a/.."), "a": link(".")}),
    "cannot be unpacked": archive_of({"main.py": AGENT, "out": link(".."), "out/x": "x"}),
    "a device or a pipe": archive_of({"main.py": AGENT, "pipe": {"type": tarfile.FIFOTYPE}}),
    "past the limit of 1000 MB": header_of_size(1_000_000_001),
    "but has 'bot/main.py'": archive_of({"._bot": "", "bot/main.py": AGENT}),
    "but has 'submission.py'": archive_of({"._submission.py": "", "submission.py": AGENT}),
    "main.py starts with a byte-order mark": archive_of({"main.py": "\ufeff" + AGENT}),
    "damaged.*ended before": WHOLE[:-20],
    "damaged.*CRC": WRONG_CHECKSUM,
    "gzip without tar": gzip.compress(AGENT.encode()),
    "not compressed": gzip.decompress(WHOLE),
    "named as an archive, but": AGENT.encode(),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_archive_is_refused_and_leaves_nothing(tmp_path, monkeypatch, cause):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    file = saved(tmp_path, REFUSED[cause])
    with pytest.raises(ConnectXError, match=cause):
        load_player(str(file))
    assert list(tmp_path.iterdir()) == [file]


def test_too_many_members_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 1)
    with pytest.raises(Forfeit, match="limit of 1 members"):
        archives.unpack(archive_of({"main.py": AGENT, "more": ""}), tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("entry.zip", zipped(), "it is a .zip"),
        ("entry.ipynb", json.dumps({"cells": [], "nbformat": 4}).encode(), "it is a notebook"),
        ("entry.py", WHOLE, "it is an archive"),
    ],
    ids=["zip", "notebook", "misnamed"],
)
def test_other_files_are_named_for_what_they_are(cli, refusal, name, content, cause):
    saved(Path(), content, name)
    status, out, _ = cli("validate", name)
    assert (status, cause in out) == (1, True)
    assert cause in refusal("grade", name)
    assert cause in refusal("submit", name)
