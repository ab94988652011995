"""Makes files that an upload would leave behind missing here, as they will be on Kaggle.

`host.py` runs this in the agent's process, so it imports nothing of this project.
"""

import errno
import os
import stat
import sys
from collections.abc import Callable
from typing import Any

SYSTEM_FOLDERS = (
    *("/dev", "/etc", "/lib", "/lib64", "/proc", "/sys", "/System"),
    *("/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share"),
)
# The functions by which HDF5 and TensorFlow open files without telling Python, by module.
NATIVE_OPENERS = {
    "h5py.h5f": "open",
    "tensorflow.python.lib.io._pywrap_file_io": "BufferedInputStream",
}


class NumbaCacheError(RuntimeError):
    pass


class SideFiles:
    """A file written since `started`, by whatever means, is the agent's own scratch file."""

    def __init__(self, main: str, started: float) -> None:
        folders = [os.path.dirname(main), os.getcwd(), sys.prefix, sys.base_prefix, *SYSTEM_FOLDERS]
        folders += [*sys.path, *os.get_exec_path()]
        spellings = {spell(f) for f in folders for spell in (os.path.abspath, os.path.realpath)}
        self.visible = tuple(os.path.join(folder, "") for folder in spellings)
        self.started, self.real_stat = started, os.stat
        self.unguarded = dict(NATIVE_OPENERS)

    def hide(self) -> None:
        os.stat = self.guarded(os.stat)  # and so os.path.exists and pathlib
        for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            abilities.add(os.stat)  # shutil asks
        sys.addaudithook(self.audit)

    def guarded(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(path: Any, *arguments: Any, **options: Any) -> Any:
            self.check(path)
            return function(path, *arguments, **options)

        return call

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            refuse_numba_cache(str(arguments[0]))
            if not arguments[2] & os.O_CREAT:
                self.check(arguments[0])
        elif event in ("ctypes.dlopen", "os.chmod", "os.link", "os.symlink"):
            self.check(arguments[0])
        elif event == "sqlite3.connect":
            self.check_unless_output(arguments[0])
        elif event == "subprocess.Popen":
            self.check(arguments[0])
            for argument in arguments[1]:
                self.check_unless_output(argument)
        elif event == "import":
            self.check(arguments[1])  # an extension module's file
            self.guard_native_openers()

    def guard_native_openers(self) -> None:
        """Each at the first import that follows its own."""
        for name, attribute in list(self.unguarded.items()):
            if opener := getattr(sys.modules.get(name), attribute, None):
                setattr(sys.modules[name], attribute, self.guarded(opener))
                self.unguarded.pop(name, None)

    def check(self, name: Any) -> None:
        if isinstance(name, str | bytes | os.PathLike):
            path = os.path.abspath(os.fsdecode(name))
            if not path.startswith(self.visible) and self.is_older_file(path):
                raise FileNotFoundError(errno.ENOENT, "It will not be uploaded", path)

    def check_unless_output(self, name: Any) -> None:
        """It may be about to be written, over what an earlier validation left in /tmp."""
        if os.path.dirname(os.fsdecode(name)) != "/tmp":
            self.check(name)

    def is_older_file(self, path: str) -> bool:
        try:
            facts = self.real_stat(path)
        except (OSError, ValueError):
            return False
        return stat.S_ISREG(facts.st_mode) and facts.st_ctime <= self.started


def refuse_numba_cache(path: str) -> None:
    if os.path.basename(path).startswith("main.") and ".nbi" in path:
        raise NumbaCacheError("a function in this file is compiled with cache=True")
