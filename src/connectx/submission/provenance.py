"""Which runs have gone into a packed file, and which of those were uploaded."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from connectx.submission.records import SUBMISSIONS, Packing, beside, read_beside
from connectx.submission.uploading import REFUSED, UNCERTAIN, Upload, past_uploads
from connectx.system.files import failure_only_noted

RUN_PREFIX = "the run "  # of a record's `model`; older records name their run in no other way


def run_behind(record: Packing | Upload) -> Path | None:
    model = record.model or ""
    folder = record.run_folder or (model.startswith(RUN_PREFIX) and model.removeprefix(RUN_PREFIX))
    return Path(folder).resolve() if folder else None


def packed_files() -> Iterator[tuple[Path, Packing]]:
    """Those in this folder or under submissions/ that are still as they were packed."""
    for file in sorted([*Path().glob("*.py"), *SUBMISSIONS.rglob("*.py")]):
        if beside(file, Packing.KIND).exists():
            with failure_only_noted():
                if packing := read_beside(file, Packing, file.read_bytes()):
                    yield file, packing


def entries_by_run() -> dict[Path | None, list[str]]:
    entries = defaultdict(list)
    for file, packing in packed_files():
        entries[run_behind(packing)].append(str(file))
    return entries


def uploads_by_run() -> dict[Path | None, list[str]]:
    """The folders of the uploads that Kaggle is known to have taken."""
    uploads = defaultdict(list)
    with failure_only_noted():
        for upload in past_uploads():
            if upload.status not in (REFUSED, UNCERTAIN):
                uploads[run_behind(upload)].append(upload.folder)
    return uploads
