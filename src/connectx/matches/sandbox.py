"""An agent's file or archive in a child process of its own, on Kaggle's clock.

This guards against accidents, not malice: the file runs with the user's own rights.
"""

import contextlib
import json
import os
import select
import signal
import site
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Self

from connectx.errors import ConnectXError
from connectx.matches.forfeits import Forfeit
from connectx.matches.kaggle_folder import Installed, installed
from connectx.matches.runner import Conditions, Runner
from connectx.matches.throttle import slowed

HOST = Path(__file__).with_name("host.py")
START_SECONDS = 120
POLL_SECONDS = 0.05
GRACE_SECONDS = 2  # for the host's own watchdog to write a traceback before it is killed
# On the ladder numba is installed, so it can be found, and its error is no ModuleNotFoundError.
LADDER_NUMBA = 'raise ImportError("Numba needs NumPy 2.0 or less. Got NumPy 2.4.")'


class Sandbox(Runner):
    """One load of the file, from an empty folder. The file is run on the first move's clock."""

    def __init__(self, source: bytes, seed: int, conditions: Conditions) -> None:
        super().__init__(conditions)
        self.source, self.seed = source, seed
        self.move_seconds: list[float] = []
        self.log_lines: list[str] = []
        self.entry = ""

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            files = cleanup.enter_context(installed(self.source))
            self.crash_log = files.scratch / "crash.log"
            self.process = cleanup.enter_context(self.start_host(files))
            cleanup.callback(self.kill)
            if self.receive(START_SECONDS) is None:
                raise ConnectXError("could not start a Python process for the agent")
            cleanup.enter_context(slowed(self.process.pid, self.conditions.slowdown))
            self.cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(BrokenPipeError):
            self.cleanup.close()

    def start_host(self, files: Installed) -> subprocess.Popen[bytes]:
        folder, python = files.working_folder, self.conditions.python or sys.executable
        arguments = {
            "path": str(files.main),
            "crash_log": str(self.crash_log),
            "seed": self.seed % 2**32,
            "also_installed": self.conditions.also_installed,
            "started": self.conditions.started,
        }
        private = ("KAGGLE_", "RAY_AUTH_", "TF_ENABLE_ONEDNN_OPTS", "PYTHONPATH")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(private)}
        environment |= {"HOME": str(folder), "TMPDIR": str(folder), "PYTHONHASHSEED": "0"}
        if not self.conditions.numba:
            (packages := files.scratch / "packages").mkdir()
            (packages / "numba.py").write_text(LADDER_NUMBA)
            environment["PYTHONPATH"] = str(packages)
        return subprocess.Popen(
            [*files.launcher, python, "-P", HOST, json.dumps(arguments)],
            cwd=folder,
            env=environment | {"PYTHONUSERBASE": site.getuserbase()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # so that whatever it starts can be killed with it
        )

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def receive(self, seconds: float) -> Any:
        """None if it is silent or has ended. Its children may hold the pipe open after it."""
        replies = self.process.stdout
        assert replies
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            has_ended = self.process.poll() is not None
            if select.select([replies], [], [], POLL_SECONDS)[0]:
                return json.loads(line) if (line := replies.readline()) else None
            if has_ended:
                break
        return None

    def reply_to(self, request: dict[str, Any]) -> dict[str, Any]:
        started = time.monotonic()
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # it died between moves, as `receive` will show
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
        reply = self.receive(request["seconds"] + GRACE_SECONDS)
        seconds = reply["seconds"] if reply else time.monotonic() - started
        self.move_seconds.append(seconds)
        if reply is None:
            raise self.silence(seconds >= request["seconds"], request["observation"]["board"])
        self.log_lines += reply["log"].splitlines()
        self.entry = reply["callables"][-1] if reply["callables"] else ""
        return reply

    def silence(self, out_of_time: bool, board: list[int]) -> Forfeit:
        self.kill()
        status = self.process.wait()
        lines = self.crash_log.read_text(errors="replace").splitlines()
        traceback = "\n".join([line for line in lines if HOST.name not in line][:40])
        if out_of_time:
            return self.out_of_time(board, traceback)
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Forfeit("dead process", f"its process ended ({ending})", board, traceback)
