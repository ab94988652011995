"""Flags, most of them made from settings classes."""

import argparse
import dataclasses
import math
from collections.abc import Callable
from typing import Any, NoReturn

from connectx.cli import COMMANDS
from connectx.errors import ConnectXError
from connectx.settings import Settings, flag_name, kind_of


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, reports: bool = True, clustered: bool = False) -> None:
        summary = COMMANDS[command]
        description = f"{summary[0].upper()}{summary[1:]}."
        super().__init__(f"connectx {command}", description=description, allow_abbrev=False)
        if reports:
            self.add_argument("--json", action="store_true", help="report as JSON")
        if clustered:
            self.add_argument(
                "--cluster", metavar="ADDRESS", help="run the jobs on this Ray cluster"
            )
        self.settings: set[str] = set()

    def error(self, message: str) -> NoReturn:
        raise ConnectXError(f"{message} (see `{self.prog} --help`)")

    def add_settings(self, settings: type[Settings], *only: str, hidden: bool = False) -> None:
        """A flag that is not given stays out of the result, so it can be told from a default."""
        for field in dataclasses.fields(settings):
            if field.name not in self.settings and (field.name in only or not only):
                self.settings.add(field.name)
                self.add_argument(
                    flag_name(field.name),
                    default=argparse.SUPPRESS,
                    help=argparse.SUPPRESS if hidden else help_for(field),
                    **reader_for(kind_of(field)),
                )


def help_for(field: dataclasses.Field[Any]) -> str:
    choices = ", ".join(filter(None, field.metadata["choices"]))
    default = "" if field.default in ("", None) else f"default {field.default}"
    notes = "; ".join(filter(None, [choices, default]))
    return field.metadata["help"] + (notes and f" ({notes})")


def reader_for(kind: type) -> dict[str, Any]:
    if kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    return {"type": kind, "metavar": "NAME" if kind is str else "N"}


def given(settings: type[Settings], flags: argparse.Namespace) -> dict[str, Any]:
    names = {field.name for field in dataclasses.fields(settings)}
    return {name: value for name, value in vars(flags).items() if name in names}


def settings_from[AnySettings: Settings](
    settings: type[AnySettings], flags: argparse.Namespace, *only: str
) -> AnySettings:
    return settings(**{k: v for k, v in given(settings, flags).items() if k in only or not only})


def at_least(low: float, kind: type = int) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= (value := kind(text)) <= math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {low}, not {text}")
        return value

    return number
