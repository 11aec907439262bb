"""The option for each setting of an estimator. It goes by the setting's own name."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Mapping
from typing import Any

from .._messages import option
from .._view.options import ViewOptions
from . import option_types as types

_SWITCH = argparse.BooleanOptionalAction


def _value(metavar: Any, kind: Any, help: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "type": kind, "help": help, **more}


def _choice(*choices: str, help: str) -> dict[str, Any]:
    return {"choices": choices, "help": help}


_COUNTING = {
    "measure": _value("NAME", str, "mi, chi2 or pmi for terms; pmi, npmi or mi for pairs"),
    "min_df": _value("N", types.number, "leave out terms in fewer documents: 5, or 0.01"),
    "max_df": _value("N", types.number, "and those in more"),
    "min_count": _value("N", types.number, "leave out rarer pairs (default: 5)"),
    "min_ratio": _value("X", types.number, "how many times its usual rate a term must reach (default: 8)"),
    "min_score": _value("G", types.number, "list no trend that scores less"),
    "false_discovery_rate": _value(
        "P", types.number, "the share of -k auto that may be chance (default: 0.05)"
    ),
    "strategy": _value("NAME", types.name, "which k to list: best or per_label"),
    "recent": _value("SPAN", types.duration, "what counts as now: 1000 documents (default), or 5m, or 6h"),
    "k1": _value("X", types.number, "for bm25: how long repeats keep adding (default: 1.5)"),
    "b": _value("X", types.number, "for bm25: how much length matters, 0 to 1 (default: 0.75)"),
    "span": _value("N", types.span, "pair within N words (default: 2); or: document"),
    "symmetric": {"action": "store_true", "help": "ignore the order of the two words"},
    "breaks": {"action": _SWITCH, "help": "pair no words across punctuation or a dropped word"},
    "target": _choice("category", "number", help="what the label is (default: category)"),
    "method": _choice("auto", "bins", "neighbors", help="how numbers are scored (default: auto)"),
    "discrete": _value("COL", str, "count its numbers as categories; or: all", action="append"),
    "n_neighbors": _value("N", types.positive, "for neighbors (default: 3)"),
    "max_samples": _value("N", types.positive, "how many to hold as a sample (default: 2000)"),
    "seed": _value("N", int, "for sampling and breaking ties (default: 0)"),
}
_WORDS = {
    "ngram_range": _value(("MIN", "MAX"), types.positive, "words a term, or letters for char_wb", nargs=2),
    "analyzer": _choice(
        *("word", "char_wb", "log", "fields"),
        help="terms are words (default), a word's letters, whole addresses and paths, or a record's fields",
    ),
    "stop_words": _value("WORDS", str, "english, none, or a file of words"),
    "keep_numbers": {"action": _SWITCH, "help": "words that hold a digit (default: on)"},
    "lowercase": {"action": _SWITCH, "help": "(default: on)"},
    "strip_accents": {"action": "store_true", "help": "read café as cafe"},
    "tokenizer": _choice("jieba", help="segment Chinese into words"),
    "tokenizer_pattern": _value("REGEX", str, "what a word looks like"),
}
_FORGETTING = {
    "window": _value("SPAN", types.duration, "keep the last 5000 documents, or 15m, or 2d"),
    "half_life": _value("SPAN", types.duration, "or halve the weights in every such span"),
    "max_terms": _value("N", types.positive, "a hard cap on the terms held"),
    "max_pairs": _value("N", types.positive, "a hard cap on the pairs held"),
}

FLAGS = _COUNTING | _WORDS | _FORGETTING
# These change no count.
SCORING = (
    "measure",
    "min_df",
    "max_df",
    "min_count",
    "min_ratio",
    "min_score",
    "false_discovery_rate",
    "strategy",
)
SPANS = ("recent", "window", "half_life")


def add(command: argparse.ArgumentParser, names: Iterable[str], hints: Mapping[str, str]) -> None:
    """Give the command these options. One that is not typed is absent from the result."""
    for title, flags in (("counting and scoring", _COUNTING), ("words", _WORDS), ("forgetting", _FORGETTING)):
        group = command.add_argument_group(title, argument_default=argparse.SUPPRESS)
        for name in filter(flags.__contains__, names):
            action = group.add_argument(option(name), **flags[name])
            action.help = hints.get(name, action.help)


def given(options: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(options).items() if name in FLAGS}


def view(options: argparse.Namespace) -> ViewOptions:
    chosen = {name: value for name, value in vars(options).items() if name in ViewOptions._fields}
    return ViewOptions(**chosen, given=frozenset(given(options)))
