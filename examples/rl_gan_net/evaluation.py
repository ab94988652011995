"""How near each method comes to the complete shape, on clouds that were kept out of training."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from .chamfer import chamfer
from .clouds import LEAST_MISSING, MOST_MISSING, damage
from .completion import METHODS, Model

SHARES = np.linspace(LEAST_MISSING, MOST_MISSING, 6)
COLUMNS = ("input", "random noise", *METHODS)
PICTURED_SHAPES = 4


def attempts(
    model: Model, truth: np.ndarray, share: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """By COLUMNS, and normalised, so that distances do not depend on the user's units."""
    partial = damage(truth, share, rng)
    clouds = [partial, model.guess(rng), *(model.complete(partial, name) for name in METHODS)]
    return list(map(model.normalised, clouds))


def measure(model: Model) -> np.ndarray:
    """The mean Chamfer distance to the complete shape, as [SHARES, COLUMNS]."""
    rng, truths = np.random.default_rng(0), model.arrays["held_out"]

    def distances(truth: np.ndarray, share: float) -> list[float]:
        target = model.normalised(truth[None])
        return [chamfer(cloud[None], target).item() for cloud in attempts(model, truth, share, rng)]

    return np.mean([[distances(truth, share) for share in SHARES] for truth in truths], axis=0)


def table(distances: np.ndarray) -> str:
    """In Markdown, from [models, SHARES, COLUMNS]."""
    rows = [["missing", *COLUMNS], ["---"] * (1 + len(COLUMNS))]
    for share, means in zip(SHARES, distances.mean(axis=0), strict=True):
        rows.append([f"{share:.0%}", *(f"{1000 * mean:.1f}" for mean in means)])
    return "\n".join("| " + " | ".join(f"{cell:>12}" for cell in row) + " |" for row in rows)


def verdict(distances: np.ndarray) -> str:
    *_, alone, agent, hybrid = distances[-1]
    return (
        f"with {MOST_MISSING:.0%} missing, the agent's distance is {agent / alone:.0%} of the"
        f" autoencoder's, and the hybrid's is {hybrid / alone:.0%}."
    )


def plot(distances: np.ndarray) -> Figure:
    """A line is the mean over the models, and its band is their range."""
    figure = Figure((7.2, 4.4), layout="constrained")
    axes = figure.subplots()
    for name, values in zip(COLUMNS, 1000 * distances.transpose(2, 0, 1), strict=True):
        axes.plot(
            100 * SHARES, values.mean(axis=0), "o--" if name == "hybrid" else "o-", label=name
        )
        axes.fill_between(100 * SHARES, values.min(axis=0), values.max(axis=0), alpha=0.2)
    axes.set(xlabel="Points missing (%)", ylabel="Chamfer distance, in thousandths", yscale="log")
    axes.set_yticks([], minor=True)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.2)
    figure.legend(loc="outside upper center", ncols=len(COLUMNS), frameon=False)
    return figure


def picture(model: Model) -> Figure:
    """The first held-out shapes, whether they go well or not."""
    rng, truths = np.random.default_rng(0), model.arrays["held_out"][:PICTURED_SHAPES]
    titles = (*COLUMNS, "truth")
    figure = Figure((2 * len(titles), 1.8 * len(truths)), layout="constrained")
    grid = figure.subplots(len(truths), len(titles), squeeze=False, subplot_kw={"projection": "3d"})
    for truth, row in zip(truths, grid, strict=True):
        clouds = [*attempts(model, truth, MOST_MISSING, rng), model.normalised(truth)]
        for axes, cloud in zip(row, clouds, strict=True):
            axes.scatter(*cloud.T, s=3, c=cloud[:, 2], vmin=-0.8, vmax=0.8, clip_on=False)
            axes.set(xlim=(-1, 1), ylim=(-1, 1), zlim=(-1, 1))
            axes.set_box_aspect((1, 1, 1), zoom=1.6)
            axes.set_axis_off()
    for axes, title in zip(grid[0], titles, strict=True):
        axes.set_title(title)
    return figure
