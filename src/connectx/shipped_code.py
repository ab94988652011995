"""The shipped machine code, and the check that it was made from the solver as it is now."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from connectx import assets
from connectx.compiling import digest_of
from connectx.errors import ConnectXError
from connectx.runtime.solver.machine_code import CPU_FEATURES
from connectx.system.formats import read_arrays, write_arrays
from connectx.system.shell import command_line

TRIPLE, CPU = "x86_64-unknown-linux-gnu", "x86-64"
FEATURES = ",".join(f"+{name}" for name in CPU_FEATURES.values())
SOLVER_SOURCES = ("*.py", "rules/*.py", "solver/*.py")  # the import rules let it use no others


class StaleCodeError(ConnectXError):
    pass


class MachineCode(NamedTuple):
    code: np.ndarray
    kernels: str  # the `source_digest` that it was made from
    compiler: str

    def save(self, path: Path) -> None:
        write_arrays(path, assets.MACHINE_CODE_VERSION, self._asdict(), compress=True)

    @classmethod
    def read(cls, path: Path) -> "MachineCode":
        arrays = read_arrays(path, assets.MACHINE_CODE_VERSION)
        return cls(arrays["code"], str(arrays["kernels"]), str(arrays["compiler"]))


def source_digest() -> str:
    """Of all that the code follows from, apart from the compiler."""
    return digest_of(*SOLVER_SOURCES, salt=f"{TRIPLE} {CPU} {FEATURES}")


def shipped_machine_code() -> MachineCode:
    """Stale code would misread the arrays that the Python around it lays out, and could crash."""
    shipped = MachineCode.read(assets.MACHINE_CODE)
    if shipped.kernels != source_digest():
        rebuild = command_line("connectx", "machine-code")
        raise StaleCodeError(f"the solver has changed since {assets.MACHINE_CODE}; run `{rebuild}`")
    return shipped
