"""Frozen settings that know their own help text and range, for flags and Python calls alike."""

import dataclasses
import math
from collections.abc import Collection
from typing import Any

from connectx.errors import ConnectXError
from connectx.runtime.board import Shape, board_shape

MAX_BOARD_SIDE = 32


def setting(
    default: Any,
    help: str,
    low: float = -math.inf,
    high: float = math.inf,
    choices: Collection[str] = (),
) -> Any:
    metadata = {"help": help, "low": low, "high": high, "choices": choices}
    return dataclasses.field(default=default, metadata=metadata)


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclasses.dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if expected := unmet_expectation(field, value):
                raise ConnectXError(f"{flag_name(field.name)} must be {expected}, not {value!r}")


def unmet_expectation(field: dataclasses.Field[Any], value: Any) -> str:
    low, high, choices = (field.metadata[key] for key in ("low", "high", "choices"))
    if choices:
        return "" if value in choices else "one of " + ", ".join(choices)
    if field.type not in (int, float):
        return ""
    if isinstance(value, int | field.type) and low <= value <= high:
        return ""
    kind = "a whole number" if field.type is int else "a number"
    return f"{kind} from {low:,} to {high:,}"


@dataclasses.dataclass(frozen=True)
class BoardSettings(Settings):
    rows: int = setting(6, "rows of the board", 1, MAX_BOARD_SIDE)
    columns: int = setting(7, "columns of the board", 1, MAX_BOARD_SIDE)
    inarow: int = setting(4, "stones in a line that win", 1, MAX_BOARD_SIDE)

    @property
    def shape(self) -> Shape:
        return board_shape(self.rows, self.columns, self.inarow)
