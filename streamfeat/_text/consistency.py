"""Whether a text estimator's saved state could have come from learning. It runs before any kernel sees it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._base import forgetting
from .._base.state_checks import State, checked_array, require

_NO_LABEL = 2**32 - 1
_ROUNDING = 1 + 1e-6
_N_SUMS = 4  # for each label, as in the corpus kernel


def check(state: State, settings: dict[str, Any], labelled: bool = False) -> None:
    """Raise `ValueError`, naming the first thing that is wrong."""
    clock = forgetting.clock(settings["window"], settings["half_life"])
    window, half_life = clock.window, clock.half_life
    now, landmark, start = state["now"], state["landmark"], clock.now
    require(type(state["n_late"]) is int and 0 <= state["n_late"] < 2**63, "n_late is not a count")
    require(type(now) is type(landmark) is float, "a time is not a number")
    require(start <= landmark <= now < (1e18 if clock.read else 2**53), "the times are out of range")
    if half_life:
        require(now == landmark or now - landmark <= 8 * half_life, "the landmark is too old")
    else:
        require(landmark == start and bool(window or now == 0), "the clock does not fit the settings")
    for name in ("terms", "labels"):
        keys = state[name]["keys"]
        require(isinstance(keys, list) and len(set(keys)) == len(keys), f"the {name} are not distinct")
    require(labelled or not state["labels"]["keys"], "there are labels where none belong")
    if settings.get("k") == "auto":
        keys, staleness = state["chosen"]["keys"], state["chosen"]["staleness"]
        require(isinstance(keys, list) and len(set(keys)) == len(keys), "the chosen terms are not distinct")
        require(type(staleness) is float and 0 <= staleness < 1, "the age of the chosen terms is wrong")
    if window:
        _check_documents(state, now - window, labelled, settings.get("multilabel", False))
    else:
        _check_counts(state, settings, labelled)


def _check_documents(state: State, cutoff: float, labelled: bool, multilabel: bool) -> None:
    part = state["documents"]
    n = len(checked_array(part, "time", np.float64, None, math.nextafter(cutoff, math.inf), state["now"]))
    checked_array(part, "weight", np.float64, n, 1e-100, 1e100)
    labels = (0, len(state["labels"]["keys"]) - 1) if labelled else (_NO_LABEL, _NO_LABEL)
    checked_array(part, "label", np.uint32, _total(part, "n_labels", n) if multilabel else n, *labels)
    n_tokens = _total(part, "size", n)
    checked_array(part, "term", np.uint32, n_tokens, 0, len(state["terms"]["keys"]) - 1)
    checked_array(part, "count", np.float64, n_tokens, 1e-100, 1e110)


def _total(part: State, name: str, n: int) -> int:
    return int(checked_array(part, name, np.uint32, n, 0, math.inf).sum(dtype=np.uint64))


def _check_counts(state: State, settings: dict[str, Any], labelled: bool) -> None:
    n, mass, terms, labels, pairs = (state[name] for name in ("n", "mass", "terms", "labels", "pairs"))
    require(type(n) is type(mass) is float and 0 <= n <= 1e150 and 0 <= mass <= 1e150, "a total is wrong")
    require(settings.get("span") or mass == n, "the totals disagree")
    n_terms, n_labels, n_pairs = len(terms["keys"]), len(labels["keys"]), len(pairs["left"])
    require(n > 1e-102 or n == mass == n_terms + n_labels + n_pairs == 0, "there are counts without a total")
    hashed, most = "n_features" in settings, mass * _ROUNDING
    rows = checked_array(terms, "count", np.float64, n_terms, 0, 1e260 if hashed else most)
    totals = checked_array(labels, "count", np.float64, n_labels, 1e-102, most)
    lengths = "k1" in settings  # BM25's only pair holds the documents' total length
    counts = checked_array(
        pairs, "count", np.float64, n_pairs, 0 if hashed or lengths else 1e-102, 1e260 if lengths else most
    )
    cap = settings.get("max_terms") or settings.get("max_pairs")
    for part, size, limit in (
        (terms, n_terms, cap and cap * (1 + ("span" in settings))),
        (pairs, n_pairs, settings.get("max_pairs")),
    ):
        if "second" in part:
            checked_array(part, "second", np.float64, size, 0, most if "span" in settings else 1e260)
        if limit:
            require(size <= limit, "there are more entries than the cap")
            require(type(part["error"]) is float and 0 <= part["error"] <= 1e160, "the error bound is wrong")
            checked_array(part, "missed", np.float64, size, 0, part["error"] * _ROUNDING)

    n_lefts = settings["n_features"] if hashed else 1 if lengths else n_terms
    n_rights = 1 if hashed or lengths else n_terms if "span" in settings else n_labels
    left = checked_array(pairs, "left", np.uint32, n_pairs, 0, n_lefts - 1)
    right = checked_array(pairs, "right", np.uint32, n_pairs, 0, n_rights - 1)
    unordered = "span" in settings and "second" not in terms
    low, high = (np.minimum(left, right), np.maximum(left, right)) if unordered else (left, right)
    keys = np.sort(low.astype(np.uint64) << np.uint64(32) | high)
    require(np.all(keys[1:] != keys[:-1]), "the pairs are not distinct")
    if hashed:
        require(n_terms == n_pairs, "the buckets and their names differ in number")
        return
    if lengths:
        require(np.all(rows >= 1e-102), "a term's counts are wrong")
        return
    columns = totals if labelled else terms.get("second", rows)
    require(np.all(counts <= np.minimum(rows[left], columns[right]) * _ROUNDING), "a pair outweighs a margin")
    if "span" not in settings or settings["span"] is None:
        require(np.all(rows >= 1e-102) and np.all(left != right) | labelled, "a term's counts are wrong")
    if labelled and not settings.get("multilabel"):
        # What decay has dropped leaves the sums short; nothing makes them too large.
        require(totals.sum() <= most, "the labels outweigh the total")
        require(np.all(np.bincount(left, counts, n_terms) <= rows * _ROUNDING), "cells outweigh their term")
    if labelled:
        checked_array(state, "label_sums", np.float64, _N_SUMS * (n_labels + 1), 0, 1e260)
