"""The loop that every learner shares: the budget, assessment, progress and checkpoints."""

import contextlib
import math
import sys
import time
from collections.abc import Callable

from connectx.errors import ConnectXError, Divergence
from connectx.games.game import Assessor
from connectx.models.recent import note_trained
from connectx.runtime.process_tuning import one_blas_thread
from connectx.system.jobs import Workers
from connectx.system.progress import progress_bar, rough_time
from connectx.system.shell import command_line
from connectx.system.signals import stops_deferred
from connectx.training.learners import learner_named
from connectx.training.learners.base import Learner
from connectx.training.runs.curves import Metrics, describe, describe_baselines
from connectx.training.runs.run import Run
from connectx.training.runs.tensorboard_log import TensorBoardLog

ASSESSMENTS = 25  # a run, evenly spread
MOST_SECONDS_UNASSESSED = 60
REST_AFTER_ASSESSING = 12  # times as long as it took, which bounds its share of the budget
CHECKPOINT_SECONDS = 40


def train_run(run: Run, sweep_is_stopping: Callable[[], bool] | None = None) -> Metrics:
    """Train until the budget is spent. A stop signal waits for the round to end and be saved.

    A sweep's runs print nothing, and do not become what other commands take by default.
    """
    if not run.has_begun and run.is_complete():  # its checkpoint was dropped
        note_trained(run.folder)
        return run.metrics()
    started, game, trainer = time.monotonic(), run.settings.make_game(), None
    try:
        with run.claimed(), Workers() as workers:
            learner = learner_named(run.learner)(run.settings_to_build_from(), game, workers)
            with contextlib.closing(learner):
                trainer = Trainer(run, learner, game.assessor(), started, bool(sweep_is_stopping))
                with stops_deferred() as signals:
                    trainer.train_and_save(sweep_is_stopping or (lambda: bool(signals)))
        return trainer.metrics
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(what_is_saved(run, trainer.metrics if trainer else None))
        raise


def what_is_saved(run: Run, trained: Metrics | None) -> str:
    if not (saved := run.metrics()):
        return "Stopped before anything was saved, so there is no model yet."
    resume = f"To go on: {command_line('connectx', 'train', '--run', run.folder)}"
    if lost := len(trained or saved) - len(saved):
        return f"The last {lost} round(s) are lost, and the first {len(saved)} kept. {resume}"
    return f"The model is saved. {resume}"


class Trainer:
    """One process's stretch of a run."""

    def __init__(
        self, run: Run, learner: Learner, assessor: Assessor, started: float, in_sweep: bool
    ) -> None:
        self.run, self.learner, self.assessor = run, learner, assessor
        self.in_sweep = in_sweep
        self.metrics = run.restore(learner)
        run.save_settings()  # only now, so that a refused resume changes nothing
        self.rounds_before = self.assessed_rounds = len(self.metrics)
        self.origin = started - (self.metrics[-1]["seconds"] if self.metrics else 0)
        self.saved_at, self.log = self.seconds, TensorBoardLog(run.folder, self.rounds_before)
        self.assessed_at = self.rested_at = self.assessed_progress = -math.inf

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.origin

    @property
    def progress(self) -> float:
        return self.run.progress(self.metrics)

    def train_and_save(self, is_stopping: Callable[[], bool]) -> None:
        """A closed pipe, a dead worker or a forfeit is no reason to lose the rounds before it."""
        try:
            self.train(is_stopping)
            if len(self.metrics) > self.assessed_rounds:
                self.assess()
        except Divergence:
            raise
        except Exception:
            with contextlib.suppress(ConnectXError):
                self.finish()
            raise
        self.finish()

    def train(self, is_stopping: Callable[[], bool]) -> None:
        if not self.in_sweep:
            verb = "Resuming" if self.metrics else "Training"
            print(f"{verb} {self.run.learner} in {self.run.folder}", file=sys.stderr)
        with progress_bar(hidden=self.in_sweep) as bar:
            task = bar.add_task("starting", total=1)
            while self.progress < 1 and not is_stopping():
                self.train_round()
                if self.is_assessment_due():
                    is_first = self.assessed_rounds == self.rounds_before
                    self.assess()
                    bar.update(task, description=describe(self.metrics))
                    if not self.in_sweep:
                        self.print_progress(is_first, has_bar=not bar.disable)
                if self.seconds >= self.saved_at + CHECKPOINT_SECONDS:
                    self.save()
                bar.update(task, completed=self.progress)

    def print_progress(self, with_baselines: bool, has_bar: bool) -> None:
        for line in describe_baselines(self.metrics) if with_baselines else ():
            print(line, file=sys.stderr)
        if not has_bar:
            clock = f"{self.seconds:5.0f} s, {rough_time(self.seconds_left()):>6} left"
            print(f"{clock}  {describe(self.metrics)}", file=sys.stderr)

    def seconds_left(self) -> float:
        """A budget of rounds goes at the pace of the latest, since the first includes start-up."""
        if not (rounds := self.run.settings.rounds):
            return max(60 * self.run.settings.minutes - self.seconds, 0)
        ends = [row["seconds"] for row in self.metrics[len(self.metrics) // 2 - 1 :]]
        pace = (ends[-1] - ends[0]) / (len(ends) - 1) if ends[1:] else ends[0]
        return pace * (rounds - len(self.metrics))

    def train_round(self) -> None:
        number = len(self.metrics)
        with one_blas_thread():  # numpy's idle threads would spin on the cores that Keras needs
            results = self.learner.learn(number, self.progress)
        if not all(map(math.isfinite, results.values())):
            raise Divergence(
                "training diverged; the last saved model is kept. Lower the learning rate"
            )
        self.metrics.append({"round": number, "seconds": round(self.seconds, 2), **results})

    def is_assessment_due(self) -> bool:
        overdue = self.seconds >= self.assessed_at + MOST_SECONDS_UNASSESSED
        moved_on = self.progress >= self.assessed_progress + 1 / ASSESSMENTS
        return (overdue or moved_on) and self.seconds >= self.rested_at

    def assess(self) -> None:
        began = self.seconds
        self.metrics[-1] |= self.learner.assess(self.assessor)
        self.assessed_rounds, self.assessed_progress = len(self.metrics), self.progress
        self.assessed_at = self.seconds
        self.rested_at = self.seconds + REST_AFTER_ASSESSING * (self.seconds - began)

    def save(self) -> None:
        self.saved_at = self.seconds
        self.run.save(self.learner, self.metrics)
        self.log.catch_up(self.metrics)

    def finish(self) -> None:
        if not self.metrics:
            return
        if not self.run.is_saved(self.metrics) or len(self.metrics) > self.rounds_before:
            self.save()
        if not self.in_sweep:
            note_trained(self.run.folder)
