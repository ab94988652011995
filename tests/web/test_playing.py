from urllib.parse import urlsplit

from playwright.sync_api import expect

from connectx.cli.play import page_against_run
from connectx.games.registry import entry_for
from connectx.web.server import create_app
from tests.web.visitor import serving


def test_a_game_by_mouse_and_keyboard_with_undo(visitor):
    visitor.visit()
    expect(visitor.find("#agent")).to_have_text("The built-in network")
    visitor.column(4).click()
    visitor.sees("Your move", stones=2)
    visitor.press("ArrowLeft", "Enter")
    visitor.sees("Your move", stones=4)
    expect(visitor.column(3).locator(".mark-1")).to_have_count(1)
    visitor.press("u")
    visitor.sees("Your move", stones=2)


def test_a_game_survives_a_reload_and_leaving_and_can_be_shared(visitor):
    visitor.visit("/#rows=3&columns=4&inarow=3&you=both")
    visitor.press(*"223")
    visitor.button("Second").click()
    visitor.sees("Your move", stones=3)
    link = visitor.page.url
    assert link.endswith("#moves=223&you=second&rows=3&columns=4&inarow=3")

    def is_the_same_game():
        visitor.sees("Your move", stones=3)
        expect(visitor.find(".cell")).to_have_count(12)
        expect(visitor.button("Second")).to_have_attribute("aria-pressed", "true")
        expect(visitor.field("In a row")).to_have_value("3")

    visitor.field("In a row").focus()
    visitor.visit("/#moves=1")
    expect(visitor.field("In a row")).to_have_value("4")
    visitor.press("u")
    is_the_same_game()
    visitor.page.reload()
    is_the_same_game()
    visitor.leave()
    visitor.visit()
    is_the_same_game()
    visitor.leave(forgetting=True)  # as in somebody else's browser
    visitor.visit(link)
    is_the_same_game()


def test_moves_can_be_pasted_and_bad_ones_cost_nothing(visitor):
    visitor.visit("/#moves=48")
    expect(visitor.error).to_contain_text("move 2 is '8', not a column from 1 to 7")
    visitor.paste("4 4 5\n")
    visitor.sees("Your move", stones=3)
    visitor.field("Moves").fill("1111111")
    visitor.press("Enter")
    expect(visitor.error).to_contain_text("move 7 is into column 1, which is full")
    expect(visitor.field("Moves")).to_have_value("445")
    visitor.field("Moves").fill("1212121")
    visitor.press("Enter")
    visitor.sees("The agent wins", stones=7)
    expect(visitor.find(".stone.winning.mark-1")).to_have_count(4)
    visitor.button("Undo new game").click()
    visitor.sees("Your move", stones=3)


def test_keys_go_to_the_board_and_any_new_game_can_be_undone(visitor):
    visitor.visit()
    visitor.button("Second").click()
    visitor.sees("Your move", stones=1)
    visitor.press("ArrowRight", "Enter")
    visitor.sees("Your move", stones=3)

    visitor.button("New game").click()
    visitor.sees("Your move", stones=1)
    visitor.press("1")
    visitor.sees("Your move", stones=3)
    visitor.press("Enter", "2")  # Enter must not press New game again
    visitor.sees("Your move", stones=5)

    visitor.button("Both").click()
    visitor.field("Columns").fill("3")
    visitor.field("Rows").fill("2")
    visitor.press("ArrowUp")
    expect(visitor.find(".cell")).to_have_count(9)
    visitor.press("2")
    visitor.sees("The second player is to move", stones=1)
    expect(visitor.field("Rows")).to_have_value("3")
    expect(visitor.find("#remark")).to_have_text(
        "No line of 4 fits on this board, so every game is a draw."
    )
    visitor.press("u", "u")
    visitor.sees("The second player is to move", stones=5)
    expect(visitor.field("Columns")).to_have_value("7")


def test_nothing_changes_while_the_server_is_stopped_and_then_play_goes_on(visitor, app):
    with serving(app) as address:
        visitor.visit(f"{address}#moves=44")
        expect(visitor.find(".verdict")).to_have_count(7)
    visitor.column(4).click()
    expect(visitor.error).to_contain_text("The server has stopped")
    with visitor.page.expect_event("requestfailed", lambda request: "position" in request.url):
        visitor.button("Undo").click()
    visitor.sees("Your move", stones=2)
    with serving(app, urlsplit(address).port):
        expect(visitor.error).to_be_hidden()
        visitor.sees("Your move", stones=2)
        visitor.column(4).click()
        visitor.sees("Your move", stones=4)


def test_tictactoe_is_played_on_the_same_page(visitor, cli, project):
    cli("train", "tabular", "--game", "tictactoe", "--rounds", 10, "--run", "noughts")
    game = page_against_run(entry_for("tictactoe"), project / "build/runs/noughts")
    with serving(create_app(game)) as address:
        visitor.visit(address)
        expect(visitor.find(".verdict")).to_have_text(["draw"] * 9)
        visitor.column(1).click()
        visitor.sees("Your move", stones=2)
        expect(visitor.column(5).locator(".mark-2")).to_have_count(1)  # the only defence
        visitor.press("2")
        visitor.sees("Your move", stones=4)
        visitor.paste("1523")
        visitor.press("9")
        expect(visitor.status).to_have_text("The agent wins")
