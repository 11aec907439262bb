"""streamfeat's transformers as scikit-learn's."""

from __future__ import annotations

import copy
import itertools
import numbers
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from ._base import batches
from ._kernels.document import is_missing
from ._kernels.order import by_name
from ._tabular.samples import NUMBERS, finite
from .cooccurrence import Cooccurrence
from .feature_selector import FeatureSelector
from .hashing import HashingTFIDF
from .term_selector import TermSelector
from .tfidf import TFIDF

try:
    from sklearn.base import BaseEstimator, TransformerMixin
    from sklearn.preprocessing import normalize
    from sklearn.utils.validation import check_array, check_is_fitted
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "streamfeat.compat needs scikit-learn: pip install 'streamfeat[sklearn]'", name=error.name
    ) from error

__all__ = ["to_sklearn"]

_Estimator = TFIDF | HashingTFIDF | Cooccurrence | TermSelector | FeatureSelector


def to_sklearn(estimator: _Estimator) -> SklearnTransformer:
    """Wrap a transformer for scikit-learn's `Pipeline` and `GridSearchCV`.

    `estimator` itself is never changed. If it has learned anything, the result is already fitted, with a
    copy of its counts.

    Examples
    --------
    >>> import streamfeat
    >>> from streamfeat.compat import to_sklearn
    >>> vectorizer = to_sklearn(streamfeat.TermSelector(k=2))
    >>> texts = ["win cash now", "win a prize", "lunch now?", "late lunch"]
    >>> vectorizer.fit(texts, ["spam", "spam", "ham", "ham"]).get_feature_names_out().tolist()
    ['lunch', 'win']
    >>> vectorizer.transform(["win win win a cruise"]).toarray().tolist()
    [[0.0, 3.0]]

    """
    transformer = SklearnTransformer(_checked(estimator))
    if estimator.n:
        transformer._adopt(copy.deepcopy(estimator), None)
    return transformer


class _Category(NamedTuple):
    """The column that is 1 where a feature has a value."""

    feature: Hashable
    value: Hashable


class SklearnTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """What `to_sklearn` returns. Columns are chosen by `fit` and `partial_fit`, and never by `transform`.

    The wrapped estimator's settings are nested parameters, such as `estimator__k`, or just `k`.

    Attributes
    ----------
    estimator_
        The fitted copy of the estimator, for `top_k` or `save`.

    """

    def __init__(self, estimator: _Estimator) -> None:
        self.estimator = estimator

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        nested = _checked(self.estimator)._settings() if deep else {}
        return {"estimator": self.estimator} | {f"estimator__{name}": value for name, value in nested.items()}

    def set_params(self, **params: Any) -> Self:
        """Change the settings that the next `fit` uses: all of those given, or none."""
        estimator = _checked(params.pop("estimator", self.estimator))
        changes = {name.removeprefix("estimator__"): value for name, value in params.items()}
        if unknown := sorted(changes.keys() - estimator._settings().keys()):
            known = ", ".join(estimator._settings())
            raise ValueError(f"{type(estimator).__name__} has no parameter {unknown[0]!r}; it has {known}")
        self.estimator = estimator.clone(changes) if changes else estimator
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, t: Any = None) -> Self:
        """Learn from scratch. `t` holds the rows' times, for an estimator that forgets by event time."""
        estimator = _checked(self.estimator).clone()
        rows, width = _rows(estimator, X)
        _learn(estimator, rows, y, sample_weight, t)
        self._adopt(estimator, width)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None, t: Any = None) -> Self:
        """Learn some more. This may change the columns, except those of `HashingTFIDF`."""
        if not hasattr(self, "estimator_"):
            return self.fit(X, y, sample_weight, t)
        rows = self._rows_as_fitted(X)
        try:
            _learn(self.estimator_, rows, y, sample_weight, t)
        finally:  # the rows before a bad one stay learned
            self._positions = _positions(self.estimator_)
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X, y, **fit_params).transform(X)

    def transform(self, X: Any) -> Any:
        """A CSR matrix of floats, with the columns of `get_feature_names_out`."""
        check_is_fitted(self)
        estimator = self.estimator_
        if isinstance(estimator, TermSelector | FeatureSelector) and len(estimator.labels) < 2:
            raise ValueError(f"a selector needs two labels to choose columns, but holds {estimator.labels}")
        if isinstance(estimator, FeatureSelector) and hasattr(frame := batches.native(X), "columns"):
            for name in self._features():
                if name not in frame.columns:
                    raise ValueError(f"X lacks the selected column {name!r}; it has {frame.columns!r:.200}")
        transform = self._encode if isinstance(estimator, FeatureSelector) else estimator.transform_one
        results = batches.transform_each(transform, self._rows_as_fitted(X))
        matrix = batches.sparse_matrix(results, self._positions)
        matrix.sort_indices()
        matrix.eliminate_zeros()
        # An unseen term has no column, so as in TfidfVectorizer it must not count toward a row's length.
        if isinstance(estimator, TFIDF) and estimator.normalize and matrix.nnz:
            return normalize(matrix, copy=False)
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Each column's term, pair, feature or `feature=value`. A bucket has its `term`, or `#number`."""
        check_is_fitted(self)
        if isinstance(self.estimator_, HashingTFIDF):
            terms = map(self.estimator_.term, range(self.estimator_.n_features))
            return np.array([f"#{i}" if term is None else term for i, term in enumerate(terms)], object)
        inputs: dict[Hashable, Any] = {}
        if width := getattr(self, "n_features_in_", None):
            given = (f"x{i}" for i in range(width)) if input_features is None else input_features
            if len(inputs := dict(enumerate(given))) != width:
                raise ValueError(f"input_features has {len(inputs)} names for {width} columns")
        names = [
            f"{inputs.get(key.feature, key.feature)}={key.value}"
            if isinstance(key, _Category)
            else str(inputs.get(key, key))
            for key in self._positions
        ]
        return np.array(names, object)

    def _adopt(self, estimator: _Estimator, width: int | None) -> None:
        self.estimator_, self._positions = estimator, _positions(estimator)
        self.__dict__.pop("n_features_in_", None)
        if width is not None:
            self.n_features_in_ = width

    def _features(self) -> Iterator[Hashable]:
        return (key.feature if isinstance(key, _Category) else key for key in self._positions)

    def _rows_as_fitted(self, X: Any) -> Iterable[Any]:
        """Names and positions never match, so mixing them would quietly give a matrix of zeros."""
        rows, width = _rows(self.estimator_, X)
        fitted = getattr(self, "n_features_in_", None)
        if width == fitted:
            return rows
        if fitted is None and all(isinstance(feature, numbers.Integral) for feature in self._features()):
            return rows
        got, wanted = ("named features" if n is None else f"{n} unnamed columns" for n in (width, fitted))
        raise ValueError(f"X has {got}, but this transformer was fitted on {wanted}")

    def _encode(self, x: Any) -> dict[Any, float]:
        """The selected features of a row as numbers, in the way of `DictVectorizer`."""
        encoded: dict[Any, float] = {}
        for name, value in self.estimator_.transform_one(x).items():
            if is_missing(value):
                continue
            if name in self._positions:
                encoded[name] = finite(f"feature {name!r}", value)
            else:
                encoded[_Category(name, value)] = 1.0
        return encoded

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.estimator._supervised
        tags.input_tags.sparse = tags.input_tags.dict = tags.input_tags.string = True
        tags.input_tags.allow_nan = isinstance(self.estimator, FeatureSelector)
        return tags


class _Buckets(Mapping[int, int]):
    """A bucket's column is its own number."""

    def __init__(self, n: int) -> None:
        self._n = n

    def __getitem__(self, bucket: int) -> int:
        return range(self._n)[bucket]

    def __iter__(self) -> Iterator[int]:
        return iter(range(self._n))

    def __len__(self) -> int:
        return self._n


def _checked(estimator: Any) -> _Estimator:
    if not isinstance(estimator, _Estimator):
        raise TypeError(
            "to_sklearn takes a TFIDF, HashingTFIDF, Cooccurrence, TermSelector or FeatureSelector, "
            f"got {estimator!r:.60}"
        )
    return estimator


def _learn(estimator: _Estimator, rows: Iterable[Any], y: Any, w: Any, t: Any) -> None:
    if not isinstance(estimator, TermSelector | FeatureSelector):
        estimator.learn_many(rows, w=w, t=t)
    elif y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None")
    else:
        estimator.learn_many(rows, y, w=w, t=t)


def _rows(estimator: _Estimator, X: Any) -> tuple[Iterable[Any], int | None]:
    """What `learn_one` takes for each row; and for a matrix, whose features are positions, its width."""
    if sparse.issparse(X):
        matrix = check_array(X, accept_sparse="csr", copy=True, ensure_all_finite=False, ensure_min_samples=0)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        columns, values, starts = matrix.indices.tolist(), matrix.data.tolist(), matrix.indptr.tolist()
        spans = itertools.pairwise(starts)
        return [dict(zip(columns[a:b], values[a:b], strict=True)) for a, b in spans], matrix.shape[1]
    tabular = isinstance(estimator, FeatureSelector)
    if tabular and isinstance(X, list | tuple) and X and isinstance(X[0], list | tuple | np.ndarray):
        X = np.array(X, object)
    if isinstance(X, np.ndarray) and X.ndim == 2:
        if tabular or X.dtype.kind in "biuf":
            return [dict(enumerate(row)) for row in X.tolist()], X.shape[1]
        if X.shape[1] == 1:  # a column of texts, as from ColumnTransformer or SimpleImputer
            X = X[:, 0]
    return batches.rows(X, getattr(estimator, "on", None)), None


def _positions(estimator: _Estimator) -> Mapping[Any, int]:
    """The column of each key that a transform can give now."""
    if isinstance(estimator, HashingTFIDF):
        return _Buckets(estimator.n_features)
    k = (estimator.k or estimator.n_terms) if isinstance(estimator, TFIDF) else estimator.k
    keys = [feature for feature, _ in estimator.top_k(k)]
    if isinstance(estimator, Cooccurrence):
        keys = [f"{a} {b}" for a, b in keys]
    keys.sort(key=_order)
    if isinstance(estimator, FeatureSelector):
        keys = [column for name in keys for column in _feature_columns(estimator, name)]
    return {key: position for position, key in enumerate(dict.fromkeys(keys))}


def _feature_columns(selector: FeatureSelector, name: Hashable) -> list[Hashable]:
    values = selector._categories(name)
    if values is None or all(isinstance(value, NUMBERS) for value in values):
        return [name]
    return [_Category(name, value) for value in sorted(values, key=_order)]


def _order(key: Any) -> tuple[Any, ...]:
    """Positions in their own order, then names in the alphabet's."""
    return (0, key) if isinstance(key, numbers.Integral) else (1, by_name(key))
