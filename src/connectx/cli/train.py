from pathlib import Path

from connectx.cli.flags import Parser, given
from connectx.cli.printing import print_json
from connectx.cli.score import print_drawing
from connectx.games.registry import entry_for
from connectx.models.architectures import tune_tensorflow_for
from connectx.models.store import run_folder
from connectx.system.files import read_toml
from connectx.system.jobs import jobs_on
from connectx.training.learners import DEFAULT_LEARNER, LEARNERS
from connectx.training.runs.curves import Metrics, describe, describe_baselines
from connectx.training.runs.loop import train_run
from connectx.training.runs.planning import overruled, plan_run
from connectx.training.runs.playback import FILM_FILE, Playback
from connectx.training.runs.run import CURVES_FILE, Run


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

    in_file = read_toml(flags.settings) if flags.settings else {}
    learner_name = flags.learner or in_file.get("learner")
    in_flags = {k: v for each in LEARNERS.values() for k, v in given(each.Settings, flags).items()}
    settings = overruled({k: v for k, v in in_file.items() if k != "learner"}, in_flags)
    run = plan_run(run_folder(flags.run) if flags.run else None, learner_name, settings)
    tune_tensorflow_for(run.settings)
    with jobs_on(flags.cluster):
        metrics = train_run(run)
    report(run, metrics, flags.json)


def report(run: Run, metrics: Metrics, as_json: bool) -> None:
    playback = None if entry_for(run.settings.game).makes_agents else Playback(run)
    filmed = playback and playback.film()
    if as_json:
        print_json({"run": str(run.folder), **metrics[-1]})
        return
    if playback:
        print_drawing(playback)
    print(f"After {metrics[-1]['seconds']:.0f} s: {describe(metrics)}.")
    for line in describe_baselines(metrics):
        print(line)
    pictures = f"{CURVES_FILE} and {FILM_FILE}" if filmed else CURVES_FILE
    print(f"Saved {run.folder}, with {pictures}.")
