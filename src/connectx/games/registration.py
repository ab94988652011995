"""Registering `ConnectX-v0` with Gymnasium, whichever of the two is imported first.

Importing Gymnasium here would slow every command, and it has no way to find plugins.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

ENV_ID = "ConnectX-v0"
ENV_MODULE = "connectx.games.gymnasium_env"


def register_with_gymnasium() -> None:
    if gymnasium := sys.modules.get("gymnasium"):
        register(gymnasium)
    else:
        sys.meta_path.insert(0, GymnasiumWatcher())


def register(gymnasium: Any) -> None:
    if ENV_ID not in gymnasium.registry:
        vectorised = f"{ENV_MODULE}:ConnectXVectorEnv"
        gymnasium.register(ENV_ID, f"{ENV_MODULE}:ConnectXEnv", vector_entry_point=vectorised)


class GymnasiumWatcher:
    """An import hook that lets Gymnasium load as usual, and then registers the game."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name) if name == "gymnasium" else None
        if not (spec and spec.loader):
            return None
        load = spec.loader.exec_module

        def load_and_register(module: Any) -> None:
            load(module)
            if module.__name__ == name:  # an archive's loader serves other modules too
                register(module)

        spec.loader.exec_module = load_and_register
        return spec
