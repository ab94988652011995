"""The page in real headless Chromium."""

import json
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from connectx.cli.play import page_against_run
from connectx.games.registry import entry_for
from connectx.matches.kaggle_env import replay_of
from connectx.runtime.rules.board import LADDER
from connectx.web.server import create_app, listen

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
HOSTILE_NAME = "<img src=x onerror=alert(1)>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(app):
    server = listen(app, 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield chromium.new_context(base_url=f"http://127.0.0.1:{server.port}")
    server.shutdown()


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto("/")
    await_turn(page, stones=0)
    yield page
    page.close()
    assert errors == []


def test_tictactoe_is_played_on_the_same_page(browser, cli, project):
    cli("train", "tabular", "--game", "tictactoe", "--rounds", 10, "--run", "noughts")
    game = page_against_run(entry_for("tictactoe"), project / "build/runs/noughts")
    server = listen(create_app(game), 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{server.port}/")
    await_turn(page, stones=0)
    expect(page.locator(".verdict")).to_have_text(["draw"] * 9)
    page.locator(".column").nth(0).click()
    await_turn(page, stones=2)
    expect(page.locator(".column").nth(4).locator(".mark-2")).to_have_count(1)  # the only defence
    page.keyboard.press("2")
    await_turn(page, stones=4)
    page.keyboard.press("9")
    expect(page.get_by_role("status")).to_have_text("The agent wins")
    page.close()
    server.shutdown()


def await_turn(page, stones):
    expect(page.locator(".stone")).to_have_count(stones)
    expect(page.get_by_role("status")).to_have_text("Your move")


def test_a_game_by_mouse_and_keyboard_with_undo(page):
    expect(page.locator(".verdict")).to_have_text(
        ["loss", "loss", "draw", "win", "draw", "loss", "loss"]
    )
    expect(page.locator(".bar")).to_have_count(7)
    page.locator(".column").nth(3).click()
    expect(page.locator("#thinking")).to_be_visible()
    await_turn(page, stones=2)
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    await_turn(page, stones=4)
    expect(page.locator(".column").nth(2).locator(".mark-1")).to_have_count(1)
    page.keyboard.press("u")
    await_turn(page, stones=2)
    page.get_by_text("Second", exact=True).click()
    await_turn(page, stones=1)


def test_another_board_shows_its_winning_line(page):
    for name, size in {"Rows": 3, "Columns": 5, "In a row": 2}.items():
        page.get_by_label(name, exact=True).fill(str(size))
        page.get_by_label(name, exact=True).blur()
    expect(page.locator(".cell")).to_have_count(15)
    expect(page.locator(".verdict")).to_have_count(5)
    page.keyboard.press("3")
    await_turn(page, stones=2)
    page.locator(".column", has=page.locator(".verdict.win")).first.click()
    expect(page.get_by_role("status")).to_have_text("You win")
    expect(page.locator(".stone.winning.mark-1")).to_have_count(2)


def test_the_replay_viewer_jumps_to_mistakes_and_keeps_names_as_text(page, tmp_path):
    replay = replay_of(LADDER, [HOSTILE_NAME, "them"], [3, 3, 0, 1, 0, 1, 0, 1, 0], None)
    (tmp_path / "game.json").write_text(json.dumps(replay), encoding="utf-8-sig")
    (tmp_path / "cut.json").write_text("{")
    page.get_by_role("button", name="Review").click()
    page.locator("#replay").set_input_files(tmp_path / "cut.json")
    expect(page.get_by_role("alert")).to_contain_text("not JSON")
    page.locator("#replay").set_input_files(tmp_path / "game.json")
    expect(page.locator("#team-1")).to_have_text(HOSTILE_NAME)
    page.keyboard.press("m")
    expect(page.get_by_role("status")).to_have_text(
        f"Move 3: {HOSTILE_NAME} plays column 1, a mistake"
    )
    page.locator("#graph .mistake").last.click()
    expect(page.get_by_role("status")).to_have_text("Move 8: them plays column 2, a mistake")
    expect(page.locator("main img")).to_have_count(0)


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    board = page.locator("#board").bounding_box()
    assert 300 < board["width"] <= 360
    assert page.evaluate("document.documentElement.scrollWidth") == 360
