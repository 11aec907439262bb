"""Two periods on one clock: a window of recent documents, which hands those that leave it to the earlier.

Handing over can fail, for want of memory or in a term's __eq__. So a new document is first learned, whole,
and then the overdue ones move one by one. Every query begins by moving any that are left.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport NONE, fetch_object, is_late
from streamfeat._kernels.counts cimport Document, listed, single
from streamfeat._kernels.corpus cimport Corpus, Record, Window, absorb_documents, export_documents, weight_of
from streamfeat._kernels.topk cimport Epoch, Index, Scorer, TextStream, fetch_parts, id_of

import numpy as np

cdef enum:
    MAX_OVERLAPS = 128  # terms


@cython.final
cdef class TrendStream(PresenceStream):
    cdef EarlierStream earlier
    cdef size_t k  # how many terms a transform keeps
    cdef double min_score

    def __cinit__(self, *, EarlierStream earlier not None, **settings):
        if not self.clock.window:
            raise ValueError("the recent period needs a window")
        self.earlier = earlier
        self.clock.span, self.clock.reach = min(self.clock.span, earlier.clock.span), earlier.clock.reach

    def configure(self, *, size_t k, double min_score):
        self.set_minimum(0, 0)
        self.k, self.min_score = k, min_score

    cdef Scorer new_scorer(self, uint32_t label):
        cdef TrendScorer scorer = TrendScorer(self.epoch, 0, 0)
        scorer.earlier, scorer.span, scorer.min_score = self.earlier, self.clock.window, self.min_score
        return scorer

    cdef Document read(self, x):
        fetch_object(<void*>self.earlier, sizeof(EarlierStream))
        cdef Document document = TextStream.read(self, x)
        fetch_parts(self.earlier)  # they load while the recent corpus counts
        return document

    cdef double cutoff(self, double now) noexcept:
        return -INFINITY

    cdef int take(self, Document document, Document labels, double weight, double time) except -1:
        if is_late(self.clock, time):
            self.earlier.move_to(self.clock.now)
            self.earlier.take(document, None, weight, time)
            self.epoch.version += 1
        else:
            TextStream.take(self, document, None, weight, time)
        try:
            self.hand_over()
        except Exception:  # the document is learned, and the next call tries again
            pass
        return 0

    cdef int hand_over(self) except -1:
        cdef double cutoff = self.clock.now - self.clock.window
        cdef Record* record = self.window.due(cutoff)
        self.earlier.move_to(self.clock.now)
        while record != NULL:
            self.earlier.receive(self.corpus.terms, record)
            if self.window.remove(self.corpus, record):
                self.epoch.upset()
            self.epoch.version += 1
            record = self.window.due(cutoff)
        if self.earlier.passed_limits():
            self.epoch.upset()
        return 0

    cdef int enter(self) except -1:
        """Take the guard, with both periods up to date."""
        self.guard.enter()
        try:
            return self.hand_over()
        except BaseException:
            self.guard.leave()
            raise

    cdef Index ranked(self, size_t k):
        """The index with its k best chosen; None while either period is empty."""
        if weight_of(self.corpus) == 0 or self.earlier.total() == 0:
            return None
        cdef Index index = self.index(NONE)
        cdef TrendScorer scorer = index.scorer
        index.select(k)
        if scorer.failure is not None:
            self.indexes.clear()
            raise scorer.failure
        return index

    def top(self, size_t k, entry, label=None):
        """The ranking, in which terms under `min_score` may or may not be."""
        self.enter()
        try:
            index = self.ranked(k)
            return [] if index is None else index.top(k, entry)
        finally:
            self.guard.leave()

    def transform(self, x):
        cdef Document document = self.read(x)
        cdef size_t i
        cdef uint32_t id
        self.enter()
        try:
            index = self.ranked(self.k)
            if index is None:
                return {}
            self.corpus.terms.find(document)
            for i in range(document.size):
                id = document.tokens[i].id
                if not (index.is_chosen(id) and index.scorer.score(id) >= self.min_score):
                    document.tokens[i].id = NONE
            return document.as_counts(True)
        finally:
            self.guard.leave()

    def totals(self):
        """The weight of the recent documents, and of the earlier."""
        self.enter()
        cdef double recent = weight_of(self.corpus), earlier = self.earlier.total()
        self.guard.leave()
        return recent, earlier

    def measure_term(self, term):
        """The term's recent count, its earlier count, and its score."""
        cdef Document key = single(term)
        self.enter()
        try:
            id = id_of(self.corpus.terms, key)
            recent = 0.0 if id == NONE else self.corpus.terms.count.values[id]
            earlier = self.earlier.count_of(id_of(self.earlier.corpus.terms, key))
            score = trend(recent, earlier, weight_of(self.corpus), self.earlier.total())
            return recent, earlier, max(0.0, score)
        finally:
            self.guard.leave()

    def frequent(self, double least, double ratio):
        """(term, recent, earlier) where the recent count is at least `least`, and `ratio` times the earlier.

        The earlier count includes all that a cap may have cut from it. O(recent terms).
        """
        cdef list found = []
        cdef size_t id
        self.enter()
        try:
            terms = self.corpus.terms
            missed = self.earlier.corpus.error() / self.earlier.corpus.scale
            for id in range(terms.end):
                recent = terms.count.values[id]
                if terms.held[id] and recent >= least:
                    earlier = missed + self.earlier.count_of(self.earlier.corpus.terms.find_term(terms, id))
                    if recent >= ratio * earlier:
                        found.append((terms.name(id), recent, earlier))
            return found
        finally:
            self.guard.leave()

    def n_shared(self):
        """How many terms both periods hold. O(recent terms)."""
        cdef size_t id, count = 0
        self.enter()
        try:
            terms = self.corpus.terms
            for id in range(terms.end):
                count += terms.held[id] and self.earlier.corpus.terms.find_term(terms, id) != NONE
            return count
        finally:
            self.guard.leave()

    def overlaps(self, terms):
        """For each two of these terms, the weight of the recent documents that hold both. O(recent text)."""
        cdef Document keys = listed(terms)
        if keys.size > MAX_OVERLAPS:
            raise ValueError(f"overlaps are counted among at most {<int>MAX_OVERLAPS} terms")
        cdef bytearray result = bytearray(keys.size * keys.size * sizeof(double)), places
        self.enter()
        try:
            self.corpus.terms.find(keys)
            places = bytearray(self.corpus.terms.end)
            add_overlaps(self.window, keys, places, <double*><char*>result)
            return np.frombuffer(result).reshape(keys.size, keys.size)
        finally:
            self.guard.leave()

    def snapshot(self):
        self.enter()
        try:
            recent = self.times() | export_documents(self.corpus, self.window)
            return {"recent": recent, "earlier": self.earlier.snapshot()}
        finally:
            self.guard.leave()

    def absorb(self, dict state not None):
        """The recent documents are gathered in a new corpus, so that both periods change or neither does."""
        cdef double now = state["recent"]["now"]
        if not now < INFINITY:
            raise ValueError("the time is not finite")
        cdef Corpus corpus = self.new_corpus()
        cdef Window window = Window()
        cdef Epoch epoch = Epoch(corpus, window)
        self.enter()
        try:
            absorb_documents(corpus, window, export_documents(self.corpus, self.window), -INFINITY)
            absorb_documents(corpus, window, state["recent"], -INFINITY)
            self.earlier.absorb(state["earlier"])
            self.corpus, self.window, self.epoch = corpus, window, epoch
            self.indexes.clear()
            if max(now, self.clock.now) > -INFINITY:
                self.take(None, None, 0, max(now, self.clock.now))
        finally:
            self.guard.leave()

    def check(self):
        TextStream.check(self)
        self.earlier.check()


cdef void add_overlaps(Window window, Document keys, unsigned char* places, double* out) noexcept:
    """`places` is zeros, one for each id, and gets each key's place plus one."""
    cdef unsigned char[MAX_OVERLAPS] found
    cdef const Record* record
    cdef size_t i, j, other, n_found
    for i in range(keys.size):
        if keys.tokens[i].id != NONE:
            places[keys.tokens[i].id] = i + 1
    for i in range(window.size()):
        record, n_found = window.at(i), 0
        for j in range(record.terms.size):
            if places[record.terms.ids[j]] and n_found < MAX_OVERLAPS:
                found[n_found] = places[record.terms.ids[j]] - 1
                n_found += 1
        for j in range(n_found):
            for other in range(n_found):
                out[found[j] * keys.size + found[other]] += record.weight
