"""The page's server. A request can send moves or a replay; the agent is fixed at start-up."""

import logging
import socket
import threading
from typing import Any

import flask
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from connectx.analysis.episodes import MAX_REPLAY_MEGABYTES, parse_episode
from connectx.analysis.review import review_episode
from connectx.errors import ConnectXError
from connectx.matches.forfeits import Forfeit
from connectx.runtime.rules.position import Position
from connectx.settings import MAX_BOARD_SIDE
from connectx.system.files import MEGABYTE, decode_text, parse_json
from connectx.web.games import PageGame
from connectx.web.views import position_view

LOOPBACK = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def request_body() -> Any:
    """Another site cannot send this content type without a permission that is never given."""
    if not flask.request.is_json:
        flask.abort(415)
    return parse_json(decode_text(flask.request.get_data(), "the file"), "the file")


def requested_position(game: PageGame) -> Position:
    body = request_body()
    moves = body.get("moves") if isinstance(body, dict) else None
    if not isinstance(moves, list) or any(type(move) is not int for move in moves):
        raise ConnectXError('a request needs "moves", a list of columns from 0')
    return game.position(moves, body)


def create_app(game: PageGame) -> flask.Flask:
    app = flask.Flask(__name__)
    app.config["TRUSTED_HOSTS"] = [LOOPBACK, "localhost"]  # against DNS rebinding
    app.config["MAX_CONTENT_LENGTH"] = MAX_REPLAY_MEGABYTES * MEGABYTE
    analysing, moving = threading.Lock(), threading.Lock()  # a solver serves one thread at a time

    @app.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/api/setup")
    def setup() -> dict[str, Any]:
        limits = {"side": MAX_BOARD_SIDE, "megabytes": MAX_REPLAY_MEGABYTES}
        return game.setup() | {"limits": limits}

    @app.post("/api/position")
    def position() -> dict[str, Any]:
        return position_view(requested_position(game))

    @app.post("/api/analysis")
    def analysis() -> dict[str, Any]:
        with analysing:
            return game.analysis(requested_position(game))

    @app.post("/api/move")
    def move() -> dict[str, Any]:
        with moving:
            return reply_to(requested_position(game), game)

    @app.post("/api/review")
    def review() -> dict[str, Any]:
        episode = parse_episode(request_body())
        with analysing:
            return review_episode(episode) | {"actions": episode.moves}

    app.register_error_handler(ConnectXError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    app.after_request(with_safety_headers)
    return app


def reply_to(position: Position, game: PageGame) -> dict[str, Any]:
    if position.is_over:
        raise ConnectXError("the game is over")
    try:
        return {"action": game.move(position)}
    except Forfeit as forfeit:
        return {"forfeit": forfeit.cause}


def with_safety_headers(response: flask.Response) -> flask.Response:
    response.headers.update(HEADERS)
    return response


def listen(app: flask.Flask, port: int) -> BaseWSGIServer:
    """On loopback only. Port 0 takes any free one."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise ConnectXError(f"cannot listen on port {port}; try --port 0 ({error})") from error
    with listener:
        return make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
