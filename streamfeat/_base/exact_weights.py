"""Weights in saved state as integers, in a unit so fine that no weight is rounded."""

from __future__ import annotations

from collections.abc import Collection

from .._kernels.stats import BITS
from .state_checks import State, require

UNIT = 2.0**BITS


def pack_weights(weights: Collection[int]) -> State:
    """Each weight as a multiple of one power of two, so that whole counts stay small numbers."""
    shift = min([BITS, *((weight & -weight).bit_length() - 1 for weight in weights)])
    return {"exponent": shift - BITS, "multiples": [weight >> shift for weight in weights]}


def unpack_weights(state: State, size: int) -> list[int]:
    exponent, multiples = state["exponent"], state["multiples"]
    require(type(exponent) is int and -BITS <= exponent <= 0, "the weights' exponent is out of range")
    require(isinstance(multiples, list) and len(multiples) == size, "weights and keys differ in number")
    require(all(type(multiple) is int for multiple in multiples), "a weight is not a whole multiple")
    weights = [multiple << (exponent + BITS) for multiple in multiples]
    require(all(0 < weight < 1e150 * UNIT for weight in weights), "a weight is out of range")
    return weights
