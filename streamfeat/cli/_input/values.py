"""The typed values of Parquet files and workbooks, as JSON would hold them."""

from __future__ import annotations

import datetime as dt
import decimal
from typing import Any

_OF_JSON = {str, int, float, bool, list, dict, type(None)}


def plain(value: Any) -> Any:
    """One value as the same table saved as text would give it."""
    if type(value) in _OF_JSON:
        return value
    match value:
        case decimal.Decimal():
            return float(value)
        case dt.timedelta():
            return value.total_seconds()
        case dt.datetime() if value.time() == dt.time() and not value.tzinfo:  # a workbook has no bare dates
            return value.date().isoformat()
        case dt.date() | dt.time():
            return value.isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)
