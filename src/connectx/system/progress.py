"""Progress bars. They go to stderr, so that they never mix with a command's report."""

import importlib.util
import sys
import time
from collections.abc import Callable, Iterable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

SECONDS_A_LINE = 30  # where there is nothing to draw a bar on


def progress_bar(hidden: bool = False) -> Progress:
    console = Console(stderr=True)
    has_widgets = console.is_jupyter and importlib.util.find_spec("ipywidgets")
    description = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(20), TaskProgressColumn(), TimeRemainingColumn(), description)
    return Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=2,
        disable=hidden or not (console.is_terminal or has_widgets),
    )


def tracked[Item](
    items: Iterable[Item],
    total: int,
    description: str,
    size_of: Callable[[Item], int] = lambda _: 1,
) -> Iterator[Item]:
    started = reported = time.monotonic()
    with progress_bar() as bar:
        task, done = bar.add_task(description, total=total), 0
        for item in items:
            yield item
            bar.update(task, completed=(done := done + size_of(item)))
            if bar.disable and 0 < done < total and time.monotonic() > reported + SECONDS_A_LINE:
                reported = time.monotonic()
                left = rough_time((reported - started) * (total - done) / done)
                print(f"{description}: {done:,} of {total:,}, {left} left", file=sys.stderr)


def rough_time(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
