"""JSON lines for a program that follows a run: `--every`, `--changes`, `keywords` and `alerts`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .._input.events import Event
from .._messages import iso, note, quoted, spelled
from . import output
from .board import Board, Place, Rankings
from .options import ViewOptions
from .watcher import Watcher

if TYPE_CHECKING:
    from ...alerts import Alert

Line = dict[str, Any]


def writer(view: ViewOptions) -> Writer:
    return Changes() if view.changes else Writer()


def write(lines: Iterable[Line]) -> None:
    output.send("".join(f"{output.as_json(line)}\n" for line in lines))


class Writer:
    """Writes the ranking as a line, or a line for each key."""

    def __init__(self) -> None:
        output.use_utf8()

    def __call__(self, board: Board, n: int, seconds: float | None = None) -> None:
        write(self.lines(board, n, seconds))

    def lines(self, board: Board, n: int, seconds: float | None = None) -> list[Line]:
        """`n` rows have been read. The time is the stream's, unless it is given."""
        with board.lock:
            rankings = board.rankings(board.view.k)
            stamp = {"n": n, "time": iso(board.time if seconds is None else seconds)}
        return [stamp | line for line in self._lines(board, rankings)]

    def _lines(self, board: Board, rankings: Rankings) -> Iterable[Line]:
        if board.traits.by is None:
            return [{"ranking": output.records(rankings, board.headings)}]
        by_key: dict[Hashable, Rankings] = {}
        for place, ranking in rankings.items():
            by_key.setdefault(place[0], {})[place[1:]] = ranking
        return [{"key": key, "ranking": output.records(by_key[key], board.headings[1:])} for key in by_key]


class Changes(Writer):
    """Writes what has left the top k, as it was last listed, and then what has entered it."""

    def __init__(self) -> None:
        super().__init__()
        self._listed: dict[tuple[Place, Any], float] = {}

    def _lines(self, board: Board, rankings: Rankings) -> Iterator[Line]:
        before = self._listed
        now = {(place, feature): score for place, ranking in rankings.items() for feature, score in ranking}
        # A story keeps the order of terms with which it entered, so that its two lines can be matched.
        self._listed = {entry: now[entry] for entry in before if entry in now} | now
        for event, these, those in (("leave", before, now), ("enter", now, before)):
            for (place, feature), score in these.items():
                if (place, feature) not in those:
                    where = dict(zip(board.headings, place, strict=True))
                    yield where | {"event": event} | output.record(feature, score)


class AlertWriter:
    """Writes each alert as a line of JSON, or in words if a person is reading."""

    def __init__(self, board: Board) -> None:
        self._board, self._has_written = board, False
        self.is_for_eyes = output.is_for_eyes(board.view)
        output.use_utf8()

    def __call__(self, alerts: Sequence[Alert]) -> None:
        self._has_written |= bool(alerts)
        if self.is_for_eyes:
            from . import incidents

            output.send("".join(f"{incidents.as_line(alert)}\n" for alert in alerts))
        else:
            write(alert.to_dict() for alert in alerts)

    def finish(self) -> None:
        if not self._has_written:
            recent = spelled(self._board.settings["recent"])
            note(f"no alert; the first three times --recent {recent} of a stream only teach what is usual")
        if self.is_for_eyes:
            output.finish(self._board)


class Keywords(Watcher):
    """Writes each document's own fields and its keywords."""

    sees_each = True

    def __init__(self, board: Board) -> None:
        assert board.view.k != "auto"
        self._board, self._k = board, board.view.k
        self._renamed: set[str] = set()
        output.use_utf8()

    def see(self, event: Event) -> None:
        board, is_keyed = self._board, self._board.traits.by is not None
        with board.lock:
            # A late document brings no model for its key into being.
            is_held = not is_keyed or event.key in board.estimator
            model = board.estimator[event.key] if is_keyed and is_held else board.estimator
            keywords = model.keywords(event.x, self._k) if is_held else ()
        added: Line = {"key": event.key} if is_keyed else {}
        added["keywords"] = output.records({(): keywords}, ())
        write([self._beside(dict(event.fields or {}), added)])

    def _beside(self, own: Line, added: Line) -> Line:
        """Both, with an underscore before any of the document's own names that would be overwritten."""
        for name in added:
            if name in own and str(own[name]) != str(added[name]):
                other = f"_{name}"
                while other in own:
                    other = f"_{other}"
                own[other] = own.pop(name)
                if name not in self._renamed:
                    self._renamed.add(name)
                    note(f"the documents' own {quoted(name)} is written as {quoted(other)}")
        return own | added
