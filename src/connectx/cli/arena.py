from pathlib import Path
from typing import Any

from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import duration, plain, print_json, print_table, results
from connectx.matches.arena import ArenaSettings, arena_report, play_round_robin, replay_saver
from connectx.system.files import check_writable
from connectx.system.jobs import jobs_on


def main(arguments: list[str]) -> None:
    parser = Parser("arena", clustered=True)
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=AGENT_HELP)
    parser.add_argument(
        "--save", type=Path, metavar="DIR", help="keep every game as a Kaggle replay"
    )
    parser.add_settings(ArenaSettings)
    add_agent_flags(parser)
    flags = parser.parse_intermixed_args(arguments)
    settings = settings_from(ArenaSettings, flags)
    if flags.save:
        check_writable(flags.save / "game.json")

    players = [player_from(name, flags) for name in flags.agents]
    names = distinct_names(flags.agents)
    keep = replay_saver(names, settings.shape, flags.save) if flags.save else None
    with jobs_on(flags.cluster):
        games = play_round_robin(players, settings, keep)
    report = arena_report(names, games, settings.shape)
    if flags.json:
        print_json(report)
    else:
        print_agents(report["agents"])
        print_matches(report["matches"])
        for agent, cause in dict.fromkeys((f["agent"], f["cause"]) for f in report["forfeits"]):
            print(plain(f"{agent} forfeited: {cause}."))


def distinct_names(names: list[str]) -> list[str]:
    return [
        f"{name} #{names[: index + 1].count(name)}" if names.count(name) > 1 else name
        for index, name in enumerate(names)
    ]


def print_agents(agents: list[dict[str, Any]]) -> None:
    print_table(
        ["Agent", "Elo", "95% interval", "Forfeits", "Median move", "Slowest move"],
        (
            [
                agent["name"],
                "{value:+.0f}".format(**agent["elo"]),
                "{low:+.0f} to {high:+.0f}".format(**agent["elo"]),
                agent["forfeits"],
                duration(agent["median_seconds"]),
                duration(agent["slowest_seconds"]),
            ]
            for agent in sorted(agents, key=lambda agent: -agent["elo"]["value"])
        ),
    )


def print_matches(matches: list[dict[str, Any]]) -> None:
    print()
    print_table(
        ["Agent", "Opponent", "First: W-D-L", "Second: W-D-L", "Score", "95% interval"],
        (
            [
                match["agent"],
                match["opponent"],
                results(match["as_first"]),
                results(match["as_second"]),
                "{value:.1%}".format(**match["score"]),
                "{low:.1%} to {high:.1%}".format(**match["score"]),
            ]
            for match in matches
        ),
        labels=2,
    )
    print()
    for match in matches:
        pair = (match["agent"], match["opponent"])
        if match["significant"]:
            better, worse = pair if match["score"]["value"] > 0.5 else pair[::-1]
            print(f"{better} is stronger than {worse}.")
        else:
            print(f"The difference between {pair[0]} and {pair[1]} is not significant.")
        if match["distinct_games"] < match["games"]:
            print(
                "  Only {distinct_games} of their {games} games differ, and the intervals rest on"
                " those.".format(**match)
            )
