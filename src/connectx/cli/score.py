from typing import Any

from connectx.cli.flags import Parser, at_least
from connectx.cli.printing import print_json, print_table
from connectx.models.store import run_folder
from connectx.training.runs.playback import Playback
from connectx.training.runs.run import Run

MAX_EPISODES = 1_000_000


def main(arguments: list[str]) -> None:
    parser = Parser("score")
    parser.add_argument("run", metavar="RUN", help="a run of a game other than ConnectX")
    parser.add_argument("--episodes", type=at_least(1), default=30, metavar="N", help="default 30")
    parser.add_argument("--seed", type=at_least(0), default=1, metavar="N", help="default 1")
    flags = parser.parse_args(arguments)
    if flags.episodes > MAX_EPISODES:
        parser.error(f"--episodes must be at most {MAX_EPISODES:,}")

    playback = Playback(Run.open(run_folder(flags.run)))
    report, film = playback.score(flags.episodes, flags.seed), playback.film(flags.seed)
    if flags.json:
        print_json(report | {"film": film and str(film)})
        return
    print_drawing(playback)
    print(
        "{learner} on {game}, after {trained_seconds:.0f} s and {trained_moves:,} moves of"
        " training, over {episodes} episodes:\n".format(**report)
    )
    print_table(
        ["Player", "Reward", "Range", "Game's score", "Timed out"],
        [[name, *cells(report[name])] for name in ("trained", "random")],
    )
    if film:
        print(f"\nSaved {film}.")


def cells(result: dict[str, Any]) -> list[str]:
    mean, span = "{mean:.2f} ± {error:.2f}", "{low:.4g} to {high:.4g}"
    score = mean.format(**result["score"]) if result["score"] else "-"
    return [
        mean.format(**result["reward"]),
        span.format(**result["reward"]),
        score,
        result["cut_short"],
    ]


def print_drawing(playback: Playback) -> None:
    if drawing := playback.drawing():
        print(drawing, end="\n\n")
