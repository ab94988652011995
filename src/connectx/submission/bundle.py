"""Joins the runtime's real modules, and a player's data, into one readable file."""

import base64
import io
import pprint
import textwrap
import zipfile
from pathlib import Path

import numpy as np

from connectx import assets
from connectx.models.defence import DEFENCE_FILE, read_defence
from connectx.runtime.network.network import Network
from connectx.runtime.rules.board import LADDER
from connectx.runtime.solver.machine_code import CPU_FEATURES
from connectx.shipped_code import shipped_machine_code
from connectx.submission.modules import ENTRY, GUARDED_ENTRY, modules_in_order
from connectx.submission.records import sha256_of

SOLVER_FILES = {"book": assets.BOOK, "guide": assets.GUIDE, "machine_code": assets.MACHINE_CODE}


def bundle(
    style: str, network: Network, defence: Path, run: str | None = None, guest: str = ""
) -> str:
    """The same inputs give the same text. It holds the run's name, but no path of the user's.

    `guest` is the source of an agent that is to choose the moves.
    """
    groups = {"network": network_archive(network)}
    plans = {"NETWORK_PLAN": network.plan}
    about = f"A ConnectX agent in the {style} style. Kaggle calls `agent`, at the end."
    if guest:
        about += "\n\nThe agent in GUEST_LINES chooses, unless its move would give away the value."
    if style == "perfect":
        about += f"\n\n{about_machine_code()}\n"
        groups |= {name: path.read_bytes() for name, path in SOLVER_FILES.items()}
        plans["DEFENCE_PLAN"] = read_defence(defence).network.plan
        groups["defence"] = (defence / DEFENCE_FILE).read_bytes()
    modules = modules_in_order(GUARDED_ENTRY if guest else ENTRY)
    imports = sorted({line for module in modules for line in module.outside_imports()})
    imports.sort(key=lambda line: line.startswith("from"))
    origin = [f"# Packed from the run {run!a}.", ""] if run else []
    header = "\n".join([f'"""{about}"""', "", *origin, *imports])
    constants = {
        "STYLE": repr(style),
        **{name: pprint.pformat(plan, width=100, compact=True) for name, plan in plans.items()},
        "ARRAYS": arrays_literal(groups),
        "GUEST_LINES": "\n".join(["[", *(f"    {x!a}," for x in guest.splitlines(True)), "]"]),
    }

    def text() -> str:
        return "\n\n\n".join([header, *(module.text(constants) for module in modules)]) + "\n"

    constants["BUILD_ID"] = repr(sha256_of(text().encode())[:16])
    return text()


def about_machine_code() -> str:
    code, _, compiler = shipped_machine_code()
    return textwrap.fill(
        f'The numpy array `code` in ARRAYS["machine_code"] is {code.nbytes:,} bytes of machine code'
        f" for x86-64 Linux with {', '.join(CPU_FEATURES)}. `connectx machine-code` made it with"
        f" {compiler}, from the Python function `prove` in this file and the kernels that it calls,"
        f" for {LADDER}. It makes no system call and reads only the arrays that it is given. Where"
        f" it cannot run, that Python does. Its SHA-256 is {sha256_of(code.tobytes())}.",
        width=100,
    )


def network_archive(network: Network) -> bytes:
    """An .npz with no dates in it. Deflate's bytes depend on the build of zlib, and weights gain
    little from it, so only a table, which is mostly keys and zeros, is deflated.
    """
    is_table = any(step["op"] == "look_up" for step in network.plan["steps"])
    method = zipfile.ZIP_DEFLATED if is_table else zipfile.ZIP_STORED
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, array in network.arrays.items():
            np.save(member := io.BytesIO(), np.asarray(array, order="C"))
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), method)
    return data.getvalue()


def arrays_literal(groups: dict[str, bytes]) -> str:
    lines = (f"    {name!r}: {base64.b64encode(data).decode()!r}," for name, data in groups.items())
    return "\n".join(["{", *lines, "}"])
