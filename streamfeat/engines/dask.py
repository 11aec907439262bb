"""Backfill on Dask: learn each partition apart, then merge the counts."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import Any, TypeVar, cast

from .._base.stateful import Stateful
from ._records import Fields

try:
    from dask.bag.core import Bag
    from dask.delayed import delayed
    from dask.sizeof import sizeof
except ModuleNotFoundError as error:
    raise ImportError(
        "the Dask engine needs streamfeat's extra 'dask': pip install 'streamfeat[dask]'"
    ) from error

__all__ = ["learn"]

E = TypeVar("E", bound=Stateful)

# A wider tree copies less in all, but leaves more to the last task, which runs alone.
_FAN_IN = 4


def learn(estimator: E, collection: Any, *, label: Hashable = None, time: Hashable = None) -> E:
    """Learn a whole collection in parallel, on the current Dask client or else Dask's default scheduler.

    Parameters
    ----------
    estimator
        Gives the settings, and is left as it is. Counts that it already holds are in the result once.
        Its `on` names the field with the text; without one, the document is the rest of the record.
    collection
        A bag of dicts, or a Dask dataframe. A bag of bare documents will do where no field is named.
    label
        The field with the label, for an estimator that takes one.
    time
        The field with the event time: a datetime, epoch seconds or ISO 8601 text.

    Returns
    -------
    A new estimator.

    Raises
    ------
    ValueError
        Before any work, if the settings cannot merge. Later, for a bad record, which it quotes.

    Examples
    --------
    >>> import dask.bag
    >>> import streamfeat.engines.dask
    >>> mail = [("win cash", "spam"), ("win a prize", "spam"), ("lunch?", "ham"), ("late lunch", "ham")]
    >>> bag = dask.bag.from_sequence([{"body": x, "kind": y} for x, y in mail], npartitions=2)
    >>> selector = streamfeat.engines.dask.learn(streamfeat.TermSelector(on="body"), bag, label="kind")
    >>> dict(selector.top_k(2))
    {'lunch': 0.693, 'win': 0.693}

    """
    fields = Fields(estimator, label, time)
    if fields.timed and fields.time is None:
        raise ValueError("a window or half_life given as a timedelta needs time=, the field with event times")
    step = functools.partial(_learn_partition, estimator.clone(), fields)
    if isinstance(collection, Bag):
        # Dask fuses this with the reading, so records stream in and never move between workers.
        parts = cast(Any, collection).map_partitions(step).to_delayed()
    else:
        parts = [delayed(step)(partition) for partition in _columns(collection, fields).to_delayed()]
    while len(parts) > 1:
        parts = [delayed(_merged)(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    total: E = parts[0].compute()[0]
    total.merge(estimator)
    return total


def _columns(frame: Any, fields: Fields) -> Any:
    """The part of a dataframe that is learned, so that Parquet's other columns are never read."""
    if not (hasattr(frame, "to_delayed") and hasattr(frame, "columns")):
        raise TypeError(
            f"collection must be a Dask bag or dataframe, got {type(frame).__name__}; "
            "see dask.bag.from_sequence and dask.dataframe.from_pandas"
        )
    columns = list(frame.columns)
    for name in fields.names:
        if name not in columns:
            raise ValueError(f"the dataframe has no column {name!r}; its columns are {columns!r:.200}")
    return frame if fields.on is None else frame[fields.names]


def _learn_partition(blank: Any, fields: Fields, partition: Any) -> list[Any]:
    """The partition's estimator, in a list because that is what a bag's partitions are."""
    estimator = blank.clone()
    for record in _records(partition):
        try:
            fields.learn(estimator, record)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{error}, in the record {record!r:.200}") from error
    return [estimator]


def _records(partition: Any) -> Any:
    """A bag's items, or a frame's rows with each of pandas' missing values as `None`."""
    if hasattr(partition, "columns"):
        return partition.astype(object).where(partition.notna(), None).to_dict("records")
    return partition


def _merged(*parts: list[Any]) -> list[Any]:
    # Dask may hand the same inputs to a second run of this task, so they must not change.
    total = parts[0][0].clone()
    for (part,) in parts:
        total.merge(part)
    return [total]


def _bytes_held(estimator: Any) -> int:
    """A rough size, without which the scheduler would take counts to be free to move and to keep."""
    # Dask asks several times a task, so the large kinds are not measured entry by entry.
    if hasattr(estimator, "n_terms"):
        return int(200 * estimator.n_terms + 64 * getattr(estimator, "n_pairs", 0))
    return int(estimator._raw_memory_usage)


cast(Any, sizeof).register(Stateful, _bytes_held)
