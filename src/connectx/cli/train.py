import shlex
import sys
from pathlib import Path

from connectx.cli.flags import Parser, given
from connectx.cli.printing import print_json
from connectx.models.store import MODEL_FILE, run_folder
from connectx.training.learners import DEFAULT_LEARNER, LEARNERS, learner_named
from connectx.training.loop import train_run
from connectx.training.run import CURVES_FILE, Run


def main(arguments: list[str]) -> None:
    parser = Parser("train")
    parser.add_argument(
        "learner", nargs="?", help=f"{', '.join(LEARNERS)} (default {DEFAULT_LEARNER})"
    )
    parser.add_argument(
        "--run", metavar="DIR", help="a name under build/runs/, or a path; resumes it"
    )
    settings = learner_named(
        next((a for a in arguments if a in LEARNERS), DEFAULT_LEARNER)
    ).Settings
    parser.add_settings(settings)
    flags = parser.parse_args(arguments)

    run = Run.plan(
        run_folder(flags.run) if flags.run else None, flags.learner, given(settings, flags)
    )
    print(f"Training {run.learner} in {run.folder}", file=sys.stderr)
    try:
        last = train_run(run)[-1]
    except KeyboardInterrupt:
        print(after_interruption(run.folder), file=sys.stderr)
        raise
    if flags.json:
        print_json({"run": str(run.folder), **last})
    else:
        print(f"Held-out good moves after {last['seconds']:.0f} s: {last['good_moves']:.1%}")
        print(
            f"Saved {run.folder / MODEL_FILE}; the learning curves are in {CURVES_FILE} beside it."
        )


def after_interruption(folder: Path) -> str:
    if (folder / MODEL_FILE).exists():
        return f"The model is saved. To go on: connectx train --run {shlex.quote(str(folder))}"
    return "Stopped before the first round ended, so there is no model yet."
