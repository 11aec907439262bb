"""Terms that say different things about the label."""

from __future__ import annotations

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from .._base import forgetting
from .._base.diverse import Diverse
from .._base.forgetting import Duration
from .._kernels.base import amount, is_missing
from .._kernels.estimators import SelectorStream, label_set
from .._kernels.tokenize import Reader, TermFilter
from ..ranking import Entry, Ranking


class DiverseTerms(Diverse):
    """Stands before a selector's kernel, and samples what it learns. A row's features are its terms."""

    def __init__(
        self,
        stream: SelectorStream,
        reader: Reader,
        *,
        multilabel: bool,
        size: int | None,
        seed: int,
        window: Duration | None,
        half_life: Duration | None,
    ) -> None:
        super().__init__(size=size, seed=seed, window=window, half_life=half_life)
        self._stream, self._reader, self._timed = stream, reader, forgetting.is_timed(window, half_life)
        self._multilabel = multilabel
        self._every_term = TermFilter(reader=reader, terms=None)
        self._kept: TermFilter | None = None  # the selection, until anything changes
        self._lock = threading.RLock()  # keeps the counts and the sample in step

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For a step of the selector's own that reads or changes the counts together with the sample."""
        with self._lock:
            self._kept = None
            yield

    def learn(self, x: Any, y: Any, w: Any, t: Any) -> None:
        if is_missing(y):
            return
        weight, time = amount("w", w), forgetting.microseconds(t) if self._timed else None
        if self._multilabel:  # in the sample, each combination of labels is a class
            y = label_set(y)
        terms: dict[Hashable, Any] = {}
        with self._lock:
            if self.wants(weight, time):  # read once, since a tokenizer may be slow and `x` an iterator
                terms = self._every_term.transform(x)
                x = terms if self._reader.on is None else {self._reader.on: terms}
            self._kept = None
            self._stream.learn(x, y, weight, t)
            self.offer(weight, time, lambda: (y, self._stream.names(terms)))

    def top(self, k: int) -> Ranking:
        with self._lock:
            return Ranking._of(self._picks(lambda n: self._stream.top(n, Entry), k), k)

    def kept(self, k: int) -> TermFilter:
        """The filter of a transform."""
        with self._lock:
            if not self._stream.has_ranking:
                return self._every_term
            if self._kept is None:
                picks = self._picks(lambda n: self._stream.top(n, Entry), k)
                self._kept = TermFilter(reader=self._reader, terms=picks)
            return self._kept
