from pathlib import Path
from typing import Any

from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import print_blocks, print_json
from connectx.matches.gauntlet import HELD_OUT_RIVALS, GauntletSettings, hold_gauntlet
from connectx.reports.gauntlet import gauntlet_blocks
from connectx.system.jobs import jobs_on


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

    names = [flags.agent, *dict.fromkeys([*(flags.rivals or HELD_OUT_RIVALS), *flags.add])]
    agent, *rivals = (player_from(name, flags) for name in names)
    with jobs_on(flags.cluster):
        report = hold_gauntlet(agent, rivals, settings, flags.save)
    if flags.json:
        print_json(report)
    else:
        print_blocks(gauntlet_blocks(report))
