"""The flags of every command that takes an AGENT."""

import argparse

from connectx.cli.flags import Parser, settings_from
from connectx.matches.players import Player, load_player
from connectx.matches.runner import Conditions
from connectx.models.hints import ModelHints
from connectx.submission.validation import ValidationSettings

CLOCK_FLAGS = ("act_timeout", "bank")
AGENT_HELP = (
    "random, negamax, a rival such as mcts1000-book8, a .py or .tar.gz file, a run, a Keras"
    " or ONNX file or `shipped`; a model plays alone unless :search or :perfect follows its name"
)


def add_agent_flags(parser: Parser) -> None:
    parser.add_settings(ModelHints, "input", "value_for", "outcomes", "insist")
    parser.add_settings(ValidationSettings, *CLOCK_FLAGS)
    parser.add_argument(
        "--no-numba", action="store_true", help="as on the ladder, agent files cannot import numba"
    )


def player_from(name: str, flags: argparse.Namespace) -> Player:
    clock = settings_from(ValidationSettings, flags, *CLOCK_FLAGS)
    conditions = Conditions(clock.act_timeout, clock.bank, numba=not flags.no_numba)
    return load_player(name, settings_from(ModelHints, flags), conditions)
