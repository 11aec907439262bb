"""The analyzer "fields": a record as terms such as `region=eu` and `ms=200..500`."""

from cpython.unicode cimport PyUnicode_GetLength
from libc.math cimport fabs, floor, isinf

from streamfeat._kernels.base cimport is_missing
from streamfeat._kernels.counts cimport Document

from bisect import bisect_right
from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from numbers import Real

import numpy as np

cdef enum:
    MAX_DEPTH = 100  # of records and lists within one another
    CODES = 1000  # a whole number under this size may well be a code, such as a status, so it is a term too


def field_terms(record):
    """The terms of a record, in order."""
    return names(from_record(record))


cdef Document from_record(record):
    if not isinstance(record, Mapping):
        raise TypeError(f"for analyzer='fields', a document is a dict of fields, got {type(record).__name__}")
    cdef Document document = Document.__new__(Document)
    for name, value in list(record.items()):
        add_field(document, str(name), value, 1)
    return document


cdef int add_field(Document document, str name, value, int depth) except -1:
    if depth > MAX_DEPTH:
        raise ValueError(f"the record is nested more than {<int>MAX_DEPTH} deep")
    if isinstance(value, str):
        add_term(document, name, value)
    elif isinstance(value, (bool, np.bool_)):
        add_term(document, name, "true" if value else "false")
    elif is_missing(value):
        pass
    elif isinstance(value, (int, float, Real, Decimal)):
        add_number(document, name, value)
    elif isinstance(value, Mapping):
        check_length(len(name) * len(value))
        for inner, leaf in list(value.items()):
            add_field(document, f"{name}.{inner}", leaf, depth + 1)
    elif isinstance(value, (list, tuple, np.ndarray)):
        for item in value:
            add_field(document, name, item, depth + 1)
    else:
        add_term(document, name, str(value))
    return 0


cdef int add_term(Document document, str name, value) except -1:
    check_length(document.used + len(name) + PyUnicode_GetLength(value))
    return document.add(f"{name}=" + value, 1)


cdef int add_number(Document document, str name, value) except -1:
    cdef double number
    try:
        number = value
    except OverflowError:
        number = float("inf") if value > 0 else float("-inf")
    if isinf(number):
        return add_term(document, name, str(number))
    if fabs(number) < CODES and number == floor(number):
        add_term(document, name, str(<int>number))
    if number:
        add_term(document, name, range_name(bisect_right(range_edges(), number)))
    return 0


@cache
def range_edges():
    """0, and 1, 2 and 5 times each power of ten that a double can hold, with either sign, in order."""
    edges = set()
    for power in range(-324, 310):
        for step in (-5, -2, -1, 1, 2, 5):
            edges.add(float(f"{step}e{power}") + 0.0)
    return sorted(edges)


@cache
def range_name(above):
    """Of the range that ends at this edge."""
    return f"{range_edges()[above - 1]:.15g}..{range_edges()[above]:.15g}"
