"""Keeping the workers one round ahead of training."""

from collections.abc import Callable
from typing import Any

from connectx.system.jobs import Job, Workers, core_count


class Pipeline[Result]:
    def __init__(self, workers: Workers, jobs: int, seed: int) -> None:
        self.workers, self.jobs, self.seed = workers, jobs or core_count(), seed
        self.started: list[Job[Result]] = []

    def results(
        self, round_number: int, function: Callable[..., Result], *arguments: Any
    ) -> list[Result]:
        """This round's, with the next round's begun. Each job gets a seed as its last argument."""

        def start(number: int) -> list[Job[Result]]:
            seeds = ([self.seed, number, 1 + job] for job in range(self.jobs))
            return [self.workers.start(function, *arguments, seed) for seed in seeds]

        due = self.started or start(round_number)
        self.started = start(round_number + 1)
        return [job.result() for job in due]
