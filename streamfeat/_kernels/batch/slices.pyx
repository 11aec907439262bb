"""Consecutive rows of a batch, as texts that a thread can read in place and without the GIL."""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.unicode cimport PyUnicode_FromKindAndData

from streamfeat._kernels.base cimport UTF8, Span, resized, roomier, span_of
from streamfeat._kernels.counts cimport decode

cdef enum:
    ROW_COST = 16  # what a row adds to a slice's cost beside its text, so that empty rows are bounded too
    OBJECT_COST = 1024  # a guess for a row of tokens or counts


@cython.final
cdef class Slice:
    def __cinit__(self, size_t start, on):
        self.start, self.on, self.is_text, self.owners = start, on, True, []

    def __dealloc__(self):
        PyMem_Free(self.spans)

    def __len__(self):
        return self.size

    def __getitem__(self, size_t i):
        """What `learn_one` takes for this row."""
        if i >= self.size:
            raise IndexError(i)
        if self.rows is not None:
            return self.rows[i]
        return self.text(i) if self.on is None else {self.on: self.text(i)}

    def only(self, size_t position):
        """A slice of the one row that has this position in the batch."""
        cdef Slice part = Slice(position, self.on)
        part.rows = []
        add_row(part, self[position - self.start])
        return part

    cdef int append(self, Span span) except -1:
        cdef size_t capacity
        if self.size == self.capacity:
            capacity = roomier(self.capacity, 2 * self.size)
            self.spans = <Span*>resized(self.spans, capacity, sizeof(Span))
            self.capacity = capacity
        self.spans[self.size] = span
        self.size += 1
        self.cost += span.size + ROW_COST
        return 0

    cdef object text(self, size_t i):
        cdef Span span = self.spans[i]
        if span.data == NULL:
            return None
        if span.width == UTF8:
            return decode(span.data, span.size)
        return PyUnicode_FromKindAndData(span.width, span.data, span.size)


def python_slices(rows, on, size_t cost):
    """The rows of any iterable, in slices that each end once they have reached this cost."""
    cdef Slice part = None
    cdef size_t start = 0
    for row in rows:
        if part is None:
            part = Slice(start, on)
            part.rows = []
        add_row(part, row)
        start += 1
        if part.cost >= cost:
            yield part
            part = None
    if part is not None:
        yield part


cdef int add_row(Slice part, row) except -1:
    part.rows.append(row)
    text = row
    if part.on is not None and row is not None:
        text = (<dict>row).get(part.on, ...) if type(row) is dict else ...
        part.owners.append(text)
    if type(text) is str:
        return part.append(span_of(text))
    if text is None or (type(text) is float and text != text):
        return part.append(Span(NULL, 0, UTF8))
    part.is_text = False
    return part.append(Span(NULL, OBJECT_COST, NOT_TEXT))
