"""The scikit-learn transformer around an estimator."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .. import _file_format
from .._base import saving
from .._base.contract import Estimator, as_estimator
from .._base.stateful import Stateful
from . import _inputs, _lessons, _matrices, _output_columns, _settings
from ._encoding import feature_of
from ._input_layout import Layout
from ._output_columns import OutputColumns, Watch

MAX_ZEROS = 2**28  # that a data frame may be filled with: 2 GiB of them


def checked(candidate: object) -> Estimator:
    estimator = as_estimator(candidate)
    if estimator._traits.ranks is None and estimator._traits.fixed is None:
        raise TypeError(f"to_sklearn wraps transformers, and {type(estimator).__name__} has no transform")
    return estimator


def _is_selector(adapter: SklearnTransformer) -> bool:
    traits = checked(adapter.estimator)._traits
    return traits.needs_label or traits.fixed is not None


class SklearnTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """What `to_sklearn` returns. Columns are chosen by `fit` and `partial_fit`, and never by `transform`.

    The wrapped estimator's settings are nested parameters, such as `estimator__k`, or just `k`.

    Parameters
    ----------
    estimator, n_jobs
        As in `to_sklearn`.

    Attributes
    ----------
    estimator_
        The fitted copy of the estimator, for `top_k`, `freeze` or `save`.
    n_features_in_
        The number of columns, after a fit on a matrix or a data frame.
    feature_names_in_
        Their names, after a fit on a data frame in which all are strings.

    """

    __module__ = "streamfeat.compat"
    estimator_: Estimator
    _columns: OutputColumns

    def __init__(self, estimator: Any, n_jobs: int = 1) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        is_ours = isinstance(self.estimator, Stateful)
        nested = _settings.flattened(self.estimator) if deep and is_ours else {}
        own = {"estimator": self.estimator, "n_jobs": self.n_jobs}
        return own | {f"estimator__{name}": value for name, value in nested.items()}

    def set_params(self, **params: Any) -> Self:
        """Change the settings that the next `fit` uses: all of those given, or none."""
        estimator, n_jobs = params.pop("estimator", self.estimator), params.pop("n_jobs", self.n_jobs)
        if changes := {name.removeprefix("estimator__"): value for name, value in params.items()}:
            estimator = _settings.changed(checked(estimator), changes)
        self.estimator, self.n_jobs = estimator, n_jobs
        return self

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, t: Any = None) -> Self:
        """Learn from scratch. `t` holds the rows' times, for an estimator that forgets by event time."""
        estimator, data, lesson = self._start(X, y, sample_weight, t)
        _lessons.refuse_nothing(data, lesson)
        _matrices.learn(estimator, data, lesson, self.n_jobs)
        self._adopt(estimator, Layout.of(X, data))
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None, t: Any = None) -> Self:
        """Learn some more. Features keep their columns; a new one takes a freed column, or one at the end."""
        if not self.__sklearn_is_fitted__():
            estimator, data, lesson = self._start(X, y, sample_weight, t)
            _matrices.learn(estimator, data, lesson, self.n_jobs)
            self._adopt(estimator, Layout.of(X, data))
            return self
        data, lesson = self._read(X), _lessons.read(self.estimator_, y, sample_weight, t)
        try:
            _matrices.learn(self.estimator_, data, lesson, self.n_jobs)
        finally:  # the rows before a bad one stay learned
            if self.estimator_._traits.fixed is None:
                self._columns = self._columns.updated(_output_columns.chosen(self.estimator_))
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """`fit` and then `transform`, but text is tokenized only once."""
        traits = checked(self.estimator)._traits
        if traits.fixed is not None or not _matrices.reads_batches(traits):
            X = list(X) if isinstance(X, Iterator) else X
            return self.fit(X, y, **fit_params).transform(X)
        estimator, data, lesson = self._start(X, y, **fit_params)
        _lessons.refuse_nothing(data, lesson)
        matrix, columns = estimator._learn_matrix(_inputs.batch(data, traits), **lesson, n_jobs=self.n_jobs)
        self._adopt(estimator, Layout.of(X, data), columns)
        return self._output(matrix)

    def transform(self, X: Any) -> Any:
        """A CSR matrix of floats, with the columns of `get_feature_names_out`; or what `set_output` chose."""
        check_is_fitted(self)
        matrix = _matrices.transform(self.estimator_, self._read(X), self._columns.features, self.n_jobs)
        return self._output(self._columns.arranged(matrix))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Each column's term, pair, feature or `feature=value`. One that is empty is called as in `#17`."""
        check_is_fitted(self)
        inputs = self._layout.input_names(input_features, self.estimator_._traits)
        return np.array(self._columns.names(self.estimator_, inputs), object)

    @available_if(_is_selector)  # type: ignore[untyped-decorator]
    def get_support(self, indices: bool = False) -> Any:
        """Which columns of the fit's `X` are selected: a mask, or with `indices` their positions."""
        check_is_fitted(self)
        inputs, selected = self._layout.names or range(self._layout.width or 0), self._columns.features
        names = set(map(feature_of, selected))
        if not inputs or not names.issubset(inputs):
            raise ValueError(
                "get_support marks the columns of a matrix or data frame, but the features of this fit are "
                "not columns of X; get_feature_names_out lists those that are selected"
            )
        mask = np.array([name in names for name in inputs])
        return np.flatnonzero(mask) if indices else mask

    def _start(
        self, X: Any, y: Any, sample_weight: Any = None, t: Any = None
    ) -> tuple[Estimator, Any, dict[str, Any]]:
        """An estimator that has learned nothing, and what it is to learn."""
        estimator = checked(self.estimator).clone()
        return estimator, _inputs.read(X, estimator._traits), _lessons.read(estimator, y, sample_weight, t)

    def _adopt(
        self, estimator: Estimator, layout: Layout, features: Sequence[Hashable] | None = None
    ) -> None:
        features = _output_columns.chosen(estimator) if features is None else features
        self.estimator_, self._layout = estimator, layout
        self._columns, self._watch = OutputColumns.in_order(features), Watch()
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if layout.width is not None:
            self.n_features_in_ = layout.width
        if layout.has_string_names:
            self.feature_names_in_ = np.array(layout.names, object)

    def _read(self, X: Any) -> Any:
        return self._layout.read(X, self.estimator_._traits, self._columns.features)

    def _output(self, matrix: Any) -> Any:
        """The matrix as it is, or dense if scikit-learn is about to make a data frame of it."""
        if not self._columns.features:
            _output_columns.require_two_labels(self.estimator_)
        self._watch.see(self._columns)
        if (container := _get_output_config("transform", self)["dense"]) == "default":
            return matrix
        n_rows, n_columns = matrix.shape
        if n_rows * n_columns - matrix.nnz > MAX_ZEROS:
            raise ValueError(
                f"a {container} frame of {n_rows:,} rows and {n_columns:,} columns would hold over "
                f"{MAX_ZEROS:,} zeros; keep fewer columns, or stay sparse by set_output(transform='default')"
            )
        return matrix.toarray()

    def __sklearn_is_fitted__(self) -> bool:
        return "estimator_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags, traits = super().__sklearn_tags__(), checked(self.estimator)._traits
        inputs = tags.input_tags
        inputs.dict = inputs.string = True
        inputs.two_d_array = inputs.sparse = _inputs.takes_matrices(traits)
        inputs.positive_only, inputs.allow_nan = traits.takes == "text", traits.takes == "rows"
        tags.target_tags.required = traits.needs_label
        if traits.target == "categories":
            tags.target_tags.multi_output, tags.target_tags.single_output = True, False
        return tags

    def __getstate__(self) -> dict[str, Any]:
        own, fit = ("_columns", "_layout", "_watch"), None
        attributes = {name: value for name, value in super().__getstate__().items() if name not in own}
        if self.__sklearn_is_fitted__():
            columns, last = self._columns.saved(), self._watch.last
            fit = {"columns": columns, "layout": tuple(self._layout), "warned": self._watch.warned}
            fit["last"] = columns if last is self._columns else last and last.saved()
        return {"version": _file_format.VERSION, "state": {"attributes": attributes, "fit": fit}}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        # A pickle that names no version is older than the first that does.
        given = {"version": 1, "kind": "SklearnTransformer", "settings": {}, "state": pickled} | pickled
        with saving.opened("the pickle", given) as content:
            super().__setstate__(content["state"]["attributes"])
            if (fit := content["state"]["fit"]) is not None:
                last = fit["last"] and OutputColumns.restored(fit["last"], self.estimator_)
                self._columns = OutputColumns.restored(fit["columns"], self.estimator_)
                self._layout, self._watch = Layout(*fit["layout"]), Watch(last, fit["warned"])
