# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Count many documents in one step, without the GIL, where a table neither forgets nor evicts.

Ids are claimed, and weights added, in the order of a loop over the documents, so the state is the same to
the bit. Whatever is unusual about a row is left to that loop, which also words the errors.
"""

from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport uint32_t

from .bags cimport Bags
from .counts cimport Part
from .document cimport Document, amount, is_missing
from .memory cimport raw_resized
from .stream cimport Stream
from .table cimport Rows, Table


def count_in_bulk(Stream stream not None, Bags bags not None, labels, w):
    """Whether the rows were counted; if not, nothing has changed. `labels` are a list for the whole batch."""
    if not stream.table.in_bulk or stream.clock.window or stream.clock.half_life or stream.table.terms.cap:
        return False
    if not bags.tallied or bags.hashed or bags.error is not None:
        return False
    cdef Document keys = Document.__new__(Document)
    cdef double weight
    try:
        weight = amount("w", w)
        if stream.labelled:
            for label in labels[bags.start : bags.start + bags.size]:
                if type(label) is not str and is_missing(label):
                    return False
                keys.add(label, 1)
    except Exception:
        return False
    if weight == 0 or keys.size != stream.labelled * bags.size:
        return False
    stream.guard.enter()
    try:
        # Between two queries, the loop's log of a few documents is cheaper than the scan that this forces.
        if stream.epoch.is_open and weight * bags.size <= stream.epoch.budget:
            return False
        if not count(stream.table, bags, keys, weight):
            return False
        stream.epoch.upset()
        stream.epoch.version += 1
        return True
    finally:
        stream.guard.leave()


cdef bint count(Table table, Bags bags, Document labels, double weight) except -1:
    cdef size_t i, n_entries = bags.starts[bags.size]
    cdef size_t n_ids = n_entries + labels.size + max(n_entries, bags.size)
    cdef double* amounts = <double*>raw_resized(NULL, bags.size + n_ids // 2 + 1, sizeof(double))
    cdef Rows rows
    rows.size, rows.starts = bags.size, bags.starts
    rows.terms = Part(n_entries, <uint32_t*>(amounts + bags.size), NULL, bags.entries.counts)
    rows.labels = Part(labels.size, rows.terms.ids + n_entries, NULL, NULL)
    rows.pairs = Part(0, rows.labels.ids + labels.size, amounts, NULL)
    table.mark()
    try:
        table.labels.intern(labels)  # with the GIL, for the labels that are not strings
        table.check_labels()
        with nogil:
            # The table will be at least this large, so growing there at once wastes nothing.
            table.terms.reserve(bags.terms.size - min(bags.terms.size, table.terms.size))
            table.terms.intern(bags.terms)
            for i in range(n_entries):
                rows.terms.ids[i] = bags.terms.tokens[bags.entries.ids[i]].id
            for i in range(labels.size):
                rows.labels.ids[i] = labels.tokens[i].id
            table.pair_up(&rows)
            add(table, &rows, weight)
        return True
    except BaseException as error:
        table.roll_back()
        if not isinstance(error, Exception):
            raise
        return False
    finally:
        PyMem_RawFree(amounts)


cdef void add(Table table, const Rows* rows, double weight) noexcept nogil:
    cdef double total = table.totals.count.values[0], mass = table.totals.second.values[0]
    table.terms.add(&rows.terms, weight)
    table.labels.add(&rows.labels, weight)
    table.pairs.add(&rows.pairs, weight)
    for _ in range(rows.size):
        total, mass = total + weight, mass + weight
    table.totals.count.values[0], table.totals.second.values[0] = total, mass
