"""Progress bars. They go to stderr, so that they never mix with a command's report."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

Item = TypeVar("Item")


def progress_bar(hidden: bool = False) -> Progress:
    console = Console(stderr=True)
    description = TextColumn("{task.description}", markup=False)
    columns = (BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), description)
    return Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=2,
        disable=hidden or not (console.is_terminal or console.is_jupyter),
    )


def tracked(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    with progress_bar() as bar:
        yield from bar.track(items, total, description=description)
