"""What every transformer of text shares: transforms of whole batches."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from river import base

from .._base import batches
from .._base.errors import SettingError, SettingTypeError
from .._kernels.batch import Bags, MatrixColumns, Slice, as_dicts, as_rows, keep_counts, number_terms
from ..ranking import Ranking
from .batch import TextBatch, raise_error
from .model import TextModel

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class SparseBatch(NamedTuple):
    """What `transform_sparse` gives: a scipy CSR `matrix`, and the feature of each of its `columns`."""

    matrix: csr_matrix
    columns: Sequence[Any]


SparseBatch.__module__ = "streamfeat"  # its public name, for pickles


class TextReader(TextModel, base.MiniBatchTransformer):
    """A transformer of text."""

    _gives_counts: ClassVar[bool] = True  # whether a transform keeps a document's counts as they are

    def transform_many(self, X: Any, *, n_jobs: int | None = 1) -> Any:
        """Transform each row. A frame or series gives a frame of the same library; a list gives dicts.

        Features that are not strings come in a pandas frame. Only pandas has sparse frames, so for a large
        batch prefer `transform_sparse`.

        """
        batch, filler = self._batch(X, n_jobs), f"(no {type(self).__name__} features)"
        parts = list(batch.slices())
        # A dict's keys and values come back as they were given, which a matrix cannot promise.
        if not self._transforms_bags() or not all(part.is_text for part in parts):
            return batches.shaped_like(X, self._dicts(batch, parts), filler)
        kept = self._kept_terms()
        with batch.map(lambda part: self._transformed(batch.bags(part), kept), parts) as pieces:
            if batches.native(X) is None:
                return [row for bags in pieces for row in as_dicts(bags, self._gives_counts)]
            features: dict[Any, int] = {}
            blocks = []
            for bags in pieces:
                number_terms(bags, features)
                blocks.append(as_rows(bags))
        return batches.frame_like(X, _stacked(blocks, len(features)), features, filler)

    def transform_sparse(
        self, X: Any, columns: Sequence[Any] | None = None, *, n_jobs: int | None = 1
    ) -> SparseBatch:
        """Transform a batch into a scipy CSR matrix, and give the feature of each column.

        Parameters
        ----------
        X
            The documents, as `learn_many` takes them.
        columns
            The features to give a column each. By default they are all that a transform can give now, sorted.
            Pass those of an earlier call to keep them while the estimator learns on.
        n_jobs
            How many threads to use, or -1 for one a core. The result is the same for any.

        Examples
        --------
        >>> import streamfeat
        >>> tfidf = streamfeat.TFIDF()
        >>> tfidf.learn_many(["oil prices", "oil output"])
        >>> matrix, columns = tfidf.transform_sparse(["oil prices", "wheat output"])
        >>> list(columns), matrix.toarray().round(2).tolist()
        (['oil', 'output', 'prices'], [[0.58, 0.0, 0.81], [0.0, 1.0, 0.0]])

        """
        columns = self._matrix_columns() if columns is None else self._checked_columns(columns)
        return SparseBatch(self._matrix(X, columns, n_jobs), columns)

    def _checked_columns(self, given: Any) -> Sequence[Any]:
        """Refuses what would give columns in another order than was meant, or none but zeros."""
        if isinstance(given, str | bytes | set | frozenset | Mapping | Ranking) or not isinstance(
            given, Iterable
        ):
            raise SettingTypeError("{columns} must be a list of features, got a {}", type(given).__name__)
        columns, buckets = self._as_columns(given), range(self._traits.buckets)
        if buckets and columns != buckets:
            for column in columns:
                if not isinstance(column, numbers.Integral) or int(column) not in buckets:
                    raise SettingError(
                        "{columns} must be numbers of buckets, from 0 to {}, got {!r:.60}",
                        buckets[-1],
                        column,
                    )
        return columns

    def _matrix_columns(self) -> Sequence[Any]:
        """The features that a transform can give now."""
        raise NotImplementedError

    def _kept_terms(self) -> Sequence[Any] | None:
        """The columns with which `_transform_bags` equals `transform_one`; `None` for any term."""
        return self._matrix_columns()

    def _transform_bags(self, bags: Bags, columns: Sequence[Any] | None) -> None:
        keep_counts(bags, columns)

    def _transforms_bags(self) -> bool:
        """False where the features are not terms, or a user's subclass has its own `transform_one`."""
        ours = self._kind().transform_one  # type: ignore[attr-defined]
        return self._traits.ranks != "pair" and type(self).transform_one is ours

    def _as_columns(self, columns: Iterable[Any]) -> Sequence[Any]:
        if isinstance(columns, range) and columns and columns == range(self._traits.buckets):
            return columns
        return columns if isinstance(columns, MatrixColumns) else MatrixColumns(columns)

    def _matrix(self, X: Any, columns: Sequence[Any], n_jobs: Any = 1) -> csr_matrix:
        batch = self._batch(X, n_jobs)
        return self._matrix_of(batch, batch.slices(), self._as_columns(columns))

    def _learn_matrix(
        self, X: Any, y: Any = None, *, w: Any = None, t: Any = None, n_jobs: Any = 1
    ) -> SparseBatch:
        """`learn_many` and then `transform_sparse`, reading each document once."""
        return self.transform_sparse(X, n_jobs=n_jobs)

    def _matrix_of(
        self, batch: TextBatch, parts: Iterable[Slice | Bags], columns: Sequence[Any]
    ) -> csr_matrix:
        if not self._transforms_bags():
            return batches.sparse_rows(self._dicts(batch, parts), columns)  # type: ignore[no-any-return]

        def blocks(part: Slice | Bags) -> Iterator[tuple[Any, Any, Any]]:
            pieces = [part] if isinstance(part, Bags) else batch.bags(part)
            return map(as_rows, self._transformed(pieces, columns))

        with batch.map(blocks, parts) as results_in_order:
            return _stacked(list(results_in_order), len(columns))

    def _transformed(self, pieces: Iterable[Bags], columns: Sequence[Any] | None) -> Iterator[Bags]:
        for bags in pieces:
            try:
                self._transform_bags(bags, columns)
            except TypeError:  # a term that this estimator refuses: the loop tells in which row
                batches.transform_each(self.transform_one, bags, bags.start)
                raise
            raise_error(bags)
            yield bags

    def _dicts(self, batch: TextBatch, parts: Iterable[Slice | Bags]) -> list[batches.Row]:
        """By `transform_one`. Ours takes documents that threads have read; a subclass's gets the rows."""

        def read(part: Slice | Bags) -> Iterator[Slice | Bags]:
            ahead = isinstance(part, Slice) and part.is_text and type(self) is self._kind()
            return batch.bags(part) if ahead else iter([part])  # type: ignore[arg-type]

        results = []
        with batch.map(read, parts) as pieces:
            for piece in pieces:
                results += batches.transform_each(self.transform_one, piece, piece.start)
                if isinstance(piece, Bags):
                    raise_error(piece)
        return results


def _stacked(blocks: list[tuple[Any, Any, Any]], n_columns: int) -> csr_matrix:
    from scipy import sparse

    if not blocks:
        return sparse.csr_matrix((0, n_columns))
    values, columns, sizes = blocks[0] if len(blocks) == 1 else map(np.concatenate, zip(*blocks, strict=True))
    starts = np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))
    stacked = sparse.csr_matrix((values, columns, starts), shape=(len(sizes), n_columns))
    stacked.has_canonical_format = True
    return stacked
