"""Starts `connectx play`, and asks it for as many moves and analyses as the argument says."""

import json
import random
import re
import subprocess
import sys
import urllib.request

command = [sys.executable, "-m", "connectx", "play", "shipped:perfect", "--no-browser"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    address = re.search(r"http://\S+", server.stdout.readline())[0]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(path: str, moves: list[int]) -> dict:
        body, headers = json.dumps({"moves": moves}).encode(), {"Content-Type": "application/json"}
        return json.load(direct.open(urllib.request.Request(f"{address}api/{path}", body, headers)))

    try:
        direct.open(address).close()
        game: list[int] = []
        for _ in range(int(sys.argv[1])):
            game.append(ask("move", game)["action"])
            while ask("analysis", game)["working"]:
                pass
            legal = ask("position", game)["legal"]
            game = [*game, random.choice(legal)] if legal else []
            game = game if ask("position", game)["legal"] else []
    finally:
        server.terminate()
