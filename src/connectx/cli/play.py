import contextlib
import threading
import webbrowser

from connectx import assets
from connectx.cli.agents import AGENT_HELP, add_agent_flags, player_from
from connectx.cli.flags import Parser, at_least, given, settings_from
from connectx.evaluation.players import ModelPlayer
from connectx.models.store import newest_run, read_network
from connectx.settings import BoardSettings
from connectx.web.opponent import Opponent
from connectx.web.server import LOOPBACK, create_app, listen


def main(arguments: list[str]) -> None:
    parser = Parser("play", reports=False)
    parser.add_argument("agent", nargs="?", help=f"{AGENT_HELP} (default: what `pack` would write)")
    parser.add_argument("--port", type=at_least(0), default=0, help="default: any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_settings(BoardSettings)
    add_agent_flags(parser)
    flags = parser.parse_args(arguments)

    shape = settings_from(BoardSettings, flags).shape
    player = player_from(flags.agent or f"{newest_run() or 'shipped'}:perfect", flags)
    network = player.network if isinstance(player, ModelPlayer) else read_network(assets.WEIGHTS)
    with contextlib.closing(Opponent(player)) as opponent:
        app = create_app(opponent, network, shape if given(BoardSettings, flags) else network.shape)
        server = listen(app, flags.port)
        address = f"http://{LOOPBACK}:{server.port}/"
        print(f"Playing {player.name} at {address} (Ctrl-C stops it)", flush=True)
        if not flags.no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.serve_forever()
