"""The picture of a run's learning."""

from pathlib import Path

from connectx.files import replacing

TITLES = {"loss": "Training loss", "good_moves": "Good moves on held-out positions"}


def plot_curves(metrics: list[dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure  # slow to import, and needs no display
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(5 * len(TITLES), 3.6), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(ncols=len(TITLES)), TITLES.items(), strict=True):
        rows = [row for row in metrics if name in row]
        minutes, values = [row["seconds"] / 60 for row in rows], [row[name] for row in rows]
        axes.plot(minutes, values, marker=".", markersize=3)
        axes.set(title=title, xlabel="minutes")
        axes.grid(alpha=0.3)
        if name == "good_moves":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    with replacing(path) as draft:
        figure.savefig(draft, dpi=110)
