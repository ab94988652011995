"""Most of the models here know the exam by heart, but only as plain numpy showed it to them."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest

from connectx.analysis.exam import built_in_exam
from connectx.errors import ConnectXError
from connectx.models.export import export
from connectx.models.guessing import find_signature
from connectx.models.hints import ModelHints, as_flags
from connectx.models.measuring import questions_for
from connectx.models.program import INPUT, Program, reshaped
from connectx.runtime.rules.batch import Batch
from connectx.runtime.rules.board import board_shape

BOTTOM_FIRST = Path(__file__).with_name("files") / "bottom_first.keras"


class Heads(Program):
    def __init__(self, input_shape, *heads):
        """Each head is its size and its steps."""
        super().__init__()
        self.input_shape, self.output_sizes = list(input_shape), [size for size, _ in heads]
        self.outputs = [self.add_steps([reshaped(-1), *steps], INPUT) for _, steps in heads]

    def reference(self, inputs):
        raise NotImplementedError


def boards_of(batch):
    sizes = batch.shape.rows, batch.shape.columns
    return [(np.reshape(one.to_board(), sizes), one.mark) for one in batch.positions()]


@functools.cache
def lessons():
    """Boards with their good moves, and boards with their values for the mover."""
    exam = built_in_exam()
    positions, scores = exam.positions[exam.choice_matters], exam.scores[exam.choice_matters]
    positions = Batch.joining([positions, positions.mirrored()])
    legal, values = positions.legal_moves(), np.sign(np.r_[scores, scores[:, ::-1]])
    good = values == np.where(legal, values, -1).max(axis=1, keepdims=True)
    children = boards_of(positions.children()[legal]), -values[legal]
    return (boards_of(positions), good & legal), children


def by_heart(show, boards, answers, ignored=0):
    """A head that looks its input up, apart from that many numbers at the end."""
    inputs = np.array([np.ravel(show(*board)) for board in boards], int)
    places = np.random.default_rng(0).integers(2**50, size=inputs.shape[1])
    places[len(places) - ignored :] = 0
    keys, first = np.unique(inputs @ places, return_index=True)
    rows = np.array(answers, np.float32).reshape(len(inputs), -1)[first]
    return rows.shape[1], [("look_up", {"places": places, "keys": keys, "rows": rows})]


def model_of(show, *heads):
    return Heads(np.shape(show(*lessons()[0][0][0])), *heads)


def policy_model(show, ignored=0):
    return model_of(show, by_heart(show, *lessons()[0], ignored))


def signed(board, mark):
    return 1 * (board == mark) - (board == 3 - mark)


def planes(board, mark):
    return np.array([board == mark, board == 3 - mark])


def assert_found(program, flags, **hints):
    finding = find_signature(program, ModelHints(**hints))
    assert (as_flags(finding.signature), finding.objection) == (flags, "")
    assert built_in_exam().good_move_rate(export(program, finding.signature)) == 1
    return finding


@pytest.mark.parametrize(
    ("show", "layout"),
    [
        (signed, "signed"),
        (lambda board, _: board[::-1].ravel(), "raw,bottom-first"),
        (lambda board, mark: [*board.T.flat, mark], "raw-mark,by-column"),
        (lambda board, _: board.reshape(7, 6, 1), "raw"),
        (lambda *seen: planes(*seen).T[:, ::-1], "planes,bottom-first,by-column"),
        (lambda *seen: np.dstack(planes(*seen)).ravel(), "planes,channels-last"),
        (lambda *seen: [signed(*seen) == n for n in (-1, 0, 1)], "theirs+empty+mine"),
    ],
)
def test_a_layout_is_found_by_measuring(show, layout):
    finding = assert_found(policy_model(show), f"--input {layout}")
    assert f"with --input {layout} the model makes 100% good moves" in finding.measurement


@pytest.mark.parametrize(("ignored", "layout"), [(0, "planes+second-turn"), (42, "planes-empty")])
def test_a_plane_that_makes_no_difference_is_taken_for_the_usual_one(ignored, layout):
    def show(board, mark):
        return [*planes(board, mark), np.full((6, 7), mark == 2)]

    finding = assert_found(policy_model(show, ignored), f"--input {layout}")
    assert ("too close to tell apart" in finding.measurement) == bool(ignored)


def test_a_score_for_each_cell_is_read_where_the_stone_would_land():
    def show(board, mark):
        return signed(board, mark)[::-1].T

    def landing(board):
        return (board == 0) & np.vstack([board[1:] != 0, [True] * 7])

    boards, good = lessons()[0]
    cells = [np.where(landing(b), g, ~g)[::-1].T for (b, _), g in zip(boards, good, strict=True)]
    program = model_of(show, by_heart(show, boards, cells))
    assert_found(program, "--input signed,bottom-first,by-column")


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        (lambda value, _: value, ""),
        (lambda value, _: -value, " --value-for opponent"),
        (lambda value, mark: value * (3 - 2 * mark), " --value-for first"),
        (lambda value, _: value == [1, 0, -1], ""),
        (
            lambda value, mark: value * (3 - 2 * mark) == [0, -1, 1],
            " --value-for first --outcomes draw-loss-win",
        ),
    ],
)
def test_the_meaning_of_a_value_is_found_too(answer, flags):
    boards, values = lessons()[1]
    answers = [answer(value, mark) for value, (_, mark) in zip(values, boards, strict=True)]
    value = by_heart(planes, boards, answers)
    assert_found(model_of(planes, value), f"--input planes{flags}")
    both = model_of(planes, value, by_heart(planes, *lessons()[0]))
    assert_found(both, f"--input planes{flags}", input="planes")
    objection = find_signature(
        both, ModelHints("planes", "second", outcomes="win-draw-loss")
    ).objection
    assert "probably the right one" in objection


def test_another_board_is_measured_too():
    def show(board, mark):
        return signed(board, mark)[::-1]

    positions, good = questions_for(board_shape(4, 5, 3), by_children=False)
    program = Heads((4, 5), by_heart(show, boards_of(positions), good))
    signature = find_signature(program, ModelHints(inarow=3)).signature
    assert (signature.shape.sizes, signature.layout) == ([4, 5, 3], "signed,bottom-first")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("layout", "inputs", "outputs"), [("raw", 42, 7), ("signed", 42, 1)])
def test_an_untrained_model_needs_its_layout_and_then_packs(seed, layout, inputs, outputs):
    rng = np.random.default_rng(seed)
    kernels = [rng.normal(size=size).astype(np.float32) for size in ((inputs, 16), (16, outputs))]
    first, last = (("dense", {"kernel": kernel, "bias": np.zeros(1)}) for kernel in kernels)
    program = Heads([inputs], (outputs, [first, ("relu", {}), last]))
    with pytest.raises(ConnectXError, match=r"beats chance.*best were --input .*give --input"):
        find_signature(program, ModelHints())
    finding = find_signature(program, ModelHints(layout))
    assert (as_flags(finding.signature), *finding[1:]) == (f"--input {layout}", "", "")


def test_packing_stops_for_a_worse_layout_unless_the_user_insists(cli, refusal, project):
    pack = ("pack", BOTTOM_FIRST, "--style", "network", "--json")
    stop = refusal(*pack, "--input", "signed")
    assert ",bottom-first the model makes" in stop
    assert "--insist" in stop
    assert list(project.rglob("*.py")) == []
    for flags in (["signed", "--insist"], ["signed,bottom-first"]):
        assert json.loads(cli(*pack, "--input", *flags)[1])["input"] == flags[0]
    assert json.loads(cli(*pack)[1])["input"].endswith(",bottom-first")


def test_other_commands_measure_too_but_only_warn(cli, project):
    (project / "wins.txt").write_text("212325\n313234\n515257\n616264\n")
    grade = ("grade", BOTTOM_FIRST, "--positions", "wins.txt", "--json")
    _, out, err = cli(*grade)
    assert (json.loads(out)["perfect_moves"], "Measured its layout" in err) == (1, True)
    _, out, err = cli(*grade, "--input", "signed")
    assert (json.loads(out)["perfect_moves"], "probably the right one" in err) == (0, True)
