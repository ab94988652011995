import base64
import json
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from jupyter_client.manager import run_kernel

import connectx
from connectx import assets
from connectx.analysis.exam import built_in_exam
from connectx.models.backend import keras
from connectx.models.store import read_network
from tests.helpers import after

MANUAL = Path(__file__).parents[1] / "docs/python.md"
NOTEBOOK = MANUAL.with_name("own-model.ipynb")
CALLS = {  # good arguments, and the keywords
    "arena": (("random", "random"), "games rows input bank numba save cluster"),
    "compare": ((str(assets.WEIGHTS),), "out"),
    "encode": (([0] * 42, "raw"), "input_shape rows"),
    "gauntlet": (("random",), "rivals add games patching save"),
    "grade": (("shipped",), "positions limit value_for rows"),
    "labels": ((1, 0), "rows cluster"),
    "pack": (("shipped",), "style out input"),
    "review": (("a.json",), "team"),
    "solve": (("44",), "exact book time_limit rows"),
    "train": (("dqn",), "run game model opponent reward input minutes rows architecture"),
    "validate": (("a.py",), "games"),
}


@pytest.mark.slow
def test_the_manuals_example_and_the_notebook_run_in_a_kernel(project):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    nbformat.validate(notebook := nbformat.read(NOTEBOOK, as_version=4))
    _parameters, *cells = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    shown = []

    def keep_result(message):
        if message["msg_type"] == "execute_result":
            shown.append(message["content"]["data"])

    with run_kernel() as kernel:
        for cell in [example, "run", "COUNT, EPOCHS, GAMES = 400, 1, 2", *cells]:
            reply = kernel.execute_interactive(cell, timeout=300, output_hook=keep_result)
            assert reply["content"]["status"] == "ok", reply["content"].get("evalue")
    curves, labels, solution, *reports = shown
    assert base64.b64decode(curves["image/png"]).startswith(b"\x89PNG")
    assert ["<svg" in each["text/html"] for each in (labels, solution)] == [True] * 2
    assert ["<table" in each["text/html"] for each in reports] == [True] * 3
    for entry in ("submission", "submissions/mine"):
        assert json.loads((project / f"{entry}.report.json").read_text())["passed"]


def test_a_keras_model_in_memory_is_trained_graded_and_packed(project):
    model = keras.Sequential([keras.Input((42,)), keras.layers.Dense(7)])
    run = connectx.train("reinforce", model=model, input="signed", rounds=np.int64(1), steps=1)
    assert connectx.grade(run)["good_moves"] == pytest.approx(
        run.metrics[-1]["good_moves"], abs=0.01
    )
    packed = connectx.pack(model, input="signed", style="network", out=project / "a.py")
    assert packed.packing.network_good_moves == connectx.grade(model, input="signed")["good_moves"]


def test_training_the_same_model_in_memory_again_resumes(project):
    def train(model, rounds):
        given = {"input": "planes", "steps": 1, "games": 4, "run": "mine"}
        return connectx.train("reinforce", model=model, rounds=rounds, **given)

    def new_model(seed):
        keras.utils.set_random_seed(seed)
        return keras.Sequential([keras.Input((84,)), keras.layers.Dense(7)])

    first, again = train(new_model(0), 1), train(new_model(0), 2)
    assert (again.metrics[:1], len(again.metrics)) == (first.metrics, 2)
    with pytest.raises(connectx.ConnectXError, match="was started with --model"):
        train(new_model(1), 3)

    positions = built_in_exam().positions[:50]
    scores = again.model(connectx.encode([p.to_board() for p in positions.positions()], again))
    np.testing.assert_allclose(
        scores, read_network(again.folder).evaluate(positions).logits, 1e-4, 1e-5
    )


def test_encode_gives_the_planes_that_a_user_would_build():
    boards = np.reshape([after(moves).to_board() for moves in ("", "4", "4455")], (3, 6, 7))
    marks = np.reshape([1, 2, 1], (3, 1, 1))
    planes = np.stack([boards == marks, boards == 3 - marks], axis=-1)
    for given in (boards, boards.tolist(), boards.reshape(3, 42).astype(float)):
        assert np.array_equal(connectx.encode(given, "planes"), planes)
    assert np.array_equal(connectx.encode(boards[1], "planes"), planes[1:2])
    for form in (("planes", (None, 2, 6, 7)), ("planes,channels-first",)):
        assert np.array_equal(connectx.encode(boards, *form), np.moveaxis(planes, 3, 1))
    assert np.array_equal(connectx.encode(boards, "raw,bottom-first")[..., 0], boards[:, ::-1])
    assert connectx.encode(np.zeros((0, 9, 10)), "planes").shape == (0, 9, 10, 2)
    assert connectx.encode([[0] * 10] * 8 + [[1] * 4 + [2] * 3 + [0] * 3], "signed").sum() == -1


def test_solve_takes_boards_in_rows_and_many_at_once():
    boards = np.reshape([after(moves).to_board() for moves in ("4453", "44")], (2, 6, 7))
    assert connectx.solve(boards[0]).value == connectx.solve(boards[0].tolist()).value == -1
    for many in (boards, boards.reshape(2, 42), ["4453", boards[1]], iter(["4453", "44"])):
        assert [solution.value for solution in connectx.solve(many)] == [-1, 1]
    assert (connectx.solve([]), connectx.solve(np.zeros((3, 3)), inarow=2).value) == ([], 1)
    drawing = connectx.solve("445")._repr_html_()
    assert [drawing.count(part) for part in ("<circle", ">X<", ">O<", "<table")] == [42, 2, 1, 1]


def test_a_function_is_an_agent_and_each_report_shows_as_a_table(project):
    def agent(observation, configuration):
        return observation.board.index(0) % configuration.columns

    agent.__name__ = "<b>left</b>"
    arena = connectx.arena([agent, "shipped"], games=2, save="games")
    assert arena["matches"][0]["score"]["value"] == 0
    gauntlet = connectx.gauntlet("random", rivals=agent, games=1, first_seat_games=0)
    assert gauntlet["rivals"][0]["games"] == 1
    review = connectx.review("games", team="shipped")
    assert review["summary"]["by_opponent"][agent.__name__]["wins"] == 2
    for report in (arena, gauntlet, review):
        assert "&lt;b&gt;left&lt;/b&gt;</td>" in report._repr_html_()
        assert json.loads(json.dumps(report)).keys() == report.keys()
    grade = connectx.grade(agent, positions=["121212", "232323"])
    assert (grade["good_moves"], "<svg" in grade._repr_html_()) == (0.5, True)


@pytest.mark.parametrize("name", sorted(CALLS))
def test_no_argument_of_the_wrong_type_raises_another_error(project, name):
    call, (arguments, keywords) = getattr(connectx, name), CALLS[name]
    attempts = [((*arguments, *[object()] * 4), {}), (arguments, {"nonsense": 1})]
    for wrong in (object(), [[-1.5], {}], b"x", -1.5, np.full(2, np.nan)):
        attempts += [
            ((*arguments[:at], wrong, *arguments[at + 1 :]), {}) for at in range(len(arguments))
        ]
        attempts += [(arguments, {keyword: wrong}) for keyword in keywords.split()]
    for given, named in attempts:
        with pytest.raises(connectx.ConnectXError):
            call(*given, **named)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: connectx.train("dqn", minute=1), "did you mean 'minutes'"),
        (lambda: connectx.pack(layout="raw"), "pack has no setting 'layout'"),
        (lambda: connectx.validate(games=0), "--games must be"),
        (lambda: connectx.solve(4453), 'as text, such as "4453"'),
        (lambda: connectx.solve(None), "or a board, not None"),
        (lambda: connectx.solve(np.zeros((42, 2))), "0, 1 or 2"),
        (lambda: connectx.solve(time_limit="1"), "a number of seconds"),
        (lambda: connectx.validate(None), "file must be text or a path"),
        (lambda: connectx.pack(out=3), "out must be text or a path"),
        (lambda: connectx.train(run=3), "run must be text or a path"),
        (lambda: connectx.grade(None), "agent must be text or a path"),
        (lambda: connectx.grade("nothing"), "there is no run or model file nothing"),
        (lambda: connectx.grade("shipped", positions=["44", "49"]), "at index 1: position '49'"),
        (lambda: connectx.solve(np.zeros((7, 6))), "6 rows of 7"),
        (lambda: connectx.encode(np.eye(6, 7), "raw"), "6 stones of player 1 and 0"),
        (lambda: connectx.encode(np.eye(1, 42), "raw"), "a stone floats"),
        (lambda: connectx.encode([0] * 42, "plane"), "layout must be one of"),
        (lambda: connectx.encode([0] * 42, "planes", (42,)), "does not fit"),
        (lambda: connectx.arena("random"), "at least two agents"),
        (lambda: connectx.gauntlet("random", game=1), "did you mean 'games'"),
        (lambda: connectx.review(), "needs a replay"),
        (lambda: connectx.compare(), "no runs"),
    ],
)
def test_bad_input_raises_our_error(project, call, cause):
    with pytest.raises(connectx.ConnectXError, match=cause):
        call()
