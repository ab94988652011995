"""The page's server. A request can send moves or a replay; the agent is fixed at start-up."""

import contextlib
import logging
import socket
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flask
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from connectx.analysis.episodes import MAX_REPLAY_MEGABYTES, episodes_in, replay_files, try_episodes
from connectx.errors import ConnectXError
from connectx.matches.forfeits import Forfeit
from connectx.notation import parse_moves
from connectx.runtime.rules.board import board_shape
from connectx.runtime.rules.position import Position
from connectx.settings import MAX_BOARD_SIDE
from connectx.system.files import MEGABYTE, decode_text, parse_json
from connectx.web.games import PageGame
from connectx.web.piecework import solver_lock, turn_at
from connectx.web.records import listing, review_of
from connectx.web.views import position_view

LOOPBACK = "127.0.0.1"
USUAL_PORT = 7464  # so that links, and a page left open, still work after a restart
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def request_data() -> bytes:
    """Another site cannot send this content type without a permission that is never given."""
    if not flask.request.is_json:
        flask.abort(415)
    return flask.request.get_data()


def request_body() -> Any:
    return parse_json(decode_text(request_data(), "the request"), "the request")


def requested_position(game: PageGame) -> Position:
    body = request_body()
    moves = body.get("moves") if isinstance(body, dict) else None
    if not isinstance(moves, list) or any(type(move) is not int for move in moves):
        raise ConnectXError('a request needs "moves", a list of columns from 0')
    return game.position(moves, body)


def create_app(
    game: PageGame, replays: Sequence[Path] = (), team: str | None = None
) -> flask.Flask:
    """The page lists the games in `replays`, from the side of `team`."""
    app = flask.Flask(__name__)
    app.config["TRUSTED_HOSTS"] = [LOOPBACK, "localhost"]  # against DNS rebinding
    app.config["MAX_CONTENT_LENGTH"] = MAX_REPLAY_MEGABYTES * MEGABYTE

    @app.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/api/setup")
    def setup() -> dict[str, Any]:
        limits = {"side": MAX_BOARD_SIDE, "megabytes": MAX_REPLAY_MEGABYTES}
        return game.setup() | {"limits": limits, "lists_games": bool(replays), "team": team}

    add_board_routes(app, game)
    add_review_routes(app, replays)
    app.register_error_handler(ConnectXError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    app.after_request(with_safety_headers)
    return app


def add_board_routes(app: flask.Flask, game: PageGame) -> None:
    moving = threading.Lock()

    @app.post("/api/parse")
    def parse() -> dict[str, Any]:
        return {"moves": moves_in(request_body(), game)}

    @app.post("/api/position")
    def position() -> dict[str, Any]:
        return position_view(requested_position(game))

    @app.post("/api/analysis")
    def analysis() -> dict[str, Any]:
        return game.analysis(requested_position(game))

    @app.post("/api/move")
    def move() -> dict[str, Any]:
        with turn_at(moving) as has_turn:
            return reply_to(requested_position(game), game) if has_turn else {"working": True}


def add_review_routes(app: flask.Flask, replays: Sequence[Path]) -> None:
    @app.get("/api/games")
    def games_on_disk() -> dict[str, Any]:
        files = replay_files(replays)  # afresh, since more may have been fetched
        return listing(found for file in files for found in try_episodes(file).items())

    @app.post("/api/games")
    def games_in_upload() -> dict[str, Any]:
        name = flask.request.args.get("name", "the file")
        return listing(episodes_in(request_data(), name).items())

    @app.post("/api/review")
    def review() -> dict[str, Any]:
        return review_of(request_body())


def moves_in(body: Any, game: PageGame) -> list[int]:
    """Those of a move string that somebody typed, pasted or linked to."""
    if not isinstance(body, dict) or not isinstance(body.get("text"), str):
        raise ConnectXError('a request needs "text", a string of columns from 1')
    choices = len(game.position([], body).legal_moves())  # without gravity, every cell
    moves = parse_moves(body["text"], board_shape(columns=choices))
    game.position(moves, body)  # which refuses an illegal one
    return moves


def reply_to(position: Position, game: PageGame) -> dict[str, Any]:
    if position.is_over:
        raise ConnectXError("the game is over")
    try:
        with solver_lock(position.shape):  # a rival's book uses that solver
            return {"action": game.move(position)}
    except Forfeit as forfeit:
        return {"forfeit": forfeit.cause}


def with_safety_headers(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    return response


def listen(app: flask.Flask, port: int | None) -> BaseWSGIServer:
    """On loopback only. Port 0 takes any free one, and so does None if the usual one is taken."""
    if port is None:
        with contextlib.suppress(ConnectXError):
            return listen(app, USUAL_PORT)
        return listen(app, 0)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise ConnectXError(f"cannot listen on port {port}; try --port 0 ({error})") from error
    with listener:
        return make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
