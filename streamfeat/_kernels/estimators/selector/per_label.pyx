"""The strategy "per_label": labels take turns, and each takes its best term that is not yet taken."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport Item, Namer, best, clear_flags, entries, resized, set_flags
from streamfeat._kernels.counts cimport Counts, Vocabulary
from streamfeat._kernels.topk cimport CHOSEN, Epoch, Index, Selection


cdef struct Cursor:  # how far down its own ranking a label is
    size_t next  # the first term that it has not looked at in this query
    size_t depth  # how many terms its index is asked for: what it lately needed, and some to spare


@cython.final
cdef class VocabularyNames(Namer):
    cdef Vocabulary vocabulary

    def __cinit__(self, Vocabulary vocabulary not None):
        self.vocabulary = vocabulary

    cdef object feature(self, uint32_t id):
        return self.vocabulary.name(id)


@cython.final
cdef class PerLabel(Selection):
    cdef Epoch epoch
    cdef double min_count, min_share  # as a Scorer's
    cdef int measure
    cdef Namer label_names
    cdef list indexes  # by label id; None until the label first has a turn
    cdef Cursor* places  # by label id
    cdef Item* labels  # every label id once, the heaviest first as of the last query
    cdef size_t n_labels  # the length of those three
    cdef Item* picks  # with their scores as users see them
    cdef size_t n_picks, capacity  # in items
    cdef uint64_t version  # the epoch's, as of the last query; 0 if that failed
    cdef size_t k  # of the last query

    def __cinit__(self, *, Epoch epoch not None, double min_count, double min_share, int measure):
        self.epoch, self.min_count, self.min_share, self.measure = epoch, min_count, min_share, measure
        self.label_names, self.indexes = VocabularyNames(epoch.corpus.labels), []

    def __dealloc__(self):
        PyMem_Free(self.places)
        PyMem_Free(self.labels)
        PyMem_Free(self.picks)

    cdef object feature(self, uint32_t id):
        return self.epoch.corpus.feature(id)

    cdef list top(self, size_t k, entry):
        self.choose(k)
        return entries(self.picks, best(self.picks, self.n_picks, k, 1, self), 1, self, entry)

    cdef int choose(self, size_t k) except -1:
        """O(k + labels), beside what each label's index needs to catch up."""
        if self.version == self.epoch.version and self.k == k:
            return 0
        cdef size_t i, n_begun = 0, n_playing = 0, wanted = min(k, self.epoch.corpus.terms.size)
        cdef uint32_t label
        self.version = self.n_picks = 0
        reserve_picks(self, wanted)
        # Most labels get a term in the first round, so with many labels the order of the first k will do.
        cdef size_t n_ordered = order_labels(self, wanted)
        cdef uint32_t* playing = <uint32_t*>resized(NULL, self.n_labels + 1, sizeof(uint32_t))
        try:
            while n_begun < n_ordered and self.n_picks < wanted:
                label = self.labels[n_begun].id
                self.places[label].next = 0
                if take_turn(self, label, wanted):
                    playing[n_playing] = label
                    n_playing += 1
                n_begun += 1
                if n_begun == n_ordered < self.epoch.corpus.labels.size and self.n_picks < wanted:
                    n_ordered = order_labels(self, self.n_labels)
            while n_playing and self.n_picks < wanted:
                n_playing = play_round(self, playing, n_playing, wanted)
        finally:
            PyMem_Free(playing)
        for i in range(n_begun):
            lower_depth(&self.places[self.labels[i].id])
        self.version, self.k = self.epoch.version, k
        return 0


cdef int reserve_picks(PerLabel self, size_t n_picks) except -1:
    cdef size_t label, n_labels = self.epoch.corpus.labels.end
    if n_picks > self.capacity:
        self.picks = <Item*>resized(self.picks, n_picks, sizeof(Item))
        self.capacity = n_picks
    if n_labels > self.n_labels:
        self.places = <Cursor*>resized(self.places, n_labels, sizeof(Cursor))
        self.labels = <Item*>resized(self.labels, n_labels, sizeof(Item))
        self.indexes += [None] * (n_labels - self.n_labels)
        for label in range(self.n_labels, n_labels):
            self.places[label], self.labels[label] = Cursor(0, 0), Item(0, 0, label)
        self.n_labels = n_labels
    return clear_flags(&self.flags, n_picks)


cdef Py_ssize_t order_labels(PerLabel self, size_t n) except -1:
    """Put the `n` heaviest labels first, with ties by name, and return how many there are."""
    cdef Counts labels = self.epoch.corpus.labels
    cdef size_t i
    for i in range(self.n_labels):
        label = self.labels[i].id
        self.labels[i].score = labels.count.values[label] if labels.held[label] else -INFINITY
    return best(self.labels, self.n_labels, n, 1 / self.epoch.corpus.scale, self.label_names)


cdef Py_ssize_t play_round(PerLabel self, uint32_t* playing, size_t n_playing, size_t wanted) except -1:
    """Give each label a turn. Those with terms left stay in `playing`, and are counted."""
    cdef size_t i, kept = 0
    for i in range(n_playing):
        if self.n_picks < wanted and take_turn(self, playing[i], wanted):
            playing[kept] = playing[i]
            kept += 1
    return kept


cdef bint take_turn(PerLabel self, uint32_t label, size_t wanted) except -1:
    """False if the label has no term left."""
    cdef Cursor* place = &self.places[label]
    cdef Index index = self.indexes[label]
    cdef Item item
    if index is None:
        index = Index(term_scorer(self.epoch, self.min_count, self.min_share, self.measure, label))
        self.indexes[label] = index
    while True:
        if place.next >= place.depth:
            place.depth = max(with_spare(place.next), with_spare(wanted // self.epoch.corpus.labels.size))
        index.select(place.depth)
        if place.next >= index.n_chosen:
            return False
        item = index.items[place.next]
        place.next += 1
        if not self.is_chosen(item.id):
            set_flags(&self.flags, item.id, CHOSEN)
            self.picks[self.n_picks] = Item(item.score * index.scorer.unit, 0, item.id)
            self.n_picks += 1
            return True


cdef inline size_t with_spare(size_t needed) noexcept:
    return needed + needed // 4 + 1


cdef inline void lower_depth(Cursor* place) noexcept:
    """Going deeper takes a scan, so a label keeps its depth until that is well over what it needs."""
    if place.depth > 2 * with_spare(place.next):
        place.depth = with_spare(place.next)
