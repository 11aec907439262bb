# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Two periods on one clock: a window of recent documents, which hands those that leave it to the past.

Handing over can fail, for want of memory or in a term's __eq__. So a new document is first learned, whole,
and then the overdue ones move one by one. Every query begins by moving any that are left.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t

from .clock cimport is_late
from .document cimport Document, listed, single
from .memory cimport NONE, fetch_object
from .past cimport Past, PresenceStream
from .snapshots cimport absorb_documents, export_documents
from .stream cimport Stream, fetch_parts, id_of
from .table cimport Record, Table, weight_of
from .topk cimport Epoch, Index, Scorer
from .trend_scores cimport TrendScorer, trend
from .window cimport Window

import numpy as np

cdef enum:
    MAX_OVERLAPS = 128  # terms


@cython.final
cdef class TrendStream(PresenceStream):
    cdef Past past
    cdef size_t k  # how many terms a transform keeps
    cdef double min_score

    def __cinit__(self, *, Past past not None, **settings):
        if not self.clock.window:
            raise ValueError("the recent period needs a window")
        self.past = past

    def configure(self, *, size_t k, double min_score):
        self.set_minimum(0, 0)
        self.k, self.min_score = k, min_score

    cdef Scorer new_scorer(self, uint32_t label):
        cdef TrendScorer scorer = TrendScorer(self.epoch, 0, 0)
        scorer.past, scorer.span, scorer.min_score = self.past, self.clock.window, self.min_score
        return scorer

    cdef Document read(self, x):
        fetch_object(<void*>self.past, sizeof(Past))
        cdef Document document = Stream.read(self, x)
        fetch_parts(self.past)  # they load while the recent table counts
        return document

    cdef double cutoff(self, double now) noexcept:
        return -INFINITY

    cdef int take(self, Document document, Document labels, double weight, double time) except -1:
        if is_late(self.clock, time):
            self.past.move_to(self.clock.now)
            self.past.take(document, None, weight, time)
            self.epoch.version += 1
        else:
            Stream.take(self, document, None, weight, time)
        try:
            self.hand_over()
        except Exception:  # the document is learned, and the next call tries again
            pass
        return 0

    cdef int hand_over(self) except -1:
        cdef double cutoff = self.clock.now - self.clock.window
        cdef Record* record = self.window.due(cutoff)
        self.past.move_to(self.clock.now)
        while record != NULL:
            self.past.receive(self.table.terms, record)
            if self.window.remove(self.table, record):
                self.epoch.upset()
            self.epoch.version += 1
            record = self.window.due(cutoff)
        if self.past.passed_limits():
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
        if weight_of(self.table) == 0 or self.past.total() == 0:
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
        cdef dict result = {}
        cdef size_t i
        cdef uint32_t id
        self.enter()
        try:
            index = self.ranked(self.k)
            if index is None:
                return result
            self.table.terms.find(document)
            for i in range(document.size):
                id = document.tokens[i].id
                if index.is_chosen(id) and index.scorer.score(id) >= self.min_score:
                    document.put(i, result)
            return result
        finally:
            self.guard.leave()

    def totals(self):
        """The weight of the recent documents, and of the earlier."""
        self.enter()
        cdef double recent = weight_of(self.table), earlier = self.past.total()
        self.guard.leave()
        return recent, earlier

    def measure_term(self, term):
        """The term's recent count, its earlier count, and its score."""
        cdef Document key = single(term)
        self.enter()
        try:
            id = id_of(self.table.terms, key)
            recent = 0.0 if id == NONE else self.table.terms.count.values[id]
            earlier = self.past.count_of(id_of(self.past.table.terms, key))
            return recent, earlier, max(0.0, trend(recent, earlier, weight_of(self.table), self.past.total()))
        finally:
            self.guard.leave()

    def n_shared(self):
        """How many terms both periods hold. O(recent terms)."""
        cdef size_t id, count = 0
        self.enter()
        try:
            terms = self.table.terms
            for id in range(terms.end):
                count += terms.held[id] and self.past.table.terms.find_term(terms, id) != NONE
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
            self.table.terms.find(keys)
            places = bytearray(self.table.terms.end)
            add_overlaps(self.window, keys, places, <double*><char*>result)
            return np.frombuffer(result).reshape(keys.size, keys.size)
        finally:
            self.guard.leave()

    def snapshot(self):
        self.enter()
        try:
            times = {"now": self.clock.now, "landmark": self.clock.landmark, "n_late": 0}
            return {"recent": times | export_documents(self.table, self.window), "earlier": self.past.snapshot()}
        finally:
            self.guard.leave()

    def absorb(self, dict state not None):
        """The recent documents are gathered in a new table, so that both periods change or neither does."""
        cdef double now = state["recent"]["now"]
        if not now < INFINITY:
            raise ValueError("the time is not finite")
        cdef Table table = self.new_table()
        cdef Window window = Window()
        cdef Epoch epoch = Epoch(table, window)
        self.enter()
        try:
            absorb_documents(table, window, export_documents(self.table, self.window), -INFINITY)
            absorb_documents(table, window, state["recent"], -INFINITY)
            self.past.absorb(state["earlier"])
            self.table, self.window, self.epoch = table, window, epoch
            self.indexes.clear()
            if max(now, self.clock.now) > -INFINITY:
                self.take(None, None, 0, max(now, self.clock.now))
        finally:
            self.guard.leave()

    def check(self):
        Stream.check(self)
        self.past.check()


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
