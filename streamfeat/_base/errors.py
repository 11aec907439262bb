"""Errors and warnings that name settings, so that the command line can call those by its own names."""

from __future__ import annotations

import string
from collections.abc import Callable
from typing import Any, Self


class Setting(str):
    """The name of a setting, among the words of a message."""

    __slots__ = ()


class Worded(Exception):
    """A message from a `str.format` template, in which a field with a name is that setting.

    Whatever a user gave goes among the values, never into the template.

    >>> error = SettingError("{window} and {} must be positive, got {!r}", Setting("half_life"), "window")
    >>> str(error)
    "window and half_life must be positive, got 'window'"
    >>> spelled(error, str.upper)
    "WINDOW and HALF_LIFE must be positive, got 'window'"

    """

    def __init__(self, template: str = "", *values: Any) -> None:
        formatter, remaining = string.Formatter(), iter(values)
        self.parts: list[str] = []
        for text, field, form, conversion in formatter.parse(template):
            self.parts.append(text)
            if field is None:
                continue
            value = Setting(field) if field else next(remaining)
            if isinstance(value, Worded):
                self.parts += value.parts
            elif isinstance(value, Setting):
                self.parts.append(value)
            else:
                self.parts.append(format(formatter.convert_field(value, conversion), form or ""))
        super().__init__("".join(self.parts))

    def prefix(self, text: str) -> Self:
        self.parts.insert(0, text)
        self.args = ("".join(self.parts),)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), vars(self) | {"args": self.args}


class SettingError(Worded, ValueError):
    pass


class SettingTypeError(Worded, TypeError):
    pass


class SettingWarning(Worded, UserWarning):
    pass


class CapWarning(Worded, RuntimeWarning):
    pass


def spelled(message: object, name: Callable[[str], str]) -> str:
    """The text of any error or warning, with each setting in it as `name` gives it."""
    if not isinstance(message, Worded):
        return str(message)
    return "".join(name(part) if isinstance(part, Setting) else part for part in message.parts)
