"""What the command line shows of an estimator."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import heapq
import math
import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from typing import Any

from ..._base.contract import Estimator
from ..._base.evidence import K
from ..._render.display import name_of
from ...ranking import Entry, Ranking
from .._messages import Failure
from .options import UNLABELLED_MAX_DF, ViewOptions

Place = tuple[Hashable, ...]  # which ranking: a value for each of `Board.headings`
Rankings = dict[Place, Ranking]

_FEW_DOCUMENTS = 100


@dataclasses.dataclass(frozen=True)
class Story:
    """A group of terms as one feature. It stays the same story while its terms only change places."""

    terms: tuple[Hashable, ...] = dataclasses.field(compare=False)
    members: frozenset[Hashable]

    def __str__(self) -> str:
        return ", ".join(map(str, self.terms))


@dataclasses.dataclass(frozen=True)
class Condition:
    """What sets the rows of a label apart, such as `ms >= 250`, as a feature."""

    text: str
    column: Hashable
    share: float = dataclasses.field(compare=False)  # of the label's rows meet it
    rest: float = dataclasses.field(compare=False)  # and of the others

    def __str__(self) -> str:
        return self.text


def inner(estimator: Estimator) -> Estimator:
    """The estimator whose settings count: under `PerKey`, the one that each key has a clone of."""
    return estimator.estimator if estimator._nested else estimator


def heading(place: Place) -> str:
    return ": ".join(map(name_of, place))


def strongest_first(rankings: Rankings) -> Rankings:
    """Those that are not empty, by their best score."""
    return dict(sorted((item for item in rankings.items() if item[1]), key=lambda item: -item[1][0].score))


class Board:
    """An estimator's rankings, with the default filters eased while they would hide a small input.

    The estimator keeps its settings, so a state that began small carries on like any other. Views and saves
    run beside the learning, so whoever touches the estimator holds `lock`, and never while writing a line.

    """

    def __init__(self, estimator: Estimator, view: ViewOptions | None = None) -> None:
        self.estimator = estimator
        self.view = view = view or ViewOptions()
        self.traits = traits = estimator._traits
        explains = view.per_label and traits.takes == "rows" and traits.target == "category"
        if view.per_label and not (traits.ranks_by_label or explains):
            raise Failure("--per-label needs a --label that is a category")
        if view.k == "auto" and not traits.needs_label:
            raise Failure("-k auto keeps what tells about a label, so it needs a --label")
        if view.groups and not traits.ranks_groups:
            raise Failure("--groups needs a state that trends has learned")
        if traits.alerts and (view.k or view.plot or view.changes or view.format == "csv"):
            raise Failure("alerts are no ranking, so they take no -k, --plot, --changes or --format csv")
        self.lock = threading.RLock()
        self.time = estimator._now()  # the stream's own, in epoch seconds; −inf if it has none
        self.headings = ("key",) * (traits.by is not None) + ("label",) * view.per_label
        self.sections = f"{self.headings[0]}s" if len(self.headings) == 1 else "rankings"
        self.details = ("share", "rest") if explains else ()  # what each feature has beside its score
        self.noun = "story" if view.groups else "condition" if explains else str(traits.ranks)
        self.unit = "row" if traits.takes == "rows" else "document"
        self.settings = inner(estimator)._settings()
        self.hides_common = "max_df" not in view.given and self.settings.get("max_df") == UNLABELLED_MAX_DF
        self._hides_rare = "min_count" not in view.given and self.settings.get("min_count") == 5
        self.lists_rare = False  # whether the latest rankings had to

    @property
    def title(self) -> str:
        things = "Trends" if self.traits.ranks_groups else f"{self.traits.ranks}s".capitalize()
        return f"{things} by {self.traits.measure}"

    def advance(self, seconds: float) -> None:
        with self.lock:
            self.time = max(self.time, seconds)
            if self.traits.needs_time:
                self.estimator.advance(seconds)

    def models(self, most: int | None = None) -> dict[Place, Estimator]:
        """The estimator, or each key's, by name. If there are more than `most`, the heaviest."""
        if self.traits.alerts:
            return {}
        if self.traits.by is None:
            return {(): self.estimator}
        models = {key: self.estimator[key] for key in list(self.estimator.keys())}
        keys = models if most is None else heapq.nlargest(most, models, key=lambda key: models[key].n)
        return {(key,): models[key] for key in sorted(keys, key=str)}

    def rankings(self, k: K | None, most: int | None = None) -> Rankings:
        """A ranking for each key and label, or for `most` of them."""
        with self.lock:
            self.lists_rare = False
            models = self.models(most)
            if not self.view.per_label:
                return {place: self.top(k, model) for place, model in models.items()}
            places = [(place, label) for place, model in models.items() for label in model.labels]
            return {
                (*place, label): self._of_label(models[place], label, k or 10)
                for place, label in places[:most]
            }

    def _of_label(self, model: Estimator, label: Hashable, k: K) -> Ranking:
        if not self.details:
            return model.top_k(k, label)
        found = model.explain(label, sys.maxsize if k == "auto" else k)
        ranking = Ranking(Entry(Condition(c.condition, c.column, c.share, c.rest), c.score) for c in found)
        return Ranking(filter(self._chance_test(model), ranking)) if k == "auto" else ranking

    def _chance_test(self, model: Estimator) -> Callable[[Entry], bool]:
        """Tells whether an entry of one of the model's rankings is beyond chance."""
        rate, kept = self.settings["false_discovery_rate"], functools.cache(lambda: dict(model.top_k("auto")))
        if self.traits.takes == "text":
            sure = math.log(max(model.n_terms, 1) / rate)  # so much is always kept, which spares a pass
            return lambda entry: model.evidence(entry.feature) >= sure or entry.feature in kept()
        if not self.details:
            return lambda entry: entry.feature in kept()
        # A column may tell much about one label and nothing about this one. Its condition is the best of
        # some n, and each has a chance of about exp(-n * score) to score so high by luck.
        n = max(model.n, 1)
        least = math.log(n / rate) / n
        return lambda entry: entry.feature.column in kept() and entry.score >= least

    def top(self, k: K | None, model: Estimator | None = None) -> Ranking:
        """The ranking over all labels, of one key's `model` if there are keys."""
        model = self.estimator if model is None else model
        with self.lock:
            if self.view.groups:
                assert k != "auto"
                return Ranking(Entry(Story(terms, frozenset(terms)), g) for terms, g in model.groups(k))
            ranking = model.top_k(k)
            if self.hides_common and not self.is_filtered(model):
                with changed(model, max_df=1.0):
                    ranking = model.top_k(k)
            for least in (2, 0) if self._hides_rare else ():
                if not ranking:
                    with changed(model, min_count=least):
                        ranking = model.top_k(k)
                    self.lists_rare |= bool(ranking)
        return ranking

    def by_chance(self, rankings: Rankings) -> list[Hashable]:
        """The listed features that `-k auto` would leave out."""
        if not self.traits.needs_label or self.view.k == "auto":
            return []
        keyed = self.traits.by is not None
        with self.lock:
            tests = {place: self._chance_test(model) for place, model in self.models().items()}
            return [entry.feature for p in rankings for entry in rankings[p] if not tests[p[:keyed]](entry)]

    def is_filtered(self, model: Estimator) -> bool:
        """Whether the default `max_df` is in force: there are enough documents, and it leaves a term."""
        return self.hides_common and model.n >= _FEW_DOCUMENTS and bool(model.top_k(1))

    def counts(self, place: Place, feature: Any) -> tuple[float, float]:
        """How many recent documents hold a trend, or a story's leader, and how many were to be expected."""
        model = self.estimator[place[0]] if place else self.estimator
        term = feature.terms[0] if self.view.groups else feature
        return model.count(term)[0], model.expected(term)


@contextlib.contextmanager
def changed(model: Estimator, **settings: float) -> Iterator[None]:
    """The model with other settings, for a while."""
    before = {name: getattr(model, name) for name in settings}
    model.mutate(settings)
    try:
        yield
    finally:
        model.mutate(before)
