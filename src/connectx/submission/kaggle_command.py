"""The `kaggle` command. It finds its own credentials, which this project never touches.

It is run, never imported: importing it can make a network call.
"""

import contextlib
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.system.files import write_bytes
from connectx.system.scratch import scratch_folder
from connectx.system.shell import command_line

COMPETITION = "connectx"
RULES_PAGE = f"https://www.kaggle.com/competitions/{COMPETITION}/rules"
PAGE_SIZE = 200  # the most that it allows; it never shows the token for the next page
CALL_SECONDS = 120
UPLOAD_SECONDS = 1800
REASON_CHARACTERS = 4000
CLIENT = Path(__file__).with_name("kaggle_client.py")

# How a line of its output starts, what that means, and whether it proves that Kaggle took no entry.
# 408 and 499 mean that someone stopped waiting, which proves nothing.
FAILURES = (
    (r"Authentication required", "Kaggle has no valid credentials; run `{login}`", True),
    (
        r"403 Client Error",
        f"Kaggle refused; you may need to accept the rules at {RULES_PAGE}",
        True,
    ),
    (
        r"(?!408|499)4\d\d Client Error|Could not find competition",
        "Kaggle refused the request",
        True,
    ),
    (r"Could not submit", "the file could not be sent to Kaggle", True),
    (r".*((Connection|Proxy|SSL|ChunkedEncoding)Error|Timeout)", "the network failed", False),
)


class KaggleError(ConnectXError):
    def __init__(self, message: str, is_refusal: bool = False) -> None:
        super().__init__(message)
        self.is_refusal = is_refusal


def call(*arguments: object, seconds: float = CALL_SECONDS) -> str:
    command = [sys.executable, "-P", CLIENT, "--no-warn", "competitions", *arguments]
    try:
        done = subprocess.run(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as error:
        raise KaggleError(f"Kaggle did not answer within {seconds:g} s") from error
    if done.returncode:
        raise explain(done.stdout, done.stderr)
    return done.stdout


def explain(stdout: str, stderr: str) -> KaggleError:
    said = quotable(re.split(r"\n(?:If this is unexpected|You don't have access)", stderr)[0])
    for pattern, meaning, is_refusal in FAILURES:
        if re.search(f"^(?:{pattern})", f"{stdout}\n{stderr}", re.MULTILINE):
            meaning = meaning.format(login=command_line("kaggle", "auth", "login"))
            return KaggleError(f"{meaning} ({said})" if said else meaning, is_refusal)
    return KaggleError(f"the kaggle command failed: {said or 'no reason given'}")


def quotable(output: str) -> str:
    """As one line of plain text. A URL can hold a signature or a password."""
    line = re.sub(r"\?\w+=\S*|(?<=//)\S+@", "", " ".join(output.split()))
    return "".join(filter(str.isprintable, line))[:REASON_CHARACTERS]


def json_in(output: str) -> Any:
    """Its JSON can have plain lines before and after it."""
    for start in re.finditer(r"^[\[{]", output, re.MULTILINE):
        with contextlib.suppress(json.JSONDecodeError):
            return json.JSONDecoder().raw_decode(output, start.start())[0]
    if re.search(r"^No \w+ found", output, re.MULTILINE):
        return []
    raise KaggleError("the kaggle command gave an empty or unreadable reply")


def uploads_left_today() -> int | None:
    """None for a user who is not on a team yet. Zeros are left out, so that reply is empty."""
    limits = json_in(call("submission-limits", COMPETITION, "--json"))
    return int(limits.get("numAllowedNow", 0)) if limits else None


def upload(file: Path, message: str) -> int:
    """The new submission's number. Exit status 0 alone proves nothing."""
    flags = (f"--file={file.absolute()}", f"--message={message}", "--quiet")
    output = call("submit", COMPETITION, *flags, seconds=UPLOAD_SECONDS)
    if found := re.search(r"^Submission ref: (\d+)$", output, re.MULTILINE):
        return int(found[1])
    # Kaggle's message comes last, and unlike the client's own lines it has no newline after it.
    if output.rpartition("\n")[2] and not re.search(r"\bsuccess", output, re.IGNORECASE):
        raise KaggleError(f"Kaggle refused the request ({quotable(output)})", is_refusal=True)
    raise KaggleError(f"Kaggle gave no submission number ({quotable(output) or 'an empty reply'})")


def submission(ref: int) -> dict[str, Any]:
    labelled = re.findall(r"^(\w[\w ]*): *(.*(?:\n .*)*)", call("submission", ref), re.MULTILINE)
    fields = {label: inspect.cleandoc(text) for label, text in labelled}  # later lines are indented
    return {
        "ref": ref,
        "date": fields.get("Submission Date", ""),
        "description": fields.get("Description", ""),
        "status": fields.get("Status") or "PENDING",
        "score": fields.get("Public Score", ""),
        "error": fields.get("Error", ""),
    }


def submissions() -> list[dict[str, Any]]:
    rows = json_in(call("submissions", COMPETITION, "--format", "json", "--page-size", PAGE_SIZE))
    return [
        {
            "ref": int(row["ref"]),
            "date": row["date"] or "",
            "description": row["description"] or "",
            "status": row["status"].removeprefix("SubmissionStatus."),
            "score": row["publicScore"] or "",
        }
        for row in rows
    ]


def finished_episodes(ref: int) -> dict[int, str]:
    """The type of each, by its number."""
    rows = json_in(call("episodes", ref, "--format", "json"))
    finished = (row for row in rows if row["endTime"] or "COMPLETED" in row["state"])
    return {int(row["id"]): row["type"] for row in finished}


def validation_episode(ref: int) -> int:
    """The game against a copy of itself that an entry plays first."""
    if not (types := finished_episodes(ref)):
        raise KaggleError("Kaggle lists no finished game of it")
    return min(types, key=lambda episode: ("VALIDATION" not in types[episode], episode))


def download(path: Path, *arguments: object) -> None:
    """The command writes in place, so it gets a scratch folder and only a whole file is kept."""
    with scratch_folder() as scratch:
        call(*arguments, "--path", scratch)
        data = b"".join(file.read_bytes() for file in scratch.glob("*.json"))
    if not data:
        raise KaggleError(f"Kaggle sent nothing for {path.name}")
    write_bytes(path, data)
