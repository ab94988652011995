"""Putting a packed file in place, without ever replacing a good one by a bad one."""

from pathlib import Path
from typing import NamedTuple

from connectx.errors import ConnectXError
from connectx.submission.keeping import keep_if_passed
from connectx.submission.records import Packing, Report, read_beside, sha256_of, write_beside
from connectx.submission.validation import ValidationSettings, save_report, validate_source
from connectx.system.files import check_writable, write_bytes
from connectx.system.signals import stops_deferred


class Published(NamedTuple):
    file: Path
    packing: Packing
    report: Report | None  # if it was validated


def publish(
    data: bytes, packing: Packing, out: Path, validate: bool | None, settings: ValidationSettings
) -> Published:
    """With `validate` unset, validate only if `out` holds another file that has passed.

    A file that fails goes beside `out` as NAME.rejected.py.
    """
    if packing.agent and out.exists() and sha256_of(out.read_bytes()) == packing.agent:
        raise ConnectXError(f"{out} holds the agent that is being packed; give another --out")
    if validate is None:
        validate = bool(other_good_file(out, data))
    report = validate_source(data, settings) if validate else None
    if report and not report.passed:
        out = out.with_suffix(".rejected.py")
    keep_if_passed(out)
    with stops_deferred():  # or the file could be left without its records
        write_bytes(out, data)
        write_beside(out, packing)
        if report:
            save_report(out, report, packing)
    return Published(out, packing, report)


def check_destination(out: Path) -> None:
    """Fail before the slow work, and keep a slip of the hand from overwriting a model."""
    if out.suffix != ".py" or out.is_dir():
        raise ConnectXError(f"--out must name a .py file, not {out}")
    check_writable(out)


def other_good_file(out: Path, data: bytes) -> bytes | None:
    """What `out` holds, if that has passed and is not `data`."""
    if not out.exists() or (present := out.read_bytes()) == data:
        return None
    report = read_beside(out, Report, present)
    return present if report and report.passed else None
