import contextlib

import pytest

from connectx.matches.players import load_player
from connectx.runtime.rules.board import LADDER
from connectx.web.games import ConnectXPage
from connectx.web.seated_agent import SeatedAgent
from connectx.web.server import create_app


@pytest.fixture(scope="module")
def app(network):
    with contextlib.closing(SeatedAgent(load_player("shipped"))) as opponent:
        yield create_app(ConnectXPage(opponent, network, LADDER))
