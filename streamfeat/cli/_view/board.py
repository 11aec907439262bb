"""What the command line shows of an estimator."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Collection, Hashable, Iterator
from typing import Any

from ...ranking import Ranking
from .._commands.estimators import UNLABELLED_MAX_DF
from .._messages import Failure, counted, note

Rankings = dict[Hashable, Ranking]  # by label; a ranking over all labels is the only one, under None

_FEW_DOCUMENTS = 100
_MEASURES = {"mi": "mutual information", "chi2": "chi-squared", "pmi": "PMI", "npmi": "NPMI"}


class Board:
    """An estimator's rankings, with the default filters eased while they would hide a small input.

    The estimator keeps its settings, so a state that began small carries on like any other.

    """

    def __init__(self, estimator: Any, *, per_label: bool = False, given: Collection[str] = ()) -> None:
        self.estimator, self.per_label = estimator, per_label
        self._kind = type(estimator).__name__
        self._given = given
        self._eased = ""
        self._lock = threading.RLock()  # a save must not meet an eased filter
        if not hasattr(estimator, "top_k"):
            raise Failure(f"a {self._kind} has no ranking")
        if per_label and self._kind != "TermSelector":
            raise Failure("--per-label needs terms that are learned with --label")

    @property
    def noun(self) -> str:
        return {"Cooccurrence": "pair", "FeatureSelector": "column"}.get(self._kind, "term")

    @property
    def unit(self) -> str:
        return "row" if self._kind == "FeatureSelector" else "document"

    @property
    def measure(self) -> str:
        return "mean TF-IDF" if "TFIDF" in self._kind else _MEASURES[getattr(self.estimator, "measure", "mi")]

    def rankings(self, k: int | None) -> Rankings:
        if self.per_label:
            return {label: self.estimator.top_k(k or 10, label=label) for label in self.estimator.labels}
        return {None: self.top(k)}

    def top(self, k: int | None) -> Ranking:
        estimator = self.estimator
        with self._lock:
            self._eased = ""
            ranking: Ranking = estimator.top_k(k)
            if self._is_default("max_df", UNLABELLED_MAX_DF) and (
                estimator.n < _FEW_DOCUMENTS or not ranking
            ):
                with self._with("max_df", 1.0):
                    ranking = estimator.top_k(k)
            for least in (2, 0) if self._is_default("min_count", 5) else ():
                if not ranking:
                    with self._with("min_count", least):
                        ranking = estimator.top_k(k)
                    self._eased = "no pair has a count of 5, so rarer ones are listed; see --min-count"
        return ranking

    def save(self, path: str) -> None:
        with self._lock:
            self.estimator.save(path)

    def explain(self, rankings: Rankings) -> None:
        """Say why the latest rankings are empty or not as usual, if they are."""
        estimator = self.estimator
        if late := getattr(estimator, "n_late", 0):
            note(f"{counted(late, self.unit)} came after the window had passed, and did not count")
        if bound := getattr(estimator, "error_bound", 0):
            note(f"the cap has left counts short by up to {bound:,.6g}")
        if any(rankings.values()):
            if self._eased:
                note(self._eased)
            elif self._kind == "TFIDF" and not rankings[None][0].score:
                note("every term is in every document, so all score 0; a document is a row or a line")
        elif not estimator.n:
            note(f"there are no {self.unit}s to rank")
        elif len(getattr(estimator, "labels", "..")) < 2:
            note("there is nothing to rank until a second label has come")
        else:
            note(f"no {self.noun} is left to rank; see the options for counting and scoring")

    def _is_default(self, name: str, default: float) -> bool:
        return name not in self._given and getattr(self.estimator, name, None) == default

    @contextlib.contextmanager
    def _with(self, name: str, value: float) -> Iterator[None]:
        before = getattr(self.estimator, name)
        self.estimator.mutate({name: value})
        try:
            yield
        finally:
            self.estimator.mutate({name: before})
