import math
import re

import pytest
from playwright.sync_api import expect

from connectx.display import value_word
from connectx.oracle import move_values, shared_solver
from connectx.runtime.rules.board import board_shape
from connectx.web import piecework
from connectx.web.hints import error_chances
from tests.helpers import after

LARGE = "rows=12&columns=13&inarow=5"


@pytest.fixture
def short_reach(monkeypatch):
    monkeypatch.setattr("connectx.analysis.verdicts.INTERPRETED_REACH", 1000)


def test_the_defences_chances_show_only_where_no_move_wins(visitor, defence):
    visitor.visit()
    values = ["loss", "loss", "draw", "win", "draw", "loss", "loss"]
    expect(visitor.find(".verdict")).to_have_text(values)
    expect(visitor.find(".bar")).to_have_count(7)
    expect(visitor.find(".chance")).to_have_count(0)

    visitor.paste("4")
    chances = error_chances(after("4"), dict.fromkeys(range(7), -1), defence)
    assert 0 < min(chances.values()) < max(chances.values()) < 1
    expect(visitor.find(".chance")).to_have_text([f"{x:.0%}" for x in chances.values()])
    expect(visitor.find("#remark")).to_contain_text("chance of drawing an error")

    visitor.paste("41414")  # any move but the block loses at once
    expect(visitor.find(".chance").filter(has_text=re.compile("^0%"))).to_have_count(6)
    expect(visitor.column(4).locator(".chance.best")).to_be_visible()


def test_a_drawing_move_counts_only_the_chance_of_a_win(defence, monkeypatch):
    """The defence forecasts points, of which a draw is sure of half."""
    monkeypatch.setattr(
        "connectx.web.hints.Lookahead.points_by_move", lambda _, __, moves, ___: [0.6] * len(moves)
    )
    chances = error_chances(after("3"), dict(enumerate([-1, -1, 0, 0, 0, 0, -1])), defence)
    assert [chances[0], chances[2]] == pytest.approx([0.6, 0.2])


def test_a_wide_board_is_solved_from_the_middle_game(visitor):
    moves, shape = "1447668517347186475666", board_shape(7, 8, 4)
    values = move_values(shared_solver(shape), after(moves, shape))
    assert len(set(values.values())) > 1
    visitor.visit(f"/#moves={moves}&you=both&rows=7&columns=8&inarow=4")
    expect(visitor.find(".verdict")).to_have_text(list(map(value_word, values.values())))


def test_on_a_large_board_cheap_answers_show_and_the_rest_say_so(visitor, short_reach):
    with piecework.solver_lock(board_shape(12, 13, 5)):
        visitor.visit(f"/#moves=13,1,13,1,13,2,13&you=both&{LARGE}")
        expect(visitor.find("#remark")).to_contain_text("still working")
        expect(visitor.find(".label")).to_have_text(["…"] * 13)
    expect(visitor.find(".label")).to_have_text(["loss"] * 12 + ["?"])
    expect(visitor.find("#remark")).to_contain_text("too large to solve")
    visitor.press("2")
    expect(visitor.column(13).locator(".label")).to_have_text("win")


def test_work_on_a_size_that_was_passed_is_dropped(visitor, game, monkeypatch):
    monkeypatch.setattr("connectx.web.hints.INTERPRETED_SECONDS", math.inf)  # so it never ends
    visitor.visit("/#rows=6&columns=4&inarow=4")
    visitor.field("Rows").focus()
    visitor.press(*["ArrowDown"] * 4)
    expect(visitor.find(".cell")).to_have_count(8)
    expect(visitor.find(".verdict")).to_have_text(["draw"] * 4)
    asked, analyse = [], game.analysis
    monkeypatch.setattr(
        game, "analysis", lambda position: asked.append(position) or analyse(position)
    )
    visitor.press("1")
    visitor.sees("Your move", stones=2)
    expect(visitor.find(".verdict").first).to_be_visible()
    assert {position.shape.rows for position in asked} == {2}


def test_compiling_waits_its_turn_without_queueing(monkeypatch):
    compiled, shape = [], board_shape(5, 5, 2)
    monkeypatch.setattr(piecework, "shared_solver", compiled.append)
    monkeypatch.setattr(piecework, "COMPILED_SHAPES", set())
    steps = piecework.compile_solver(shape)
    with piecework.COMPILER_LOCK:
        next(steps), next(steps)
    assert compiled == []
    list(steps)
    assert compiled == [shape]
