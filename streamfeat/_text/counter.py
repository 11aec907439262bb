"""What all that count text share: learning, forgetting, merging and state."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic, Self, TypeVar

from .._base import batches, forgetting
from .._base.alignment import check_aligned
from .._base.forgetting import Duration, Time
from .._base.learner import Learner
from .._base.stateful import State
from .._base.traits import Traits
from .._file_format import Keys
from .._kernels.base import Clock
from .._kernels.batch import (
    Bags,
    DirectVocabulary,
    Slice,
    count_in_bulk,
    learn_rows,
    takes_bulk,
)
from .._kernels.tokenize import Reader
from .._kernels.topk import TextStream
from . import consistency
from .model import TextModel

S = TypeVar("S", bound=TextStream)


class TextCounter(TextModel, Generic[S]):
    """An estimator that keeps counts of text in a kernel."""

    window: Duration | None
    half_life: Duration | None
    _clock: Clock
    _stream: S

    def _begin(
        self, kernel: type[S], text: Mapping[str, Any], memory: dict[str, Any], **settings: Any
    ) -> None:
        """Store the shared options and start an empty kernel, which takes `settings` by name."""
        self._take_text(text)
        vars(self).update(memory)
        self._new_stream = functools.partial(kernel, **settings)
        self._start_empty(self._reader, forgetting.clock(self.window, self.half_life))
        self._configure()

    def _start_empty(self, reader: Reader, clock: Clock) -> None:
        """Make all that holds counts, empty."""
        vars(self).update(_reader=reader, _clock=clock, _stream=self._new_stream(reader=reader, clock=clock))

    def _scoring_options(self) -> dict[str, Any]:
        """The mutable settings, as the kernel's `configure` takes them."""
        raise NotImplementedError

    def _configure(self) -> None:
        super()._configure()
        self._scoring_in_use = self._scoring_options()
        self._stream.configure(**self._scoring_in_use)

    def _blank_clone(self) -> Self:
        """Checking the settings again would take most of the time, but a user's subclass may need to."""
        if type(self) is not self._kind():
            return self.clone()
        twin = object.__new__(type(self))
        object.__setattr__(twin, "__dict__", vars(self).copy())
        twin._start_empty(self._reader.copy(), self._clock.blank())
        twin._stream.configure(**self._scoring_in_use)
        return twin

    def _event_learner(self) -> Learner:
        return self._row_learner if type(self) is self._kind() else super()._event_learner()

    @property
    def _traits(self) -> Traits:
        return Traits(
            takes="text",
            needs_time=forgetting.is_timed(self.window, self.half_life),
            span=forgetting.shortest(self.window, self.half_life),
            window=self.window,
            on=self.on,
            merge_obstacle=forgetting.merge_obstacle(window=self.window, half_life=self.half_life),
        )

    def _now(self) -> float:
        return self._clock.seconds

    def _bytes_held(self) -> int:
        return 200 * self._stream.n_terms + 64 * self._stream.n_pairs

    @property
    def n(self) -> float:
        """The total weight of the documents that are remembered."""
        return self._stream.weight

    @property
    def n_terms(self) -> int:
        """How many terms are held."""
        return self._stream.n_terms

    @property
    def n_late(self) -> int:
        """How many documents came when the window had already passed them."""
        return self._clock.late

    @property
    def error_bound(self) -> float:
        """The most by which a cap has made any document or pair count fall short."""
        return self._stream.error_bound

    def advance(self, t: Time) -> None:
        """Move event time on to `t` without a document. An earlier `t` changes nothing."""
        forgetting.check_advance(self.window, self.half_life)
        self._stream.advance(t)

    @property
    def _row_learner(self) -> Learner:
        """The kernel, or what stands before it."""
        return self._stream

    def _learn_many(self, X: Any, y: Any, w: Any, t: Any, n_jobs: Any) -> None:
        """`y` is `...` where there are no labels."""
        check_aligned(X, y=y, w=w, t=t)
        batch, companions = self._batch(X, n_jobs), batches.Companions.of(y, w, t)
        if companions.vary:
            companions.check_length(len(batch))
        # An iterator's rows are learned as they come, and a user's function sees only rows that count.
        if isinstance(batch.rows, Iterator) or not self._reader.built_in:
            return companions.learn(self._row_learner.learn, batch)
        # One thread gains from reading ahead only where long rows are then counted in bulk.
        in_bulk = takes_bulk(self._stream) and not isinstance(companions.w, list)
        direct = batch.threads == 1 and (not in_bulk or batch.has_short_rows())
        with batch.as_slices() if direct else batch.read_ahead() as pieces:
            self._learn_pieces(pieces, companions)

    def _learn_pieces(self, pieces: Iterable[Slice | Bags], companions: batches.Companions) -> None:
        direct = DirectVocabulary()
        for piece in pieces:
            if self._row_learner is not self._stream:
                companions.learn(self._row_learner.learn, piece, piece.start)
            elif not count_in_bulk(self._stream, piece, direct, companions.y, companions.w):
                learn_rows(self._stream, piece, *companions, batches.locate)

    def _merge(self, other: Self) -> None:
        self._stream.absorb(other._stream.snapshot())

    def _snapshot(self) -> State:
        state = self._stream.snapshot()
        for part in ("terms", "labels"):
            state[part]["keys"] = Keys(state[part]["keys"])
        return state

    def _restore(self, state: State) -> None:
        consistency.check(state, self._settings(self._kind()), self._traits.needs_label)
        self._stream.absorb(state)

    def _check(self) -> None:
        """Verify every invariant of the tables."""
        self._stream.check()
        consistency.check(self._stream.snapshot(), self._settings(self._kind()), self._traits.needs_label)
