from pathlib import Path

from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import print_blocks, print_json
from connectx.matches.arena import ArenaSettings, hold_arena
from connectx.reports.arena import arena_blocks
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

    players = [player_from(name, flags) for name in flags.agents]
    with jobs_on(flags.cluster):
        report = hold_arena(players, settings, flags.save)
    if flags.json:
        print_json(report)
    else:
        print_blocks(arena_blocks(report))
