from pathlib import Path

from connectx.analysis.grading import GradeSettings, grade_agent
from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, settings_from
from connectx.cli.printing import print_blocks, print_json
from connectx.reports.grade import grade_blocks
from connectx.system.jobs import jobs_on


def main(arguments: list[str]) -> None:
    parser = Parser("grade", clustered=True)
    parser.add_argument("agent", help=AGENT_HELP)
    parser.add_argument(
        "--positions",
        type=Path,
        metavar="PATH",
        help="a file of them, a replay or a folder of replays (default: the built-in set)",
    )
    parser.add_settings(GradeSettings)
    add_agent_flags(parser)
    flags = parser.parse_args(arguments)
    settings = settings_from(GradeSettings, flags)

    player = player_from(flags.agent, flags)
    with jobs_on(flags.cluster):
        report = grade_agent(player, flags.positions, settings)
    if flags.json:
        print_json(report)
    else:
        print_blocks(grade_blocks(report, settings.shape))
