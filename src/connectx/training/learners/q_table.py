"""A table of what each move returns, which grows as states are met."""

from pathlib import Path
from typing import cast

import numpy as np

from connectx.errors import ConnectXError
from connectx.games.connectx import ConnectX
from connectx.games.game import Game
from connectx.models.store import TABLE_FILE, TABLE_VERSION, find_model, holds_table, write_network
from connectx.runtime.network.layers import find_keys
from connectx.runtime.network.network import Network
from connectx.system.formats import blaming, read_arrays, write_arrays

PACKED_ILLEGAL = -2  # below any return, and finite


class QTable:
    def __init__(self, game: Game) -> None:
        self.game, self.places = game, game.key_places()
        self.keys = np.array([-1])  # sorted; no state has this one, which keeps the table non-empty
        # [states, actions, 2]: for the mover, and for the other side. Illegal moves are -inf.
        self.returns = np.zeros((1, game.actions, 2), np.float32)
        self.updates = np.zeros((1, game.actions), np.int32)

    @classmethod
    def from_run(cls, game: Game, name: str) -> "QTable":
        folder, table = find_model(name), cls(game)
        if not holds_table(folder):
            raise ConnectXError(f"{name} is not a run of tabular")
        arrays = read_arrays(folder / TABLE_FILE, TABLE_VERSION)
        with blaming(folder / TABLE_FILE, "cannot be used"):
            table.restore(arrays)
        return table

    def keys_of(self, states: np.ndarray) -> np.ndarray:
        return self.game.features(states).astype(np.int64) @ self.places

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """Row 0, all zeros, for a state that has not been met."""
        at, found = find_keys(self.keys, keys)
        return at * found

    def scores(self, states: np.ndarray) -> np.ndarray:
        return self.returns[self.rows_of(self.keys_of(states)), :, 0]

    def include(self, keys: np.ndarray, legal: np.ndarray) -> None:
        unknown = np.flatnonzero(self.rows_of(keys) == 0)
        if not len(unknown):
            return
        new_keys, first = np.unique(keys[unknown], return_index=True)
        at = self.keys.searchsorted(new_keys)
        blank = np.where(legal[unknown[first], :, None], 0, -np.inf)
        self.keys, self.returns, self.updates = (
            np.insert(self.keys, at, new_keys),
            np.insert(self.returns, at, blank, axis=0),
            np.insert(self.updates, at, 0, axis=0),
        )

    def network(self) -> Network:
        game = cast(ConnectX, self.game)
        rows = self.returns[:, :, 0].clip(min=PACKED_ILLEGAL).astype(np.float16)
        arrays = {"places": self.places, "keys": self.keys, "rows": rows}
        look_up = {"op": "look_up", "inputs": [0], "arrays": {n: n for n in arrays}, "options": {}}
        best = {"op": "max_over", "inputs": [1], "arrays": {}, "options": {"axes": [1]}}
        plan = {
            "board": game.shape.sizes,
            "input": game.encoding,
            "policy": {"output": 0, "probabilities": False},
            "value": {"output": 1, "probabilities": False, "for_first_player": False},
            "plays_by": "policy",
            "symmetric": False,
            "outputs": [1, 2],
            "steps": [look_up, best],
        }
        return Network(plan, arrays)

    def save(self, folder: Path) -> None:
        write_arrays(folder / TABLE_FILE, TABLE_VERSION, self.state())
        if isinstance(self.game, ConnectX):
            write_network(folder, self.network())

    def state(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in ("places", "keys", "returns", "updates")}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        if not np.array_equal(state["places"], self.places):
            raise ValueError("the table is for another game or board")
        self.keys, self.returns, self.updates = state["keys"], state["returns"], state["updates"]
