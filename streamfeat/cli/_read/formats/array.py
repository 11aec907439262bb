"""A JSON array as JSON Lines, by ijson, so that an array may be larger than memory."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import ijson
import msgspec

from ..._messages import Failure
from ..content import LONGEST, PIECE
from ..text import BOM

_DEEPEST = 500
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_NAN = re.compile(rb'NaN(?:(?<=[^\\]": NaN)|(?<=[^\\]":NaN))')  # after a key, as Python writes it
_ENCODER = msgspec.json.Encoder(decimal_format="number")


def as_lines(pieces: Iterable[bytes], source: str) -> Iterator[bytes]:
    """Broken JSON ends the run, since no next item can be told."""
    # `ijson.items` would build the path of every value, which is quadratic under a long key.
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)  # files that were joined hold several
    builder, depth, n_items, unfinished = ijson.ObjectBuilder(), 0, 0, 0
    for piece in _strict(pieces):
        items, fault = [], ""
        try:
            parser.send(piece) if piece else parser.close()
        except ijson.JSONError as error:
            fault = f"not JSON: {_cause_of(error)}"
        except (ValueError, ArithmeticError, SystemError):  # the last is how its C code reports the others
            fault = "a number is too large, or a text is not Unicode"
        for event, value in events:
            before, depth = depth, depth + _STEPS.get(event, 0)
            if depth > _DEEPEST or (not before and event != "start_array"):
                fault = "the JSON is nested too deeply" if before else "something follows the array"
                break
            if before and depth:
                builder.event(event, value)
                if depth == 1:
                    items.append(builder.value)
                    builder = ijson.ObjectBuilder()
        events.clear()
        yield _ENCODER.encode_lines(items)
        n_items, unfinished = n_items + len(items), 0 if items else unfinished + len(piece)
        if fault or unfinished >= LONGEST:
            raise Failure(f"{source}, item {n_items + 1}: {fault or f'longer than {LONGEST:,} bytes'}")


def _strict(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The pieces without NaN and byte-order marks, which ijson refuses, and then an empty one."""
    carried = b""
    for piece in pieces:
        piece = carried + piece
        # What follows the last value waits, lest either be cut in two.
        cut = max(piece.rfind(b",") + 1, piece.rfind(b"}") + 1, len(piece) - PIECE)
        carried = piece[cut:]
        if cut:
            yield _NAN.sub(b"null", piece[:cut]).replace(BOM + b"[", b"[")
    yield carried.replace(BOM + b"[", b"[") + b" "
    yield b""


def _cause_of(error: Exception) -> str:
    """ijson gives its verdict, and below it the text at fault."""
    message = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
    verdict, near, *_ = [*message.splitlines(), ""]
    return f"{verdict.split(': ')[-1].rstrip('.')}, near {near.strip()!r}" if near.strip() else verdict
