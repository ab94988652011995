import json

import numpy as np
import pytest

from connectx.analysis.exam import built_in_exam, hard_exam, make_exam
from connectx.matches.kaggle_env import replay_of
from connectx.matches.players import load_player, say_once
from connectx.models.store import shipped_network_for
from connectx.oracle import move_values, shared_solver
from connectx.runtime.rules.board import LADDER, board_shape
from connectx.runtime.rules.position import Position
from connectx.runtime.solver.book import BOOK_PLIES
from connectx.system.files import write_json
from tests.helpers import after, minimax_scores, write_agent

LEFTMOST = "def agent(observation, configuration): return observation.board.index(0)"


def assert_scores_match_minimax(exam, most_empty_cells):
    rows = zip(exam.positions.positions(), exam.scores, strict=True)
    small = [(p, scores) for p, scores in rows if p.empty_cells <= most_empty_cells]
    assert len(small) > 10
    for position, scores in small:
        assert {move: scores[move] for move in position.legal_moves()} == minimax_scores(position)


def test_exams_hold_true_scores():
    assert_scores_match_minimax(built_in_exam(), 9)
    assert_scores_match_minimax(make_exam(board_shape(4, 4, 4), 50), 8)


def test_the_hard_exam_has_one_good_move_in_each_position():
    exam = hard_exam(LADDER)
    assert (exam.good_moves.sum(axis=1) == 1).all()
    solver = shared_solver(LADDER)
    for position, values in zip(exam.positions[::100].positions(), exam.scores[::100], strict=True):
        assert move_values(solver, position) == {m: values[m] for m in position.legal_moves()}


def test_the_exams_hide_no_opening_from_training():
    """A network that is never shown the book's main lines loses games there."""
    exams = (built_in_exam(), hard_exam(LADDER))
    assert min(exam.positions.plies.min() for exam in exams) > BOOK_PLIES + 1


def test_the_default_report_has_the_hard_exam(cli, project):
    arguments = ("grade", write_agent(project, LEFTMOST), "--limit", 50)
    hard, exam = json.loads(cli(*arguments, "--json")[1])["hard"], hard_exam(LADDER).first(50)
    leftmost = exam.positions.legal_moves().argmax(axis=1)
    assert hard["good_moves"] == np.mean(leftmost == exam.scores.argmax(axis=1))
    assert hard["chance"]["good_moves"] < 0.2
    assert hard["shipped"]["good_moves"] == exam.good_move_rate(shipped_network_for(LADDER))
    assert "hard, by the shipped weights" in cli(*arguments)[1]


def test_the_shipped_weights_pass_the_hard_exam():
    assert hard_exam(LADDER).good_move_rate(shipped_network_for(LADDER)) > 0.9


def test_rates_are_counted_by_phase_and_mistakes_are_drawn(cli, project):
    rows = [
        ("44", [1, 2, 0, 0, 0, 0, 0]),  # leftmost is good, but not perfect
        ("444", [-1, -1, -1, -1, -1, -1, -1]),  # nothing matters
        ("1111112222223", [-99, -99, -5, 3, 0, 0, 0]),  # it throws away a win
        ("11111122222244", [-99, -99, 0, 0, -1, -1, -1]),
    ]
    lines = [json.dumps({"board": after(m).to_board(), "move score": s}) for m, s in rows]
    (project / "set.jsonl").write_text("\n".join(lines))
    arguments = ("grade", write_agent(project, LEFTMOST), "--positions", "set.jsonl")
    report = json.loads(cli(*arguments, "--json")[1])
    assert (report["good_moves"], report["perfect_moves"]) == (3 / 4, 2 / 4)
    assert (report["choice_matters"], report["good_when_it_matters"]) == (3, 2 / 3)
    assert [phase["good_moves"] for phase in report["phases"].values()] == [2 / 3, 1, None]
    assert report["chance"]["good_moves"] == pytest.approx(np.mean([2 / 7, 1, 1 / 5, 2 / 5]))
    assert report["chance"]["perfect_moves"] == pytest.approx(np.mean([1 / 7, 1, 1 / 5, 2 / 5]))
    shipped = json.loads(cli("grade", "shipped", *arguments[2:], "--json")[1])
    assert report["shipped"]["phases"] == shipped["phases"] != report["phases"]
    assert "O played column 3 (from 1), turning a win into a loss. Right: 4." in cli(*arguments)[1]


def test_move_strings_are_solved_and_a_forfeit_is_a_mistake(cli, project):
    (project / "set.txt").write_text("121212 18\n111111222222\n")
    agent = write_agent(project, "def agent(observation, configuration): return 0")
    report = json.loads(cli("grade", agent, "--positions", "set.txt", "--json")[1])
    assert (report["good_moves"], report["forfeits"]) == (0.5, 1)


def test_a_network_that_the_board_leaves_unused_is_said_to_be(project, packed, capfd):
    (project / "packed.py").write_text(packed["network"])
    say_once.cache_clear()
    position = Position(board_shape(4, 4, 3))
    with load_player("packed.py").seated(0) as choose:
        choose([position, position])
    assert capfd.readouterr().err.count("so it is unused on 4x4 with 3 in a row") == 1


def test_the_shipped_network_far_outgrades_random(cli):
    rates = [
        json.loads(cli("grade", name, "--json")[1])["good_moves"] for name in ("shipped", "random")
    ]
    exam = built_in_exam()
    chance = np.mean(exam.good_moves.sum(axis=1) / exam.positions.legal_moves().sum(axis=1))
    assert rates[0] > 0.975
    assert abs(rates[1] - chance) < 0.03


def test_replays_and_folders_of_them_give_each_position_once(cli, refusal, project):
    games = {"a.json": "4444443333335", "more/b.json": "44444433333316"}
    for name, moves in games.items():
        replay = replay_of(LADDER, ["x", "y"], [int(move) - 1 for move in moves], None)
        write_json(project / "games" / name, replay)
    one, both = (
        json.loads(cli("grade", "shipped", "--positions", path, "--json")[1])
        for path in ("games/a.json", "games")
    )
    assert (one["positions"], both["positions"]) == (14, 16)
    opening = json.loads(cli("grade", "random", "--positions", "games", "--limit", 2, "--json")[1])
    assert opening["chance"]["good_moves"] == pytest.approx((1 / 7 + 1) / 2)
    assert opening["perfect_moves"] is None  # the book has no distances
    assert "is a game on 7x6" in refusal("grade", "random", "--positions", "games", "--rows", 5)
