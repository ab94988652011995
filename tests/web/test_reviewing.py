import json

import pytest
from playwright.sync_api import expect

from connectx.matches.kaggle_env import replay_of
from connectx.runtime.rules.board import board_shape
from connectx.web.piecework import solver_lock
from connectx.web.server import create_app
from tests.episodes import FLAWLESS, displayed, forfeited, iframe_of, notebook_of, played, save
from tests.web.visitor import serving

HOSTILE_NAME = "<img src=x onerror=alert(1)>"
BLUNDER = "1212121"  # move 6 fails to block column 1
DECIDING = "Move 6: them plays column 2, the deciding mistake"


def test_the_better_move_can_be_tried_and_one_click_returns(visitor, tmp_path):
    visitor.visit("/#moves=44")
    visitor.open(save(tmp_path / "game.json", played(BLUNDER)))
    visitor.sees(DECIDING, stones=5)
    expect(visitor.find(".played .number")).to_have_text("2")
    expect(visitor.column(2).locator(".ghost")).to_be_visible()
    expect(visitor.column(1).locator(".verdict")).to_have_text("win")

    visitor.column(1).click()
    visitor.sees("Your move", stones=7)
    visitor.page.reload()
    visitor.sees("Your move", stones=7)
    visitor.button("Back to the game").click()
    visitor.sees(DECIDING, stones=5)

    visitor.button("By hand").click()
    visitor.press(*"1232")
    visitor.sees("The second player is to move", stones=9)
    visitor.press(*["ArrowLeft"] * 4, "ArrowRight")  # out of the variation, and on with the game
    visitor.sees("Move 7: us plays column 1", stones=6)

    link = visitor.page.url
    visitor.button("Play").click()
    visitor.sees("Your move", stones=2)
    visitor.page.goto(link)
    visitor.sees("Move 7: us plays column 1", stones=6)
    expect(visitor.find("#episode-name")).to_have_text("From a link")


def test_a_forfeit_is_shown_at_once_and_the_graph_ends_on_the_winner(visitor, tmp_path):
    causes = {"ERROR": "raised an error", "TIMEOUT": "ran out of time", "INVALID": "which is full"}
    visitor.visit()
    for status, cause in causes.items():
        visitor.open(save(tmp_path / "game.json", forfeited(status)))
        expect(visitor.find("#why")).to_contain_text(f"{cause}. Why: the forfeit decided it")
        expect(visitor.find("#result")).to_have_text("The second player won by forfeit")
        expect(visitor.status).to_contain_text(cause)
    expect(visitor.find(".played .number")).to_have_text("1")
    last_height = visitor.find("#graph .value").get_attribute("points").split(",")[-1]
    assert last_height == visitor.find("#graph .level").last.get_attribute("y1")  # "2nd wins"

    visitor.press("Home")
    visitor.sees("Move 1: us plays column 1, a mistake", stones=0)
    expect(visitor.find("#mistakes li")).to_have_count(7)
    assert visitor.find("#mistakes").evaluate("list => list.scrollHeight > list.clientHeight")
    expect(visitor.find("#mistakes .deciding")).to_be_in_viewport(ratio=0.95)


def test_it_says_when_no_move_mattered_and_whose_the_opening_was(visitor, tmp_path):
    visitor.visit()
    visitor.open(save(tmp_path / "a.json", played(FLAWLESS)))
    expect(visitor.find("#why")).to_contain_text(
        "no move changed the result; the second player was lost from the start"
    )
    visitor.open(save(tmp_path / "b.json", played(BLUNDER), OpeningPlies=6))
    expect(visitor.find("#why")).to_contain_text("was lost after the random opening")
    visitor.press("Home")
    visitor.sees("Move 1: the random opening plays column 1", stones=0)


def test_mistakes_can_be_jumped_to_and_names_stay_text(visitor, tmp_path):
    game = played(BLUNDER, names=[HOSTILE_NAME, "them"])
    (tmp_path / "games.ipynb").write_text(notebook_of(*[displayed(iframe_of(game))] * 2))
    visitor.visit()
    visitor.open(tmp_path / "games.ipynb")
    visitor.sees(DECIDING, stones=5)
    expect(visitor.find("#episode-name")).to_have_text("games.ipynb, game 1")
    visitor.press("m")
    visitor.sees(f"Move 1: {HOSTILE_NAME} plays column 1, a mistake", stones=0)
    visitor.find("#graph .deciding").click()
    visitor.sees(DECIDING, stones=5)
    expect(visitor.find("main img")).to_have_count(0)

    visitor.paste("4343434")
    visitor.button("Review this game").click()
    expect(visitor.find("#why")).to_contain_text("move 4 decided it")


def test_the_graph_says_what_it_does_not_know(visitor, tmp_path, monkeypatch):
    monkeypatch.setattr("connectx.analysis.verdicts.INTERPRETED_REACH", 1000)
    shape = board_shape(9, 10, 5)
    replay = replay_of(shape, ["us", "them"], [0, 9, 0, 9, 0, 9, 0, 9, 5, 9], None)
    (tmp_path / "game.json").write_text(json.dumps(replay))
    visitor.visit()
    with solver_lock(shape):
        visitor.open(tmp_path / "game.json")
        expect(visitor.find("#result")).to_have_text("The second player won")
        expect(visitor.find("#graph .unknown text")).to_have_text("still working")
    expect(visitor.find("#graph .unknown text")).to_have_text("too large to solve")
    expect(visitor.find("#mistakes")).to_contain_text("Right: 1, and perhaps others.")


def test_a_folder_and_dropped_files_are_listed_with_losses_first(visitor, game, tmp_path):
    (folder := tmp_path / "day").mkdir()
    save(folder / "a.json", played(FLAWLESS, names=["us", "Ann"]))
    save(folder / "b.json", played(BLUNDER, names=["Bob", "us"]))
    (folder / "c.json").write_text('{"steps": [')
    rows = [
        "Lostv Bobsecond, decided at move 6b.json",
        "Wonv Annfirst, no move changed the resulta.json",
    ]
    with serving(create_app(game, [folder])) as address:
        visitor.visit(address)
        expect(visitor.find("#games li")).to_have_text(rows)
        expect(visitor.error).to_contain_text("c.json is cut off or damaged")
        visitor.sees("Move 6: us plays column 2, the deciding mistake", stones=5)

        crash = save(tmp_path / "d.json", forfeited("ERROR", ["us", "Cy"]))
        visitor.drop(save(tmp_path / "e.json", played("44", names=["us", "Di"])), crash)
        rows.insert(1, "Lostv Cyfirst, a forfeit at move 7d.json")
        rows.append("Unfinishedv Difirst, not decidede.json")
        expect(visitor.find("#games li")).to_have_text(rows)
        visitor.find("#games button", has_text="Ann").click()
        visitor.sees("us wins", stones=7)
        visitor.find("#team").select_option("Ann")
        expect(visitor.find("#games li").first).to_contain_text("Lostv ussecond")


@pytest.mark.parametrize(("width", "height"), [(360, 640), (740, 360)])
def test_a_phone_shows_the_board_its_buttons_and_any_error(visitor, tmp_path, width, height):
    visitor.page.set_viewport_size({"width": width, "height": height})
    visitor.visit()
    visitor.button("Review").click()
    visitor.find("#legend").scroll_into_view_if_needed()
    visitor.open(save(tmp_path / "game.json", played(BLUNDER)))
    visitor.sees(DECIDING, stones=5)
    for part in ("#status", "#board", "#steps"):
        expect(visitor.find(part)).to_be_in_viewport(ratio=0.99)
    assert visitor.column(1).bounding_box()["width"] >= 44
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == width

    visitor.find("#legend").scroll_into_view_if_needed()
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    (tmp_path / "empty.json").touch()
    visitor.open(tmp_path / "photo.png", tmp_path / "empty.json")
    expect(visitor.error).to_have_text(
        "photo.png is not a Kaggle replay, a saved page or a notebook empty.json is empty"
    )
    expect(visitor.error).to_be_in_viewport(ratio=1)
    visitor.sees(DECIDING, stones=5)
