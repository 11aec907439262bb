cimport cython

from streamfeat._kernels.counts cimport CountArray


@cython.final
cdef class PairCorpus(Corpus):
    cdef size_t span  # a pair's words are under this many tokens apart; 0 for whole documents
    cdef bint breaks  # whether pairs stop at the breaks that the reader has marked; only with a span
    cdef CountArray* columns  # the words' column sums, which in an unordered corpus are their row sums
