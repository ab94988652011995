"""Chairs, tables, planes and cars, built from boxes of random proportions. z is up."""

import numpy as np

from .clouds import POINTS

Box = tuple[tuple[float, float, float], tuple[float, float, float]]  # its centre, and its size
SIDES = (-1, 1)


def on_legs(length: float, width: float, height: float, inset: float) -> list[Box]:
    x, y = inset * length / 2, inset * width / 2
    legs = [((i * x, j * y, height / 2), (0.07, 0.07, height)) for i in SIDES for j in SIDES]
    return [((0, 0, height), (length, width, 0.05)), *legs]


def chair(rng: np.random.Generator) -> list[Box]:
    depth, width, seat, back = rng.uniform((0.5, 0.5, 0.4, 0.4), (0.8, 0.9, 0.7, 0.9))
    backrest = ((-depth / 2, 0, seat + back / 2), (0.05, width, back))
    return [*on_legs(depth, width, seat, inset=0.9), backrest]


def table(rng: np.random.Generator) -> list[Box]:
    return on_legs(*rng.uniform((0.9, 0.6, 0.5, 0.7), (1.7, 1.1, 0.9, 0.95)))


def plane(rng: np.random.Generator) -> list[Box]:
    length, span, chord, wings_at = rng.uniform((1.3, 1.1, 0.2, -0.1), (1.9, 1.9, 0.4, 0.25))
    tail = 0.08 - length / 2
    return [
        ((0, 0, 0), (length, 0.15, 0.15)),
        ((wings_at, 0, 0), (chord, span, 0.02)),
        ((tail, 0, 0.05), (0.16, span / 3, 0.02)),
        ((tail, 0, 0.2), (0.16, 0.02, 0.3)),
    ]


def car(rng: np.random.Generator) -> list[Box]:
    length, width, height, cabin = rng.uniform((1.3, 0.55, 0.2, 0.35), (1.9, 0.8, 0.35, 0.7))
    corners = [(i * length / 3, j * width / 2, 0) for i in SIDES for j in SIDES]
    return [
        ((0, 0, height / 2), (length, width, height)),
        ((length * (cabin - 0.8) / 3, 0, height + 0.11), (cabin * length, 0.9 * width, 0.22)),
        *((corner, (0.24, 0.08, 0.24)) for corner in corners),
    ]


FAMILIES = (chair, table, plane, car)


def surface_points(boxes: list[Box], rng: np.random.Generator) -> np.ndarray:
    """Spread evenly over the boxes' faces, about the middle of the whole."""
    centres, sizes = np.array(boxes).transpose(1, 0, 2)
    areas = sizes.prod(axis=1, keepdims=True) / sizes  # of the faces across each axis
    box, axis = np.divmod(rng.choice(areas.size, POINTS, p=areas.ravel() / areas.sum()), 3)
    within = rng.uniform(-0.5, 0.5, (POINTS, 3))
    within[np.arange(POINTS), axis] = rng.choice((-0.5, 0.5), POINTS)
    middle = ((centres - sizes / 2).min(axis=0) + (centres + sizes / 2).max(axis=0)) / 2
    return centres[box] + within * sizes[box] - middle


def generate(count: int, rng: np.random.Generator) -> np.ndarray:
    """[count, POINTS, 3], with the families in turn."""
    shapes = (FAMILIES[index % len(FAMILIES)](rng) for index in range(count))
    return np.array([surface_points(boxes, rng) for boxes in shapes])
