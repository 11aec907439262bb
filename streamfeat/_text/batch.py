"""A batch of documents, read a slice at a time: by threads if asked, and always handed on in order."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from contextlib import closing
from typing import Any, TypeVar

from .._base import batches
from .._kernels.batch import ArrowStrings, Bags, Slice, python_slices, read_bags
from .._kernels.tokenize import Reader

T = TypeVar("T")
U = TypeVar("U")

# In characters. A slice's own vocabulary is paid for once a slice, but must fit the caches; and Ctrl-C is
# noticed between slices.
SLICE = 1 << 21
# Other sizes, in slices. Small ones, whose buffers stay in the cache, suit a caller that makes no vocabulary
# for each. Large ones suit a thread that learns alone, and so has no work to share out evenly.
SMALL, DOUBLE, LARGE = 1 / 8, 2, 4
SEVERAL = 8  # slices for each thread, so that none waits long for the last
SHORT_ROW = 256  # characters


class TextBatch:
    def __init__(self, X: Any, reader: Reader, n_jobs: Any, *, tally: bool) -> None:
        """Without `tally`, a row keeps its tokens in order."""
        threads = batches.n_threads(n_jobs)
        # A function of the user's need not be safe in threads, and would hold the GIL anyway.
        self.threads = threads if reader.built_in else 1
        self._reader, self._tally = reader, tally
        column = batches.arrow_strings(X, reader.on)
        self.rows: Any = batches.rows(X, reader.on) if column is None else column

    def __len__(self) -> int:
        """An iterator is read out for this."""
        if not isinstance(self.rows, Sized):
            self.rows = list(self.rows)
        return len(self.rows)

    def __iter__(self) -> Iterator[Any]:
        """The rows as `learn_one` takes them."""
        is_arrow = isinstance(self.rows, ArrowStrings)
        return itertools.chain.from_iterable(self.slices()) if is_arrow else iter(self.rows)

    def has_short_rows(self) -> bool:
        return self._first_rows() * SHORT_ROW > self._cost(SMALL)

    def as_slices(self) -> closing[Generator[Slice, None, None]]:
        """The rows for a kernel that reads them as it learns."""
        return closing(part for part in self.slices(SMALL))

    def read_ahead(self) -> closing[Generator[Slice | Bags, None, None]]:
        """The rows to learn, read by the threads. One that cannot be read follows as it is.

        Learning may yet skip that row for its missing label, or blame another of its arguments.

        """

        def read(part: Slice) -> Iterator[Slice | Bags]:
            if not part.is_text:
                yield part
                return
            for bags in self.bags(part):
                yield bags
                if bags.error is not None:
                    yield part.only(bags.start + bags.size)

        return self.map(read, self.slices(self.size_to_learn()))

    def size_to_learn(self) -> float:
        """Threads get larger slices, and so fewer vocabularies to count, where each still gets several."""
        if self.threads == 1:
            return LARGE
        first = self._first_rows()
        slices = len(self) / first * SMALL if first else 0
        return DOUBLE if slices / DOUBLE >= SEVERAL * self.threads else 1

    def _first_rows(self) -> int:
        """How many fill the first small slice; 0 if the batch cannot be gone through twice."""
        is_lasting = isinstance(self.rows, list | tuple | ArrowStrings)
        return len(next(self.slices(SMALL), ())) if is_lasting else 0

    def _cost(self, size: float) -> int:
        return int(SLICE * size) // self._reader.expansion

    def slices(self, size: float = 1) -> Iterator[Slice]:
        cost = self._cost(size)
        if isinstance(self.rows, ArrowStrings):
            return self.rows.slices(self._reader.on, cost)
        return python_slices(self.rows, self._reader.on, cost)

    def bags(self, part: Slice) -> Iterator[Bags]:
        """The slice in one piece, or in more where it is much work or a row cannot be read."""
        done = 0
        while done < len(part):
            bags = read_bags(self._reader, part, done, self._tally)
            done += bags.size + (bags.error is not None)
            yield bags

    def map(self, work: Callable[[T], Iterator[U]], items: Iterable[T]) -> closing[Generator[U, None, None]]:
        """All that `work` yields for each item, in order. Threads run ahead to each item's first result."""
        return closing(_ahead(map(work, items), self.threads))


def _ahead(runs: Iterator[Iterator[U]], threads: int) -> Generator[U, None, None]:
    first = list(itertools.islice(runs, 2 if threads > 1 else 0))
    if len(first) < 2:
        for run in itertools.chain(first, runs):
            yield from run
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, "streamfeat")
    started = ((pool.submit(next, run), run) for run in itertools.chain(first, runs))
    try:
        waiting = collections.deque(itertools.islice(started, threads + 1))
        while waiting:
            future, run = waiting.popleft()
            result = future.result()
            waiting.extend(itertools.islice(started, 1))
            yield result
            yield from run
    finally:
        pool.shutdown(cancel_futures=True)


def raise_error(bags: Bags) -> None:
    """Raise what stopped the reading of these bags, if anything did."""
    if bags.error is not None:
        batches.locate(bags.error, bags.start + bags.size)
        raise bags.error
