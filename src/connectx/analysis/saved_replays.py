"""Finding replays in what people save: Kaggle's JSON, a rendered page, or a notebook.

Every version of `env.render` puts the replay in a script, as `window.kaggle = {...}`. In "ipython"
mode that page is then escaped into an iframe, which a notebook keeps among a cell's outputs.
"""

import ast
import contextlib
import html
import json
import re
from collections.abc import Iterator
from typing import Any

from connectx.errors import ConnectXError
from connectx.settings import CONNECTX
from connectx.system.files import decode_text, reading_json

REPLAY_SUFFIXES = (".json", ".html", ".htm", ".ipynb")
ASSIGNMENT = "window.kaggle = "
ESCAPED_OBJECT = r"\{\s*&(?:amp;){0,2}(?:quot|#34|#x22);"
RENDERING = re.compile(rf'{re.escape(ASSIGNMENT)}(?=\{{\s*"|{ESCAPED_OBJECT})')
BLANKS_AND_BOMS = b"\0\t\n\r \xef\xbb\xbf\xfe\xff"


class NoReplay(ConnectXError):
    """The file is not damaged. It is something else."""


def replays_in(data: bytes, name: object) -> list[Any]:
    """One at least. They are not checked here."""
    if not (start := data.lstrip(BLANKS_AND_BOMS)[:1]):
        raise NoReplay(f"{name} is empty")
    with reading_json(name), damage_named(name):
        if start == b"{":
            content = json.loads(decode_text(data, name))
            if "cells" not in content:
                return [content]
            pages = list(notebook_outputs(content))
        elif start == b"<" or ASSIGNMENT.encode() in data:
            pages = [data.decode(errors="replace")]  # the replay in it is ASCII
        else:
            raise NoReplay(f"{name} is not a Kaggle replay, a saved page or a notebook")
        replays = [replay for page in pages for replay in rendered_replays(page)]
        # Notebooks also draw other games, and boards that nobody has played on yet.
        if games := [r for r in replays if r["name"] == CONNECTX and len(r["steps"]) > 1]:
            return games
    raise NoReplay(
        f"{name} shows no game of ConnectX; it must be saved with what env.render() drew"
    )


@contextlib.contextmanager
def damage_named(name: object) -> Iterator[None]:
    try:
        yield
    except (json.JSONDecodeError, AttributeError, KeyError, TypeError) as error:
        raise ConnectXError(f"{name} is cut off or damaged; save or download it again") from error


def notebook_outputs(notebook: dict[str, Any]) -> Iterator[str]:
    """What its cells displayed, printed, or gave as their value. Each may be a list of lines."""
    for output in (output for cell in notebook["cells"] for output in cell.get("outputs", ())):
        displayed = output.get("data", {})
        yield "".join(displayed.get("text/html") or output.get("text", ""))
        if ASSIGNMENT in (value := "".join(displayed.get("text/plain", ""))):
            with contextlib.suppress(SyntaxError, ValueError):
                yield str(ast.literal_eval(value))


def rendered_replays(page: str) -> Iterator[dict[str, Any]]:
    for script in RENDERING.split(page)[1:]:
        while re.match(ESCAPED_OBJECT, script):
            # Kaggle leaves a bare "&" as it is, so "Tom&notes" must not become "Tom¬es".
            script = re.sub(r"&#?\w+;", lambda reference: html.unescape(reference[0]), script)
        rendering, _ = json.JSONDecoder().raw_decode(script)
        yield with_legend(rendering["environment"], rendering.get("agents") or [])


def with_legend(replay: dict[str, Any], agents: list[Any]) -> dict[str, Any]:
    """`env.render(agents=[{"name": ...}, ...])` is how a local game gets its players' names."""
    names = [agent["name"] for agent in agents if isinstance(agent, dict) and "name" in agent]
    return replay | {"info": {"TeamNames": names} | (replay.get("info") or {})}
