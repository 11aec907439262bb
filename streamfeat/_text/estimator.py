"""What the four text estimators share: reading documents, forgetting, ranking, merging and state."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable
from typing import Any, Generic, Self, TypeVar

from river import base

from .. import text
from .._base import batches, checks, forgetting
from .._base.forgetting import Duration, Time
from .._base.stateful import State, Stateful
from .._file_format import Keys
from .._kernels.stream import Stream
from ..ranking import Ranking, _Entry
from . import consistency

S = TypeVar("S", bound=Stream)


class TextEstimator(Stateful, base.MiniBatchTransformer, Generic[S]):
    on: Hashable | None
    window: Duration | None
    half_life: Duration | None
    _stream: S
    _warned = False

    def _begin(
        self, kernel: type[S], arguments: dict[str, Any], memory: dict[str, Any], *settings: int
    ) -> None:
        """Store the shared options and start an empty kernel. `arguments` are the constructor's."""
        options = {name: arguments[name] for name in text._OPTIONS if name in arguments}
        checked = text._checked(**options)
        vars(self).update({name: checked[name] for name in options}, **memory)
        # The estimator without n-grams finds words as pairs, so it takes Han and kana one at a time.
        self._reader = text._reader(checked, bigrams="ngram_range" in options)
        self._stream = kernel(self._reader, *forgetting.clock(self.window, self.half_life), *settings)
        self._configure()

    def _configure(self) -> None:
        self._reader.on = self.on

    @property
    def n(self) -> float:
        """The total weight of the documents that are remembered."""
        return self._stream.sizes()[0]

    @property
    def n_terms(self) -> int:
        """How many terms are held."""
        return self._stream.sizes()[1]

    @property
    def n_late(self) -> int:
        """How many documents came when the window had already passed them."""
        return self._stream.sizes()[3]

    @property
    def error_bound(self) -> float:
        """The most by which a cap has made any document or pair count fall short."""
        return self._stream.sizes()[4]

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without a document. An earlier `t` changes nothing."""
        forgetting.check_advance(self.window, self.half_life)
        self._stream.advance(t)

    def transform_many(self, X: Any) -> Any:
        """Transform each row. A frame or series gives a frame of the same library; a list gives dicts."""
        results = batches.transform_each(self.transform_one, self._rows(X))
        return batches.shaped_like(X, results, f"(no {type(self).__name__} features)")

    def _rows(self, X: Any) -> Iterable[Any]:
        return batches.rows(X, self.on)

    def _ranking(self, k: int | None, own: int | None, label: Hashable = None) -> Ranking:
        return Ranking(self._stream.top(checks.cut(k, own), _Entry, label))

    def _warn_if_unreliable(self, name: str, least: float) -> None:
        """PMI favours rare entries, whose counts a cap distorts the most."""
        if not self._warned and (bound := self.error_bound) > least:
            self._warned = True
            warnings.warn(
                f"the cap has made counts uncertain by up to {bound:g}, more than {name} ({least:g}), so "
                f"this PMI ranking is unreliable; raise the cap or {name}, or use measure='mi'",
                RuntimeWarning,
                stacklevel=3,
            )

    def _merge(self, other: Self) -> None:
        forgetting.check_merge(window=self.window, half_life=self.half_life)
        self._stream.absorb(other._stream.snapshot())

    def _snapshot(self) -> State:
        state = self._stream.snapshot()
        for part in ("terms", "labels"):
            state[part]["keys"] = Keys(state[part]["keys"])
        return state

    def _restore(self, state: State) -> None:
        consistency.check(state, self._settings(self._kind()))
        self._stream.absorb(state)

    def _check(self) -> None:
        """Verify every invariant of the tables."""
        self._stream.check()
        consistency.check(self._stream.snapshot(), self._settings(self._kind()))

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT}


class UnlabelledEstimator(TextEstimator[S]):
    def learn_one(self, x: Any, *, w: float = 1.0, t: Time | None = None) -> None:
        """Count a document of weight `w` at time `t`, in time proportional to its length."""
        self._stream.learn(x, None, w, t)

    def learn_many(self, X: Any, *, w: Any = None, t: Any = None) -> None:
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned."""
        batches.learn_each(self._stream.learn, self._rows(X), w=w, t=t)


def count_and_share(limit: float) -> tuple[float, float]:
    """`min_df` or `max_df` as the kernels take it; one of the two is 0."""
    return (0, limit) if isinstance(limit, float) else (limit, 0)
