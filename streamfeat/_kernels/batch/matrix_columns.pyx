"""The columns of a sparse matrix: a fixed sequence, in which a kernel finds a term without Python."""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp

from streamfeat._kernels.base cimport NONE
from streamfeat._kernels.counts cimport Document, Token, Vocabulary, listed

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from streamfeat._kernels.base import by_name


@cython.final
cdef class MatrixColumns:
    """The feature of each column, as a sequence that does not change."""

    def __cinit__(self, terms):
        cdef Document document = terms if type(terms) is Document else listed(terms)
        self.terms = Vocabulary()
        if document.size:
            self.terms.reserve(document.size + 1)
            self.terms.intern(document)
        if self.terms.size != document.size:
            raise ValueError("columns holds a feature more than once")

    def __len__(self):
        return self.terms.size

    def __getitem__(self, position):
        chosen = range(self.terms.size)[position]
        return list(map(self.__getitem__, chosen)) if isinstance(chosen, range) else self.terms.name(chosen)

    def __iter__(self):
        cdef size_t id
        for id in range(self.terms.size):
            yield self.terms.name(id)

    def __contains__(self, term):
        return position_of(self, term) != NONE

    def index(self, term):
        """The term's column, in constant time."""
        position = position_of(self, term)
        if position == NONE:
            raise ValueError(f"{term!r:.60} has no column")
        return position

    def count(self, term):
        return int(term in self)

    def __eq__(self, other):
        if not isinstance(other, (MatrixColumns, list, tuple)):
            return NotImplemented
        return self is other or (len(self) == len(other) and list(self) == list(other))

    def __reduce__(self):
        return list, (list(self),)

    def __repr__(self):
        more = f" and {len(self) - 10:,} more" if len(self) > 10 else ""
        return f"MatrixColumns({self[:10]!r}{more})"


Sequence.register(MatrixColumns)


cdef size_t position_of(MatrixColumns self, term) except? 0:
    cdef Document key = listed((term,))
    self.terms.find(key)
    return key.tokens[0].id


def column_order(term):
    """Whole numbers in their own order, then all else in the alphabet's."""
    return (0, term) if isinstance(term, Integral) else (1, by_name(term))


cdef struct Spelling:
    const unsigned char* text  # UTF-8, whose bytes sort as Python's strings do
    Token token  # where that text lies in its document


cdef int compare(const void* first, const void* second) noexcept nogil:
    cdef const Spelling* a = <const Spelling*>first
    cdef const Spelling* b = <const Spelling*>second
    cdef int order = memcmp(a.text, b.text, min(a.token.length, b.token.length))
    return order if order else (a.token.length > b.token.length) - (a.token.length < b.token.length)


cdef MatrixColumns sorted_columns(Document terms):
    """Distinct terms in `column_order`. numpy sorts by the first eight bytes, and the C library the rest."""
    cdef size_t i, j, first = 0, n = terms.size
    cdef Token token
    if terms.keys or n == 0:
        names = []
        for i in range(n):
            names.append(terms.name(i))
        return MatrixColumns(sorted(names, key=column_order))
    cdef bytearray prefixes = bytearray(n * sizeof(uint64_t)), room = bytearray(n * sizeof(Spelling))
    cdef uint64_t* keys = <uint64_t*><char*>prefixes
    cdef Spelling* spellings = <Spelling*><char*>room
    for i in range(n):
        token = terms.tokens[i]
        for j in range(8):
            keys[i] = keys[i] << 8 | terms.text[token.start + j] & -(j < token.length)
    cdef bytes positions = np.frombuffer(prefixes, np.uint64).argsort().astype(np.int64, copy=False).tobytes()
    cdef const int64_t* order = <const int64_t*><char*>positions
    with nogil:
        for i in range(n):
            token = terms.tokens[order[i]]
            spellings[i].text, spellings[i].token = terms.text + token.start, token
            if i + 1 == n or keys[order[i + 1]] != keys[order[i]]:
                if i > first:
                    qsort(spellings + first, i + 1 - first, sizeof(Spelling), compare)
                first = i + 1
        for i in range(n):
            terms.tokens[i] = spellings[i].token
    return MatrixColumns(terms)


cdef int place(Bags bags, columns) except -1:
    """Give each term its column among `columns`, or among a number of buckets. `None` keeps every term."""
    cdef Document terms = bags.terms
    cdef Vocabulary vocabulary
    cdef size_t i, n_buckets
    bags.place_all()
    if columns is None:
        return 0
    if bags.hashed and type(columns) is not MatrixColumns:
        n_buckets = len(columns)
        for i in range(terms.size):
            bags.places[i] = terms.tokens[i].hash if terms.tokens[i].hash < n_buckets else NONE
        return 0
    if bags.hashed:
        terms = Document.__new__(Document)
        for i in range(bags.terms.size):
            terms.add(bags.name(i), 1)
    vocabulary = (<MatrixColumns?>columns).terms
    with nogil:
        vocabulary.find(terms)
    for i in range(terms.size):
        bags.places[i] = terms.tokens[i].id
    return 0
