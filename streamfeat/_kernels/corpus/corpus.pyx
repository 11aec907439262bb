"""The counts of one estimator: terms, pairs, labels and totals.

A subclass says what a document adds, as a `Record`. Adding, removing, fading and saving are then the same
for all.
"""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport MAX_LABELS, resized
from streamfeat._kernels.counts cimport Counts, Document, Pairs, Part, Slot, Step, Vocabulary

cdef enum:
    MAX_EXCESS = 1_000_000  # a document is counted whole before a cap evicts, so this bounds the overshoot
    SPARE = 100_000  # bytes; a larger record is not kept past its use

cdef uint32_t ZERO = 0
# The largest record that was discarded. Unlike a new block, it is in the cache. The GIL guards it.
cdef Record* spare = NULL


cdef class Corpus:
    def __cinit__(self, *, bint windowed, **settings):
        self.terms, self.labels, self.pairs, self.totals = Vocabulary(), Vocabulary(), Pairs(), Pairs()
        self.parts = (self.pairs, self.terms, self.labels, self.totals)
        self.ranked, self.lefts, self.rights, self.scale = self.terms, self.terms, self.labels, 1
        for part in self.parts:
            (<Counts>part).windowed = windowed
        self.totals.has_second = True
        cdef uint32_t id
        self.totals.intern(&ZERO, &ZERO, 0, 1, &id)
        if windowed:
            self.totals.references[0] = 1  # the totals stay when the last document leaves

    cdef int arrange(self, Document document) except -1:
        """Check a document and bring it into the form that `record` takes. The corpus is not touched."""
        document.tally(self.terms.slots, self.terms.n_slots * sizeof(Slot))
        if self.terms.cap and document.size > max(self.terms.cap, <size_t>MAX_EXCESS):
            raise ValueError(
                f"the document has {document.size:,} distinct terms, more than max_terms and than the limit "
                f"of {<int>MAX_EXCESS:,} that one document may bring; split it, or raise max_terms"
            )
        return 0

    cdef Record* record(self, Document document) except NULL:
        """Claim ids for the document's terms and pairs."""
        raise NotImplementedError

    cdef double repeat(self, const Record* record, size_t i) noexcept:
        """The count that the token of the record's i-th term must have, to be learned as it was."""
        return 1

    cdef int pair_up(self, Documents* rows) except -1 nogil:
        """Claim ids for the pairs that `record` would give each of the rows."""
        return 0

    cdef void add_documents(self, const Documents* rows, double weight) noexcept nogil:
        """What `apply` adds for each of the rows, once `pair_up` has run."""
        cdef double total = self.totals.count.values[0], mass = self.totals.second.values[0]
        self.terms.add(&rows.terms, weight)
        self.labels.add(&rows.labels, weight)
        self.pairs.add(&rows.pairs, weight)
        for _ in range(rows.size):
            total, mass = total + weight, mass + weight
        self.totals.count.values[0], self.totals.second.values[0] = total, mass

    cdef int connect(self, const Part* terms, const Part* pairs) except -1:
        """Finish claiming a snapshot's entries."""
        return 0

    cdef bint trim(self, const Record* record) noexcept:
        """Get back within bounds after a document, or with NULL a merge. True if ranked counts changed."""
        return self.evict_terms()

    cdef void fade(self, double floor) noexcept:
        # A pair counts no more than its margins, up to rounding, so no pair outlives its terms or label.
        self.pairs.drop_below(floor)
        self.terms.drop_below(floor / 2)
        self.labels.drop_below(floor / 2)

    cdef double error(self) noexcept:
        return self.ranked.error

    cdef object feature(self, uint32_t id):
        return self.terms.name(id)

    cdef Record* intern(self, Document document, Document labels) except NULL:
        """Everything about a document that can fail. If it does, the caller must `roll_back`."""
        return self.record(document)

    cdef int check_labels(self) except -1:
        if self.labels.size > MAX_LABELS:
            raise ValueError(f"there would be more labels than the limit of {<int>MAX_LABELS:,}")
        return 0

    cdef void apply(self, const Record* record, Step step) noexcept:
        cdef Part labels = Part(record.n_labels, record.labels, NULL, NULL)
        cdef Part totals = Part(1, &ZERO, NULL, <double*>&record.mass)
        self.pairs.apply(&record.pairs, record.weight, step)
        self.terms.apply(&record.terms, record.weight, step)
        self.labels.apply(&labels, record.weight, step)
        self.totals.apply(&totals, record.weight, step)

    cdef void mark(self) noexcept:
        self.pairs.mark()
        self.terms.mark()
        self.labels.mark()

    cdef void roll_back(self) noexcept:
        self.pairs.roll_back()
        self.terms.roll_back()
        self.labels.roll_back()

    cdef void rescale(self, double factor) noexcept:
        for part in self.parts:
            (<Counts>part).rescale(factor)

    cdef bint evict_terms(self) noexcept:
        cdef size_t id
        if not self.terms.cap or self.terms.size <= self.terms.cap:
            return False
        self.terms.prioritize()
        for id in range(self.terms.end):
            self.terms.priorities[id].tie = self.terms.tie(id)
        self.terms.evict()
        return True


cdef Record* new_record(
    Corpus corpus, Document document, int term_columns, size_t n_pairs, int pair_columns, size_t n_labels=0
) except NULL:
    """A record with the ids of an interned document. Columns are flags: 1 for `first`, 2 for `second`."""
    global spare
    cdef size_t i, n_terms = document.size
    if n_pairs > (<size_t>-1) // 64:
        raise MemoryError
    cdef size_t n_amounts = n_terms * ((term_columns + 1) // 2) + n_pairs * ((pair_columns + 1) // 2)
    cdef size_t n_ids = n_terms + n_pairs + n_labels
    cdef size_t n_bytes = sizeof(Record) + n_amounts * sizeof(double) + n_ids * sizeof(uint32_t)
    cdef Record* record = spare
    if record != NULL and record.n_bytes >= n_bytes and not corpus.terms.windowed:
        spare, n_bytes = NULL, record.n_bytes
    else:
        record = <Record*>resized(NULL, n_bytes, 1)
    cdef double* amounts = <double*>(record + 1)
    cdef uint32_t* ids = <uint32_t*>(amounts + n_amounts)
    record.time, record.weight, record.given, record.mass, record.n_bytes = 0, 0, 0, 1, n_bytes
    record.labels, record.n_labels = ids + n_terms + n_pairs, n_labels
    record.terms = part(n_terms, ids, term_columns, &amounts)
    record.pairs = part(n_pairs, ids + n_terms, pair_columns, &amounts)
    for i in range(n_terms):
        ids[i] = document.tokens[i].id
    return record


cdef void discard(Record* record) noexcept:
    """Free a record, or keep it for the next if it is the largest of a moderate size."""
    global spare
    if record != NULL and record.n_bytes <= SPARE and (spare == NULL or spare.n_bytes < record.n_bytes):
        spare, record = record, spare
    PyMem_Free(record)


cdef inline Part part(size_t size, uint32_t* ids, int columns, double** amounts) noexcept:
    cdef Part result = Part(size, ids, NULL, NULL)
    if columns & 1:
        result.first, amounts[0] = amounts[0], amounts[0] + size
    if columns & 2:
        result.second, amounts[0] = amounts[0], amounts[0] + size
    return result
