cimport cython
from libc.stdint cimport uint32_t


cdef struct CellChange:  # what a document that came or went did to one cell
    uint32_t term, label, cell  # ids; the cell's may since have been let go
    double before, after  # its count


@cython.final
cdef class LabelledCorpus(Corpus):
    # A scorer that keeps a sum over each term's cells asks for this log, and empties it at each query.
    cdef CellChange* changes
    cdef size_t n_changes, max_changes
    cdef size_t n_watched  # the term ids below this have a meaningful `untouched` flag
