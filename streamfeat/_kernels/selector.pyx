# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The terms that tell most about a label."""

cimport cython
from libc.stdint cimport uint32_t

from .cells cimport CellTable
from .document cimport Document, listed, single
from .memory cimport NONE
from .stream cimport Stream, id_of
from .table cimport Table
from .term_scores cimport term_scorer
from .topk cimport Index, Scorer

from .term_scores import MEASURES


@cython.final
cdef class SelectorStream(Stream):
    cdef size_t cap, k
    cdef int measure
    cdef bint multilabel

    def __cinit__(self, *, size_t cap, bint multilabel, **settings):
        self.multilabel = multilabel
        self.cap, self.labelled = 0 if self.clock.window else cap, True
        self.start()

    def configure(self, *, measure, size_t k, double min_count, double min_share):
        cdef int code = MEASURES.index(measure)
        self.set_minimum(min_count, min_share)
        self.measure, self.k = code, k

    cdef Table new_table(self):
        return CellTable(windowed=self.clock.window > 0, cap=self.cap, multilabel=self.multilabel)

    cdef Scorer new_scorer(self, uint32_t label):
        return term_scorer(self.epoch, self.min_count, self.min_share, self.measure, label)

    cdef bint can_rank(self) noexcept:
        return self.table.labels.size >= 2

    def labels(self):
        cdef list names = []
        self.guard.enter()
        labels = self.table.labels
        try:
            for id in range(labels.end):
                if labels.held[id]:
                    names.append(labels.name(id))
            return names
        finally:
            self.guard.leave()

    def names(self, terms):
        """`terms` as a tuple of the vocabulary's own objects, so that documents in a sample share them."""
        cdef Document document = listed(terms)
        cdef list names = []
        cdef uint32_t id
        cdef size_t i
        self.guard.enter()
        try:
            self.table.terms.find(document)
            for i in range(document.size):
                id = document.tokens[i].id
                names.append(document.name(i) if id == NONE else self.table.terms.name(id))
            return tuple(names)
        finally:
            self.guard.leave()

    def measure_term(self, term, label):
        """The term's count and score, overall or for one label."""
        cdef Document term_key = single(term), label_key = None if label is None else single(label)
        cdef uint32_t id, label_id = NONE
        self.guard.enter()
        try:
            id = id_of(self.table.terms, term_key)
            if label_key is not None:
                label_id = id_of(self.table.labels, label_key)
            if id == NONE or (label_key is not None and label_id == NONE):
                return 0.0, 0.0
            count = self.table.terms.count.values[id]
            if label_key is not None:
                count = self.table.pairs.count_of(id, label_id)
            return count / self.table.scale, term_scorer(self.epoch, 0, 0, self.measure, label_id).report(id)
        finally:
            self.guard.leave()

    def transform(self, x):
        cdef Document document = self.read(x)
        cdef Index index = None
        cdef dict result = {}
        cdef size_t i
        self.guard.enter()
        try:
            if self.can_rank():
                index = self.index(NONE)
                index.select(self.k)
                self.table.terms.find(document)
            for i in range(document.size):
                if index is None or index.is_chosen(document.tokens[i].id):
                    result[document.name(i)] = (
                        <size_t>document.tokens[i].count if document.values is None else document.values[i]
                    )
            return result
        finally:
            self.guard.leave()
