"""Commands as the user must type them, from the folder and with the PATH that they have."""

import shlex
import shutil
import sys
import sysconfig
from pathlib import Path


def command_line(program: str, *arguments: object) -> str:
    """`program` is installed with this Python. Under make, that environment is not on PATH."""
    script = Path(sysconfig.get_path("scripts"), program)
    start = [shortest_name(script)] if script.exists() else [sys.executable, "-m", program]
    return shlex.join([*start, *map(str, arguments)])


def shortest_name(script: Path) -> str:
    if (found := shutil.which(script.name)) and script.samefile(found):
        return script.name
    here = Path.cwd()
    return str(script.relative_to(here) if here in script.parent.parents else script)
