import argparse
import contextlib
import threading
import webbrowser
from pathlib import Path

from connectx import assets
from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, at_least, given, settings_from
from connectx.errors import ConnectXError
from connectx.games.registry import GAMES, GameEntry, entry_for
from connectx.matches.players import ModelPlayer
from connectx.models.recent import newest_run
from connectx.models.store import game_of, read_network, run_folder
from connectx.settings import CONNECTX, BoardSettings
from connectx.system.shell import command_line
from connectx.training.runs.playback import Playback
from connectx.training.runs.run import Run
from connectx.web.games import ConnectXPage, PageGame
from connectx.web.seated_agent import SeatedAgent
from connectx.web.server import LOOPBACK, create_app, listen


def main(arguments: list[str]) -> None:
    parser = Parser("play", reports=False)
    parser.add_argument(
        "agent", nargs="?", help=f"{AGENT_HELP} (default: the newest run, :perfect)"
    )
    playable = [game.name for game in GAMES if game.makes_agents or game.page]
    parser.add_argument("--game", choices=playable, help="default: the run's, else connectx")
    parser.add_argument("--port", type=at_least(0), default=0, help="default: any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_settings(BoardSettings)
    add_agent_flags(parser)
    flags = parser.parse_args(arguments)

    folder = run_folder(flags.agent) if flags.agent else None
    game = entry_for(flags.game or (game_of(folder) if folder else CONNECTX))
    if game.page:
        serve(page_against_run(game, folder or newest_run(game.name)), flags)
        return
    shape = settings_from(BoardSettings, flags).shape
    player = player_from(flags.agent or f"{newest_run() or 'shipped'}:perfect", flags)
    network = player.network if isinstance(player, ModelPlayer) else read_network(assets.WEIGHTS)
    shape = shape if given(BoardSettings, flags) else network.shape
    with contextlib.closing(SeatedAgent(player)) as opponent:
        serve(ConnectXPage(opponent, network, shape), flags)


def page_against_run(game: GameEntry, folder: Path | None) -> PageGame:
    if not (game.page and folder and game_of(folder) == game.name):
        train = command_line("connectx", "train", "tabular", "--game", game.name)
        raise ConnectXError(f"this needs a run of it: {train}")
    return game.page(str(folder), Playback(Run.open(folder)).learned.scores)


def serve(game: PageGame, flags: argparse.Namespace) -> None:
    server = listen(create_app(game), flags.port)
    address = f"http://{LOOPBACK}:{server.port}/"
    print(f"Playing {game.setup()['agent']} at {address} (Ctrl-C stops it)", flush=True)
    if not flags.no_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    server.serve_forever()
