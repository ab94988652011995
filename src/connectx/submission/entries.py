"""The account's entries on Kaggle, tied to the local files that they came from."""

from pathlib import Path
from typing import Any

from connectx.progress import tracked
from connectx.submission import kaggle_command as kaggle
from connectx.submission.records import SUBMISSIONS
from connectx.submission.uploading import UNCERTAIN, Upload, past_uploads

EPISODES = SUBMISSIONS / "episodes"
LOGS = SUBMISSIONS / "logs"  # of entries that were not sent from here


def list_entries() -> list[dict[str, Any]]:
    """Newest first, then any uncertain uploads that Kaggle does not list."""
    entries = {
        entry["ref"]: entry | {"file": None, "model": None} for entry in kaggle.submissions()
    }
    unlisted = []
    for upload in reversed(past_uploads()):
        local = {"file": str(upload.copy), "model": upload.model}
        if entry := entry_of(upload, entries):
            upload.learn_from(entry)
            entries[entry["ref"]] = entry | local
        elif upload.status == UNCERTAIN:
            facts = {"ref": None, "date": "", "description": upload.message, "score": ""}
            unlisted.append(facts | {"status": "NOT LISTED"} | local)
    return [*entries.values(), *unlisted]


def entry_of(upload: Upload, entries: dict[int, dict[str, Any]]) -> dict[str, Any] | None:
    if upload.ref is None:
        return next((e for e in entries.values() if upload.folder in e["description"]), None)
    return entries.get(upload.ref) or kaggle.submission(upload.ref)  # it is past the first page


def log_folder(ref: int) -> Path:
    upload = next((upload for upload in past_uploads() if upload.ref == ref), None)
    return upload.copy.parent if upload else LOGS / str(ref)


def fetch_episodes(ref: int, most: int) -> tuple[Path, int]:
    """Download up to `most` replays not yet here, newest first. Gives the folder and the count."""
    folder = EPISODES / str(ref)
    paths = {n: folder / f"episode-{n}-replay.json" for n in kaggle.finished_episodes(ref)}
    wanted = [episode for episode in sorted(paths, reverse=True) if not paths[episode].exists()]
    for episode in tracked(wanted[:most], len(wanted[:most]), "fetching episodes"):
        kaggle.download(paths[episode], "replay", episode)
    return folder, len(wanted[:most])
