"""The shipped machine code, and the check that it was made from the solver as it is now."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from connectx import assets
from connectx.errors import ConnectXError
from connectx.runtime.solver.machine_code import CPU_FEATURES
from connectx.submission.modules import modules_in_order
from connectx.submission.records import sha256_of
from connectx.system.formats import read_arrays, write_arrays
from connectx.system.shell import command_line

TRIPLE, CPU = "x86_64-unknown-linux-gnu", "x86-64"
FEATURES = ",".join(f"+{name}" for name in CPU_FEATURES.values())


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
    lines = [line for module in modules_in_order("solver.native") for line in module.lines]
    return sha256_of("\n".join([TRIPLE, CPU, FEATURES, *lines]).encode())[:16]


def shipped_machine_code() -> MachineCode:
    """Stale code would misread the arrays that the Python around it lays out, and could crash."""
    shipped = MachineCode.read(assets.MACHINE_CODE)
    if shipped.kernels != source_digest():
        rebuild = command_line("connectx", "machine-code")
        raise ConnectXError(f"the solver has changed since {assets.MACHINE_CODE}; run `{rebuild}`")
    return shipped
