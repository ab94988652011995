"""What the calls return: plain data, which a notebook shows as its command would."""

import functools
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from connectx.display import Block, as_html
from connectx.models.backend import Model
from connectx.models.loading import load_model
from connectx.models.store import holds_table
from connectx.reports.validation import validation_blocks
from connectx.submission.publishing import Published
from connectx.submission.records import Report
from connectx.training.runs.curves import Metrics
from connectx.training.runs.run import CURVES_FILE


class Reported(dict[str, Any]):
    """What a command's `--json` prints."""

    html: str

    @classmethod
    def shown_as(cls, content: dict[str, Any], blocks: Iterable[Block]) -> "Reported":
        reported = cls(content)
        reported.html = as_html(blocks)  # now, since the next call may replace a picture
        return reported

    def _repr_html_(self) -> str:
        return self.html


class SavedRun(NamedTuple):
    folder: Path
    metrics: Metrics


class Trained(SavedRun):
    @functools.cached_property
    def model(self) -> Model:
        """The Keras model, or None if the run has a table."""
        return None if holds_table(self.folder) else load_model(self.folder)

    def __fspath__(self) -> str:
        return str(self.folder.absolute())

    def __str__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Trained({str(self.folder)!r}, {self.metrics[-1]})"

    def _repr_png_(self) -> bytes | None:
        curves = self.folder / CURVES_FILE
        return curves.read_bytes() if curves.exists() else None


class Packed(Published):
    def __fspath__(self) -> str:
        return str(self.file)

    def __str__(self) -> str:
        return str(self.file)


class Validated(Report):
    def _repr_html_(self) -> str:
        return as_html(validation_blocks(self))
