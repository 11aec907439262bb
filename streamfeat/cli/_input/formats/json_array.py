"""The items of a JSON array, one at a time, so that an array may be larger than memory."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from ..._messages import Failure, quoted
from ..text import BOM, LONGEST_LINE, Text

TOO_DEEP = "the JSON is nested too deeply"

_PIECE = 1 << 16
_MARK = re.compile(rf"[^ \t\r\n{BOM}]")
_DECODER = json.JSONDecoder()


def cause_of(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 60].strip()
    if before.endswith(",") and rest.startswith(("]", "}")):
        return f"not JSON: a comma stands before {rest[0]!r}"
    where = quoted(rest.splitlines()[0]) if rest else "the end"
    return f"not JSON: {error.msg.removesuffix(' at')} at {where}"


class Items:
    """Each item's line, text and value. Broken JSON ends the run, since no next item can be told."""

    def __init__(self, text: Text, name: str) -> None:
        self._text, self._name = text, name
        self._held = ""
        self._at = 0  # how much of what is held has been read
        self._line = text.line + 1

    def __iter__(self) -> Iterator[tuple[int, str, Any]]:
        while self._next_mark():  # files that were joined hold several arrays
            self._expect("[")
            if self._next_mark() == "]":
                self._expect("]")
                continue
            yield self._item()
            while self._expect(",]") == ",":
                yield self._item()

    def _item(self) -> tuple[int, str, Any]:
        self._next_mark()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._held, self._at)
            except json.JSONDecodeError as error:
                if len(self._held) - self._at >= LONGEST_LINE or not self._read_more():
                    self._move_to(error.pos)
                    raise self._failure(cause_of(error)) from None
            except (RecursionError, ValueError) as error:  # the latter, for thousands of digits
                raise self._failure(TOO_DEEP if isinstance(error, RecursionError) else str(error)) from None
            else:
                # A number near the end of what is held may go on, as 1 does in 1e+5.
                if end + 2 < len(self._held) or not self._read_more():
                    return self._line, self._move_to(end), value

    def _expect(self, marks: str) -> str:
        mark = self._next_mark()
        if not mark or mark not in marks:
            found = repr(mark) if mark else "the end"
            raise self._failure(f"not JSON: expected {' or '.join(map(repr, marks))}, got {found}")
        self._at += 1
        return mark

    def _next_mark(self) -> str:
        """Move to the next character that is not a space, and return it. At the end it is empty."""
        while not (found := _MARK.search(self._held, self._at)):
            self._move_to(len(self._held))
            if not self._read_more():
                return ""
        self._move_to(found.start())
        return found[0]

    def _move_to(self, place: int) -> str:
        passed = self._held[self._at : place]
        self._at, self._line = place, self._line + passed.count("\n")
        return passed

    def _read_more(self) -> bool:
        """Doubling what is held keeps the attempts at one long item linear in all."""
        if more := self._text.take(max(_PIECE, len(self._held) - self._at)):
            self._held, self._at = self._held[self._at :] + more, 0
        return bool(more)

    def _failure(self, cause: str) -> Failure:
        return Failure(f"{self._name}, line {self._line}: {cause}")
