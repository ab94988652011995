"""The ways that an agent file forfeits on Kaggle, each with its fix."""

import re
from dataclasses import asdict, astuple, dataclass
from typing import Any

from connectx.errors import ConnectXError
from connectx.matches.ladder_packages import NOT_ON_THE_LADDER, ON_THE_LADDER, PIP_NAMES
from connectx.notation import why_illegal

FIXES = {
    "encoding": "Save the file as UTF-8 without a byte-order mark.",
    "archive": "Make a .tar.gz with main.py at its top, and only plain files: in the agent's"
    " folder, run `tar -czf ../submission.tar.gz *`.",
    "notebook": "Put `%%writefile submission.py` atop the agent's cell, run it, and use that file.",
    "too large": "Store the weights at lower precision, or use a smaller model.",
    "newer Python": "The ladder has Python 3.11, so write that line as 3.11 allows.",
    "last callable": "Kaggle calls the last callable bound in the file. Define the agent after"
    " every other function, class and from-import, under a name not used before.",
    "__file__": "Kaggle runs the file's text, so there is no __file__. Inline what it was to find.",
    "side file": "Only what you upload is there. Inline the data, use `connectx pack`, or put it in"
    " a .tar.gz and open it by its absolute path, under /kaggle_simulations/agent/.",
    "project import": "connectx is not installed on Kaggle. Use `connectx pack`, which inlines it.",
    "needs numba": "numba fails to import on Kaggle's ladder. Catch ImportError and play without.",
    "not installed": "The ladder has that package, so install it to validate or play this agent.",
    "not on the ladder": "Do without it. `connectx pack` makes an ONNX model need only numpy.",
    "missing module": "Inline the module, or put it beside main.py in a .tar.gz and import it at"
    " the top of main.py. If you know that the ladder has it, name it in --also-installed.",
    "numba cache": "Remove cache=True: the cache of an exec'd file fails in the next process.",
    "exit": "Return a column. sys.exit ends the runner's process.",
    "exception": "Fix the error in the traceback.",
    "wrong type": "Return a Python int: int(column).",
    "None": "Return a column on every path. Kaggle silently plays column 0 for None.",
    "illegal column": "Play only a column c with 0 <= c < columns and board[c] == 0.",
    "dead process": "Look for a crash in native code, a call to os._exit, or a lack of memory.",
    "hang": "Check the clock inside every long loop, and return the best move so far.",
    "spent bank": "Time over actTimeout comes out of remainingOverageTime. Watch it, and hurry.",
}
# As Keras, ctypes, TensorFlow and torch say it, none of them by FileNotFoundError.
MISSING_FILE = re.compile(
    r"File not found|No such file|No file or directory|file\S* .*does not exist"
)


@dataclass(eq=False)
class Forfeit(ConnectXError):
    kind: str  # a key of FIXES
    cause: str
    board: list[int] | None = None
    traceback: str = ""
    action: int | None = None  # if the agent returned one

    def __post_init__(self) -> None:
        self.args = astuple(self)  # so that it can cross between processes

    def __str__(self) -> str:
        return f"the agent forfeits: {self.cause}. {self.fix}"

    @property
    def fix(self) -> str:
        return FIXES[self.kind]

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"fix": self.fix}


def judge_reply(reply: dict[str, Any], board: list[int], columns: int) -> int:
    """The legal move in a host's reply, or else raise why it forfeits."""
    action = reply.get("action")
    if action is not None and 0 <= action < columns and board[action] == 0:
        return action
    kind, cause = diagnose(reply, columns)
    if intended := overshadowed_agent(reply.get("callables", [])):
        called = reply["callables"][-1]
        if kind in ("exception", "wrong type", "None", "illegal column"):
            kind, cause = "last callable", f"Kaggle calls `{called}`, not `{intended}`, and {cause}"
    raise Forfeit(kind, cause, board, reply.get("traceback", ""), action)


def diagnose(reply: dict[str, Any], columns: int) -> tuple[str, str]:
    if "action" in reply:
        state = why_illegal(reply["action"], columns)
        return "illegal column", f"it played column {reply['action']} (from 0), which {state}"
    if reply.get("wrong_type") == "NoneType":
        return "None", "it returned None"
    if "wrong_type" in reply:
        return "wrong type", f"it returned {reply['message']}, a {reply['wrong_type']}"
    if reply["module"] and (diagnosis := diagnose_import(reply["module"])):
        return diagnosis
    error, message = reply["error"], reply["message"]
    return kind_of_error(error, message), f"it raised {error}: {message}"


def diagnose_import(module: str) -> tuple[str, str] | None:
    if module in ON_THE_LADDER:
        command = f"pip install {PIP_NAMES.get(module, module)}"
        return "not installed", f"it imports {module}, which is not installed here ({command})"
    if module in NOT_ON_THE_LADDER:
        kind = "project import" if module == "connectx" else "not on the ladder"
        return kind, f"it imports {module}, which the ladder does not have"
    if module.partition(".")[0] in ON_THE_LADDER:  # a part that this version lacks
        return None
    return "missing module", f"it imports {module}, which Kaggle is not known to find"


def kind_of_error(error: str, message: str) -> str:
    if error == "ImportError" and "Numba" in message:
        return "needs numba"
    if error == "NameError" and "__file__" in message:
        return "__file__"
    if MISSING_FILE.search(message):
        return "side file"
    known = {
        "FileNotFoundError": "side file",
        "NumbaCacheError": "numba cache",
        "SystemExit": "exit",
    }
    return known.get(error, "exception")


def overshadowed_agent(callables: list[str]) -> str | None:
    """A callable that is named like an agent, when the last one is not."""
    agents = [name for name in callables if name.lower().endswith("agent") or name == "act"]
    functions = [name for name in agents if not name[0].isupper()] or agents
    return functions[-1] if functions and functions[-1] != callables[-1] else None
