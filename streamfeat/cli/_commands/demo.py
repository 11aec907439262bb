"""`demo`."""

from __future__ import annotations

import argparse
import contextlib
import sys
import time
from collections.abc import Generator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

import streamfeat

from ..._base.contract import as_estimator
from ..._render import display
from .._messages import Failure, counted
from .._run.interrupts import Interrupts
from .._view import live_view, output, pictures, tables
from .._view.board import Board, Rankings
from .._view.history import History
from .._view.options import UNLABELLED_MAX_DF, ViewOptions
from . import settings
from .docstrings import docstrings

_SECONDS = 4.0  # at full speed, the eye would see nothing move
_FRAMES = 40
_HEADINGS = (
    "Keywords, by TF-IDF",
    "Words that go together, by NPMI",
    "The terms that tell each package from the others, by mutual information",
)
_NEXT = "Try it on your own file: streamfeat terms FILE --text COLUMN --label COLUMN"


class _Demo:
    def __init__(self, total: int, k: int | None) -> None:
        self.keywords = streamfeat.TFIDF(stop_words="english", max_df=UNLABELLED_MAX_DF)
        self.pairs = streamfeat.Cooccurrence(measure="npmi", min_count=10, tokenizer_pattern=r"\b[a-z]{2,}\b")
        self.selector = streamfeat.TermSelector(stop_words="english")
        self.learned, self._total, self._k = 0, total, k
        self._movements = [live_view.Movement() for _ in range(3)]

    def learn(self, text: str, package: str) -> None:
        self.keywords.learn_one(text)
        self.pairs.learn_one(text)
        self.selector.learn_one(text, package)
        self.learned += 1

    def rankings(self, k: int) -> tuple[Rankings, Rankings, Rankings]:
        packages = Board(as_estimator(self.selector), ViewOptions(per_label=True)).rankings(self._k or 6)
        return {(): self.keywords.top_k(k)}, {(): self.pairs.top_k(k)}, packages

    def frame(self, height: int, *, live: bool = True) -> RenderableType:
        fit = min(10, max(3, height - 19))
        keywords, pairs, packages = rankings = self.rankings(fit if live else self._k or fit)
        moves = [m.since_last(r) if live else {} for m, r in zip(self._movements, rankings, strict=True)]
        headings = [Text(heading, "bold") for heading in _HEADINGS]
        sides = Table.grid(padding=(0, 2))
        sides.add_row(*headings[:2])
        sides.add_row(
            tables.ranked(keywords, "term", moves[0], bar=0), tables.ranked(pairs, "pair", moves[1], bar=0)
        )
        last = (
            live_view.progress(self.learned / self._total, "slowed down to be seen") if live else Text(_NEXT)
        )
        lines = tables.in_lines(packages, ["package"], "term", moves[2])
        return Group(Text(self.title, "dim"), sides, Text(), headings[2], lines, Text(), last)

    @property
    def title(self) -> str:
        return f"{counted(self.learned, 'docstring')} of Python's standard library, learned one at a time"

    def as_text(self) -> str:
        keywords, pairs, packages = self.rankings(self._k or 10)
        rows = [(str(name), ", ".join(term for term, _ in terms)) for (name,), terms in packages.items()]
        sections = repr(keywords[()]), repr(pairs[()]), display.aligned([("package", "terms"), *rows], "<<")
        return "\n\n".join([self.title, *map("{}\n{}".format, _HEADINGS, sections), _NEXT]) + "\n"


def run(options: argparse.Namespace) -> int:
    view = settings.view(options)
    pictures.check(view)
    documents = list(docstrings())
    if not documents:
        raise Failure("this Python has no source files for its standard library, which the demo reads")
    demo = _Demo(len(documents), options.k)
    board = Board(as_estimator(demo.selector), view)
    history = None if options.plot_ranks is None else History(board)
    with Interrupts() as interrupts, contextlib.ExitStack() as stack:
        stream = iter(documents)
        if sys.stderr.isatty() and not options.no_live:
            stream = stack.enter_context(contextlib.closing(_watched(documents, demo)))
        for text, package in interrupts.guard(stream):
            demo.learn(text, package)
            if history is not None:
                history.after(demo.learned)
    if output.is_for_eyes(view):
        tables.show(demo.frame(tables.console(sys.stdout).height, live=False))
    elif view.format in (None, "table"):
        output.send(demo.as_text())
    else:
        keywords, pairs, packages = demo.rankings(options.k or 10)
        sections: Rankings = {("keywords",): keywords[()], ("collocations",): pairs[()]}
        output.write(sections | packages, options.format, ["ranking"])
    pictures.draw(board, history)
    return interrupts.status


def _watched(documents: list[tuple[str, str]], demo: _Demo) -> Generator[tuple[str, str], None, None]:
    """The documents, with a pause to redraw after every few."""
    step, start = len(documents) // _FRAMES + 1, time.monotonic()
    with live_view.screen(demo.frame) as redraw:
        for position in range(0, len(documents), step):
            yield from documents[position : position + step]
            redraw()
            time.sleep(max(0.0, start + _SECONDS * position / len(documents) - time.monotonic()))
