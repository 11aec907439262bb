"""What standard error says about a ranking: why it is empty, what it leaves out, or what would do better."""

from __future__ import annotations

import math
import time
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from .._messages import counted, listed, note, quoted, spelled
from .board import Board, Place, Rankings, changed
from .options import UNLABELLED_MAX_DF

_NAMED = 8
_LOOK_EVERY = 10.0  # seconds; a look passes over the whole vocabulary
_TIE = 3  # pairs


def of_counts(board: Board) -> None:
    """Say what the counts lack."""
    estimator = board.estimator
    if late := estimator.n_late:
        fate = "count as earlier ones" if board.traits.alerts else "did not count"
        note(f"{counted(late, board.unit)} came after the window had passed, and {fate}")
    if board.traits.by is not None and not board.traits.alerts and (dropped := estimator.n_dropped):
        times = counted(dropped, "time")
        note(f"dropped a key's counts {times} to stay within --max-keys {estimator.max_keys}")
    models = board.models().values() if board.traits.takes == "text" else ()
    if bound := max((model.error_bound for model in models), default=0):
        note(f"the cap has left counts short by up to {bound:,.6g}")


def of_twins(board: Board) -> None:
    """A run reads the 1 of JSON and the "1" of a table as one value, but states learned apart hold both."""
    models = board.models()
    has_labels = board.traits.needs_label and board.traits.target != "number"
    labels = [label for model in models.values() for label in model.labels] if has_labels else []
    for noun, values in (("keys", [key for place in models for key in place]), ("labels", labels)):
        first: dict[str, Hashable] = {}
        for value in values:
            if (twin := first.setdefault(str(value), value)) != value:
                note(
                    f"the {noun} {listed([twin, value])} came from different formats and are counted apart; "
                    "learn both inputs into one --state to join them"
                )
                break


def of_rankings(board: Board, rankings: Rankings) -> None:
    """Say why the latest rankings are empty or not as usual, if they are."""
    if not any(rankings.values()):
        note(why_empty(board))
    elif board.lists_rare:
        note("no pair has a count of 5, so rarer ones are listed; see --min-count")
    elif "max_df" in board.settings and not any(ranking[0].score for ranking in rankings.values() if ranking):
        note("every term is in every document, so all score 0; a document is a row or a line")
    else:
        of_chance(board, rankings)


def of_chance(board: Board, rankings: Rankings) -> None:
    """Something ranks first even if the labels are shuffled, so say how much of a ranking may be such."""
    total, doubtful = sum(map(len, rankings.values())), board.by_chance(rankings)
    if doubtful and len(doubtful) == total:
        note(f"with {counted(board.estimator.n, board.unit)}, no {board.noun} listed does better than chance")
    elif doubtful:
        verb, names = "does" if len(doubtful) == 1 else "do", dict.fromkeys(map(str, doubtful))
        note(
            f"{len(doubtful):,} of the {total:,} {board.noun}s {verb} no better than chance: "
            f"{listed(names, 3)}; see -k auto"
        )


def why_empty(board: Board) -> str:
    traits, settings, models = board.traits, board.settings, board.models().values()
    if not board.estimator.n:
        return f"there are no {board.unit}s to rank"
    if traits.ranks_groups:
        recent = f"--recent {spelled(settings['recent'])}"
        if not any(model.n_recent for model in models):
            return f"no document is within {recent}"
        if all(math.isclose(model.n, model.n_recent) for model in models):
            return f"every document is within {recent}, so there are no earlier ones to compare with"
        least = f" with a score of {settings['min_score']:g} or more" if settings["min_score"] else ""
        return f"no term is unusually common{least}"
    has_labels = traits.needs_label and traits.target == "category"
    if has_labels and all(len(model.labels) < 2 for model in models):
        return "there is nothing to rank until a second label has come"
    if board.view.k == "auto":
        return f"with {counted(board.estimator.n, board.unit)}, no {board.noun} does better than chance"
    return f"no {board.noun} is left to rank; see the options for counting and scoring"


def of_rare_pairs(board: Board) -> None:
    """PMI is highest for words that never come apart, and a name that came a few times is such a pair."""
    if board.traits.by is None and board.settings["measure"] != "mi":
        top = board.top(_TIE)
        if len(top) == _TIE and math.isclose(top[0].score, top[-1].score) and not board.lists_rare:
            note("the top is a tie of pairs that never come apart, mostly rare names; try streamfeat phrases")


class _Common(NamedTuple):
    term: Hashable
    df: float
    share: float
    place: Place

    def __str__(self) -> str:
        where = f" of key {listed(self.place)}" if self.place else ""
        return f"{quoted(self.term)} ({self.share:.0%}{where})"


class Hidden:
    """Names the terms that the default `--max-df` leaves out, since a flood of one message is among them."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._named: set[Hashable] = set()
        self._due = time.monotonic() + _LOOK_EVERY

    def tell_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.tell()
            self._due = time.monotonic() + _LOOK_EVERY

    def tell(self) -> None:
        """Say so, unless the commonest of them was named the last time."""
        if not self._board.hides_common:
            return
        with self._board.lock:
            hidden = sorted(self._terms(), key=lambda found: (-found.df, str(found.term)))
        first = hidden[:_NAMED]
        if first and first[0].term not in self._named:
            self._named = {found.term for found in first}
            note(
                f"left out {counted(len(hidden), 'term')} in over a tenth of the documents, above all "
                f"{', '.join(map(str, first))}; --max-df 1.0 keeps them, and streamfeat trends finds what "
                "has become common"
            )

    def _terms(self) -> Iterator[_Common]:
        for place, model in self._board.models().items():
            if self._board.is_filtered(model):
                with changed(model, min_df=UNLABELLED_MAX_DF, max_df=1.0):
                    common = model.top_k(model.n_terms)
                for term, _ in common:
                    if (df := model.df(term)) > UNLABELLED_MAX_DF * model.n:
                        yield _Common(term, df, df / model.n, place)
