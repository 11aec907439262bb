"""The typed values of Parquet files and workbooks, as JSON would hold them."""

from __future__ import annotations

import datetime as dt
import decimal
import sys
from typing import Any

_OF_JSON = {str, int, float, bool, list, dict, type(None)}


def plain(value: Any) -> Any:
    """One value as the same table saved as text would give it."""
    if type(value) in _OF_JSON:
        return value
    match value:
        case decimal.Decimal():
            return _exact(value)
        case dt.timedelta():
            return value.total_seconds()
        case dt.datetime() if value.time() == dt.time() and not value.tzinfo:  # a workbook has no bare dates
            return value.date().isoformat()
        case dt.date() | dt.time():
            return value.isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)


def _exact(number: decimal.Decimal) -> int | float | str:
    """A long identifier would lose its last digits as a float."""
    if number.as_tuple().exponent == 0:
        return int(number)
    return float(number) if len(number.as_tuple().digits) <= sys.float_info.dig else str(number)
