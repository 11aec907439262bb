"""Backfill on Dask: learn each partition apart, then merge the counts."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import warnings
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeVar, cast

from .._base.contract import Estimator
from .._base.stateful import Stateful
from .._records import Events, Fields
from ._checks import mergeable

try:
    from dask.bag.core import Bag
    from dask.delayed import delayed
except ModuleNotFoundError as error:
    raise ImportError(
        "the Dask engine needs streamfeat's extra 'dask': pip install 'streamfeat[dask]'"
    ) from error

from . import _frames, _parts, _portable

__all__ = ["learn"]

E = TypeVar("E", bound=Stateful)
_BATCH = 4096  # records of a bag that are learned at once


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
        If records were set aside, because their times leap ahead of the stream's or of this machine's clock.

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
    given = mergeable(estimator, label)
    if given._traits.alerts:
        raise ValueError("Alerts must see its events in order of time, and Dask learns partitions apart")
    if given._traits.needs_time and time is None:
        raise ValueError("an estimator with a timedelta needs time=, the field with event times")
    fields = Fields(given, label, time)
    job = (_portable.blank(given), fields, given._now())
    if isinstance(collection, Bag):
        # Dask fuses this with the reading, so records stream in and never move between workers.
        parts = cast(Any, collection).map_partitions(functools.partial(_learn_records, *job)).to_delayed()
    else:
        task = delayed(functools.partial(_learn_frame, *job))
        parts = [task(partition) for partition in _frames.needed(collection, fields).to_delayed()]
    learned = _parts.total(parts)
    whole = dataclasses.replace(learned, counts=given.clone(include_attributes=True))
    _parts.absorb(whole.counts, learned.counts)
    whole.learn_tails()
    if whole.n_set_aside:
        count, first = whole.n_set_aside, whole.first_set_aside
        warnings.warn(f"set aside {count:,} of the records, the first for a time {first}", stacklevel=2)
    return cast(E, whole.counts)


def _learn_frame(blank: Estimator, fields: Fields, now: float, frame: Any) -> list[_parts.Part]:
    part = _parts.Part(blank.clone())
    part.learn([_frames.events(frame, fields)], now)
    return [part]


def _learn_records(blank: Estimator, fields: Fields, now: float, records: Iterable[Any]) -> list[_parts.Part]:
    part = _parts.Part(blank.clone())
    part.learn(_batches(iter(records), fields), now)
    return [part]


def _batches(records: Iterator[Any], fields: Fields) -> Iterator[Events]:
    while batch := list(itertools.islice(records, _BATCH)):
        events = fields.of_records(batch, range(len(batch)), functools.partial(_parts.refuse, batch))
        yield dataclasses.replace(events, origin=batch)
