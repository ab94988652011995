import sys
from pathlib import Path

from connectx.cli.flags import Parser, given
from connectx.cli.printing import print_json
from connectx.cli.score import print_drawing
from connectx.files import read_toml
from connectx.jobs import jobs_on
from connectx.models.architectures import tune_tensorflow_for
from connectx.models.store import run_folder
from connectx.settings import CONNECTX
from connectx.shell import command_line
from connectx.training.curves import Metrics, describe, describe_baselines
from connectx.training.learners import DEFAULT_LEARNER, LEARNERS
from connectx.training.loop import train_run
from connectx.training.planning import plan_run
from connectx.training.run import CURVES_FILE, Run
from connectx.training.trained import FILM_FILE, film_run


def main(arguments: list[str]) -> None:
    parser = Parser("train", clustered=True)
    learners = f"{', '.join(LEARNERS)} (default {DEFAULT_LEARNER}); --help after it lists its flags"
    parser.add_argument("learner", nargs="?", help=learners)
    parser.add_argument(
        "--run", metavar="DIR", help="a name under build/runs/, or a path; resumes it"
    )
    parser.add_argument(
        "--settings", type=Path, metavar="FILE", help="a TOML file of these; flags overrule it"
    )
    # The learner may be named only in the run or the file, so every learner's flags are taken.
    explained = next((word for word in arguments if word in LEARNERS), DEFAULT_LEARNER)
    parser.add_settings(LEARNERS[explained].Settings)
    for learner in LEARNERS.values():
        parser.add_settings(learner.Settings, hidden=True)
    flags = parser.parse_args(arguments)

    settings = read_toml(flags.settings) if flags.settings else {}
    in_file = settings.pop("learner", None)
    for learner in LEARNERS.values():
        settings |= given(learner.Settings, flags)
    run = plan_run(run_folder(flags.run) if flags.run else None, flags.learner or in_file, settings)
    tune_tensorflow_for(run.settings)
    try:
        with jobs_on(flags.cluster):
            metrics = train_run(run)
    except KeyboardInterrupt:
        print(after_interruption(run), file=sys.stderr)
        raise
    report(run, metrics, flags.json)


def report(run: Run, metrics: Metrics, as_json: bool) -> None:
    filmed = run.settings.game != CONNECTX and film_run(run)
    if as_json:
        print_json({"run": str(run.folder), **metrics[-1]})
        return
    print_drawing(run)
    print(f"After {metrics[-1]['seconds']:.0f} s: {describe(metrics)}.")
    for line in describe_baselines(metrics):
        print(line)
    pictures = f"{CURVES_FILE} and {FILM_FILE}" if filmed else CURVES_FILE
    print(f"Saved {run.folder}, with {pictures}.")


def after_interruption(run: Run) -> str:
    if run.has_begun:
        resume = command_line("connectx", "train", "--run", run.folder)
        return f"The model is saved. To go on: {resume}"
    return "Stopped before the first round ended, so there is no model yet."
