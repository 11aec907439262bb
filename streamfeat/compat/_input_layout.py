"""How the input of a fit was laid out, and how later input is matched to that."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from .._base.traits import Traits
from . import _inputs
from ._encoding import feature_of
from ._inputs import Matrix


class Layout(NamedTuple):
    """Documents and dicts have neither a width nor names, a matrix has a width, and a frame has both."""

    width: int | None = None
    names: tuple[Hashable, ...] | None = None

    @classmethod
    def of(cls, X: Any, data: Any) -> Layout:
        """That of `X`, which was read as `data`."""
        if isinstance(data, Matrix):
            return cls(data.cells.shape[1])
        frame = _inputs.frame_of(X)
        return cls() if frame is None else cls(frame.shape[1], tuple(frame.columns))

    @property
    def has_string_names(self) -> bool:
        """scikit-learn takes no others for the names of features."""
        return self.names is not None and all(isinstance(name, str) for name in self.names)

    def read(self, X: Any, traits: Traits, columns: Sequence[Hashable]) -> Any:
        """`X` as `_inputs.read` gives it, with its features called as they were in the fit.

        Names never equal positions, so left as they are, the two would quietly give a matrix of zeros.

        """
        data = _inputs.read(X, traits)
        if isinstance(data, Matrix):
            return self._named(data, traits, columns)
        if self.width is None or self.names is not None:
            return data
        if (frame := _inputs.frame_of(data)) is None:
            raise ValueError(
                f"X has named features, but this transformer was fitted on {self.width} unnamed columns"
            )
        self._check_width(frame.shape[1])
        if Layout.of(X, data).has_string_names:
            _warn("X has feature names", "without")
        return self._named(_inputs.matrix(frame.to_numpy(), traits), traits, columns)

    def _named(self, data: Matrix, traits: Traits, columns: Sequence[Hashable]) -> Matrix:
        width = data.cells.shape[1]
        if self.width is not None:
            self._check_width(width)
        if self.names is not None:
            if self.has_string_names:
                _warn("X does not have valid feature names", "with")
            return data._replace(features=self.names)
        if self.width is not None and traits.fixed is None:
            return data
        if traits.buckets or not all(isinstance(feature_of(column), numbers.Integral) for column in columns):
            raise ValueError(
                f"X has {width} unnamed columns, but this transformer was fitted on named features"
            )
        return data

    def input_names(self, given: Any, traits: Traits) -> dict[Hashable, Any]:
        """What to call the features of a matrix, by the `input_features` of `get_feature_names_out`."""
        if self.width is None:
            return {}
        if given is not None and self.has_string_names and tuple(given) != self.names:
            raise ValueError(f"input_features is not equal to feature_names_in_: got {list(given)!r:.200}")
        if self.names is not None:
            return {}
        names = _inputs.unnamed(self.width) if given is None else list(given)
        if len(names) != self.width:
            raise ValueError(
                "input_features should have length equal to the number of features, "
                f"but has {len(names)} names for {self.width} columns"
            )
        return dict(zip(_inputs.features(self.width, traits), names, strict=True))

    def _check_width(self, width: int) -> None:
        if width != self.width:
            raise ValueError(
                f"X has {width} features, but SklearnTransformer is expecting {self.width} features as input"
            )


def _warn(given: str, fitted: str) -> None:
    """In scikit-learn's words, so that a filter for its warning also catches this one."""
    message = f"{given}, but SklearnTransformer was fitted {fitted} feature names"
    warnings.warn(f"{message}; columns are matched by position", stacklevel=2)
