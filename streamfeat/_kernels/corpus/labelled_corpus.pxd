cimport cython
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport Sum

cdef enum:  # the sums over a label's documents, of the weights w as given; each fades as its document does
    ROWS  # Σ 1
    SQUARES  # Σ w²
    FRACTIONAL  # Σ 1, over the documents whose w is no count of rows
    TERMS  # Σ w × the number of distinct terms
    N_SUMS


cdef struct LabelSums:
    Sum[<int>N_SUMS] of


cdef struct CellChange:  # what a document that came or went did to one cell
    uint32_t term, label, cell  # ids; the cell's may since have been let go
    double before, after  # its count


@cython.final
cdef class LabelledCorpus(Corpus):
    cdef LabelSums* sums  # by label; left over from an earlier label where the count is 0
    cdef size_t n_sums
    cdef LabelSums overall  # likewise of all documents

    # A scorer that keeps a sum over each term's cells asks for this log, and empties it at each query.
    cdef CellChange* changes
    cdef size_t n_changes, max_changes
    cdef size_t n_watched  # the term ids below this have a meaningful `untouched` flag
