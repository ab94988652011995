"""Episodes that Kaggle's own environment plays and draws."""

import json
from unittest import mock

from connectx.matches.kaggle_env import kaggle_environments

# The first player never lets go of the win, so no move changes the value.
FLAWLESS = "4141414"


def played(moves, then=None, names=("us", "them"), **configuration):
    """The environment after `moves`, from 1. `then` is an agent that takes over both seats."""
    info = {"TeamNames": list(names)} if names else {}
    environment = kaggle_environments().make("connectx", configuration, info=info)
    environment.reset()
    for move in moves:
        environment.step([int(move) - 1] * 2)
    if then:
        for seat in environment.state:
            seat.observation.remainingOverageTime = 0 if then is dawdling else 60
        environment.run([then, then])
    return environment


def raising(observation, configuration):
    raise RuntimeError("a bug")


def dawdling(observation, configuration):
    """Any move is too slow, with an `actTimeout` of 0 and an empty bank."""
    return 3


def first_column(observation, configuration):
    return 0


def forfeited(status, names=("us", "them")):
    """By the first player, who has a win on the board."""
    then = {"ERROR": raising, "TIMEOUT": dawdling, "INVALID": first_column}[status]
    environment = played("111111", then, names, actTimeout=0 if then is dawdling else 2)
    assert [seat.status for seat in environment.state] == [status, "DONE"]
    return environment


def save(path, environment, **info):
    replay = environment.toJSON()
    replay["info"] |= info
    path.write_text(json.dumps(replay))
    return path


def iframe_of(environment, **options):
    with mock.patch("IPython.display.display") as display:
        environment.render(mode="ipython", **options)
    return display.call_args.args[0].data


def notebook_of(*outputs):
    cells = [{"cell_type": "code", "source": [], "outputs": [output]} for output in outputs]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Games"}, *cells]}, indent=1)


def displayed(page):
    return {"output_type": "display_data", "data": {"text/html": page.splitlines(keepends=True)}}
