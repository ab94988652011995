import json

import pytest

from connectx.analysis.episodes import parse_episode
from connectx.analysis.review import review_episode
from connectx.errors import ConnectXError
from connectx.matches.forfeits import Forfeit
from connectx.matches.kaggle_env import replay_of
from connectx.runtime.rules.board import LADDER, board_shape
from support.bitbully_peer import peer_scores
from tests.episodes import FLAWLESS, forfeited, played, save
from tests.helpers import random_position, sign

GAME = random_position(LADDER, 18, seed=1)[1]


def replay(moves=GAME, forfeit=None, names=("us", "them"), shape=LADDER):
    return json.loads(json.dumps(replay_of(shape, list(names), moves, forfeit)))


def test_values_and_mistakes_agree_with_bitbully():
    review, expected = review_episode(parse_episode(replay())), []
    for ply, move in enumerate(GAME):
        values = {column: sign(score) for column, score in peer_scores(GAME[:ply]).items()}
        best = max(values.values())
        assert review["values"][ply] == best * (-1) ** ply
        if values[move] < best:
            expected.append(
                (ply + 1, sorted(c + 1 for c, value in values.items() if value == best))
            )
    assert len(expected) > 2
    assert [(m["move"], m["right_columns"]) for m in review["mistakes"]] == expected


def test_an_arenas_random_opening_is_nobodys_mistake():
    game = replay([0, 0, 0])
    assert review_episode(parse_episode(game))["mistakes"][0]["move"] == 1
    game["info"]["OpeningPlies"] = 3
    assert review_episode(parse_episode(game))["mistakes"] == []


def test_an_episode_from_before_march_2020_reads_the_same():
    old = replay([0, 1, 0, 1, 0, 1, 0])
    old["specification"]["reward"]["enum"] = [0, 0.5, 1]
    del old["info"]
    for record in (record for step in old["steps"] for record in step):
        record["reward"] = (record["reward"] + 1) / 2
        for newer in ("step", "remainingOverageTime"):
            record["observation"].pop(newer, None)
    episode = parse_episode(old)
    assert (episode.moves, episode.points) == ([0, 1, 0, 1, 0, 1, 0], [1, 0])


@pytest.mark.parametrize(
    ("forfeit", "cause"),
    [
        (Forfeit("hang", ""), "it ran out of time"),
        (Forfeit("exception", ""), "it raised an error"),
        (Forfeit("wrong type", ""), "its action was not a column"),
        (Forfeit("illegal column", "", action=0), "it played column 1 (from 1), which is full"),
        (
            Forfeit("illegal column", "", action=9),
            "it played column 10 (from 1), which does not exist",
        ),
    ],
)
def test_forfeits_get_their_cause(forfeit, cause):
    episode = parse_episode(replay([0, 0, 0, 0, 0, 0, 3], forfeit))
    assert (len(episode.moves), episode.forfeits, episode.points) == (7, {1: cause}, [1, 0])


def test_a_board_beyond_the_solver_is_reviewed_as_far_back_as_it_can_be():
    moves = [0, 9, 1, 9, 2, 9, 3, 8, 4]
    review = review_episode(parse_episode(replay(moves, shape=board_shape(9, 10, 5))))
    assert (review["values"][0], review["values"][-2:]) == (None, [1, 1])
    assert review["deciding_move"] is None
    assert review["explanation"].endswith("before that, the board is too large to solve")


def test_a_missed_win_is_found_before_positions_that_are_too_large(monkeypatch):
    monkeypatch.setattr("connectx.analysis.verdicts.INTERPRETED_REACH", 2000)
    moves = [0, 9, 0, 9, 0, 9, 0, 9, 5, 0, 9]  # each side passes up a fifth stone
    review = review_episode(parse_episode(replay(moves, shape=board_shape(9, 10, 5))))
    assert review["values"][-1] is None
    assert [(m["move"], m["advice"]) for m in review["mistakes"]] == [
        (9, "Right: 1, and perhaps others.")
    ]


@pytest.mark.parametrize(
    ("moves", "opening", "deciding", "why"),
    [
        (
            FLAWLESS,
            0,
            None,
            "no move changed the result; the second player was lost from the start",
        ),
        ("1212121", 0, 6, "move 6 decided it; the second player played column 2, turning a win"),
        ("1212121", 6, None, "the second player was lost after the random opening"),
        ("43", 0, None, "the game stops early, when the second player was lost"),
    ],
)
def test_it_says_why_the_game_ended_as_it_did(moves, opening, deciding, why, cli, project):
    file = save(project / "game.json", played(moves), OpeningPlies=opening)
    assert why in cli("review", file)[1]
    assert json.loads(cli("review", file, "--json")[1])["games"][0]["deciding_move"] == deciding


@pytest.mark.parametrize(
    ("status", "cause"),
    [("ERROR", "raised an error"), ("TIMEOUT", "ran out of time"), ("INVALID", "which is full")],
)
def test_a_real_forfeit_decides_a_game_that_was_not_lost(status, cause, cli, project):
    _, out, _ = cli("review", save(project / "game.json", forfeited(status)))
    assert "us v them, the second player won by forfeit" in out
    assert "the forfeit decided it; the first player had a win on the board" in out
    assert out.endswith(f"{cause}.\n")


def test_a_forfeit_in_a_lost_position_decides_nothing():
    review = review_episode(parse_episode(replay([0, 3], Forfeit("hang", ""))))
    assert (review["result"], review["deciding_move"]) == ("the second player won by forfeit", 1)


def test_moves_that_do_not_lead_to_the_board_are_refused():
    damaged = replay()
    damaged["steps"][-1][1]["action"] = (GAME[-1] + 1) % 7
    with pytest.raises(ConnectXError, match="not the one that the moves lead to"):
        parse_episode(damaged)


def test_a_folder_is_summed_up_and_a_damaged_file_is_named(cli, project):
    won = [0, 1, 0, 1, 0, 1, 0]
    (project / "a.json").write_text(json.dumps(replay(won)))
    saved_on_windows = json.dumps(replay(won, names=("\x1b[2J", "us")), indent="\t")
    (project / "b c.json").write_text(saved_on_windows, encoding="utf-8-sig", newline="\r\n")
    (project / "cut.json").write_text(json.dumps(replay())[:500])
    (project / "odd.json").write_text('{"steps": [[1], [2]]}')

    status, out, err = cli("review", ".", "--json")
    summary = json.loads(out)["summary"]
    assert status == 1
    assert [line.split()[1] for line in err.splitlines()] == ["cut.json", "odd.json:"]
    assert (summary["team"], summary["by_opening"]["12"]["games"]) == ("us", 2)
    assert (summary["by_seat"]["first"]["wins"], summary["by_seat"]["second"]["losses"]) == (1, 1)
    assert summary["by_opponent"]["them"]["wins"] == 1
    assert "\x1b" not in cli("review", ".")[1]
