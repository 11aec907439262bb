"""Selections that no longer change."""

from __future__ import annotations

import collections
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Self, Unpack

from river import base

from ._base import batches
from ._base.errors import Setting, SettingError, SettingTypeError
from ._base.forgetting import Time
from ._base.state_checks import require
from ._base.stateful import State, Stateful
from ._base.traits import Traits
from ._kernels.base import is_missing
from ._kernels.batch import MatrixColumns
from ._kernels.tokenize import TermFilter
from ._text import options
from ._text.options import TextOptions
from ._text.transformer import TextReader
from .ranking import Ranking

__all__ = ["FrozenColumns", "FrozenTerms"]


class _Frozen(Stateful):
    """The selection is a setting, so a clone keeps it and there is no state."""

    def learn_one(self, x: Any, y: Any = None, *, w: float = 1.0, t: Time | None = None) -> None:
        """Do nothing."""

    def learn_many(self, X: Any, y: Any = None, *, w: Any = None, t: Any = None, n_jobs: int = 1) -> None:
        """Do nothing."""

    def _merge(self, other: Self) -> None:
        pass

    def _snapshot(self) -> State:
        return {}

    def _restore(self, state: State) -> None:
        require(state == {}, "a frozen selection holds no counts")


@options.takes(options.ALL)
class FrozenTerms(_Frozen, TextReader):
    """Keeps a fixed set of terms, and learns nothing. `TermSelector.freeze` makes one.

    Parameters
    ----------
    terms
        The terms to keep, as the text options would give them.
    **text

    Examples
    --------
    >>> import streamfeat
    >>> selector = streamfeat.TermSelector(k=2)
    >>> texts = ["win cash", "win a prize", "lunch?", "late lunch"]
    >>> selector.learn_many(texts, ["spam", "spam", "ham", "ham"])
    >>> frozen = selector.freeze()
    >>> frozen.terms
    ('lunch', 'win')
    >>> frozen.transform_one("Win a free lunch")
    {'win': 1, 'lunch': 1}

    """

    def __init__(self, terms: Sequence[Hashable], **text: Unpack[TextOptions]) -> None:
        self.terms = _checked_names("terms", terms)
        self._take_text(text)
        self._kept = TermFilter(reader=self._reader, terms=self.terms)

    @classmethod
    def _of(cls, ranking: Ranking, text: dict[str, Any]) -> Self:
        return cls(_selected(ranking), **text)

    @property
    def _traits(self) -> Traits:
        return Traits(takes="text", on=self.on, fixed=self.terms)

    @property
    def _mutable_attributes(self) -> set[str]:
        return {"on"}

    def _matrix_columns(self) -> MatrixColumns:
        return MatrixColumns(self.terms)

    def transform_one(self, x: Any) -> dict[Any, Any]:
        """The document's terms that are among `terms`, with their counts."""
        return self._kept.transform(x)


class FrozenColumns(_Frozen, base.MiniBatchTransformer):
    """Keeps a fixed set of a table's features, and learns nothing. `FeatureSelector.freeze` makes one.

    Parameters
    ----------
    columns
        The names of the features to keep.
    categories
        For each of `columns` in turn, its values if it is a category, or `None` if it is a number. With
        these, `to_sklearn` gives each value a column. By default all are numbers.

    Examples
    --------
    >>> import streamfeat
    >>> frozen = streamfeat.FrozenColumns(["sky", "celsius"])
    >>> frozen.transform_one({"celsius": 21.5, "sky": "grey", "weekend": True})
    {'celsius': 21.5, 'sky': 'grey'}

    """

    def __init__(
        self, columns: Sequence[Hashable], *, categories: Sequence[Sequence[Hashable] | None] | None = None
    ) -> None:
        self.columns = _checked_names("columns", columns)
        self.categories = None if categories is None else _checked_categories(categories, len(self.columns))
        self._values = dict(zip(self.columns, self.categories or [None] * len(self.columns), strict=True))

    @classmethod
    def _of(cls, ranking: Ranking, categories: Callable[[Hashable], Sequence[Hashable] | None]) -> Self:
        names = _selected(ranking)
        return cls(names, categories=[categories(name) for name in names])

    @property
    def _traits(self) -> Traits:
        return Traits(takes="rows", fixed=self.columns)

    def transform_one(self, x: Any) -> dict[Any, Any]:
        """The row's features that are among `columns`."""
        return {name: value for name, value in checked_row(x).items() if name in self._values}

    def transform_many(self, X: Any) -> Any:
        """A frame's `columns` as they are, all of which it must have; for a list of dicts, dicts."""
        if (kept := kept_columns(X, self._values)) is None:
            return batches.transform_each(self.transform_one, batches.rows(X))
        require_columns(batches.native(X), self.columns)
        return kept

    def _selection(self) -> frozenset[Hashable]:
        return frozenset(self.columns)

    def _categories(self, name: Hashable) -> list[Any] | None:
        values = self._values[name]
        return None if values is None else list(values)


def checked_row(x: Any) -> dict[Any, Any]:
    if isinstance(x, Mapping):
        return x if isinstance(x, dict) else dict(x)
    if is_missing(x):
        return {}
    raise TypeError(f"x must be a dict of feature name to value, got {type(x).__name__}")


def kept_columns(X: Any, names: Collection[Hashable] | None) -> Any:
    """A frame's columns that are among `names`, or all for `None`. It is `None` if `X` is no frame."""
    frame = batches.native(X)
    if frame is None or not hasattr(frame, "columns"):
        return None
    kept = [position for position, name in enumerate(frame.columns) if names is None or name in names]
    # narwhals loses the index when it selects none of a pandas frame's columns.
    return X.iloc[:, kept] if frame.implementation.is_pandas_like() else frame[:, kept].to_native()


def require_columns(frame: Any, names: Iterable[Hashable]) -> None:
    """A model that was trained with a column would take its absence for zeros."""
    present = set(frame.columns)
    for name in names:
        if name not in present:
            raise ValueError(f"X lacks the selected column {name!r}; it has {frame.columns!r:.200}")


def _selected(ranking: Ranking) -> list[Hashable]:
    if not ranking:
        raise ValueError(
            "there is no selection to freeze: top_k is empty until there are two labels and a feature "
            "that passes the filters and, with k='auto', is beyond chance"
        )
    return [feature for feature, _ in ranking]


def _checked_names(setting: str, names: Any) -> tuple[Hashable, ...]:
    if isinstance(names, str | bytes | set | frozenset | Ranking) or not isinstance(names, Iterable):
        raise SettingTypeError("{} must be a list of names, got a {}", Setting(setting), type(names).__name__)
    listed = tuple(names)
    try:
        n_distinct = len(set(listed))
    except TypeError as error:
        raise SettingTypeError("{} must hold hashable names: {}", Setting(setting), error) from None
    if n_distinct < len(listed):
        repeated = collections.Counter(listed).most_common(1)[0][0]
        raise SettingError("{} holds {!r} more than once", Setting(setting), repeated)
    return listed


def _checked_categories(categories: Any, n_columns: int) -> list[Any]:
    if not isinstance(categories, list | tuple) or len(categories) != n_columns:
        raise SettingError(
            "{categories} must be a list with an item for each of the {} {columns}, got {!r:.60}",
            n_columns,
            categories,
        )
    return [None if values is None else _checked_names("categories", values) for values in categories]
