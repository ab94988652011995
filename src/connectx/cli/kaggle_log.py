"""Telling the user which solver ran on Kaggle, for `submit` and `status` alike."""

from connectx.display import plain
from connectx.errors import ConnectXError
from connectx.runtime.solver.loader import INTERPRETER, MACHINE_CODE, NUMBA
from connectx.submission.entries import log_folder
from connectx.submission.logs import fetch_logs, solvers_in_logs
from connectx.submission.uploading import see_status

MEANINGS = {
    INTERPRETER: "That is too slow to be exact there, so it can give games away.",
    NUMBA: "It is exact there, but only once it has compiled, which takes seconds from the bank.",
    MACHINE_CODE: "It is exact there from its first move.",
}


def report_solver(ref: int) -> str | None:
    """The entry stands whatever happens here, so a log that cannot be had is no error."""
    folder = log_folder(ref)
    try:
        fetch_logs(ref, folder)
        silence = "does not name a solver; only a file from this version of `pack` does"
    except ConnectXError as error:
        silence = f"could not be fetched ({error}); to try again, {see_status()}"
    if not (solvers := solvers_in_logs(folder)):
        print(plain(f"Kaggle's validation log for {ref} {silence}."))
    for solver in solvers:
        meaning = MEANINGS.get(solver.partition(" (")[0], "")
        told = f"In Kaggle's validation game, {ref}'s solver was: {solver}. {meaning}"
        print(plain(told.strip()))
    return "; ".join(solvers) or None
