import json

import numpy as np
import pytest

from connectx.matches.arena import ArenaSettings, play_round_robin, varied_openings
from connectx.matches.players import ModelPlayer, load_player
from connectx.matches.ratings import Sample, elo_ratings, score_interval
from connectx.matches.referee import play_games
from connectx.runtime.network.network import Network
from connectx.system.files import write_new_json
from tests.helpers import write_agent
from tests.processes import started


def test_a_clear_gap_is_significant_and_a_copy_is_not(cli):
    arguments = ("arena", "shipped", "random", "shipped", "--games", 24)
    report = json.loads(cli(*arguments, "--json")[1])
    against_random, against_copy, _ = report["matches"]
    assert against_random["significant"]
    assert against_random["as_first"]["wins"] + against_random["as_second"]["wins"] >= 23
    assert (against_copy["score"]["value"], against_copy["significant"]) == (0.5, False)
    assert report["agents"][1]["elo"]["high"] < report["agents"][0]["elo"]["low"]
    assert "between shipped #1 and shipped #2 is not significant" in cli(*arguments)[1]


@pytest.mark.usefixtures("real_workers")
def test_a_crash_costs_one_game_and_saved_games_review(cli, project):
    source = """
        import os
        def agent(observation, configuration):
            return os._exit(3) if observation.mark == 2 else observation.board.index(0)
    """
    board = ("--rows", 4, "--columns", 4, "--opening-plies", 1)
    agent = write_agent(project, source)
    report = json.loads(
        cli("arena", agent, "random", "--games", 4, *board, "--save", "games", "--json")[1]
    )
    assert [row["forfeits"] for row in report["agents"]] == [2, 0]
    assert report["matches"][0]["as_second"] == {"wins": 0, "draws": 0, "losses": 2}
    seats = json.loads(cli("review", "games", "--team", agent, "--json")[1])["summary"]["by_seat"]
    assert (seats["second"]["forfeits"], seats["first"]["forfeits"]) == (2, 0)
    assert {k: seats["first"][k] for k in ("wins", "draws", "losses")} == report["matches"][0][
        "as_first"
    ]


def test_batched_games_are_those_that_the_packed_file_plays(project, packed):
    openings = varied_openings(ArenaSettings(games=6))
    model, file = load_player("shipped"), load_player(str(write_agent(project, packed["network"])))
    together = play_games((model, model), openings, 0)
    alone = [play_games((file, model), [opening], 0)[0] for opening in openings]
    assert [game.moves for game in together] == [game.moves for game in alone]


def test_sharing_work_between_games_changes_none_of_them(network, monkeypatch):
    """Two of the players are twins, the openings differ in length, and each seating is split."""
    monkeypatch.setattr("connectx.matches.arena.BATCHED_GAMES", 4)
    bias = next(name for name in network.arrays if name.endswith("bias"))
    other = Network(network.plan, network.arrays | {bias: network.arrays[bias] + 0.5})
    players = [ModelPlayer("same name", each, "network") for each in (network, other, network)]
    settings = ArenaSettings(games=10, opening_plies=1)
    openings, results = varied_openings(settings), play_round_robin(players, settings)
    assert {len(opening.moves) for opening in openings} == {1, 2}
    for a, b in [(0, 1), (1, 0), (2, 0)]:
        alone = [play_games((players[a], players[b]), [opening], 0)[0] for opening in openings]
        assert [game.moves for game in results[a, b]] == [game.moves for game in alone]
    assert [game.moves for game in results[0, 1]] != [game.moves for game in results[1, 0]]


def test_only_a_network_that_plays_alone_has_a_twin(network):
    alone, searching = (ModelPlayer("a", network, style) for style in ("network", "search"))
    assert alone.plays_like(load_player("shipped"), network.shape)
    for one, other in [(alone, searching), (searching, searching), (alone, load_player("random"))]:
        assert not one.plays_like(other, network.shape)
        assert not other.plays_like(one, network.shape)


def test_openings_never_repeat_even_when_they_run_short():
    openings = varied_openings(ArenaSettings(games=200, opening_plies=1))
    assert len({opening.position for opening in openings}) == 100
    assert len(varied_openings(ArenaSettings(rows=1, columns=2, games=100))) == 1


def test_intervals_cover_the_truth_though_an_openings_games_are_correlated():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        scores = 1.0 * (rng.random(30) < 0.7)  # both games of an opening go the same way
        _, low, high = score_interval(Sample(scores))
        covered.append(low < 0.7 < high)
    assert 0.92 < np.mean(covered) < 0.99
    assert score_interval(Sample(np.ones(3))).low < 0.5


def test_ratings_recover_known_strengths():
    truth = np.array([200, 0, -200])
    expected = {
        (a, b): 1 / (1 + 10 ** ((truth[b] - truth[a]) / 400)) for a, b in [(0, 1), (0, 2), (1, 2)]
    }
    ratings = elo_ratings(
        {pair: Sample(np.full(2000, share)) for pair, share in expected.items()}, 3
    )
    assert [rating.value for rating in ratings] == pytest.approx(truth, abs=2)


def test_bad_agents_get_one_line(refusal):
    assert "at least two" in refusal("arena", "random")
    assert "no run or model file nobody" in refusal("arena", "random", "nobody")
    assert "must be even" in refusal("arena", "random", "random", "--games", 3)


def test_a_repeated_game_is_no_new_evidence(cli, project):
    agent = write_agent(project, "def agent(observation, _): return observation.board.index(0)")
    arguments = ("arena", "shipped", agent, "--opening-plies", 0, "--games")
    once, repeated = (json.loads(cli(*arguments, games, "--json")[1]) for games in (2, 12))
    (match,) = repeated["matches"]
    assert (match["score"]["value"], match["significant"]) == (1, False)
    assert (match["games"], match["distinct_games"]) == (12, 2)
    assert match["score"] == pytest.approx(once["matches"][0]["score"])
    assert repeated["agents"][0]["elo"] == pytest.approx(once["agents"][0]["elo"], abs=30)


@pytest.mark.slow
def test_two_arenas_can_save_to_one_folder(project):
    arena = ("arena", "shipped", "shipped", "--games", 40, "--save", "d")
    with started(project, *arena) as one, started(project, *arena) as other:
        assert (one.wait(), other.wait()) == (0, 0)
    assert len(list((project / "d").iterdir())) == 80


def test_a_name_that_is_taken_at_the_last_moment_is_passed_over(project, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: (project / "1.json").write_text("theirs"))
    assert write_new_json([project / "1.json", project / "2.json"], "ours") == project / "2.json"
    assert (project / "1.json").read_text() == "theirs"
