import contextlib

import pytest

from connectx.cli.play import parse_flags
from connectx.matches.players import load_player
from connectx.runtime.rules.board import LADDER
from connectx.web.games import ConnectXPage
from connectx.web.seated_agent import SeatedAgent
from connectx.web.server import create_app, listen
from tests.episodes import played, save
from tests.helpers import write_agent


def test_it_listens_on_loopback_only(app):
    with contextlib.closing(listen(app, 0).socket) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_the_usual_port_gives_way_when_it_is_taken(app, monkeypatch):
    with contextlib.closing(listen(app, 0).socket) as taken:
        usual = taken.getsockname()[1]
        monkeypatch.setattr("connectx.web.server.USUAL_PORT", usual)
        with contextlib.closing(listen(app, None).socket) as other:
            assert other.getsockname()[1] != usual
    with contextlib.closing(listen(app, None).socket) as again:
        assert again.getsockname()[1] == usual


def test_the_command_tells_replays_from_an_agent(project, refusal):
    for folder in ("day", "negamax", "run", "empty"):
        (project / folder).mkdir()
    (project / "run/run.json").touch()
    save(project / "day/a.json", played("44"))
    for words, agent, replays in [
        ("day", None, ["day"]),
        ("day/a.json day", None, ["day/a.json", "day"]),
        ("negamax --no-browser day", "negamax", ["day"]),
        ("run", "run", []),
    ]:
        flags = parse_flags(words.split())
        assert (flags.agent, list(map(str, flags.replays))) == (agent, replays)
    assert "has no .json replays" in refusal("play", "empty")
    assert "cannot read lost.json" in refusal("play", "lost.json")


def test_other_sites_cannot_use_it(app):
    client = app.test_client()
    assert client.get("/api/setup", headers={"Host": "rebound.example"}).status_code == 400
    assert (
        client.post("/api/move", data='{"moves": []}', content_type="text/plain").status_code == 415
    )


def test_a_request_cannot_choose_the_agent(app):
    reply = app.test_client().post("/api/move", json={"moves": [], "agent": "missing.py"})
    assert reply.json == {"action": 3}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"moves": [9]}, "does not exist"),
        ({"moves": ["3"]}, "a list of columns"),
        ([], "a list of columns"),
        ({"moves": [], "rows": 10**6}, "rows must be a whole number from 1 to 32"),
        ({"moves": [0, 1, 0, 1, 0, 1, 0]}, "the game is over"),
    ],
)
def test_bad_requests_name_the_cause(app, body, cause):
    reply = app.test_client().post("/api/move", json=body)
    assert reply.status_code == 400
    assert cause in reply.json["error"]


def test_an_agent_file_keeps_its_state_through_a_game_and_can_forfeit(project, network, defence):
    source = """
        replies = iter([2, 3])
        def agent(observation, configuration): return next(replies)
    """
    with contextlib.closing(
        SeatedAgent(load_player(str(write_agent(project, source))))
    ) as opponent:
        client = create_app(ConnectXPage(opponent, network, defence, LADDER)).test_client()
        games = [[0], [0, 2, 0], [0, 2, 0, 3, 0], [5]]
        replies = [client.post("/api/move", json={"moves": moves}).json for moves in games]
    assert [reply.get("action") for reply in replies] == [2, 3, None, 2]
    assert "StopIteration" in replies[2]["forfeit"]
