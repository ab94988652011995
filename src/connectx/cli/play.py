import argparse
import contextlib
import threading
import webbrowser
from pathlib import Path

from connectx import assets
from connectx.analysis.episodes import replay_files
from connectx.analysis.saved_replays import REPLAY_SUFFIXES
from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, at_least, given, settings_from
from connectx.errors import ConnectXError
from connectx.games.registry import GAMES, GameEntry, entry_for
from connectx.matches.kaggle_env import BUILT_IN_AGENTS
from connectx.matches.players import ModelPlayer
from connectx.models.defence import read_defence
from connectx.models.recent import newest_run
from connectx.models.store import RUN_FILE, game_of, read_network, run_folder, weights_file
from connectx.settings import CONNECTX, BoardSettings
from connectx.system.files import reading
from connectx.system.shell import command_line
from connectx.training.runs.playback import Playback
from connectx.training.runs.run import Run
from connectx.web.games import ConnectXPage, PageGame
from connectx.web.seated_agent import SeatedAgent
from connectx.web.server import LOOPBACK, USUAL_PORT, create_app, listen


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    folder = run_folder(flags.agent) if flags.agent else None
    game = entry_for(flags.game or (game_of(folder) if folder else CONNECTX))
    if game.page and flags.replays:
        raise ConnectXError(f"replays are of ConnectX, so they cannot be listed beside {game.name}")
    if game.page:
        serve(page_against_run(game, folder or newest_run(game.name)), flags)
        return
    shape = settings_from(BoardSettings, flags).shape
    player = player_from(flags.agent or f"{newest_run() or 'shipped'}:perfect", flags)
    model = player if isinstance(player, ModelPlayer) else None
    network = model.network if model else read_network(assets.WEIGHTS)
    defence = model.defence if model and model.defence else read_defence(assets.DEFENCE)
    shape = shape if given(BoardSettings, flags) else network.shape
    with contextlib.closing(SeatedAgent(player)) as opponent:
        serve(ConnectXPage(opponent, network, defence, shape), flags)


def parse_flags(arguments: list[str]) -> argparse.Namespace:
    parser = Parser("play", reports=False)
    parser.add_argument(
        "agent", nargs="?", help=f"{AGENT_HELP} (default: the newest run, :perfect)"
    )
    parser.add_argument(
        "replays", nargs="*", metavar="REPLAY", help="games to list, in files or folders"
    )
    parser.add_argument(
        "--team", help="whose side to list them from (default: the team in the most games)"
    )
    playable = [game.name for game in GAMES if game.makes_agents or game.page]
    parser.add_argument("--game", choices=playable, help="default: the run's, else connectx")
    parser.add_argument(
        "--port", type=at_least(0), help=f"default: {USUAL_PORT}, or if that is taken any free one"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_settings(BoardSettings)
    add_agent_flags(parser)
    flags = parser.parse_intermixed_args(arguments)

    if flags.agent and names_replays(flags.agent):
        flags.agent, flags.replays = None, [flags.agent, *flags.replays]
    flags.replays = [Path(name).expanduser() for name in flags.replays]
    for file in replay_files(flags.replays):  # a wrong path is refused now, and not in the page
        with reading(file):
            file.stat()
    return flags


def names_replays(name: str) -> bool:
    """The AGENT may be left out. An agent's name comes before a folder that shares it."""
    path, run = Path(name).expanduser(), run_folder(name)
    is_run = (run / RUN_FILE).exists() or weights_file(run).exists()
    if is_run or name in (*BUILT_IN_AGENTS, "shipped"):
        return False
    return path.is_dir() or path.suffix.lower() in REPLAY_SUFFIXES


def page_against_run(game: GameEntry, folder: Path | None) -> PageGame:
    if not (game.page and folder and game_of(folder) == game.name):
        train = command_line("connectx", "train", "tabular", "--game", game.name)
        raise ConnectXError(f"this needs a run of it: {train}")
    return game.page(str(folder), Playback(Run.open(folder)).learned.scores)


def serve(game: PageGame, flags: argparse.Namespace) -> None:
    server = listen(create_app(game, flags.replays, flags.team), flags.port)
    address = f"http://{LOOPBACK}:{server.port}/"
    print(f"{game.setup()['agent']} is waiting at {address} (Ctrl-C stops it)", flush=True)
    if not flags.no_browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    server.serve_forever()
