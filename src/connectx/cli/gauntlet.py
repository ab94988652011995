from pathlib import Path
from typing import Any

from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import duration, plain, print_json, print_table, results
from connectx.matches.arena import replay_saver
from connectx.matches.gauntlet import (
    HELD_OUT_RIVALS,
    LINE_PLIES,
    GauntletSettings,
    gauntlet_report,
    run_gauntlet,
)
from connectx.runtime.rules.board import LADDER
from connectx.system.files import check_writable
from connectx.system.jobs import jobs_on

POINTS_HEADER = ("Won-drawn-lost", "Points", "95% interval")


def main(arguments: list[str]) -> None:
    parser = Parser("gauntlet", clustered=True)
    parser.add_argument("agent", help=AGENT_HELP)
    more: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "AGENT"}
    parser.add_argument("--add", **more, help="more rivals, such as your own files")
    parser.add_argument("--rivals", **more, help="these rivals in place of the usual ones")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep every game as a replay")
    parser.add_settings(GauntletSettings)
    add_agent_flags(parser)
    flags = parser.parse_args(arguments)
    settings = settings_from(GauntletSettings, flags)
    if flags.save:
        check_writable(flags.save / "game.json")

    names = [flags.agent, *dict.fromkeys([*(flags.rivals or HELD_OUT_RIVALS), *flags.add])]
    agent, *rivals = (player_from(name, flags) for name in names)
    keep = replay_saver(names, LADDER, flags.save) if flags.save else None
    with jobs_on(flags.cluster):
        report = gauntlet_report(agent.name, run_gauntlet(agent, rivals, settings, keep))
    if flags.json:
        print_json(report)
    else:
        print_gauntlet(report)


def points_cells(row: dict[str, Any]) -> list[str]:
    points, interval = "{value:.2f}", "{low:.2f} to {high:.2f}"
    return [results(row), points.format(**row["points"]), interval.format(**row["points"])]


def print_gauntlet(report: dict[str, Any]) -> None:
    print_table(
        ["Rival", *POINTS_HEADER, "Distinct games", "Lines"],
        (
            [
                row.get("name", "All"),
                *points_cells(row),
                row["distinct_games"],
                row["distinct_lines"],
            ]
            for row in (*report["rivals"], report)
        ),
    )
    print(f"\nThose are from the second seat. A line is a game's first {LINE_PLIES} moves.")
    first_seat = report["first_seat"]
    if games := sum(first_seat.values()):
        verdict = "" if first_seat["wins"] == games else " An exact agent wins them all."
        print(f"From the first seat it won {first_seat['wins']} of {games}.{verdict}")
    print(f"Its median move took {duration(report['median_seconds'])}.")
    for by, cause in dict.fromkeys((f["by"], f["cause"]) for f in report["forfeits"]):
        print(plain(f"Forfeit by {by}: {cause}."))
