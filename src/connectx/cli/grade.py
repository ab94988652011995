from pathlib import Path

from connectx.analysis.grading import grade_player, load_exam
from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, at_least, settings_from
from connectx.cli.printing import print_blocks, print_json
from connectx.reports.grade import grade_blocks
from connectx.settings import BoardSettings
from connectx.system.jobs import jobs_on


def main(arguments: list[str]) -> None:
    parser = Parser("grade", clustered=True)
    parser.add_argument("agent", help=AGENT_HELP)
    parser.add_argument("--positions", type=Path, metavar="FILE", help="default: the built-in set")
    parser.add_argument(
        "--limit", type=at_least(1), metavar="N", help="use only the first N positions"
    )
    parser.add_argument(
        "--mistakes", type=at_least(0), default=3, metavar="N", help="to draw (default 3)"
    )
    parser.add_argument(
        "--seed", type=at_least(0), default=0, metavar="N", help="for the agent's choices"
    )
    parser.add_settings(BoardSettings)
    add_agent_flags(parser)
    flags = parser.parse_args(arguments)
    shape = settings_from(BoardSettings, flags).shape

    player = player_from(flags.agent, flags)
    with jobs_on(flags.cluster):
        exam = load_exam(flags.positions, shape, flags.limit)
        report = grade_player(player, exam, flags.seed, flags.mistakes)
    if flags.json:
        print_json(report)
    else:
        print_blocks(grade_blocks(report, shape))
