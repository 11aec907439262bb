"""How far each file has been read, known by its content and not by its name.

A *mark* is the length and the digest of the part of a file that has been learned. A file that begins with
that part goes on after it. The content of a text file is its UTF-8. Other formats give a line for each row,
so a workbook that is saved again with more rows still begins as it did.

In one run, each saved mark serves one file, so two files that are alike or begin alike both count in full.

"""

from __future__ import annotations

import bisect
import collections
import contextlib
import dataclasses
import itertools
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from .._messages import Failure

if TYPE_CHECKING:
    from .batch import RawBatch

_MOST_OUTGROWN = 1000  # or a file that is read every minute would add to the state for ever


class Mark(NamedTuple):
    size: int  # 0 for a document of a folder, which only matches as a whole
    digest: str

    @classmethod
    def of(cls, size: int, hasher: Any) -> Mark:
        return cls(size, hasher.hexdigest()[:32])


class Extent(Protocol):
    """The content that a batch was made of."""

    def marks(self, stop: int | None) -> Iterable[tuple[int, Mark]]:
        """Each file's number and mark, once the batch is learned up to the line `stop`, or else wholly."""


class Positions:
    """The marks that a state holds, and those that this run adds. Readers may claim from any thread."""

    def __init__(self, saved: dict[str, Any] | None = None) -> None:
        saved = saved or {"files": [], "outgrown": []}
        self._saved = {number: Mark(size, digest) for number, (size, digest, _) in enumerate(saved["files"])}
        # Each file's size on disk when it was first read, which tells whether it is being added to.
        self._first_sizes = {number: size for number, (*_, size) in enumerate(saved["files"])}
        # Marks that their files have grown past. They tell an older copy, which matches as a whole.
        self._outgrown = list(itertools.starmap(Mark, saved["outgrown"]))
        self._marks = dict(self._saved)
        self._begun: dict[Extent, tuple[RawBatch, int]] = {}  # the batches that are partly learned
        self._numbers = itertools.count(len(self._saved))
        self._unclaimed: dict[Mark, list[int]] = collections.defaultdict(list)
        for number, mark in self._saved.items():
            self._unclaimed[mark].append(number)
        self._lock = threading.Lock()
        self.is_empty = not self._saved
        self.skipped = False  # whether anything has been passed over as already learned

    def __reduce__(self) -> tuple[Any, ...]:
        return Positions, (self.dump(),)

    def advance(self, batch: RawBatch, line: int | None = None) -> None:
        """Take note that the batch is learned up to and including a line, or else wholly."""
        if batch.extent is None:
            return
        if line is None:
            self._begun.pop(batch.extent, None)
            self._move(batch.extent.marks(None))
        else:  # hashing waits for `dump`, since a batch may be learned a row at a time
            self._begun[batch.extent] = batch, line

    def add(self, other: Positions) -> None:
        """Take in the files that another process has read."""
        for size, digest, first_size in other.dump()["files"]:
            number = next(self._numbers)
            self._marks[number], self._first_sizes[number] = Mark(size, digest), first_size

    def dump(self) -> dict[str, Any]:
        """What a state keeps, as JSON can hold it."""
        while self._begun:
            extent, (batch, line) = self._begun.popitem()
            self._move(extent.marks(batch.line_after(line)))
        outgrown = self._outgrown + [mark for n, mark in self._saved.items() if self._marks[n] != mark]
        return {
            "files": [[*mark, self._first_sizes.get(n, 0)] for n, mark in self._marks.items()],
            "outgrown": list(map(list, outgrown[-_MOST_OUTGROWN:])),
        }

    def claim(self, content: Callable[[], Iterable[bytes]], size_on_disk: int) -> Cursor:
        """A cursor that starts at the longest mark that the content begins with."""
        prefixes, whole = _prefixes(content(), self._sizes())
        with self._lock:
            for mark in reversed(prefixes):
                if (numbers := self._unclaimed.get(mark)) or (mark == whole and mark in self._outgrown):
                    self.skipped = True
                    return self._cursor(
                        numbers.pop() if numbers else next(self._numbers), mark.size, size_on_disk
                    )
        return self.begin(size_on_disk)

    def knows(self, content: Iterable[bytes]) -> bool:
        """Whether the content begins with a mark that is still to be claimed."""
        return any(map(self._unclaimed.get, _prefixes(content, self._sizes())[0]))

    def begin(self, size_on_disk: int) -> Cursor:
        """A cursor for a file that is new."""
        return self._cursor(next(self._numbers), 0, size_on_disk)

    def claim_document(self, content: bytes) -> tuple[int, Mark] | None:
        """A number and a mark for a document of a folder, or `None` if it has been learned."""
        mark = Mark.of(0, _sha256(content))
        with self._lock:
            if not self._unclaimed.get(mark):
                return next(self._numbers), mark
            self._unclaimed[mark].pop()
            self.skipped = True
            return None

    def release(self, cursor: Cursor) -> None:
        """Let another file claim the place that a cursor has reached, since its file was rotated."""
        with self._lock:
            self._unclaimed[cursor.mark].append(cursor.number)

    def _sizes(self) -> list[int]:
        with self._lock:
            unclaimed = [mark for mark, numbers in self._unclaimed.items() if numbers]
        return sorted({mark.size for mark in unclaimed + self._outgrown} - {0})

    def _cursor(self, number: int, start: int, size_on_disk: int) -> Cursor:
        return Cursor(number, start, size_on_disk > self._first_sizes.setdefault(number, size_on_disk))

    def _move(self, marks: Iterable[tuple[int, Mark]]) -> None:
        for number, mark in marks:
            if number not in self._marks or mark.size > self._marks[number].size:
                self._marks[number] = mark


def _sha256(data: bytes = b"") -> Any:
    import hashlib  # it loads OpenSSL, which a run without a state need not wait for

    return hashlib.sha256(data)


def begins_with(whole: Iterable[bytes], part: Iterable[bytes]) -> bool:
    """Whether one content is the beginning of another."""
    mark = _prefixes(part, [sys.maxsize])[1]
    return mark is not None and mark in _prefixes(whole, [mark.size])[0]


def _prefixes(pieces: Iterable[bytes], sizes: list[int]) -> tuple[list[Mark], Mark | None]:
    """The content's marks at these ascending sizes, and its mark as a whole if it is no longer than that."""
    marks: list[Mark] = []
    hasher, done = _sha256(), 0
    with contextlib.suppress(Failure):  # reading proper reports it, after the rows before it
        for piece in pieces if sizes else ():
            rest, end = memoryview(piece), done + len(piece)
            for size in sizes[len(marks) : bisect.bisect_right(sizes, end)]:
                hasher.update(rest[: size - done])
                rest, done = rest[size - done :], size
                marks.append(Mark.of(size, hasher))
            if end > sizes[-1]:
                return marks, None
            hasher.update(rest)
            done = end
    return marks, Mark.of(done, hasher)


class Cursor:
    """Hashes a file's content as its reader goes through it, from the very beginning."""

    def __init__(self, number: int, start: int, has_grown: bool) -> None:
        self.number, self.has_grown = number, has_grown
        self.start = start  # how many bytes were learned before
        self.size = 0  # how many have been passed
        self._hasher = _sha256()

    @property
    def mark(self) -> Mark:
        return Mark.of(self.size, self._hasher)

    def n_learned(self, data: bytes) -> int:
        """How many of the lines that come next were learned before."""
        return data.count(b"\n", 0, max(0, self.start - self.size))

    def pass_over(self, data: bytes, lines: Sequence[int]) -> Extent | None:
        """Move past some content, given the number of each of its lines. If none of it is new, `None`."""
        size, hasher = self.size, self._hasher.copy()
        self.size += len(data)
        self._hasher.update(data)
        return _Lines(self.number, size, hasher, data, lines, self.mark) if self.size > self.start else None


@dataclasses.dataclass(eq=False)
class _Lines:
    number: int
    size: int  # of the content before `data`
    hasher: Any  # which has been given that content
    data: bytes
    lines: Sequence[int]  # the number of each line of `data`
    end: Mark

    def marks(self, stop: int | None) -> Iterable[tuple[int, Mark]]:
        if stop is None:
            return [(self.number, self.end)]
        part = b"".join(self.data.splitlines(keepends=True)[: bisect.bisect_left(self.lines, stop)])
        (hasher := self.hasher.copy()).update(part)
        return [(self.number, Mark.of(self.size + len(part), hasher))]


@dataclasses.dataclass(eq=False)
class Documents:
    """The extent of a folder's batch."""

    claims: dict[int, tuple[int, Mark]] = dataclasses.field(default_factory=dict)  # by line

    def marks(self, stop: int | None) -> Iterable[tuple[int, Mark]]:
        return [claim for line, claim in self.claims.items() if stop is None or line < stop]
