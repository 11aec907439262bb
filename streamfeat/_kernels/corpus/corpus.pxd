from libc.stdint cimport uint32_t

from streamfeat._kernels.counts cimport Counts, Document, Pairs, Part, Step, Vocabulary


cdef struct Record:  # what one document adds to a corpus; one allocation, with the arrays behind it
    double time  # in the clock's unit; first, as a Heap requires
    double weight  # in the corpus's unit, so under decay relative to the landmark
    double given  # the weight as the user gave it
    double mass  # per unit of weight: 1, or the number of pairs where those make up the total
    Part terms, pairs  # the entries that it counts toward
    uint32_t* labels  # their ids, distinct
    size_t n_labels  # 0 without labels, and over 1 only in a multilabel corpus
    size_t n_bytes  # of the whole allocation


cdef struct Documents:  # what many documents of one weight add to a corpus, each with a mass of 1
    size_t size  # in documents
    const uint32_t* starts  # where each one's terms begin, and behind them where the last one's end
    Part terms, labels  # the terms' `second` are their counts; a label a document, or none at all
    Part pairs  # empty, with room for an id a term or a document, and for a `first` a document


cdef class Corpus:
    cdef Vocabulary terms, labels
    cdef Pairs pairs  # their meaning is the subclass's
    cdef Pairs totals  # one entry: `count` is the documents' weight and `second` their mass
    cdef tuple parts  # all four
    cdef bint in_bulk  # whether it can take documents as Documents, through `pair_up`
    cdef bint multilabel  # whether a document has any number of labels
    cdef Counts ranked  # `terms` or `pairs`
    cdef Vocabulary lefts, rights  # what a pair's two ids refer to; None for plain numbers
    cdef double scale  # what a document of weight 1 would add now; above 1 only under decay
    cdef double rounding  # the share by which decay may leave a count off its true value

    cdef int arrange(self, Document document) except -1
    cdef Record* record(self, Document document) except NULL
    cdef double repeat(self, const Record* record, size_t i) noexcept
    cdef int pair_up(self, Documents* rows) except -1 nogil
    cdef void add_documents(self, const Documents* rows, double weight) noexcept nogil
    cdef int connect(self, const Part* terms, const Part* pairs) except -1
    cdef bint trim(self, const Record* record) noexcept
    cdef void fade(self, double floor) noexcept
    cdef double error(self) noexcept
    cdef object feature(self, uint32_t id)

    cdef Record* intern(self, Document document, Document labels) except NULL
    cdef int check_labels(self) except -1
    cdef void apply(self, const Record* record, Step step) noexcept
    cdef void mark(self) noexcept
    cdef void roll_back(self) noexcept
    cdef void rescale(self, double factor) noexcept
    cdef bint evict_terms(self) noexcept


cdef Record* new_record(
    Corpus corpus, Document document, int term_columns, size_t n_pairs, int pair_columns, size_t n_labels=*
) except NULL


cdef void discard(Record* record) noexcept


cdef inline double weight_of(Corpus corpus) noexcept nogil:
    return corpus.totals.count.values[0]


cdef inline double filter_at(Corpus corpus, double count, double share, int side) noexcept:
    """A lower (side −1) or upper (side 1) filter in the corpus's unit. A count that is on it passes."""
    return (count * corpus.scale + share * weight_of(corpus)) * (1 + side * corpus.rounding)


cdef inline double mass_of(Corpus corpus) noexcept:
    return corpus.totals.second.values[0]
