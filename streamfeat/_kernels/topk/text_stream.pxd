from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport Stream
from streamfeat._kernels.counts cimport Document, Vocabulary
from streamfeat._kernels.tokenize cimport Reader
from streamfeat._kernels.corpus cimport Corpus, Window


cdef class TextStream(Stream):
    cdef Reader reader
    cdef bint labelled  # whether each document comes with a label
    cdef Corpus corpus  # replaced, with `window` and `epoch`, when it is rebuilt
    cdef Window window  # None unless the clock has one
    cdef Epoch epoch
    cdef dict indexes  # by label id, or NONE for all labels; made on the first query
    cdef double min_count, min_share  # rankings leave out what is rarer: a weight, plus a share of all
    cdef size_t n_coming  # while a labelled batch is being learned, how many of its rows are left

    cdef Corpus new_corpus(self)
    cdef Scorer new_scorer(self, uint32_t label)
    cdef bint can_rank(self) noexcept
    cdef bint takes_bulk(self) noexcept
    cdef dict extras(self)
    cdef double cutoff(self, double now) noexcept
    cdef int take(self, Document document, Document labels, double weight, double time) except -1
    cdef int learn_at(self, x, y, double weight, double time) except -1
    cdef int start(self) except -1
    cdef int set_minimum(self, double count, double share) except -1
    cdef Document read(self, x)
    cdef Index index(self, uint32_t label)


cdef void fetch_parts(TextStream self) noexcept
cdef Document several(labels)
cdef uint32_t id_of(Vocabulary vocabulary, Document key) except? 0
