"""Backfill on Dask: learn each partition apart, then merge the counts."""

from __future__ import annotations

import functools
import math
import warnings
from collections.abc import Hashable, Iterable
from typing import Any, TypeVar, cast

from .._base import horizon
from .._base.stateful import Stateful
from . import _frames
from ._records import FAR, Fields

try:
    from dask.bag.core import Bag
    from dask.delayed import delayed
except ModuleNotFoundError as error:
    raise ImportError(
        "the Dask engine needs streamfeat's extra 'dask': pip install 'streamfeat[dask]'"
    ) from error

from . import _parts, _portable

__all__ = ["learn"]

E = TypeVar("E", bound=Stateful)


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
        The field with the event time: a datetime, an epoch number or text. A dotted name, here and in
        `label`, `on` and `by`, reaches into nested records.

    Returns
    -------
    A new estimator.

    Raises
    ------
    ValueError
        Before any work, if the settings cannot merge. Later, for a bad record, which it quotes.

    Warns
    -----
    UserWarning
        If records were set aside, because their times would carry the clock into the far future.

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
    if fields.traits.needs_time and time is None:
        raise ValueError("an estimator with a timedelta needs time=, the field with event times")
    blank = _portable.blank(estimator)
    if isinstance(collection, Bag):
        # Dask fuses this with the reading, so records stream in and never move between workers.
        step = functools.partial(_learn_records, blank, fields)
        parts = cast(Any, collection).map_partitions(step).to_delayed()
    else:
        task = delayed(functools.partial(_learn_frame, blank, fields))
        parts = [task(partition) for partition in _frames.needed(collection, fields).to_delayed()]
    learned = _parts.total(parts)
    result = estimator.clone(include_attributes=True)
    _parts.absorb(result, learned.near)
    if learned.n_far and (result._now() == -math.inf or horizon.is_far(result._now())):
        _parts.absorb(result, learned.far)  # the whole stream lies in the future
    elif learned.n_far:
        warnings.warn(
            f"set aside {learned.n_far:,} of the records for a time {FAR}, first {learned.first_far}",
            stacklevel=2,
        )
    return result


def _learn_frame(blank: Any, fields: Fields, frame: Any) -> list[_parts.Part]:
    if (estimator := _frames.learned_whole(blank, fields, frame)) is not None:
        return [_parts.Part(estimator)]
    return _learn_records(blank, fields, _frames.records(frame))


def _learn_records(blank: Any, fields: Fields, records: Iterable[Any]) -> list[_parts.Part]:
    part = _parts.Part(blank.clone())
    for record in records:
        try:
            event = fields.event(record)
            if is_far := horizon.is_far(event.seconds):
                if not part.n_far:
                    part.far, part.first_far = blank.clone(), f"{record!r:.200}"
                part.n_far += 1
            fields.learn(part.far if is_far else part.near, event)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"{error}, in the record {record!r:.200}") from error
    return [part]
