# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""TF-IDF. An entry's `count` is its document frequency and `second` its total number of occurrences."""

cimport cython
from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport uint32_t

from .counts cimport Counts, lasting
from .document cimport Token, single
from .formulas cimport log_one_plus, rest
from .memory cimport NONE
from .table cimport Record, Table, filter_at, new_record, weight_of
from .topk cimport Index, Scorer


@cython.final
cdef class TermTable(Table):
    def __cinit__(self, *, size_t cap, **settings):
        self.terms.has_second, self.terms.cap = True, cap

    cdef Record* record(self, Document document) except NULL:
        cdef size_t i
        self.terms.intern(document)
        cdef Record* record = new_record(document, 2, 0, 0)
        for i in range(document.size):
            record.terms.second[i] = document.tokens[i].count
        return record

    cdef double repeat(self, const Record* record, size_t i) noexcept:
        return record.terms.second[i]


cdef inline double plain_idf(double df, double n) noexcept:
    """ln(N / df)."""
    return log_one_plus(rest(n, df) / df) if df > 0 else INFINITY


cdef inline double smooth_idf(double df, double n, double one) noexcept:
    """ln((N + 1) / (df + 1)) + 1, where one document counts `one`."""
    return log((n + one) / (df + one)) + 1


cdef inline double most_df(Table table, double count, double share) noexcept:
    return INFINITY if share >= 1 else filter_at(table, count, share, 1)


@cython.final
cdef class MeanTfidf(Scorer):
    """Raw scores are N times the mean TF-IDF: total count × ln(N / df)."""

    cdef double max_count, max_share, max_df

    cdef int prepare(self) except -1:
        self.unit = 1 / weight_of(self.table) if weight_of(self.table) > 0 else 1
        self.max_df = most_df(self.table, self.max_count, self.max_share)
        return 0

    cdef double score(self, uint32_t id) noexcept:
        cdef double df = self.table.ranked.count.values[id]
        if df > self.max_df:
            return -INFINITY
        return self.table.ranked.second.values[id] * plain_idf(df, weight_of(self.table))

    cdef double bound(self, uint32_t id, double bar) noexcept:
        # Untouched, the total cannot rise, and df falls only to its lasting part or to one document.
        cdef double df = max(lasting(&self.table.ranked.count, id), self.epoch.lightest)
        if 0 < self.max_share < 1 and df > self.max_share * self.epoch.limit * (1 + 1e-9):
            return -INFINITY
        return self.table.ranked.second.values[id] * plain_idf(df, self.epoch.limit)


cdef class TfidfStream(Stream):
    def __cinit__(self, *, size_t cap=0, **settings):
        self.cap, self.max_share = 0 if self.clock.window else cap, 1
        self.start()

    def configure(
        self, *, bint normalize, bint plain=False, bint sublinear=False, size_t k=0,
        double min_count=0, double min_share=0, double max_count=0, double max_share=1,
    ):
        """With k = 0, transforms keep every term."""
        self.set_minimum(min_count, min_share)
        self.normalize, self.plain, self.sublinear, self.k = normalize, plain, sublinear, k
        self.max_count, self.max_share = max_count, max_share

    cdef Table new_table(self):
        return TermTable(windowed=self.clock.window > 0, cap=self.cap)

    cdef Scorer new_scorer(self, uint32_t label):
        cdef MeanTfidf scorer = MeanTfidf(self.epoch, self.min_count, self.min_share)
        scorer.max_count, scorer.max_share = self.max_count, self.max_share
        return scorer

    cdef Document entries(self, Document document):
        """One token for each entry of the table that the document counts toward."""
        return document

    cdef int locate(self, Document entries) except -1:
        return self.table.terms.find(entries)

    cdef object key(self, Document entries, size_t i):
        if entries.tokens[i].id == NONE or entries.values is not None:
            return entries.name(i)
        return self.table.terms.name(entries.tokens[i].id)

    def frequencies(self, term):
        """The term's df and IDF."""
        cdef Document entries = self.entries(single(term))
        cdef double df
        self.guard.enter()
        try:
            self.locate(entries)
            df = df_of(self.table.ranked, entries.tokens)
            return df / self.table.scale, idf(self, df)
        finally:
            self.guard.leave()

    def transform(self, x, bint selected):
        cdef Document entries = self.entries(self.read(x))
        cdef dict result = {}
        cdef size_t i
        cdef double norm
        self.guard.enter()
        try:
            self.locate(entries)
            if self.table.ranked is self.table.terms:
                self.table.terms.fetch_names(entries)
            norm = weigh(self, entries, self.index(NONE) if selected and self.k else None)
            for i in range(entries.size):
                if entries.tokens[i].count != INFINITY:
                    result[self.key(entries, i)] = entries.tokens[i].count / norm
            return result
        finally:
            self.guard.leave()


cdef inline double df_of(Counts counts, const Token* token) noexcept:
    return 0 if token.id == NONE else counts.count.values[token.id]


cdef inline double idf(TfidfStream self, double df) noexcept:
    cdef double n = weight_of(self.table)
    return plain_idf(df, n) if self.plain else smooth_idf(df, n, self.table.scale)


cdef double weigh(TfidfStream self, Document entries, Index index) except -1:
    """Turn each count into TF-IDF, or into infinity to leave it out. Returns what to divide them by."""
    cdef Table table = self.table
    cdef double least = filter_at(table, self.min_count, self.min_share, -1)
    cdef double most = most_df(table, self.max_count, self.max_share), df, squares = 0
    cdef Token* token
    cdef size_t i
    if index is not None:
        index.select(self.k)
    for i in range(entries.size):
        token = &entries.tokens[i]
        df = df_of(table.ranked, token)
        if not least <= df <= most or (self.plain and df == 0) or (
            index is not None and not index.is_chosen(token.id)
        ):
            token.count = INFINITY
        else:
            token.count = (1 + log(token.count) if self.sublinear else token.count) * idf(self, df)
            squares += token.count * token.count
    return sqrt(squares) if self.normalize and squares > 0 else 1
