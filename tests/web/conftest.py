"""The page in real headless Chromium. A new tab costs a second, so the tests share one."""

import contextlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from connectx.matches.players import load_player
from connectx.runtime.rules.board import LADDER
from connectx.web.games import ConnectXPage
from connectx.web.seated_agent import SeatedAgent
from connectx.web.server import create_app
from tests.web.visitor import Visitor, serving

OFFLINE = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def game(network, defence):
    with contextlib.closing(SeatedAgent(load_player("shipped"))) as opponent:
        yield ConnectXPage(opponent, network, defence, LADDER)


@pytest.fixture(scope="package")
def app(game):
    return create_app(game)


@pytest.fixture(scope="package")
def address(app):
    with serving(app) as address:
        yield address


@pytest.fixture(scope="package")
def tab(address):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser.new_page(base_url=address, reduced_motion="reduce")


@pytest.fixture
def visitor(tab):
    """Who has not yet opened the page."""
    tab.set_viewport_size({"width": 1100, "height": 720})
    visitor, errors = Visitor(tab), []

    def note(error):
        errors.append(error)

    tab.on("pageerror", note)
    yield visitor
    tab.remove_listener("pageerror", note)
    visitor.leave(forgetting=True)
    assert errors == []
