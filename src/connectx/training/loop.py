"""The loop that every learner shares: the budget, evaluation, progress and checkpoints."""

import math
import sys
import time

from connectx.errors import ConnectXError
from connectx.evaluation.exam import Exam, standard_exam
from connectx.jobs import Workers
from connectx.models.export import export
from connectx.progress import progress_bar
from connectx.training.learner import Learner
from connectx.training.learners import learner_named
from connectx.training.run import Metrics, Run

EVALUATION_SECONDS = 20
CHECKPOINT_SECONDS = 45


def train_run(run: Run) -> Metrics:
    """Train until the budget is spent. On Ctrl-C, save the model and then let it through."""
    started = time.monotonic()
    with run.claimed(), Workers() as workers:
        exam = standard_exam(run.settings.shape)
        learner = learner_named(run.learner)(run.settings, exam, workers)
        sitting = Sitting(run, learner, exam, started)
        try:
            sitting.train()
        except KeyboardInterrupt:
            sitting.save()
            raise
        sitting.save()
        return sitting.metrics


class Sitting:
    """One process's stretch of a run."""

    def __init__(self, run: Run, learner: Learner, exam: Exam, started: float) -> None:
        self.run, self.learner, self.exam = run, learner, exam
        self.metrics = run.restore(learner)
        self.saved_rounds = len(self.metrics)
        self.origin = started - (self.metrics[-1]["seconds"] if self.metrics else 0)
        self.evaluated_at, self.saved_at = -math.inf, self.seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.origin

    @property
    def progress(self) -> float:
        settings = self.run.settings
        if settings.rounds:
            return len(self.metrics) / settings.rounds
        return self.seconds / (60 * settings.minutes) if self.metrics else 0  # at least one round

    def train(self) -> None:
        with progress_bar() as bar:
            task = bar.add_task("starting", total=1)
            while (progress := self.progress) < 1:
                self.train_round(progress)
                if self.seconds >= self.evaluated_at + EVALUATION_SECONDS:
                    status = self.evaluate()
                    bar.update(task, description=status)
                    if bar.disable:  # a log has no bar to show it on
                        print(f"{self.seconds:5.0f} s  {status}", file=sys.stderr)
                if self.seconds >= self.saved_at + CHECKPOINT_SECONDS:
                    self.save()
                bar.update(task, completed=self.progress)

    def train_round(self, progress: float) -> None:
        number = len(self.metrics)
        results = self.learner.learn(number, progress)
        if not all(map(math.isfinite, results.values())):
            raise ConnectXError(
                "training diverged; the last saved model is kept. Lower the learning rate"
            )
        self.metrics.append({"round": number, "seconds": round(self.seconds, 1), **results})

    def evaluate(self) -> str:
        latest = self.metrics[-1]
        if "good_moves" not in latest:
            network = export(self.learner.model, self.learner.reading)
            latest["good_moves"] = self.exam.good_move_rate(network)
            self.evaluated_at = self.seconds
        return f"held-out good moves {latest['good_moves']:.1%}, loss {latest['loss']:.3f}"

    def save(self) -> None:
        if len(self.metrics) > self.saved_rounds:
            self.evaluate()
            self.run.save(self.learner, self.metrics)
            self.saved_rounds, self.saved_at = len(self.metrics), self.seconds
