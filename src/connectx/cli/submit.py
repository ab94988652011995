import contextlib
import sys
from dataclasses import asdict
from pathlib import Path

from connectx.cli.flags import Parser, at_least
from connectx.cli.kaggle_log import report_solver
from connectx.cli.printing import print_json
from connectx.cli.validate import FILE_HELP, print_report
from connectx.display import plain
from connectx.errors import ConnectXError
from connectx.matches.agent_files import read_agent
from connectx.submission import kaggle_command as kaggle
from connectx.submission.logs import saved_logs
from connectx.submission.records import DEFAULT_FILE, Packing, note_on_board, read_beside, sha256_of
from connectx.submission.uploading import (
    ERROR,
    PENDING,
    Upload,
    await_verdict,
    plan_upload,
    see_status,
    send,
)
from connectx.submission.validation import ValidationSettings, has_passed, validate_file


def main(arguments: list[str]) -> bool:
    parser = Parser("submit")
    parser.add_argument("file", type=Path, nargs="?", default=DEFAULT_FILE, help=FILE_HELP)
    parser.add_argument(
        "-m", "--message", default="", help="its description on Kaggle (default: its name and run)"
    )
    parser.add_argument("--dry-run", action="store_true", help="do everything but upload")
    parser.add_argument("--again", action="store_true", help="upload bytes that were sent before")
    parser.add_argument(
        "--wait",
        type=at_least(0, float),
        default=900,
        metavar="SECONDS",
        help="for Kaggle's own validation (default 900)",
    )
    flags = parser.parse_args(arguments)

    solver = None
    with contextlib.redirect_stdout(sys.stderr if flags.json else sys.stdout):
        source = validated_source(flags.file)
        upload = plan_upload(flags.file, source, flags.message, flags.again)
        left = check_quota()
        if flags.dry_run:
            print(f"Dry run: {flags.file} ({upload.sha256[:8]}) would be uploaded now.")
        else:
            send(upload, source, flags.again)
            left = left and left - 1
            print(
                f"Uploaded as submission {upload.ref}. Waiting for Kaggle's validation.", flush=True
            )
            await_verdict(upload, flags.wait)
            solver = print_verdict(upload)
    if flags.json:
        outcome = {"status": "DRY RUN"} if flags.dry_run else {}
        print_json(asdict(upload) | outcome | {"uploads_left_today": left, "solver": solver})
    return upload.status != ERROR


def check_quota() -> int | None:
    left = kaggle.uploads_left_today()
    if left == 0:
        raise ConnectXError("today's uploads are spent; nothing was sent")
    if left is None:
        print(
            "Kaggle shows no quota, so you are not on a team yet. If it refuses the upload, join by"
            f" accepting the rules at {kaggle.RULES_PAGE}",
            flush=True,
        )
    else:
        print(f"Uploads left today: {left}.", flush=True)
    return left


def validated_source(file: Path) -> bytes:
    source = read_agent(file)
    if not has_passed(file, source):
        print(f"{file} has not passed validation as it is now, so that comes first.", flush=True)
        print_report(file, report := validate_file(file, ValidationSettings()))
        if not report.passed or report.sha256 != sha256_of(source):
            raise ConnectXError(f"{file} did not pass validation, so it was not uploaded")
    if (packing := read_beside(file, Packing, source)) and (note := note_on_board(packing.board)):
        print(note)
    return source


def print_verdict(upload: Upload) -> str | None:
    """Gives the solver that ran there, if the log tells."""
    assert upload.ref is not None
    if upload.status == PENDING:
        print(f"Kaggle has not finished yet. For its verdict, {see_status()}.")
        return None
    if upload.status != ERROR:
        print(plain(f"Kaggle accepted it, with a score of {upload.score or 'none yet'}."))
    else:
        print(plain(f"Kaggle's validation failed: {upload.error or 'no reason given'}"))
    solver = report_solver(upload.ref)
    for log in saved_logs(upload.copy.parent) if upload.status == ERROR else ():
        print(f"The agent's log: {log}")
    return solver
