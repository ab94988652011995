"""Frames for the films of our own games."""

import numpy as np

DARK, BLUE, RED = (24, 28, 38), (44, 74, 140), (229, 72, 77)
YELLOW, GREEN = (245, 197, 66), (70, 167, 88)
PICTURE_PIXELS = 320


def paint(cells: np.ndarray, colours: list[tuple[int, int, int]]) -> np.ndarray:
    """A grid of squares. `cells` holds indices into `colours`."""
    side = PICTURE_PIXELS // max(cells.shape)
    picture = np.array(colours, np.uint8)[cells].repeat(side, axis=0).repeat(side, axis=1)
    picture[::side] = picture[:, ::side] = DARK
    return picture
