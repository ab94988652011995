"""Spending one of the day's uploads: only on validated bytes, and never twice by accident."""

import contextlib
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connectx.errors import ConnectXError
from connectx.matches.archives import is_archive
from connectx.submission import kaggle_command as kaggle
from connectx.submission.records import RECORD_VERSION, SUBMISSIONS, Packing, read_beside, sha256_of
from connectx.system.files import sole_use_of, write_bytes
from connectx.system.formats import read_record, write_record
from connectx.system.shell import command_line

UPLOADS = SUBMISSIONS / "uploads"
UPLOAD_FILE = "upload.json"
UNCERTAIN, REFUSED, PENDING, ERROR = "UNCERTAIN", "REFUSED", "PENDING", "ERROR"
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 2, 30


@dataclass
class Upload:
    """Kept in a folder of its own, with a copy of the bytes that were sent."""

    folder: str
    file: str
    sha256: str
    model: str | None
    message: str
    status: str = UNCERTAIN  # until Kaggle says otherwise
    ref: int | None = None
    score: str = ""
    error: str = ""
    is_archive: bool = False
    run_folder: str | None = None  # of the run that it was packed from

    def __post_init__(self) -> None:
        if Path(self.folder).name != self.folder:
            raise ValueError("its folder is not a plain name")

    @property
    def copy(self) -> Path:
        return UPLOADS / self.folder / f"submission{'.tar.gz' if self.is_archive else '.py'}"

    def save(self) -> None:
        write_record(self.copy.with_name(UPLOAD_FILE), RECORD_VERSION, self)

    def learn_from(self, entry: dict[str, Any]) -> None:
        self.ref, self.status, self.score = entry["ref"], entry["status"], entry["score"]
        self.error = entry.get("error", self.error)
        self.save()


def past_uploads() -> list[Upload]:
    paths = sorted(UPLOADS.glob(f"*/{UPLOAD_FILE}"))
    return [read_record(path, RECORD_VERSION, Upload) for path in paths]


def plan_upload(file: Path, source: bytes, message: str, again: bool) -> Upload:
    sha256 = sha256_of(source)
    if not again:
        refuse_repeat(sha256)
    packing = read_beside(file, Packing, source)
    message = message or file.name + (f" from {packing.run}" if packing and packing.run else "")
    # The tag lets `status` find the entry even if the reply to the upload is lost.
    folder = f"{time.strftime('%Y%m%d-%H%M%S')}-{sha256[:8]}"
    return Upload(
        folder,
        str(file),
        sha256,
        model=packing.model if packing else None,
        message=f"{message} [{folder}]",
        is_archive=is_archive(source),
        run_folder=packing.run_folder if packing else None,
    )


def see_status() -> str:
    return f"see `{command_line('connectx', 'status')}`"


def refuse_repeat(sha256: str) -> None:
    for past in reversed(past_uploads()):
        if past.sha256 == sha256 and past.status != REFUSED:
            earlier = (
                f"was uploaded as {past.ref}" if past.ref else "may have been uploaded already"
            )
            raise ConnectXError(f"this file {earlier}; {see_status()}, or give --again")


def send(upload: Upload, source: bytes, again: bool) -> None:
    with sole_use_of(UPLOADS, "uploading from"):
        if not again:
            refuse_repeat(upload.sha256)
        write_bytes(upload.copy, source)
        upload.save()  # first, so that a crash leaves it on record as uncertain
        try:
            upload.ref, upload.status = kaggle.upload(upload.copy, upload.message), PENDING
        except kaggle.KaggleError as error:
            if not error.is_refusal:
                advice = f"it may have gone through, so it was not retried; {see_status()}"
                raise ConnectXError(f"{error}; {advice}") from error
            upload.status, upload.error = REFUSED, str(error)
            raise
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"The upload may have gone through; {see_status()}.")
            raise
        finally:
            upload.save()


def await_verdict(upload: Upload, seconds: float) -> None:
    """Wait for Kaggle's own validation game. A failed poll is only a reason to ask again."""
    assert upload.ref is not None
    deadline, pause = time.monotonic() + seconds, FIRST_POLL_SECONDS
    while upload.status == PENDING and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(pause, left))
        pause = min(2 * pause, LONGEST_POLL_SECONDS)
        with contextlib.suppress(kaggle.KaggleError):
            upload.learn_from(kaggle.submission(upload.ref))
