"""Runs one agent file the way Kaggle's loader does. `sandbox.py` starts this as a script.

It imports nothing of this project. Requests and replies are lines of JSON on the original stdin and
stdout, which the agent cannot reach by printing.
"""

import contextlib
import faulthandler
import io
import json
import os
import random
import runpy
import signal
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np  # Kaggle's harness has imported it before any agent's clock starts

LOG_CHARACTERS = 2000
HERE = os.path.dirname(__file__)


class Struct(dict[str, Any]):
    """Kaggle's observations answer to both `.board` and `["board"]`."""

    def __init__(self, entries: dict[str, Any]) -> None:
        super().__init__(entries)
        self.__dict__ = self


class ShortLog(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(LOG_CHARACTERS - self.tell(), 0)])
        return len(text)


class Host:
    def __init__(self, path: str) -> None:
        self.path = path
        self.callables: dict[str, Callable[..., Any]] = {}

    def load(self) -> None:
        with open(self.path, encoding="utf-8") as file:
            code = compile(file.read(), self.path, "exec")
        namespace: dict[str, Any] = {}
        sys.path.append(os.path.dirname(self.path))
        exec(code, namespace)
        sys.path.pop()  # as Kaggle does, even if the agent has appended another
        self.callables = {name: value for name, value in namespace.items() if callable(value)}
        if not self.callables:
            raise LookupError("the file defines no function")

    def act(self, observation: Struct, configuration: Struct) -> Any:
        if not self.callables:
            self.load()
        *_, entry = self.callables.values()
        return call_agent(entry, observation, configuration)

    def reply_to(self, request: dict[str, Any]) -> dict[str, Any]:
        observation = Struct(request["observation"])
        configuration = Struct(request["configuration"] | {"__raw_path__": self.path})
        started = time.perf_counter()
        with contextlib.redirect_stderr(ShortLog()) as log:
            try:
                reply = describe_action(self.act(observation, configuration))
            except BaseException as error:  # SystemExit too
                reply = describe_error(error)
        seconds = time.perf_counter() - started
        return reply | {
            "seconds": seconds,
            "log": log.getvalue(),
            "callables": list(self.callables),
        }


def call_agent(agent: Callable[..., Any], *arguments: Struct) -> Any:
    """With only as many arguments as it names."""
    count = agent.__code__.co_argcount if hasattr(agent, "__code__") else None
    return agent(*arguments[:count])


def describe_action(action: Any) -> dict[str, Any]:
    if isinstance(action, int) and not isinstance(action, bool):
        return {"action": int(action)}
    kind = type(action)
    name = f"{kind.__module__}.{kind.__name__}".removeprefix("builtins.")
    return {"wrong_type": name, "message": repr(action)[:200]}


def describe_error(error: BaseException) -> dict[str, Any]:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not is_ours(frame.filename)]
    return {
        "error": type(error).__name__,
        "message": str(error)[:500],
        "module": error.name if isinstance(error, ModuleNotFoundError) else None,
        "traceback": "".join(report.format())[-LOG_CHARACTERS:],
    }


def is_ours(filename: str) -> bool:
    return os.path.dirname(filename) == HERE


def sibling(name: str) -> dict[str, Any]:
    """By its path, to leave the agent's imports every name."""
    return runpy.run_path(os.path.join(HERE, f"{name}.py"))


def main(
    path: str, crash_log: str, seed: int, also_installed: list[str] | None, started: float
) -> None:
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nowhere, descriptor)
    crashes = os.open(crash_log, os.O_WRONLY | os.O_CREAT)
    faulthandler.enable(crashes)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # a worker passes on the signals that it blocks
    random.seed(seed)
    np.random.seed(seed)
    sibling("ladder_packages")["LadderFinder"](also_installed).install()
    sibling("side_files")["SideFiles"](path, started).hide()

    host, pid = Host(path), os.getpid()
    print("{}", file=replies, flush=True)  # ready
    for line in requests:
        request = json.loads(line)
        # This watchdog needs no GIL, so it also ends a hang in compiled code, and says where.
        faulthandler.dump_traceback_later(request["seconds"], file=crashes, exit=True)
        reply = host.reply_to(request)
        if os.getpid() != pid:  # a child that the agent forked must not answer for it
            break
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)
    os._exit(0)  # the agent's threads must not keep the process alive


if __name__ == "__main__":
    main(**json.loads(sys.argv.pop()))
