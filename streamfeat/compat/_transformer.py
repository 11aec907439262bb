"""The scikit-learn transformer around an estimator."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted

from .._base.stateful import Stateful
from . import _columns, _inputs, _lessons, _matrices, _settings
from ._layout import Layout

MAX_ZEROS = 2**28  # that a data frame may be filled with: 2 GiB of them


def checked(estimator: Any) -> Any:
    if not isinstance(estimator, Stateful) or estimator._traits.takes == "values":
        raise TypeError(
            "to_sklearn takes one of streamfeat's transformers of text or rows, such as TFIDF() or "
            f"FeatureSelector(), got {estimator!r:.60}"
        )
    return estimator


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
    estimator_: Any

    def __init__(self, estimator: Any, n_jobs: int = 1) -> None:
        self.estimator = estimator
        self.n_jobs = n_jobs

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        nested = _settings.flattened(self.estimator) if deep and isinstance(self.estimator, Stateful) else {}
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
        """Learn some more. This may change the columns, unless they are hashed or frozen."""
        if not self.__sklearn_is_fitted__():
            estimator, data, lesson = self._start(X, y, sample_weight, t)
            _matrices.learn(estimator, data, lesson, self.n_jobs)
            self._adopt(estimator, Layout.of(X, data))
            return self
        data, lesson = self._read(X), _lessons.read(self.estimator_, y, sample_weight, t)
        try:
            _matrices.learn(self.estimator_, data, lesson, self.n_jobs)
        finally:  # the rows before a bad one stay learned
            self._columns = _columns.chosen(self.estimator_)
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
        return self._output(_matrices.transform(self.estimator_, self._read(X), self._columns, self.n_jobs))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Each column's term, pair, feature or `feature=value`. A bucket has its `term`, or `#number`."""
        check_is_fitted(self)
        inputs = self._layout.input_names(input_features, self.estimator_._traits)
        return np.array(_columns.names(self.estimator_, self._columns, inputs), object)

    def _start(
        self, X: Any, y: Any, sample_weight: Any = None, t: Any = None
    ) -> tuple[Any, Any, dict[str, Any]]:
        """An estimator that has learned nothing, and what it is to learn."""
        estimator = checked(self.estimator).clone()
        return estimator, _inputs.read(X, estimator._traits), _lessons.read(estimator, y, sample_weight, t)

    def _adopt(self, estimator: Any, layout: Layout, columns: Sequence[Hashable] | None = None) -> None:
        self._columns = _columns.chosen(estimator) if columns is None else columns
        self.estimator_, self._layout, self._watch = estimator, layout, _columns.Watch()
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if layout.width is not None:
            self.n_features_in_ = layout.width
        if layout.has_string_names:
            self.feature_names_in_ = np.array(layout.names, object)

    def _read(self, X: Any) -> Any:
        return self._layout.read(X, self.estimator_._traits, self._columns)

    def _output(self, matrix: Any) -> Any:
        """The matrix as it is, or dense if scikit-learn is about to make a data frame of it."""
        _columns.require_two_labels(self.estimator_, self._columns)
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

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The first release had no n_jobs, held a map from key to column, and kept only a matrix's width.
        positions = state.pop("_positions", None)
        super().__setstate__({"n_jobs": 1} | state)
        if positions is not None:
            columns = _columns.of_keys(self.estimator_._traits, positions)
            self._adopt(self.estimator_, Layout(state.get("n_features_in_")), columns)
