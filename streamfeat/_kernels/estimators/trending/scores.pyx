"""The G statistic of a term's presence against recent or earlier, and its bound for an epoch.

               recent   earlier
    present     both    only_a
    absent     only_b   neither

While a term is more common among the recent, G rises with the diagonal and falls with the other two cells.
Until a new document holds the term, `both` can only fall. The recent corpus's epoch limits `only_b`, and
the earlier period's limits do so for the earlier column.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memset

from streamfeat._kernels.base cimport NONE, Square, attracts, rest, square_information
from streamfeat._kernels.counts cimport lasting
from streamfeat._kernels.corpus cimport weight_of
from streamfeat._kernels.topk cimport Scorer, signed_with


cdef struct KnownTrend:
    double[4] counts  # the arguments of `trend`; all NaN before the first
    double score

cdef enum:
    MEMO_BITS = 7

# Rare terms share a few pairs of small counts, and a score takes six logarithms. The GIL guards this.
cdef KnownTrend[1 << MEMO_BITS] memos
memset(memos, 0xFF, sizeof(memos))


cdef double trend(double recent, double earlier, double n_recent, double n_earlier) noexcept:
    """G = 2·N·MI, or −inf for a term that is not more common among the recent."""
    cdef double[4] counts = [recent, earlier, n_recent, n_earlier]
    cdef uint64_t code = signed_with(0, recent + 0.618 * earlier + 0.013 * n_earlier)
    cdef KnownTrend* memo = &memos[code >> (64 - MEMO_BITS)]
    cdef Square s
    if memcmp(memo.counts, counts, sizeof(counts)):
        s = Square(recent, earlier, rest(n_recent, recent), rest(n_earlier, earlier))
        memo.counts, memo.score = counts, 2 * square_information(s) if attracts(s) else -INFINITY
    return memo.score


@cython.final
cdef class TrendScorer(Scorer):
    cdef EarlierStream earlier
    cdef double span  # of the recent period, in the clock's unit
    cdef double min_score  # as users see it
    cdef uint64_t number  # of the epoch for which the earlier period's limits were set
    cdef object failure  # what a term's __eq__ raised where no error can pass, or None

    cdef int prepare(self) except -1:
        self.unit = 1
        if self.number != self.epoch.number:
            # All that is planned to leave the recent period arrives in the earlier, and late documents too.
            self.earlier.set_limits(
                max(self.epoch.budget, self.epoch.window.leaving_mass), self.epoch.slack * self.span
            )
            self.number = self.epoch.number
        return 0

    cdef double least_count(self, double bar) noexcept:
        """Even a term that is new needs this many documents."""
        cdef double low = 0, high = self.epoch.limit, middle, rest_of_recent
        bar = max(bar, self.min_score)
        for _ in range(32 if bar > 0 else 0):
            middle = (low + high) / 2
            rest_of_recent = rest(lasting(&self.corpus.totals.count, 0), middle)
            if trend(middle, 0, middle + rest_of_recent, self.earlier.most_weight) < bar:
                low = middle
            else:
                high = middle
            if low > 0.98 * high:
                break
        return low

    cdef double score(self, uint32_t id) noexcept:
        cdef double earlier = self.earlier.count_of(earlier_id(self, id))
        return trend(self.corpus.terms.count.values[id], earlier, weight_of(self.corpus), self.earlier.total())

    cdef double bound(self, uint32_t id, double bar) noexcept:
        cdef double recent = self.corpus.terms.count.values[id]
        cdef double absent = rest(lasting(&self.corpus.totals.count, 0), lasting(&self.corpus.terms.count, id))
        cdef double earlier = self.earlier.least_count_of(earlier_id(self, id))
        return trend(recent, earlier, recent + absent, self.earlier.most_weight)


cdef inline uint32_t earlier_id(TrendScorer self, uint32_t id) noexcept:
    try:
        return self.earlier.corpus.terms.find_term(self.corpus.terms, id)
    except BaseException as error:
        self.failure = error
        return NONE
