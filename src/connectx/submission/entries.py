"""The account's entries on Kaggle, tied to the local files that they came from."""

from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.submission import kaggle_command as kaggle
from connectx.submission.records import SUBMISSIONS
from connectx.submission.uploading import UNCERTAIN, Upload, past_uploads
from connectx.system.files import failure_only_noted
from connectx.system.progress import tracked

EPISODES = SUBMISSIONS / "episodes"
LOGS = SUBMISSIONS / "logs"  # of entries that were not sent from here
MOST_FAILURES = 20  # before it is clear that no replay can be had


def list_entries() -> list[dict[str, Any]]:
    """Newest first, then any uncertain uploads that Kaggle does not list."""
    entries = {
        entry["ref"]: entry | {"file": None, "model": None} for entry in kaggle.submissions()
    }
    unlisted = []
    for upload in reversed(past_uploads()):
        local = {"file": str(upload.copy), "model": upload.model}
        if entry := entry_of(upload, entries):
            with failure_only_noted():
                upload.learn_from(entry)
            entries[entry["ref"]] = entry | local
        elif upload.status == UNCERTAIN:
            facts = {"ref": None, "date": "", "description": upload.message, "score": ""}
            unlisted.append(facts | {"status": "NOT LISTED"} | local)
    return [*entries.values(), *unlisted]


def entry_of(upload: Upload, entries: dict[int, dict[str, Any]]) -> dict[str, Any] | None:
    if upload.ref is None:
        return next((e for e in entries.values() if upload.folder in e["description"]), None)
    with failure_only_noted():
        return entries.get(upload.ref) or kaggle.submission(upload.ref)  # past the first page
    return None


def log_folder(ref: int) -> Path:
    upload = next((upload for upload in past_uploads() if upload.ref == ref), None)
    return upload.copy.parent if upload else LOGS / str(ref)


def fetch_episodes(ref: int, most: int) -> tuple[int, list[str]]:
    """Download up to `most` replays not yet here, newest first. Gives the count, and the errors."""
    try:
        episodes = sorted(kaggle.finished_episodes(ref), reverse=True)
    except kaggle.KaggleError as error:
        return 0, [f"the episodes of {ref} could not be listed: {error}"]
    paths = {n: episode_folder(ref) / f"episode-{n}-replay.json" for n in episodes}
    wanted = [episode for episode in episodes if not paths[episode].exists()]
    fetched, errors = 0, []
    for episode in tracked(wanted, min(len(wanted), most), "fetching episodes"):
        try:
            kaggle.download(paths[episode], "replay", episode)
            fetched += 1
        except ConnectXError as error:
            errors.append(f"episode {episode} could not be fetched: {error}")
        if fetched == most or len(errors) == MOST_FAILURES:
            break
    return fetched, errors


def episode_folder(ref: int) -> Path:
    return EPISODES / str(ref)
