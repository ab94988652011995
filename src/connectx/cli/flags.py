"""Flags, most of them made from settings classes."""

import argparse
import dataclasses
import math
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from connectx.cli import COMMANDS
from connectx.errors import ConnectXError
from connectx.settings import Settings, flag_name

Chosen = TypeVar("Chosen", bound=Settings)


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, reports: bool = True) -> None:
        summary = COMMANDS[command]
        description = f"{summary[0].upper()}{summary[1:]}."
        super().__init__(f"connectx {command}", description=description, allow_abbrev=False)
        if reports:
            self.add_argument("--json", action="store_true", help="report as JSON")

    def error(self, message: str) -> NoReturn:
        raise ConnectXError(f"{message} (see `{self.prog} --help`)")

    def add_settings(self, settings: type[Settings], *only: str) -> None:
        """A flag that is not given stays out of the result, so it can be told from a default."""
        for field in dataclasses.fields(settings):
            if only and field.name not in only:
                continue
            choices = [choice for choice in field.metadata["choices"] if choice]
            notes = [", ".join(choices)] * bool(choices)
            notes += [f"default {field.default}"] * (field.default != "")
            self.add_argument(
                flag_name(field.name),
                type=field.type,
                default=argparse.SUPPRESS,
                metavar="NAME" if choices else "N",
                help=f"{field.metadata['help']} ({'; '.join(notes)})",
            )


def given(settings: type[Settings], flags: argparse.Namespace) -> dict[str, Any]:
    names = {field.name for field in dataclasses.fields(settings)}
    return {name: value for name, value in vars(flags).items() if name in names}


def settings_from(settings: type[Chosen], flags: argparse.Namespace, *only: str) -> Chosen:
    return settings(**{k: v for k, v in given(settings, flags).items() if k in only or not only})


def at_least(low: float, kind: type = int) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= (value := kind(text)) <= math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {low}, not {text}")
        return value

    return number
