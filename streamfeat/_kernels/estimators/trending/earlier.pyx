"""The earlier period of a trend: documents that are no longer recent, in a corpus that forgets as any other.

It has a vocabulary of its own, so that its cap and its decay never touch a recent count.
"""

cimport cython
from libc.math cimport exp2
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport NONE, is_late
from streamfeat._kernels.counts cimport (
    OTHER, Document, Term, Token, Vocabulary, copy_token, hash_at, lasting, length_of, text_of,
)
from streamfeat._kernels.corpus cimport Corpus, Record, new_record, weight_of
from streamfeat._kernels.topk cimport Epoch, TextStream

cdef enum:
    SPARE = 100_000  # bytes; a larger document is not kept past its call

# Carries terms to the earlier period. One serves all, so that estimators stay small; a call takes it out.
cdef Document spare = None


@cython.final
cdef class PresenceCorpus(Corpus):
    """Document frequencies alone."""

    def __cinit__(self, *, size_t cap, **settings):
        self.terms.cap = cap

    cdef Record* record(self, Document document) except NULL:
        self.terms.intern(document)
        return new_record(self, document, 0, 0, 0)


cdef class PresenceStream(TextStream):
    cdef size_t cap  # on the terms held; 0 for none

    def __cinit__(self, *, size_t cap=0, **settings):
        self.cap = 0 if self.clock.window else cap
        self.start()

    cdef Corpus new_corpus(self):
        return PresenceCorpus(windowed=self.clock.window > 0, cap=self.cap)


@cython.final
cdef class EarlierStream(PresenceStream):
    cdef Epoch limited  # `epoch` when the limits were set; None if there are none
    cdef uint64_t generation  # of that epoch, then
    cdef double most_weight  # the most that the documents can weigh under the limits
    cdef double most_scale  # the most that the corpus's scale can reach under them

    cdef inline double count_of(self, uint32_t id) noexcept:
        return 0 if id == NONE else self.corpus.terms.count.values[id] / self.corpus.scale

    cdef inline double total(self) noexcept:
        return weight_of(self.corpus) / self.corpus.scale

    cdef int take(self, Document document, Document labels, double weight, double time) except -1:
        cdef bint forgets = self.clock.window or self.clock.half_life
        return TextStream.take(self, document, labels, weight, time if forgets else 0)

    cdef int move_to(self, double now) except -1:
        return self.take(None, None, 0, now) if now > self.clock.now else 0

    cdef int receive(self, Vocabulary recent, const Record* record) except -1:
        """Count a document that has ceased to be recent, unless it is past the window too."""
        global spare
        if is_late(self.clock, record.time):
            return 0
        cdef Document document = Document.__new__(Document) if spare is None else spare
        spare = None
        borrow(document, recent, record.terms.ids, record.terms.size)
        self.take(document, None, record.weight, record.time)
        if document.room + document.capacity * sizeof(Token) <= SPARE:
            document.keys, spare = None, document
        return 0

    cdef double least_count_of(self, uint32_t id) noexcept:
        """The least that the count can be under the limits."""
        return 0 if id == NONE else lasting(&self.corpus.terms.count, id) / self.most_scale

    cdef int set_limits(self, double weight, double span) except -1:
        """Allow for this much weight to come and to go, and for the decay of this much time."""
        if self.window is not None:
            self.window.plan(self.corpus, weight)
        self.most_weight, self.most_scale = self.total() + weight, self.corpus.scale
        if self.clock.half_life:
            self.most_scale *= exp2(min(0.25, span / self.clock.half_life))
        self.limited, self.generation = self.epoch, self.epoch.generation
        return 0

    cdef bint passed_limits(self) noexcept:
        """Whether counts have moved further than the limits allow, which then lapse."""
        if self.limited is None or (
            self.limited is self.epoch
            and self.generation == self.epoch.generation
            and self.total() <= self.most_weight
            and self.corpus.scale <= self.most_scale
        ):
            return False
        self.limited = None
        return True


cdef int borrow(Document document, Vocabulary vocabulary, const uint32_t* ids, size_t size) except -1:
    """Refill a document with terms of a window's vocabulary, without making strings or hashing again."""
    cdef const Term* term
    cdef size_t i
    document.size = document.used = 0
    for i in range(size):
        term = &vocabulary.terms[ids[i]]
        if term.kind == OTHER:
            document.add(vocabulary.name(ids[i]), 1)
            continue
        copy_token(document, Token(0, length_of(term), hash_at(vocabulary, ids[i]), NONE, 1), text_of(term))
    return 0
