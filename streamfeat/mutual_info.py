"""The mutual information of two variables, as river statistics."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Self

from river.stats.base import Bivariate

from ._base import checks
from ._base.errors import SettingError
from ._base.exact_weights import pack_weights, unpack_weights
from ._base.packing import pack_column, unpack_column
from ._base.state_checks import require
from ._base.stateful import State, Stateful
from ._base.traits import Traits
from ._kernels.base import amount, is_missing
from ._kernels.stats import Joint, SampleStream
from ._tabular import samples
from ._tabular.samples import hashable

__all__ = ["KNNMutualInfo", "MutualInfo"]


class MutualInfo(Stateful, Bivariate[float]):
    """The mutual information of two categorical variables, in nats: scikit-learn's `mutual_info_score`.

    Every call is O(1), and memory follows the distinct pairs held. Weights add up without rounding, so
    `revert` leaves no trace however long the stream. A pair with `None` or NaN on either side is skipped.

    Examples
    --------
    >>> import streamfeat
    >>> from river import utils
    >>> pairs = [("rain", "bus"), ("rain", "bus"), ("sun", "bike"), ("sun", "bus"), ("rain", "bus")]
    >>> overall = streamfeat.MutualInfo()
    >>> recent = utils.Rolling(streamfeat.MutualInfo, window_size=2)
    >>> for weather, transport in pairs:
    ...     overall.update(weather, transport)
    ...     recent.update(weather, transport)
    >>> overall.get(), recent.get()
    (0.223, 0.0)
    >>> overall.pmi("sun", "bike")
    0.916

    """

    def __init__(self) -> None:
        self._joint = Joint()

    @property
    def _traits(self) -> Traits:
        return Traits(takes="values")

    @property
    def n(self) -> float:
        """The total weight of the pairs held."""
        return self._joint.weight

    def update(self, x: Hashable, y: Hashable, w: float = 1.0) -> None:
        """Count the pair with the weight `w`."""
        if weight := _weight(x, y, w):
            self._joint.update(x, y, weight)

    def revert(self, x: Hashable, y: Hashable, w: float = 1.0) -> None:
        """Take back an `update`. Raises `ValueError` if the pair does not have that much weight."""
        if weight := _weight(x, y, w):
            self._joint.revert(x, y, weight)

    def get(self) -> float:
        """The mutual information now; 0 before any pair."""
        return self._joint.mutual_info()

    def pmi(self, x: Hashable, y: Hashable) -> float:
        """ln(p(x, y) / (p(x) × p(y))), or −inf if the two were never together."""
        return self._joint.pmi(x, y)

    def _merge(self, other: Self) -> None:
        self._joint.add(*other._joint.export())

    def _snapshot(self) -> State:
        xs, ys, weights = self._joint.export()
        return {"values": pack_column(xs), "labels": pack_column(ys), "weights": pack_weights(weights)}

    def _restore(self, state: State) -> None:
        xs = unpack_column(state["values"], None)
        ys = unpack_column(state["labels"], len(xs))
        require(len(set(zip(xs, ys, strict=True))) == len(xs), "the cells are not distinct")
        self._joint.add(xs, ys, unpack_weights(state["weights"], len(xs)))


def _weight(x: Any, y: Any, w: Any) -> float:
    """The pair's checked weight, which is 0 if it is to be skipped."""
    hashable("x", x)
    hashable("y", y)
    return 0 if is_missing(x) or is_missing(y) else amount("w", w)


class KNNMutualInfo(Stateful, Bivariate[float]):
    """The mutual information of a number and a label, in nats, estimated from nearest neighbours.

    On data without ties it equals scikit-learn's `mutual_info_classif` over the samples held. A new sample
    changes only the few neighbourhoods that it falls in, so `get` is cheap after every `update`.

    Parameters
    ----------
    n_neighbors
        How many neighbours of its own label a sample looks at: more give less variance and more bias.
    max_samples
        Without a window, the size of the uniform sample of the stream that is held.
    window
        If set, the last `window` samples are held instead.
    seed
        Decides the sample, and how ties are broken.

    Examples
    --------
    >>> import streamfeat
    >>> info = streamfeat.KNNMutualInfo(window=100)
    >>> for x in range(100):
    ...     info.update(x, "low" if x < 50 else "high")
    >>> info.get()
    0.683
    >>> for x in range(100):
    ...     info.update(x, "low" if x % 2 else "high")
    >>> info.get()
    0.0

    References
    ----------
    Ross (2014). Mutual information between discrete and continuous data sets. PLoS ONE 9(2).

    """

    def __init__(
        self, n_neighbors: int = 3, *, max_samples: int = 2000, window: int | None = None, seed: int = 0
    ) -> None:
        self.n_neighbors, self.max_samples, self.seed = samples.check_options(n_neighbors, max_samples, seed)
        self.window = None if window is None else checks.integer("window", window, 1)
        self._samples = SampleStream(
            n_neighbors=self.n_neighbors, max_samples=self.max_samples, window=self.window, seed=self.seed
        )

    @property
    def _traits(self) -> Traits:
        obstacle = SettingError("cannot merge neighbour estimates: their samples do not add up")
        return Traits(takes="values", merge_obstacle=obstacle)

    @property
    def n(self) -> int:
        """How many samples are held."""
        return self._samples.size

    def update(self, x: float | None, y: Hashable, w: float = 1.0) -> None:
        """Take a sample, unless `w` is 0 or either side is `None` or NaN. All positive weights are alike."""
        if is_missing(x) or is_missing(y):
            return
        value, label = samples.finite("x", x), hashable("y", y)
        if amount("w", w):
            self._samples.add(value, label)

    def get(self) -> float:
        """The estimate, within [0, H(label)]. It is 0 for a constant, or if no label has come twice."""
        return self._samples.estimate()

    def _snapshot(self) -> State:
        return samples.pack(*self._samples.export())

    def _restore(self, state: State) -> None:
        self._samples.restore(*samples.unpack(state))
