"""Exact, live TF-IDF, PMI and mutual-information rankings for streams.

The names in `__all__`, `streamfeat.compat` and `streamfeat.engines` are the public interface.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from ._migrations import old_names

if TYPE_CHECKING:
    from ._text.transformer import SparseBatch
    from .alerts import Alert, Alerts
    from .bm25 import BM25
    from .contrast import Contrast
    from .cooccurrence import Cooccurrence
    from .feature_selector import FeatureSelector
    from .frozen import FrozenColumns, FrozenTerms
    from .hashing import HashingTFIDF
    from .mutual_info import KNNMutualInfo, MutualInfo
    from .per_key import PerKey
    from .ranking import Ranking
    from .storage import StateError, load
    from .term_classifier import TermClassifier
    from .term_selector import TermSelector
    from .text import tokenize
    from .tfidf import TFIDF
    from .trending import Trending

    __version__: str

__all__ = [
    "BM25",
    "TFIDF",
    "Alert",
    "Alerts",
    "Contrast",
    "Cooccurrence",
    "FeatureSelector",
    "FrozenColumns",
    "FrozenTerms",
    "HashingTFIDF",
    "KNNMutualInfo",
    "MutualInfo",
    "PerKey",
    "Ranking",
    "SparseBatch",
    "StateError",
    "TermClassifier",
    "TermSelector",
    "Trending",
    "load",
    "tokenize",
]

# Names load on first use: river.stats alone takes longer to import than `--help` may take to answer.
_HOMES = {
    "TFIDF": "tfidf",
    "Alert": "alerts",
    "Alerts": "alerts",
    "BM25": "bm25",
    "Contrast": "contrast",
    "Cooccurrence": "cooccurrence",
    "FeatureSelector": "feature_selector",
    "FrozenColumns": "frozen",
    "FrozenTerms": "frozen",
    "HashingTFIDF": "hashing",
    "KNNMutualInfo": "mutual_info",
    "MutualInfo": "mutual_info",
    "PerKey": "per_key",
    "Ranking": "ranking",
    "SparseBatch": "_text.transformer",
    "StateError": "storage",
    "TermClassifier": "term_classifier",
    "TermSelector": "term_selector",
    "Trending": "trending",
    "load": "storage",
    "tokenize": "text",
}

old_names.install()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("compat", "engines"):
            return importlib.import_module(f".{name}", __name__)
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version(__name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'streamfeat' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
