import json

from connectx.analysis.episodes import read_episodes
from tests.helpers import write_agent

LEFTMOST = "def agent(observation, configuration): return observation.board.index(0)"


def test_points_are_by_rival_and_rest_on_distinct_games(cli, project):
    mine = write_agent(project, LEFTMOST).name
    arguments = ("gauntlet", "shipped", "--rivals", "mcts50-book42", "--add", mine, "--games", 3)
    report = json.loads(cli(*arguments, "--save", "games", "--json")[1])
    exact, leftmost = report["rivals"]
    assert (exact["losses"], exact["points"]["value"]) == (3, 0)
    assert exact["distinct_games"] > 1
    assert (leftmost["wins"], leftmost["distinct_games"], leftmost["points"]["value"]) == (3, 1, 1)
    assert leftmost["points"]["low"] < 1 - exact["points"]["high"]
    assert (report["points"]["value"], sum(report["first_seat"].values())) == (0.5, 2)
    teams = [read_episodes(path)[0].teams for path in sorted((project / "games").iterdir())]
    assert teams[2:5] == [
        ["mcts50-book42", "shipped"],
        ["shipped", "mcts50-book42"],
        [mine, "shipped"],
    ]


def test_an_agent_that_does_not_win_from_the_first_seat_is_told(cli, project):
    agent = write_agent(project, "def agent(observation, configuration): return 9")
    out = cli("gauntlet", agent, "--rivals", "weak-network", "--games", 1)[1]
    assert "won 0 of 1. An exact agent wins them all." in out
    assert "which does not exist" in out


def test_the_shipped_defence_takes_far_more_from_a_deep_search_than_the_network_alone(cli):
    flags = ("--rivals", "alphabeta-lines9-book12-exact20", "--games", 12, "--json")
    perfect, alone = (
        json.loads(cli("gauntlet", name, *flags)[1]) for name in ("shipped:perfect", "shipped")
    )
    assert perfect["points"]["value"] > alone["points"]["value"] + 0.2
    assert perfect["first_seat"]["wins"] == 1


def test_packing_shows_the_entry_beside_the_one_that_it_replaces(cli, monkeypatch, validated_on):
    monkeypatch.setattr("connectx.matches.gauntlet.HELD_OUT_RIVALS", ["mcts50"])
    assert "the one it replaces" not in cli("pack", "--style", "network", "--validate")[1]
    entries = json.loads(cli("pack", "--gauntlet", 1, "--json")[1])["gauntlet"]
    assert [(e["agent"], e["games"]) for e in entries] == [
        ("this entry", 1),
        ("the one it replaces", 1),
    ]
