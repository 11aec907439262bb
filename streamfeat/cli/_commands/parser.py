"""argparse, with errors in one line, help that starts with examples, and no option dropped."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from .._messages import note


class Parser(argparse.ArgumentParser):
    def __init__(self, *, examples: Sequence[str], **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)  # or a new option could break a script
        self._examples = examples
        self._typed: dict[argparse.Action, list[str]] = {}

    def format_help(self) -> str:
        return "\n  ".join(["examples:", *self._examples]) + f"\n\n{super().format_help()}"

    def error(self, message: str) -> NoReturn:
        note(f"error: {message} (see {self.prog} --help)")
        raise SystemExit(2)

    def parse_known_args(self, *args: Any, **kwargs: Any) -> Any:
        """A command refuses what it does not know itself, so that the error points to its own help."""
        options, unknown = super().parse_known_args(*args, **kwargs)
        if unknown:
            self.error(f"unrecognized arguments: {' '.join(unknown)}")
        return options, unknown

    def _get_values(self, action: argparse.Action, arg_strings: list[str]) -> Any:
        if action.option_strings:
            self._refuse_overriding(action, arg_strings)
        if action.option_strings and arg_strings == ["--"]:  # older Pythons make a list of --missing=--
            value = self._get_value(action, "--")
            self._check_value(action, value)
            return value
        return super()._get_values(action, arg_strings)

    def _refuse_overriding(self, action: argparse.Action, values: list[str]) -> None:
        """argparse lets an option that comes again drop its first value, unless its action gathers them."""
        if action in self._typed and (
            isinstance(action, argparse.BooleanOptionalAction)
            or (isinstance(action, argparse._StoreAction) and values != self._typed[action])
        ):
            self.error(f"{' or '.join(action.option_strings)} was given twice, and takes one value")
        self._typed[action] = values
