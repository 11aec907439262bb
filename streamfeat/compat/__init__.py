"""streamfeat's transformers as scikit-learn's."""

from __future__ import annotations

import copy
import functools

from .._base.stateful import Stateful
from .._migrations import old_names

try:
    from ._input_layout import Layout
    from ._output_columns import ColumnsChangedWarning
    from ._transformer import SklearnTransformer, checked
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "streamfeat.compat needs scikit-learn: pip install 'streamfeat[sklearn]'", name=error.name
    ) from error

__all__ = ["ColumnsChangedWarning", "to_sklearn"]
__getattr__ = functools.partial(old_names.find, __name__)


def to_sklearn(estimator: Stateful, n_jobs: int = 1) -> SklearnTransformer:
    """Wrap a transformer for scikit-learn's `Pipeline` and `GridSearchCV`.

    Parameters
    ----------
    estimator
        Any of streamfeat's transformers. It is never changed. If it is frozen or has learned anything, the
        result is already fitted, with a copy of it.
    n_jobs
        The most threads that may read text, as in `learn_many`. It changes no result.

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
    wrapped = checked(estimator)
    transformer = SklearnTransformer(wrapped, n_jobs)
    if wrapped._traits.fixed is not None or wrapped.n:
        transformer._adopt(copy.deepcopy(wrapped), Layout())
    return transformer
