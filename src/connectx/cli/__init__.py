"""The `connectx` command: flags and printing only. A command's module loads only when it runs."""

import atexit
import gc
import importlib
import os
import sys
from concurrent.futures import BrokenExecutor

from connectx.errors import ConnectXError

COMMANDS = {
    "train": "train a network or a table, as a run under build/runs/",
    "sweep": "train a grid of settings and seeds, and compare them",
    "compare": "plot runs side by side, with the spread across seeds",
    "score": "score and film a run of another game",
    "pack": "write a model as one self-contained agent file",
    "validate": "try any agent file as Kaggle would",
    "submit": "upload a validated file to Kaggle",
    "status": "list your entries, and fetch their episodes",
    "solve": "solve positions exactly",
    "grade": "count an agent's mistakes against the solver",
    "arena": "play agents against each other, and rate them",
    "review": "find the moves that decided Kaggle episodes",
    "play": "play and analyse in the browser",
    "book": "check or rebuild the opening book",
    "guide": "retrain the solver's move-ordering network",
    "exam": "rebuild the built-in grading positions",
    "machine-code": "rebuild the solver that packed files carry",
}
FAILED, INTERRUPTED = 1, 130


def overview() -> str:
    rows = "\n".join(f"  {name:<14}{summary}" for name, summary in COMMANDS.items())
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
    succeeded = importlib.import_module(f"connectx.cli.{name.replace('-', '_')}").main(rest)
    sys.stdout.flush()
    return FAILED if succeeded is False else 0


def main(arguments: list[str] | None = None) -> int:
    atexit.register(gc.freeze)  # or exiting spends a second sweeping TensorFlow's objects
    try:
        return run_command(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        print("connectx: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as in `connectx solve ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except BrokenExecutor:
        print("connectx: a worker process died, perhaps for lack of memory", file=sys.stderr)
        return FAILED
    except (ConnectXError, OSError) as error:
        print(f"connectx: {error}", file=sys.stderr)
        return FAILED
