"""The logs of Kaggle's validation game: the only evidence of how an entry runs on the ladder."""

import re
from pathlib import Path

from connectx.runtime.solver.loader import SOLVER_LINE
from connectx.submission import kaggle_command as kaggle

SEATS = (0, 1)  # the entry plays both


def saved_logs(folder: Path) -> list[Path]:
    return sorted(folder.glob("episode-*-agent-*-logs.json"))


def fetch_logs(ref: int, folder: Path) -> None:
    """Into `folder`, unless they are there already. One seat's is enough."""
    if len(saved_logs(folder)) == len(SEATS):
        return
    episode = kaggle.validation_episode(ref)
    for seat in SEATS:
        path = folder / f"episode-{episode}-agent-{seat}-logs.json"
        try:
            kaggle.download(path, "logs", episode, seat)
        except kaggle.KaggleError:
            if seat == SEATS[-1] and not saved_logs(folder):
                raise


def solvers_in_logs(folder: Path) -> list[str]:
    """What either seat said that its solver was. Read as text, since a log may be cut short."""
    text = "".join(log.read_text("utf-8", "replace") for log in saved_logs(folder))
    said = re.findall(rf'{SOLVER_LINE}([^"\\]+)', text)  # to the end of its line or JSON string
    return list(dict.fromkeys(said))
