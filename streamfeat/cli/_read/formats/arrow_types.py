"""Arrow's many types as the few that the rest of the command knows.

`pyarrow.array` imports pandas, which takes longer than reading most files, so arrays are made from buffers.

"""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import pyarrow as pa

from ..._messages import require

_PERIOD = "pandas.period"


def plain(array: Any, field: Any) -> Any:
    """The same values without dictionaries, views or nanoseconds, and periods as their first moments."""
    if (frequency := _frequency(field)) is not None:
        require("pandas", "dask", f"reading the periods in {field.name!r}")
        import pandas as pd

        ordinals = getattr(array, "storage", array).fill_null(np.iinfo(np.int64).min).to_numpy()
        array = pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).start_time)
    if pa.types.is_dictionary(array.type):  # each chunk carries the whole dictionary
        array = array.dictionary_decode()
    if (simpler := _simpler(array.type)) != array.type:
        array = array.cast(simpler, safe=False)
    array.validate(full=True)
    return array


def is_simple(kind: Any) -> bool:
    """Whether Arrow can write its values as text."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind)
    return bool(
        is_text or pa.types.is_decimal(kind) or (pa.types.is_primitive(kind) and kind != pa.float16())
    )


def repeated(text: str | None, n: int) -> Any:
    return pa.nulls(n, pa.large_string()) if text is None else pa.repeat(_scalar(text), n)


def as_lines(arrays: list[Any]) -> bytes:
    """A line for each row, which is the same however the rows are cut into files, groups and batches."""
    import pyarrow.compute as pc

    joined = pc.binary_join_element_wise(*map(_texts, arrays), _scalar("\x1f"), null_handling="replace")
    for ending in "\r\n":
        joined = pc.replace_substring(joined, ending, " ")
    return b"\n".join([*joined.cast(pa.large_binary()).to_pylist(), b""])


def _texts(array: Any) -> Any:
    if pa.types.is_timestamp(array.type):  # whatever unit and zone the next writer chooses
        array = array.cast(pa.timestamp("us"), safe=False).view(pa.int64())
    if is_simple(array.type):
        return array.cast(pa.large_string())
    return _strings(list(map(ascii, array.to_pylist())))


def _strings(texts: list[str]) -> Any:
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def _scalar(text: str) -> Any:
    return _strings([text])[0]


def _frequency(field: Any) -> str | None:
    """Of a column of pandas' periods. It has a type of its own only once pandas has registered that."""
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return str(field.type.freq)
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None


def _simpler(kind: Any) -> Any:
    """Python's times have no nanoseconds, and many of Arrow's functions take no views."""
    if getattr(kind, "unit", None) == "ns":
        if pa.types.is_timestamp(kind):
            return pa.timestamp("us", kind.tz)
        return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_simpler(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(kind.key_field, kind.item_field.with_type(_simpler(kind.item_type)))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        make = pa.list_ if pa.types.is_list(kind) else pa.large_list
        return make(kind.value_field.with_type(_simpler(kind.value_type)))
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind
