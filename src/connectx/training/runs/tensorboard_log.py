"""A run's metrics for TensorBoard, where that is installed."""

import importlib.util
import time
from pathlib import Path

from connectx.analysis.exam import BASELINES
from connectx.system.files import failure_only_noted
from connectx.system.formats import blaming
from connectx.training.runs.curves import Metrics


class TensorBoardLog:
    """One sitting's. Only saved rounds go in, so a run that resumes never logs a round twice."""

    def __init__(self, folder: Path, rounds_before: int) -> None:
        self.path = folder / f"events.out.tfevents.{int(time.time())}.{rounds_before:09}"
        self.logged, self.is_wanted = rounds_before, bool(importlib.util.find_spec("tensorboard"))

    def catch_up(self, metrics: Metrics) -> None:
        if self.is_wanted and len(metrics) > self.logged:
            self.is_wanted = False  # unless this succeeds: one failure is enough to report
            with failure_only_noted(), blaming(self.path, "cannot be written for TensorBoard"):
                self.append(metrics[self.logged :])
                self.logged, self.is_wanted = len(metrics), True

    def append(self, rows: Metrics) -> None:
        """TensorBoard's own writer would load TensorFlow, which a table's run has no need of."""
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        origin = time.time() - rows[-1]["seconds"]
        with self.path.open("ab") as file:
            writer = RecordWriter(file)
            if not file.tell():
                writer.write(
                    Event(wall_time=origin, file_version="brain.Event:2").SerializeToString()
                )
            for row in rows:
                event = Event(wall_time=origin + row["seconds"], step=int(row["round"]))
                for name in row.keys() - {"round"}:
                    event.summary.value.add(tag=tag_of(name), simple_value=row[name])
                writer.write(event.SerializeToString())


def tag_of(name: str) -> str:
    """The baselines are folded away, each under its own heading."""
    return name.replace("_", "/", 1) if name.partition("_")[0] in BASELINES else name
