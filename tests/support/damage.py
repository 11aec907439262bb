"""Saved state that is wrong although its checksum is right."""

import copy
import math

import numpy as np


def altered(value):
    """Copies of a tree, each wrong in one place."""
    yield from (None, "text", -1, 10**30, math.nan, [])
    if isinstance(value, np.ndarray):
        yield from (value[1:], value[::-1], value * 0, value + 7, value.astype(float) * math.nan)
    elif isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            shorter = copy.copy(value)
            del shorter[key]
            yield shorter
            for wrong in altered(value[key]):
                twin = copy.copy(value)
                twin[key] = wrong
                yield twin
        if isinstance(value, list) and not any(isinstance(item, dict) for item in value):
            yield value[:1] * len(value)
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield from (value * 0, value * 9)
