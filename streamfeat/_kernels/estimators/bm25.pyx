"""BM25's two factors, in Lucene's form. Counting, filters and transforms are TF-IDF's."""

cimport cython

from streamfeat._kernels.base cimport log_one_plus, rest
from streamfeat._kernels.corpus cimport Corpus, weight_of

cdef double LONGEST = 1e200  # in mean lengths; it keeps a product with k1 or b finite


@cython.final
cdef class Bm25Stream(TfidfStream):
    cdef double k1  # the count at which a term of a document of mean length has half of its most weight
    cdef double b  # the share of k1 that grows with the document's length

    def configure(self, *, double k1, double b, **filters):
        TfidfStream.configure(self, normalize=False, **filters)
        self.guard.enter()
        self.k1, self.b = k1, b
        self.guard.leave()

    @property
    def mean_length(self):
        self.guard.enter()
        cdef double value = mean_length(self.corpus)
        self.guard.leave()
        return value

    cdef double idf(self, double df) noexcept nogil:
        """ln(1 + (N − df + ½) / (df + ½))."""
        cdef double half = self.corpus.scale / 2
        return log_one_plus((rest(weight_of(self.corpus), df) + half) / (df + half))

    cdef double term_weight(self, double tf, double length) noexcept nogil:
        """tf / (tf + k1 (1 − b + b × length / mean length))."""
        cdef double mean = mean_length(self.corpus)
        cdef double relative = min(length / mean, LONGEST) if mean > 0 else 1
        return tf / (tf + self.k1 * (1 - self.b + self.b * relative))


cdef inline double mean_length(Corpus corpus) noexcept nogil:
    return total_length(corpus) / weight_of(corpus) if weight_of(corpus) > 0 else 0
