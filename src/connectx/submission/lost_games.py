"""The replays that a report points to, kept beside the agent file as NAME.lost-N.json."""

import contextlib
import itertools
import re
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.submission.records import Report, beside, read_beside
from connectx.system.files import write_new_json, writing_to


def save_lost_games(file: Path, replays: list[Any]) -> list[str]:
    """Never over a file that is there already."""
    names = (beside(file, f"lost-{number}") for number in itertools.count(1))
    return [str(write_new_json(names, replay)) for replay in replays]


def lost_games_of(file: Path, report: Report) -> list[Path]:
    """By name, since the report may have been made from another working folder."""
    paths = (file.with_name(Path(str(path)).name or file.name) for path in report.lost_games)
    ours = re.compile(rf"{re.escape(file.stem)}\.lost-\d+\.json")
    return [path for path in paths if ours.fullmatch(path.name) and path.is_file()]


def delete_lost_games(file: Path) -> None:
    """Only those that the last report lists: any other file is the user's."""
    earlier = None
    with contextlib.suppress(ConnectXError):  # it is damaged, and is about to be replaced
        earlier = read_beside(file, Report, None)
    for path in lost_games_of(file, earlier) if earlier else ():
        with writing_to(path):
            path.unlink()
