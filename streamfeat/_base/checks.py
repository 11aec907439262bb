"""Checks of constructor arguments. Each returns the value in its plain Python type."""

from __future__ import annotations

import math
import numbers
from typing import Any

import numpy as np

from .errors import Setting, SettingError, SettingTypeError


def is_number(value: object) -> bool:
    return type(value) in (int, float) or (isinstance(value, numbers.Real) and not isinstance(value, bool))


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SettingTypeError("{} must be True or False, got {!r}", Setting(name), value)
    return bool(value)


def integer(name: str, value: Any, least: int, most: int | None = None) -> int:
    if type(value) is not int and not (is_number(value) and isinstance(value, numbers.Integral)):
        raise SettingTypeError("{} must be an integer, got {!r}", Setting(name), value)
    if int(value) < least:
        raise SettingError("{} must be at least {}, got {!r}", Setting(name), least, value)
    if most is not None and int(value) > most:
        raise SettingError("{} must be at most {:,}, got {!r}", Setting(name), most, value)
    return int(value)


def amount(name: str, value: Any) -> float:
    """A finite number that is not negative. An integer stays one."""
    if not is_number(value):
        raise SettingTypeError("{} must be a number, got {!r}", Setting(name), value)
    plain = int(value) if isinstance(value, numbers.Integral) else float(value)
    if not 0 <= plain < math.inf or plain > 1e100:
        raise SettingError("{} must be finite and lie between 0 and 1e100, got {!r}", Setting(name), value)
    return plain


def count_or_share(name: str, value: Any) -> float:
    """As in scikit-learn, an int is a number of documents and a float a share of them."""
    plain = amount(name, value)
    if isinstance(plain, float) and plain > 1:
        raise SettingError(
            "{}={!r} is a float, so a share in [0, 1]; pass an int for a count", Setting(name), value
        )
    return plain


def choice(name: str, value: Any, *allowed: str) -> str:
    if not isinstance(value, str) or value not in allowed:
        raise SettingError(
            "{} must be one of {}, got {!r}", Setting(name), ", ".join(map(repr, allowed)), value
        )
    return str(value)


def cut(k: Any, own: int | None) -> int:
    """The length of a ranking: `k`, else the estimator's own, else 10."""
    if k is None:
        k = 10 if own is None else own
    elif type(k) is not int or k < 0:
        k = integer("k", k, 0)
    return int(min(k, 2**31 - 1))
