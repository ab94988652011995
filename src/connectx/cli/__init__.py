"""The `connectx` command: flags and printing only. A command's module loads only when it runs."""

import atexit
import gc
import importlib
import os
import signal
import sys
from types import ModuleType

from connectx.errors import ConnectXError, is_out_of_memory
from connectx.system.signals import stops_as_interrupts, was_interrupted

COMMANDS = {
    "train": "train a network or a table, as a run under build/runs/",
    "sweep": "train a grid of settings and seeds, and compare them",
    "runs": "list your runs, best first",
    "compare": "plot runs side by side, with the spread across seeds",
    "score": "score and film a run of another game",
    "pack": "write a model as one self-contained agent file",
    "validate": "try any agent file as Kaggle would",
    "submit": "upload a validated file to Kaggle",
    "status": "list your entries, and fetch their episodes",
    "solve": "solve positions exactly",
    "labels": "save solver-labelled positions, for your own training",
    "grade": "count an agent's mistakes against the solver",
    "arena": "play agents against each other, and rate them",
    "gauntlet": "measure an agent's points as second player against strong rivals",
    "review": "find the moves that decided Kaggle episodes",
    "play": "play and analyse in the browser",
    "book": "check or rebuild the opening book",
    "guide": "retrain the solver's move-ordering network",
    "exam": "rebuild the built-in grading positions",
    "quickest-book": "rebuild the rivals' book of quickest wins",
    "machine-code": "rebuild the solver that packed files carry",
}
FAILED = 1
KILLED_BY = 128  # plus the signal's number, as shells report it


def overview() -> str:
    rows = "\n".join(f"  {name:<15}{summary}" for name, summary in COMMANDS.items())
    return (
        "usage: connectx COMMAND [flags]\n\nBuild, check and upload Kaggle ConnectX agents.\n\n"
        f"{rows}\n\n`connectx COMMAND --help` lists a command's flags."
    )


def run_command(arguments: list[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(overview())
        return 0
    name, *rest = arguments
    if name not in COMMANDS:
        raise ConnectXError(f"unknown command {name!r}; choose from {', '.join(COMMANDS)}")
    succeeded = load_command(name).main(rest)
    sys.stdout.flush()
    return FAILED if succeeded is False else 0


def load_command(name: str) -> ModuleType:
    """Importing is most of a short command, so it is spared what it does not need."""
    if name == "solve" and "numpy" not in sys.modules:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting more doubles numpy's import
    gc.disable()
    try:
        return importlib.import_module(f"connectx.cli.{name.replace('-', '_')}")
    finally:
        gc.enable()


def main(arguments: list[str] | None = None) -> int:
    atexit.register(gc.freeze)  # or exiting spends a second sweeping TensorFlow's objects
    with stops_as_interrupts() as signals:
        try:
            return run_command(sys.argv[1:] if arguments is None else arguments)
        except (Exception, KeyboardInterrupt) as error:
            if signals or was_interrupted(error):  # a library may have made another error of it
                say_last(error, "interrupted")
                return KILLED_BY + [*signals, signal.SIGINT][0]
            if (cause := cause_of(error)) is None:
                raise
            say_last(error, cause)
            return FAILED


def cause_of(error: BaseException) -> str | None:
    """None if it is a fault in this program, whose traceback is then worth having."""
    from concurrent.futures import BrokenExecutor

    if isinstance(error, BrokenExecutor):
        return "a worker process died, perhaps for lack of memory"
    if is_out_of_memory(error):
        return "out of memory; try a smaller network, --batch-size, --games or --memory"
    if isinstance(error, BrokenPipeError):  # as in `connectx solve ... | head`
        return ""
    return str(error) if isinstance(error, ConnectXError | OSError) else None


def say_last(error: BaseException, cause: str) -> None:
    """Its notes say what became of the work. The terminal or the pipe may be gone by now."""
    lines = [*getattr(error, "__notes__", ()), f"connectx: {cause}"] if cause else []
    for stream, text in ((sys.stdout, ""), (sys.stderr, "".join(f"{line}\n" for line in lines))):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:  # Python would try again on its way out, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
