"""Counts of terms by label, which the selector and the classifier both keep."""

from streamfeat._kernels.corpus cimport Corpus, LabelledCorpus
from streamfeat._kernels.topk cimport TextStream


cdef class LabelledStream(TextStream):
    cdef size_t cap  # the most terms to hold; 0 for no limit
    cdef bint multilabel

    def __cinit__(self, *, size_t cap, bint multilabel=False, **settings):
        self.cap, self.labelled, self.multilabel = 0 if self.clock.window else cap, True, multilabel
        self.start()

    cdef Corpus new_corpus(self):
        return LabelledCorpus(windowed=self.clock.window > 0, cap=self.cap, multilabel=self.multilabel)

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
