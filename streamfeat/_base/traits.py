"""What an estimator declares of itself, so that no other layer has to guess."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple

from .errors import SettingError
from .forgetting import Duration


class Traits(NamedTuple):
    takes: Literal["text", "rows", "values"]  # documents, dicts of features, or two values as a statistic
    needs_label: bool = False
    target: Literal["category", "categories", "number"] = "category"  # what a label is
    needs_time: bool = False  # whether each event needs its `t`
    window: Duration | None = None  # after which nothing is left of an event
    span: float = 0.0  # its shortest span of event time, in seconds; 0 without one
    needs_order: bool = False  # whether a document must be text or tokens, not counts
    on: Hashable = None  # the field that holds the text, if the document is not the text itself
    by: Hashable = None  # the field that holds the key, if there is a model for each
    ranks: Literal["term", "pair", "column"] | None = None  # what `top_k` lists, if there is one
    measure: str = ""  # what its scores are, in words
    ranks_by_label: bool = False  # whether `top_k` takes a label
    ranks_groups: bool = False  # whether it has `groups`, and `count` and `expected` for what is recent
    alerts: bool = False  # whether it has `poll`, and neither ranks nor transforms
    buckets: int = 0  # if terms are hashed, into how many; a transform's keys are then their numbers
    fixed: tuple[Hashable, ...] | None = None  # the features that it keeps, if they never change
    merge_obstacle: SettingError | None = None  # why these settings may not merge
    merges_sometimes: bool = False  # whether the data can be such that the obstacle does not apply


MEASURE_NAMES = {"mi": "mutual information", "chi2": "chi-squared", "pmi": "PMI", "npmi": "NPMI"}
