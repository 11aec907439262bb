"""Backfill on Dask: learn each partition apart, then merge the counts."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, TypeVar

from ._records import Fields

try:
    from dask.bag.core import Bag
    from dask.delayed import delayed
except ModuleNotFoundError as error:
    raise ImportError("the Dask engine needs streamfeat's extra 'dask': pip install '.[dask]'") from error

if TYPE_CHECKING:
    from .._stateful import Stateful

__all__ = ["learn"]

E = TypeVar("E", bound="Stateful")

# A count is copied once a level, so a wide tree does less work; but a task holds all its inputs at once.
_FAN_IN = 8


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
        Before any work, if the settings cannot merge. Later, for a bad record, with its partition and row.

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
    blank = delayed(estimator.clone(), traverse=False)
    parts = [
        delayed(_learn_partition)(blank, fields, partition, number)
        for number, partition in enumerate(_partitions(collection, fields))
    ]
    while len(parts) > 1:
        parts = [delayed(_merged)(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    total: E = parts[0].compute()
    total.merge(estimator)
    return total


def _partitions(collection: Any, fields: Fields) -> Any:
    if not isinstance(collection, Bag):
        if not (hasattr(collection, "to_delayed") and hasattr(collection, "columns")):
            raise TypeError(
                f"collection must be a Dask bag or dataframe, got {type(collection).__name__}; "
                "see dask.bag.from_sequence and dask.dataframe.from_pandas"
            )
        columns = list(collection.columns)
        for name in fields.names:
            if name not in columns:
                raise ValueError(f"the dataframe has no column {name!r}; its columns are {columns!r:.200}")
        if fields.on is not None:
            collection = collection[fields.names]  # so that Parquet's other columns are never read
    return collection.to_delayed()


def _learn_partition(blank: Any, fields: Fields, partition: Any, number: int) -> Any:
    estimator = blank.clone()
    for row, record in enumerate(_records(partition)):
        try:
            fields.learn(estimator, record)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"partition {number}, row {row}: {error}") from error
    return estimator


def _records(partition: Any) -> Any:
    """A bag's items, or a frame's rows with each of pandas' missing values as `None`."""
    if hasattr(partition, "columns"):
        return partition.astype(object).where(partition.notna(), None).to_dict("records")
    return partition


def _merged(*parts: Any) -> Any:
    # Dask may hand the same inputs to a second run of this task, so they must not change.
    total = parts[0].clone()
    for part in parts:
        total.merge(part)
    return total
