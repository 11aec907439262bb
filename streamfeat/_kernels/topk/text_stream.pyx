"""A corpus in time: learning, forgetting, merging and ranking, each as one step that fails or is whole."""

from cpython.object cimport Py_TPFLAGS_HEAPTYPE
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport (
    NONE, SMALLEST, Clock, Guard, Move, Stream, amount, arrival, decay, fetch_object, is_late, is_missing,
    move_for,
)
from streamfeat._kernels.counts cimport ADD, Counts, Document, Vocabulary, fetch, single
from streamfeat._kernels.tokenize cimport Reader
from streamfeat._kernels.corpus cimport (
    Corpus, Record, Window, absorb_counts, absorb_documents, discard, export_counts, export_documents,
    weight_of,
)

from collections.abc import Iterable, Mapping

import numpy as np


cdef class TextStream(Stream):
    def __cinit__(self, *, Reader reader not None, **settings):
        self.reader, self.indexes = reader, {}
        if type(self) is TextStream or type(self).__flags__ & Py_TPFLAGS_HEAPTYPE:  # our subclasses start themselves
            self.start()

    cdef Corpus new_corpus(self):
        return Corpus(windowed=self.clock.window > 0)

    cdef Scorer new_scorer(self, uint32_t label):
        raise NotImplementedError

    cdef bint can_rank(self) noexcept:
        return True

    cdef bint takes_bulk(self) noexcept:
        """Whether many documents may be added to the corpus in one step, past `take`."""
        return self.corpus.in_bulk and not (self.clock.window or self.clock.half_life or self.corpus.terms.cap)

    cdef dict extras(self):
        """What a snapshot holds beside the times and the counts. The caller holds the guard."""
        return {}

    cdef double cutoff(self, double now) noexcept:
        """The time up to which a window's documents are let go."""
        return now - self.clock.window

    cdef int start(self) except -1:
        """Begin with an empty corpus. A subclass calls this once it knows its settings."""
        self.corpus, self.window = self.new_corpus(), Window() if self.clock.window else None
        self.corpus.rounding = 1e-12 if self.clock.half_life else 0
        self.epoch = Epoch(self.corpus, self.window)
        return 0

    cdef int set_minimum(self, double count, double share) except -1:
        """Begin a change of the scoring options, which no other call may be using."""
        self.guard.enter()
        self.indexes.clear()
        self.min_count, self.min_share = count, share
        self.guard.leave()
        return 0

    cdef Document read(self, x):
        cdef Document document = self.reader.read(x)
        cdef Corpus corpus = self.corpus  # a key's __eq__ may let another call replace it
        corpus.arrange(document)
        return document

    cdef Index index(self, uint32_t label):
        index = self.indexes.get(label)
        if index is None:
            index = self.indexes[label] = Index(self.new_scorer(label))
        return index

    cdef int take(self, Document document, Document labels, double weight, double time) except -1:
        """Count a document, or with a weight of 0 only move the clock. The caller holds the guard."""
        cdef Move move = move_for(self.clock, time)
        cdef Record* record = NULL
        fetch(self.corpus.totals, 0)
        if self.window is not None and self.window.staying.size > 4:
            fetch_object(self.window.staying.records[4], 256)  # it is soon to expire
        if is_late(self.clock, time):
            self.clock.late += 1
            return 0
        if weight * move.theirs >= SMALLEST:
            self.corpus.mark()
            try:
                if self.window is not None:
                    self.window.reserve(1)
                record = self.corpus.intern(document, labels)
            except BaseException:
                self.corpus.roll_back()
                raise
            record.time, record.weight, record.given = time, weight * move.theirs, weight
        # Nothing fails from here on.
        if move.ours != 1:
            self.corpus.rescale(move.ours)
        if record != NULL:
            self.corpus.apply(record, ADD)
            self.epoch.note(record)
            if self.window is not None:
                self.window.add(record)
        elif move.now == self.clock.now:
            return 0
        if self.window is None:
            if self.corpus.trim(record):
                self.epoch.upset()
            discard(record)
        return self.settle(move)

    cdef double total(self) noexcept:
        return weight_of(self.corpus)

    cdef void expire(self) noexcept:
        self.corpus.scale = decay(self.clock, self.clock.now, self.clock.landmark)
        self.epoch.version += 1
        if self.window is not None and self.window.expire(self.corpus, self.cutoff(self.clock.now)):
            self.epoch.upset()

    cdef void fade(self, double floor) noexcept:
        self.corpus.fade(floor)
        if weight_of(self.corpus) < SMALLEST / 4:
            self.corpus.rescale(0)
        self.epoch.upset()

    cdef bint is_worn(self) noexcept:
        if is_sparse(self.corpus.terms) or is_sparse(self.corpus.pairs):
            return True
        return self.window is not None and (
            self.window.staying.capacity > 4 * self.window.size() + 4096
            or self.window.heaviest > 1e12 * weight_of(self.corpus)
        )

    cdef int rebuild(self) except -1:
        cdef Corpus corpus = self.new_corpus()
        cdef Window window = None if self.window is None else Window()
        cdef Epoch epoch = Epoch(corpus, window)
        if window is None:
            absorb_counts(corpus, export(self), 1, 1)
        else:
            absorb_documents(corpus, window, export(self), -INFINITY)
        corpus.scale, corpus.rounding = self.corpus.scale, self.corpus.rounding
        self.corpus, self.window, self.epoch = corpus, window, epoch
        self.indexes.clear()
        return 0

    def learn(self, x, y, w, t):
        if not (self.labelled and is_missing(y)):
            fetch_parts(self)
            self.learn_at(x, y, amount("w", w), self.clock.time_of(t))

    cdef int learn_at(self, x, y, double weight, double time) except -1:
        """`learn`, once the weight and the time have been read."""
        cdef Document labels = several(y) if self.corpus.multilabel else one_label(y) if self.labelled else None
        cdef Document document = self.read(x)
        self.guard.enter()
        try:
            self.take(document, labels, weight, arrival(self.clock, time))
            self.reader.hand_back(document)
        finally:
            self.guard.leave()
        return 0

    def advance(self, t):
        cdef double time = self.clock.time_of(t)
        self.guard.enter()
        try:
            if time > self.clock.now:
                self.take(None, None, 0, time)
        finally:
            self.guard.leave()

    def top(self, size_t k, entry, label=None):
        """The ranking as a list of `entry(feature, score)`."""
        cdef Document key = None if label is None else single(label)
        cdef uint32_t id = NONE
        self.guard.enter()
        try:
            if key is not None:
                id = id_of(self.corpus.labels, key)
                if id == NONE:
                    return []
            return self.index(id).top(k, entry) if self.can_rank() else []
        finally:
            self.guard.leave()

    @property
    def weight(self):
        self.guard.enter()
        cdef double value = weight_of(self.corpus) / self.corpus.scale
        self.guard.leave()
        return value

    @property
    def error_bound(self):
        self.guard.enter()
        cdef double value = self.corpus.error() / self.corpus.scale
        self.guard.leave()
        return value

    @property
    def n_terms(self):
        self.guard.enter()
        cdef size_t value = self.corpus.terms.size
        self.guard.leave()
        return value

    @property
    def n_pairs(self):
        self.guard.enter()
        cdef size_t value = self.corpus.pairs.size
        self.guard.leave()
        return value

    @property
    def n_labels(self):
        self.guard.enter()
        cdef size_t value = self.corpus.labels.size
        self.guard.leave()
        return value

    def snapshot(self):
        self.guard.enter()
        try:
            return self.times() | export(self) | self.extras()
        finally:
            self.guard.leave()

    def absorb(self, dict state not None):
        """Add a snapshot's counts and move on to the later of the two times."""
        cdef uint64_t late = state["n_late"]
        self.guard.enter()
        try:
            move = self.move_to_join(state, weight_of(self.corpus) == 0 and self.clock.now <= state["now"])
            if self.window is not None:
                absorb_documents(self.corpus, self.window, state, self.cutoff(move.now))
            else:
                absorb_counts(self.corpus, state, move.ours, move.theirs)
                self.corpus.trim(NULL)
            self.clock.late += late
            self.epoch.upset()
            self.settle(move)
        finally:
            self.guard.leave()

    def check(self):
        """Verify the tables' invariants."""
        cdef size_t i, id, n_references = 0
        cdef Counts counts
        for counts in self.corpus.parts:
            counts.check()
        if self.window is not None:
            for i in range(self.window.size()):
                time = self.window.at(i).time
                assert not is_late(self.clock, time) and time <= self.clock.now, "a document overstays"
                n_references += self.window.at(i).terms.size + self.window.at(i).pairs.size
            for counts in (self.corpus.terms, self.corpus.pairs):
                for id in range(counts.end):
                    n_references -= counts.references[id]
            assert n_references == 0, "references and documents disagree"


cdef void fetch_parts(TextStream self) noexcept:
    """Among many estimators, this one's parts have left the cache. They load while the document is read."""
    fetch_object(<void*>self.guard, sizeof(Guard))
    fetch_object(<void*>self.clock, sizeof(Clock))
    fetch_object(<void*>self.epoch, sizeof(Epoch))
    fetch_object(<void*>self.window, sizeof(Window))
    fetch_object(<void*>self.corpus.terms, sizeof(Vocabulary))
    fetch_object(<void*>self.corpus.pairs, sizeof(Counts))
    fetch_object(<void*>self.corpus.labels, sizeof(Counts))
    fetch_object(<void*>self.corpus.totals, sizeof(Counts))


# A row of indicators gives itself away by repeating these, or by its type.
cdef frozenset MARKS = frozenset((0, 1))
cdef tuple BOOLS = (bool, np.bool_)


cdef Document one_label(label):
    try:
        return single(label)
    except TypeError as error:
        if isinstance(label, (list, set, dict)):
            raise TypeError(f"{error}; for several labels a document, pass multilabel=True") from None
        raise


cdef Document several(labels):
    """The distinct labels of a collection, or those that a dict flags. Missing ones are left out."""
    if isinstance(labels, (str, bytes)) or not isinstance(labels, Iterable):
        raise TypeError(
            f"with multilabel=True, y is a collection of labels or a dict of label → bool, "
            f"got {labels!r:.60}; put a single label in a list"
        )
    cdef Document document = Document.__new__(Document)
    cdef bint flagged = isinstance(labels, Mapping), are_marks = not flagged, are_bools = True
    for label in labels:
        if not is_missing(label) and (not flagged or is_set(label, labels[label])):
            document.add(label, 1)
            are_marks = are_marks and label in MARKS
            are_bools = are_bools and isinstance(label, BOOLS)
    cdef size_t n_given = document.size
    document.tally()
    if are_marks and n_given > 1 and (are_bools or document.size < n_given):
        raise ValueError(
            f"y must list a document's labels, but {labels!r:.60} looks like a mark for each label; "
            "pass a dict of label → bool, such as dict(zip(names, marks))"
        )
    return document


cdef bint is_set(label, flag) except -1:
    if is_missing(flag) or not (flag == 0 or flag == 1):
        raise ValueError(f"the label {label!r:.60} must be True or False, got {flag!r:.60}")
    return flag == 1


cdef uint32_t id_of(Vocabulary vocabulary, Document key) except? 0:
    vocabulary.find(key)
    return key.tokens[0].id


cdef inline bint is_sparse(Counts counts) noexcept:
    return counts.capacity > 4 * counts.size + 4096


cdef dict export(TextStream self):
    return export_counts(self.corpus) if self.window is None else export_documents(self.corpus, self.window)
