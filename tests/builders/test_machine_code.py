import hashlib
import shutil
import subprocess
import sys

import numpy as np
import psutil
import pytest
from llvmlite import binding as llvm

from connectx import ConnectXError, assets, runtime, shipped_code
from connectx.builders.machine_code import OLDEST_LLVM, assemble, in_one_section
from connectx.oracle import native_prove
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.machine_code import KNOWN_MOVES, KNOWN_SCORE, machine_code_solver
from connectx.shipped_code import TRIPLE, MachineCode, source_digest
from connectx.submission.bundle import bundle
from support.bitbully_peer import peer_scores
from tests.helpers import load_agent, needs_x86_linux, random_position


def check_against_bitbully(code, count):
    solver = machine_code_solver(code, None, assets.shipped_guide())
    for seed in range(count):
        position, moves = random_position(LADDER, 12 + seed % 24, seed)
        assert solver.score(position) == max(peer_scores(moves).values()), moves


def test_the_shipped_code_is_not_stale():
    shipped = MachineCode.read(assets.MACHINE_CODE)
    assert shipped.kernels == source_digest(), "run `connectx machine-code`"


@pytest.mark.parametrize(
    ("module", "is_kernel"), [("solver/follow_up", True), ("agent/styles", False)]
)
def test_an_edit_to_a_kernel_stops_packing(network, tmp_path, monkeypatch, module, is_kernel):
    copy = shutil.copytree(runtime.__path__[0], tmp_path / "runtime")
    monkeypatch.setattr(runtime, "__file__", str(copy / "__init__.py"))
    with (copy / f"{module}.py").open("a") as file:
        file.write("EDITED = True\n")
    if is_kernel:
        with pytest.raises(ConnectXError, match="connectx machine-code"):
            bundle("perfect", network, assets.DEFENCE)
    else:
        assert "EDITED" in bundle("perfect", network, assets.DEFENCE)


@needs_x86_linux
@pytest.mark.skipif(llvm.llvm_version_info < OLDEST_LLVM, reason="needs numba 0.62")
def test_rebuilding_gives_the_same_bytes_whatever_the_cpu(cli, project, monkeypatch):
    monkeypatch.setenv("NUMBA_CPU_NAME", "nehalem")
    assert cli("machine-code", "--out", "code.npz")[0] == 0
    built, shipped = map(MachineCode.read, (project / "code.npz", assets.MACHINE_CODE))
    check_against_bitbully(built.code, 5)
    if built.compiler != shipped.compiler:
        pytest.skip(f"the shipped code is from {shipped.compiler}")
    assert np.array_equal(built.code, shipped.code), "run `connectx machine-code`"


@needs_x86_linux
def test_the_tools_solve_without_importing_numba():
    script = "import connectx, sys; print(connectx.solve('44444455', exact=True).score)"
    output = subprocess.check_output([sys.executable, "-c", f"{script}; print(*sys.modules)"])
    score, *modules = output.decode().split()
    assert int(score) == max(peer_scores([3] * 6 + [4] * 2).values())
    assert "numba" not in modules


def test_the_tools_compile_an_edited_solver(monkeypatch):
    monkeypatch.setattr(shipped_code, "source_digest", lambda: "edited")
    assert "memory" not in vars(native_prove(LADDER))


@needs_x86_linux
def test_its_scores_match_bitbully():
    assert max(peer_scores(list(KNOWN_MOVES)).values()) == KNOWN_SCORE
    check_against_bitbully(MachineCode.read(assets.MACHINE_CODE).code, 100)


@needs_x86_linux
def test_loading_pages_in_little_of_the_table():
    code, guide = MachineCode.read(assets.MACHINE_CODE).code, assets.shipped_guide()
    before = psutil.Process().memory_info().rss
    solver = machine_code_solver(code, None, guide)
    assert psutil.Process().memory_info().rss - before < solver.main.nbytes / 4


@needs_x86_linux
def test_code_that_calls_a_library_is_not_built():
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine()
    assert assemble(in_one_section("prove: ret"), machine) == b"\xeb\x00\xc3"
    with pytest.raises(ConnectXError, match="need expf"):
        assemble(in_one_section("prove: jmp expf@PLT"), machine)


def test_the_header_describes_the_very_array_in_the_file(packed):
    arrays = load_agent(packed["perfect"]).__globals__["unpack_arrays"]("machine_code")
    header = " ".join(packed["perfect"].split('"""')[1].split())
    code = arrays["code"].tobytes()
    for fact in (f"{len(code):,} bytes", hashlib.sha256(code).hexdigest(), arrays["compiler"]):
        assert str(fact) in header
    assert "machine_code" not in load_agent(packed["search"]).__globals__["ARRAYS"]
