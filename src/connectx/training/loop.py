"""The loop that every learner shares: the budget, assessment, progress and checkpoints."""

import contextlib
import math
import signal
import sys
import threading
import time
from collections.abc import Iterator

from connectx.errors import ConnectXError
from connectx.jobs import Workers
from connectx.models.recent import note_trained
from connectx.progress import progress_bar
from connectx.training.assessment import Assessor, assessor_for
from connectx.training.curves import Metrics, describe, describe_baselines
from connectx.training.learner import Learner
from connectx.training.learners import learner_named
from connectx.training.run import Run
from connectx.training.stage import game_for

ASSESSMENTS = 25  # a run, evenly spread
MOST_SECONDS_UNASSESSED = 60
REST_AFTER_ASSESSING = 12  # times as long as it took, which bounds its share of the budget
CHECKPOINT_SECONDS = 40


def train_run(run: Run, in_sweep: bool = False) -> Metrics:
    """Train until the budget is spent. On Ctrl-C, save the model and then let it through.

    A sweep's runs print nothing, and do not become what other commands take by default.
    """
    started = time.monotonic()
    game = game_for(run.settings)
    with run.claimed(), Workers() as workers:
        learner = learner_named(run.learner)(run.settings_to_build_from(), game, workers)
        with contextlib.closing(learner):
            sitting = Sitting(run, learner, assessor_for(run.settings, game), started, in_sweep)
            try:
                sitting.train()
            except KeyboardInterrupt:
                sitting.finish()
                raise
            sitting.finish()
    return sitting.metrics


@contextlib.contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """Let the block finish, so that nothing is left half updated. A second Ctrl-C does not wait."""
    usual = signal.getsignal(signal.SIGINT)
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or usual is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, usual))
    try:
        yield
    finally:
        was_pressed = signal.signal(signal.SIGINT, usual) is usual
    if was_pressed:
        raise KeyboardInterrupt


class Sitting:
    """One process's stretch of a run."""

    def __init__(
        self, run: Run, learner: Learner, assessor: Assessor, started: float, in_sweep: bool
    ) -> None:
        self.run, self.learner, self.assessor = run, learner, assessor
        self.in_sweep = in_sweep
        self.metrics = run.restore(learner)
        self.rounds_before = self.assessed_rounds = len(self.metrics)
        self.origin = started - (self.metrics[-1]["seconds"] if self.metrics else 0)
        self.saved_at = self.seconds
        self.assessed_at = self.rested_at = self.assessed_progress = -math.inf

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.origin

    @property
    def progress(self) -> float:
        settings = self.run.settings
        if settings.rounds:
            return len(self.metrics) / settings.rounds
        return self.metrics[-1]["seconds"] / (60 * settings.minutes) if self.metrics else 0

    def train(self) -> None:
        if not self.in_sweep:
            verb = "Resuming" if self.metrics else "Training"
            print(f"{verb} {self.run.learner} in {self.run.folder}", file=sys.stderr)
        with progress_bar(hidden=self.in_sweep) as bar:
            task = bar.add_task("starting", total=1)
            while (progress := self.progress) < 1:
                with ctrl_c_deferred():
                    self.train_round(progress)
                if self.seconds >= self.saved_at + CHECKPOINT_SECONDS:
                    self.save()
                if self.is_assessment_due():
                    is_first = self.assessed_rounds == self.rounds_before
                    self.assess()
                    bar.update(task, description=describe(self.metrics))
                    if not self.in_sweep:
                        self.print_progress(is_first, has_bar=not bar.disable)
                bar.update(task, completed=self.progress)

    def print_progress(self, with_baselines: bool, has_bar: bool) -> None:
        for line in describe_baselines(self.metrics) if with_baselines else ():
            print(line, file=sys.stderr)
        if not has_bar:
            print(f"{self.seconds:5.0f} s  {describe(self.metrics)}", file=sys.stderr)

    def train_round(self, progress: float) -> None:
        number = len(self.metrics)
        results = self.learner.learn(number, progress)
        if not all(map(math.isfinite, results.values())):
            raise ConnectXError(
                "training diverged; the last saved model is kept. Lower the learning rate"
            )
        self.metrics.append({"round": number, "seconds": round(self.seconds, 2), **results})

    def is_assessment_due(self) -> bool:
        overdue = self.seconds >= self.assessed_at + MOST_SECONDS_UNASSESSED
        moved_on = self.progress >= self.assessed_progress + 1 / ASSESSMENTS
        return (overdue or moved_on) and self.seconds >= self.rested_at

    def assess(self) -> None:
        began = self.seconds
        self.metrics[-1] |= self.assessor(self.learner.brain)
        self.assessed_rounds, self.assessed_progress = len(self.metrics), self.progress
        self.assessed_at = self.seconds
        self.rested_at = self.seconds + REST_AFTER_ASSESSING * (self.seconds - began)

    def save(self) -> None:
        self.saved_at = self.seconds
        self.run.save(self.learner, self.metrics)

    def finish(self) -> None:
        if len(self.metrics) > self.assessed_rounds:
            self.assess()
        if len(self.metrics) > self.rounds_before:
            self.save()
        if self.metrics and not self.in_sweep:
            note_trained(self.run.folder)
