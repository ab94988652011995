"""Frozen settings that know their own help text and range, for flags and Python calls alike."""

import dataclasses
import difflib
import math
import os
import typing
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from connectx.errors import ConnectXError
from connectx.runtime.rules.board import Shape, board_shape

CONNECTX = "connectx"  # among the games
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
    @classmethod
    def with_default(cls, name: str, default: Any) -> Any:
        """For a subclass that changes only the default of a setting."""
        return dataclasses.field(default=default, metadata=cls.__dataclass_fields__[name].metadata)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if expected := unmet_expectation(field, value):
                raise ConnectXError(f"{flag_name(field.name)} must be {expected}, not {value!r}")


def unmet_expectation(field: dataclasses.Field[Any], value: Any) -> str:
    low, high, choices = (field.metadata[key] for key in ("low", "high", "choices"))
    kind = kind_of(field)
    if value is field.default:
        return ""
    if choices:
        return "" if value in choices else "one of " + ", ".join(filter(None, choices))
    if kind not in (int, float):
        return "" if isinstance(value, kind) else "true or false" if kind is bool else "text"
    is_number = isinstance(value, int | kind) and not isinstance(value, bool)
    if is_number and low <= value <= high:
        return ""
    return f"{'a whole number' if kind is int else 'a number'} from {low:,} to {high:,}"


def kind_of(field: dataclasses.Field[Any]) -> Any:
    """Its type, less any `| None`."""
    return (typing.get_args(field.type) or [field.type])[0]


def names_in(settings: type[Settings]) -> list[str]:
    return [field.name for field in dataclasses.fields(settings)]


def check_names(settings: type[Settings], names: Iterable[str], owner: str) -> None:
    check_known(names_in(settings), names, owner)


def check_known(known: list[str], names: Iterable[str], owner: str) -> None:
    for name in (name for name in names if name not in known):
        hints = [
            f"; did you mean {close!r}?" for close in difflib.get_close_matches(name, known, 1)
        ]
        raise ConnectXError(f"{owner} has no setting {name!r}{''.join(hints)}")


def settings_of[AnySettings: Settings](
    kind: type[AnySettings], keywords: Mapping[str, Any], call: str
) -> AnySettings:
    check_names(kind, keywords, call)
    return kind(**plain_values(keywords))


def plain_values(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Paths as text, and numpy's numbers as Python's."""

    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else value

    return {name: plain(value) for name, value in keywords.items()}


@dataclasses.dataclass(frozen=True)
class BoardSettings(Settings):
    rows: int = setting(6, "rows of the board", 1, MAX_BOARD_SIDE)
    columns: int = setting(7, "columns of the board", 1, MAX_BOARD_SIDE)
    inarow: int = setting(4, "stones in a line that win", 1, MAX_BOARD_SIDE)

    @property
    def shape(self) -> Shape:
        return board_shape(self.rows, self.columns, self.inarow)
