"""What the text estimators share: reading documents, forgetting, ranking, merging and state."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from river import base

from .._base import batches, checks, forgetting
from .._base.errors import CapWarning, Setting
from .._base.forgetting import Duration, Time
from .._base.stateful import State, Stateful
from .._base.traits import Traits
from .._file_format import Keys
from .._kernels.reader import Reader
from .._kernels.stream import Stream
from ..ranking import Ranking, _Entry
from . import consistency, options

S = TypeVar("S", bound=Stream)


class TextReader(Stateful, base.MiniBatchTransformer):
    """A transformer that takes the text options. `options.takes` says which."""

    on: Hashable | None
    _text_options: ClassVar[tuple[str, ...]]

    def _take_text(self, text: Mapping[str, Any]) -> None:
        """Store the text options, and make the reader that applies them."""
        if unknown := text.keys() - self._text_options:
            raise TypeError(f"{type(self).__name__}() got an unexpected keyword argument {min(unknown)!r}")
        checked = options.checked(**text)
        vars(self).update({name: checked[name] for name in self._text_options})
        self._reader = self._new_reader(checked)

    def _new_reader(self, checked: dict[str, Any]) -> Reader:
        return options.reader(checked)

    def _configure(self) -> None:
        self._reader.on = self.on

    def transform_many(self, X: Any) -> Any:
        """Transform each row. A frame or series gives a frame of the same library; a list gives dicts."""
        results = batches.transform_each(self.transform_one, self._rows(X))
        return batches.shaped_like(X, results, f"(no {type(self).__name__} features)")

    def _rows(self, X: Any) -> Iterable[Any]:
        return batches.rows(X, self.on)

    def _more_tags(self) -> set[str]:
        return {base.tags.TEXT_INPUT}


class TextEstimator(TextReader, Generic[S]):
    """A transformer that keeps counts in a kernel."""

    window: Duration | None
    half_life: Duration | None
    _stream: S
    _warned = False

    def _begin(
        self, kernel: type[S], text: Mapping[str, Any], memory: dict[str, Any], **settings: Any
    ) -> None:
        """Store the shared options and start an empty kernel, which takes `settings` by name."""
        self._take_text(text)
        vars(self).update(memory)
        self._clock = forgetting.clock(self.window, self.half_life)
        self._stream = kernel(reader=self._reader, clock=self._clock, **settings)
        self._configure()

    @property
    def _traits(self) -> Traits:
        return Traits(
            takes="text",
            needs_time=forgetting.is_timed(self.window, self.half_life),
            window=self.window,
            on=self.on,
            ranks="term",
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

    def _ranking(self, k: int | None, own: int | None, label: Hashable = None) -> Ranking:
        return Ranking(self._stream.top(checks.cut(k, own), _Entry, label))

    def _warn_if_unreliable(self, name: str, least: float) -> None:
        """PMI favours rare entries, whose counts a cap distorts the most."""
        if not self._warned and (bound := self.error_bound) > least:
            self._warned = True
            warning = CapWarning(
                "the cap has made counts uncertain by up to {:g}, more than {} ({:g}), so this PMI ranking "
                "is unreliable; raise the cap or {}, or set {measure} to 'mi'",
                bound,
                Setting(name),
                least,
                Setting(name),
            )
            warnings.warn(warning, stacklevel=3)

    def _merge(self, other: Self) -> None:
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


class UnlabelledEstimator(TextEstimator[S]):
    def learn_one(self, x: Any, *, w: float = 1.0, t: Time | None = None) -> None:
        """Count a document of weight `w` at time `t`, in time proportional to its length."""
        self._stream.learn(x, None, w, t)

    def learn_many(self, X: Any, *, w: Any = None, t: Any = None) -> None:
        """Learn each row in turn. A bad row's error gives its position, and earlier rows stay learned."""
        batches.learn_each(self._stream.learn, self._rows(X), w=w, t=t)


def df_filter(side: str, limit: float) -> dict[str, Any]:
    """`min_df` or `max_df` as the kernels take it: a count and a share, of which one is 0."""
    count, share = (0, limit) if isinstance(limit, float) else (limit, 0)
    return {f"{side}_count": count, f"{side}_share": share}
