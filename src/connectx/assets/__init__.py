"""The shipped data. docs/development.md says how to rebuild each file."""

import functools
from pathlib import Path

import numpy as np

from connectx.runtime.solver.book import Book
from connectx.system.formats import read_arrays

FOLDER = Path(__file__).parent
BOOK = FOLDER / "book.npz"
GUIDE = FOLDER / "guide.npz"
MACHINE_CODE = FOLDER / "machine_code.npz"
WEIGHTS = FOLDER / "weights"
GRADING_SET = FOLDER / "grading.npz"
HARD_GRADING_SET = FOLDER / "hard_grading.npz"
DEFENCE = FOLDER / "defence"
RIVALS = FOLDER / "rivals"  # a folder for each of their networks
QUICKEST_BOOK = RIVALS / "quickest_book.npz"
BOOK_VERSION = GRADING_SET_VERSION = 1
GUIDE_VERSION = MACHINE_CODE_VERSION = 2


def read_book(path: Path) -> Book:
    return Book.from_arrays(read_arrays(path, BOOK_VERSION))


@functools.cache
def shipped_book() -> Book:
    return read_book(BOOK)


@functools.cache
def shipped_guide() -> dict[str, np.ndarray]:
    return read_arrays(GUIDE, GUIDE_VERSION)
