"""Runs a command that sees one more folder at an absolute path, while nothing is written there.

`kaggle_folder.py` starts this as a script: SCRATCH FOLDER PATH COMMAND... In a Linux mount
namespace it builds a new root, of all that the real root has and of FOLDER at PATH. No other
process sees those mounts, and they end with the command.
"""

import ctypes
import os
import sys
from pathlib import Path

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000


def call(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function} failed")


def mount(source: Path, target: Path, flags: int, kind: bytes | None = None) -> None:
    call("mount", bytes(source), bytes(target), kind, ctypes.c_ulong(flags), None)


def enter_namespace() -> None:
    """As the same user, who may mount there."""
    user, group = os.getuid(), os.getgid()
    call("unshare", CLONE_NEWUSER | CLONE_NEWNS)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    mount(Path("none"), Path("/"), MS_REC | MS_PRIVATE)


def mirror(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        target.symlink_to(source.readlink())
    elif source.is_dir():
        target.mkdir()
        mount(source, target, MS_BIND | MS_REC)


def main(scratch: str, folder: str, path: str, *command: str) -> None:
    (root := Path(scratch, "root")).mkdir()
    enter_namespace()
    mount(Path("tmpfs"), root, 0, b"tmpfs")
    for entry in Path("/").iterdir():
        if not Path(path).is_relative_to(entry):
            mirror(entry, root / entry.name)
    mirror(Path(folder), root / path.lstrip("/"))
    working_folder = os.getcwd()
    os.chroot(root)
    os.chdir(working_folder)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
