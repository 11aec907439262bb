"""The terms that tell most about a label."""

cimport cython
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport NONE, rest
from streamfeat._kernels.counts cimport Document, listed, single
from streamfeat._kernels.corpus cimport Corpus, LabelledCorpus, weight_of
from streamfeat._kernels.topk cimport Scorer, Selection, TextStream, id_of, several

from streamfeat._kernels.base import by_name

cdef str PER_LABEL = "per_label"  # that strategy's key among the stream's indexes, with which it is let go


@cython.final
cdef class SelectorStream(TextStream):
    cdef size_t cap  # the most terms to hold; 0 for no limit
    cdef size_t k  # how many terms a transform keeps
    cdef int measure  # its place in TERM_MEASURES
    cdef bint multilabel, per_label

    def __cinit__(self, *, size_t cap, bint multilabel, **settings):
        self.multilabel = multilabel
        self.cap, self.labelled = 0 if self.clock.window else cap, True
        self.start()

    def configure(self, *, measure, size_t k, bint per_label, double min_count, double min_share):
        cdef int code = TERM_MEASURES.index(measure)
        self.set_minimum(min_count, min_share)
        self.measure, self.k, self.per_label = code, k, per_label

    cdef Corpus new_corpus(self):
        return LabelledCorpus(windowed=self.clock.window > 0, cap=self.cap, multilabel=self.multilabel)

    cdef Scorer new_scorer(self, uint32_t label):
        return term_scorer(self.epoch, self.min_count, self.min_share, self.measure, label)

    cdef bint can_rank(self) noexcept:
        """Whether documents differ in their labels. Of several labels, one may be enough for that."""
        cdef size_t id
        cdef double labelled = 0
        if self.corpus.labels.size != 1 or not self.multilabel:
            return self.corpus.labels.size >= 2
        for id in range(self.corpus.labels.end):
            labelled += self.corpus.labels.count.values[id]
        return rest(weight_of(self.corpus), labelled) > 0

    cdef Selection selection(self):
        """What picks a transform's terms, or None while there is no ranking. The caller holds the guard."""
        if not self.can_rank():
            return None
        if not self.per_label:
            return self.index(NONE)
        if PER_LABEL not in self.indexes:
            self.indexes[PER_LABEL] = PerLabel(
                epoch=self.epoch, min_count=self.min_count, min_share=self.min_share, measure=self.measure
            )
        return self.indexes[PER_LABEL]

    def top(self, size_t k, entry, label=None):
        if label is not None:
            return TextStream.top(self, k, entry, label)
        self.guard.enter()
        try:
            selection = self.selection()
            return [] if selection is None else selection.top(k, entry)
        finally:
            self.guard.leave()

    @property
    def has_ranking(self):
        self.guard.enter()
        cdef bint value = self.can_rank()
        self.guard.leave()
        return value

    def labels(self):
        cdef list names = []
        self.guard.enter()
        labels = self.corpus.labels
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
            self.corpus.terms.find(document)
            for i in range(document.size):
                id = document.tokens[i].id
                names.append(document.name(i) if id == NONE else self.corpus.terms.name(id))
            return tuple(names)
        finally:
            self.guard.leave()

    def measure_term(self, term, label):
        """The term's count and score, overall or for one label."""
        cdef Document term_key = single(term), label_key = None if label is None else single(label)
        cdef uint32_t id, label_id = NONE
        self.guard.enter()
        try:
            id = id_of(self.corpus.terms, term_key)
            if label_key is not None:
                label_id = id_of(self.corpus.labels, label_key)
            if id == NONE or (label_key is not None and label_id == NONE):
                return 0.0, 0.0
            count = self.corpus.terms.count.values[id]
            if label_key is not None:
                count = self.corpus.pairs.count_of(id, label_id)
            return count / self.corpus.scale, term_scorer(self.epoch, 0, 0, self.measure, label_id).report(id)
        finally:
            self.guard.leave()

    def transform(self, x):
        cdef Document document = self.read(x)
        cdef Selection selection
        cdef size_t i
        self.guard.enter()
        try:
            selection = self.selection()
            if selection is not None:
                selection.choose(self.k)
                self.corpus.terms.find(document)
                for i in range(document.size):
                    if not selection.is_chosen(document.tokens[i].id):
                        document.tokens[i].id = NONE
            return document.as_counts(selection is not None)
        finally:
            self.guard.leave()


def label_set(y):
    """The labels that a multilabel selector reads in `y`, as a tuple that is the same for equal sets."""
    cdef Document labels = several(y)
    cdef list names = []
    for i in range(labels.size):
        names.append(labels.name(i))
    return tuple(sorted(names, key=by_name))
