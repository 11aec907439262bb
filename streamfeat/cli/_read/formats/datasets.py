"""The formats in which data for machine learning is published: ARFF, libsvm and fastText."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import Any

from ...._records.lines import uncolored
from ..._messages import Failure, quoted
from ..batch import RawBatch
from ..names import unknown
from ..text import Text
from .objects import Picker, Record, batches

_LABEL = "__label__"
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'((?:[^'\\]|\\.)*)'|"([^"]*)"|([^\s{]+))\s*(.*)""", re.I)
_NUMERIC = re.compile(r"numeric|real|integer", re.I)


def fasttext(text: Text) -> Iterator[RawBatch]:
    is_multilabel = text.reading.options.multilabel is not None

    def parse(line: bytes) -> Record:
        words = uncolored(line.decode()).split()
        labels = [word.removeprefix(_LABEL) for word in words if word.startswith(_LABEL)]
        document = " ".join(word for word in words if not word.startswith(_LABEL))
        return {"label": labels if is_multilabel or len(labels) > 1 else "".join(labels), "text": document}

    return batches(text, parse, Picker(text.reading))


def libsvm(text: Text) -> Iterator[RawBatch]:
    from river.stream import iter_libsvm

    def parse(line: bytes) -> Record | None:
        if not (words := line.decode().partition("#")[0].split()):
            return None
        try:
            # river needs single spaces and a feature. A query's id is none, so it serves as that one.
            rows: Any = iter([" ".join([*words, "qid:0"])])
            parsed: Any = iter_libsvm(rows, target_type=float)
            x, y = next(parsed)
        except ValueError:
            raise ValueError(f"{quoted(' '.join(words))} is not libsvm, as in '1 3:0.5 7:2'") from None
        del x["qid"]
        return {"label": int(y) if y.is_integer() else y, **x}

    return batches(text, parse, Picker(text.reading))


def arff(text: Text) -> Iterator[RawBatch]:
    rows = _ArffRows(text)
    for batch in batches(text, rows.parse, Picker(text.reading)):
        batch.categories = rows.categories
        yield batch


class _ArffRows:
    """river's reader, given one line at a time so that a fault has its line and does not end the file."""

    def __init__(self, text: Text) -> None:
        source, wanted = text.reading.source, text.reading.wanted
        kinds = _attributes(text)
        self._names = list(kinds)
        if lacking := wanted.lacking(self._names):
            raise Failure(unknown(source.name, lacking, self._names))
        self.categories = {name for name, kind in kinds.items() if kind.startswith("{")}
        # river takes its header from scipy, which refuses some names and dates, so it gets a plain one.
        plain = (
            "numeric" if _NUMERIC.match(k) else k if k.startswith("{") else "string" for k in kinds.values()
        )
        self._header = [
            "@relation r\n",
            *(f"@attribute {i} {kind}\n" for i, kind in enumerate(plain)),
            "@data\n",
        ]
        places = wanted.places(self._names, source.name)
        self._named = [str(places[name]) for name in wanted.names.values()]  # a sparse row has these too
        self._readers: dict[bool, Iterator[Any]] = {}
        self._line = ""

    def parse(self, line: bytes) -> Record | None:
        from river.stream import iter_arff

        self._line = line.decode().strip()
        if not self._line or self._line.startswith("%"):
            return None
        is_sparse = self._line.startswith("{")
        if is_sparse not in self._readers:
            lines: Any = itertools.chain(self._header, iter(lambda: self._line, None))
            self._readers[is_sparse] = iter_arff(lines, sorted(set(self._named)), sparse=is_sparse)
        try:
            x, y = next(self._readers[is_sparse])
        except (ValueError, IndexError, OSError):  # scipy's errors are of the last kind
            del self._readers[is_sparse]
            raise ValueError(f"{quoted(self._line)} does not fit the {len(self._names)} attributes") from None
        return {self._names[int(place)]: value for place, value in (x | (y or {})).items()}


def _attributes(text: Text) -> dict[str, str]:
    """Each one's name and type. The text is left below `@data`."""
    source, kinds = text.reading.source, {}
    while line := text.next_line():
        declared = line.decode(errors="replace").strip()
        if found := _ATTRIBUTE.match(declared):
            name = found[1] or found[2] or found[3] or ""
            if name in kinds or found[4].lower().startswith("relational"):
                raise Failure(f"{source.name}, line {text.line}: {quoted(name)} is repeated or relational")
            kinds[name] = found[4]
        elif declared.lower().startswith("@data"):
            return kinds
        elif declared and not declared.startswith(("%", "@")):
            break
    raise Failure(f"{source.name}, line {text.line}: not ARFF, which has @attribute lines and then @data")


READERS = {"arff": arff, "libsvm": libsvm, "fasttext": fasttext}
