"""TF-IDF: the ranking by its mean, and the weights of one document or of many."""

cimport cython
from libc.math cimport INFINITY, log, sqrt
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport NONE, log_one_plus, rest, roomy_dict
from streamfeat._kernels.counts cimport (
    Counts, Document, Names, Token, Vocabulary, fetch_name, known_name, lasting, names_of, single,
)
from streamfeat._kernels.corpus cimport Corpus, TermCorpus, filter_at, sum_of, weight_of
from streamfeat._kernels.topk cimport Index, Scorer, TextStream, is_steady, signed_with
from streamfeat._kernels.batch cimport Bags, place, sorted_columns


cdef struct Limits:
    double least, most  # the dfs that pass the filters, in the corpus's unit


cdef inline double plain_idf(double df, double n) noexcept nogil:
    """ln(N / df)."""
    return log_one_plus(rest(n, df) / df) if df > 0 else INFINITY


cdef inline double smooth_idf(double df, double n, double one) noexcept nogil:
    """ln((N + 1) / (df + 1)) + 1, where one document counts `one`."""
    return log((n + one) / (df + one)) + 1


@cython.final
cdef class MeanTfidf(Scorer):
    """Raw scores are N times the mean TF-IDF: total count × ln(N / df)."""

    cdef double max_count, max_share, max_df

    cdef int prepare(self) except -1:
        self.unit = 1 / weight_of(self.corpus) if weight_of(self.corpus) > 0 else 1
        self.max_df = most_df(self.corpus, self.max_count, self.max_share)
        return 0

    cdef double score(self, uint32_t id) noexcept:
        cdef double df = self.corpus.ranked.count.values[id]
        if df > self.max_df:
            return -INFINITY
        return self.corpus.ranked.second.values[id] * plain_idf(df, weight_of(self.corpus))

    cdef double bound(self, uint32_t id, double bar) noexcept:
        # Untouched, the total cannot rise, and df falls only to its lasting part or to one document.
        cdef double df = max(lasting(&self.corpus.ranked.count, id), self.epoch.lightest)
        if 0 < self.max_share < 1 and df > self.max_share * self.epoch.limit * (1 + 1e-9):
            return -INFINITY
        return self.corpus.ranked.second.values[id] * plain_idf(df, self.epoch.limit)

    cdef uint64_t signature(self, uint32_t id) noexcept:
        cdef Counts ranked = self.corpus.ranked
        if not is_steady(ranked, id):
            return 0
        return signed_with(signed_with(0, ranked.count.values[id]), ranked.second.values[id])

    cdef bint keeps_signature(self, uint32_t id) noexcept:
        return lasting(&self.corpus.ranked.count, id) == self.corpus.ranked.count.values[id]

    cdef double least(self, uint32_t id) noexcept:
        # Untouched, df cannot rise, and the total and N fall only to their lasting parts.
        cdef double df = self.corpus.ranked.count.values[id], n = lasting(&self.corpus.totals.count, 0)
        if self.max_share < 1 and df > (self.max_count * self.corpus.scale + self.max_share * n) * (1 - 1e-9):
            return -INFINITY
        return lasting(&self.corpus.ranked.second, id) * plain_idf(df, n)


cdef class TfidfStream(TextStream):
    cdef size_t cap  # on the terms held; 0 for none
    cdef size_t k  # how many of the best terms a transform keeps; 0 for all
    cdef bint lengths  # whether the corpus keeps `total_length`
    cdef bint normalize, plain, sublinear
    cdef double max_count, max_share  # a term is left out above this df: a weight, plus a share of all

    def __cinit__(self, *, size_t cap=0, bint lengths=False, **settings):
        self.cap, self.lengths, self.max_share = 0 if self.clock.window else cap, lengths, 1
        self.start()

    def configure(
        self, *, bint normalize, bint plain=False, bint sublinear=False, size_t k=0,
        double min_count=0, double min_share=0, double max_count=0, double max_share=1,
    ):
        """With k = 0, transforms keep every term."""
        self.set_minimum(min_count, min_share)
        self.normalize, self.plain, self.sublinear, self.k = normalize, plain, sublinear, k
        self.max_count, self.max_share = max_count, max_share

    cdef Corpus new_corpus(self):
        return TermCorpus(windowed=self.clock.window > 0, cap=self.cap, lengths=self.lengths)

    cdef Scorer new_scorer(self, uint32_t label):
        cdef MeanTfidf scorer = MeanTfidf(self.epoch, self.min_count, self.min_share)
        scorer.max_count, scorer.max_share = self.max_count, self.max_share
        return scorer

    cdef double idf(self, double df) noexcept nogil:
        """`df` is in the corpus's unit. An infinite result leaves the term out of a transform."""
        cdef double n = weight_of(self.corpus)
        return plain_idf(df, n) if self.plain else smooth_idf(df, n, self.corpus.scale)

    cdef double term_weight(self, double tf, double length) noexcept nogil:
        """What the IDF is multiplied by. `length` counts all of the document's terms, kept or not."""
        return 1 + log(tf) if self.sublinear else tf

    cdef Document entries(self, Document document):
        """One token for each entry of the corpus that the document counts toward."""
        return document

    cdef int regroup(self, Bags bags) except -1:
        """What `entries` does, for many documents."""
        return 0

    cdef int locate(self, Document entries) except -1:
        return self.corpus.terms.find(entries)

    cdef object key(self, Document entries, size_t i):
        if entries.tokens[i].id == NONE or entries.values is not None:
            return entries.name(i)
        return self.corpus.terms.name(entries.tokens[i].id)

    def frequencies(self, term):
        """The term's df and IDF."""
        cdef Document entries = self.entries(single(term))
        cdef double df
        self.guard.enter()
        try:
            self.locate(entries)
            df = df_of(self.corpus.ranked, entries.tokens)
            return df / self.corpus.scale, self.idf(df)
        finally:
            self.guard.leave()

    def transform(self, x, bint selected):
        cdef Document entries = self.entries(self.read(x))
        cdef size_t n_kept
        self.guard.enter()
        try:
            if entries.edition != self.corpus.terms.edition:
                self.locate(entries)
            norm = weigh(self, entries, selection(self) if selected else None, &n_kept)
            return as_dict(self, entries, norm, n_kept)
        finally:
            self.guard.leave()

    def transform_bags(self, Bags bags not None, columns):
        """`transform` each row in place, as if it held only the terms that have a column."""
        self.regroup(bags)
        place(bags, columns)
        cdef Token* tokens = bags.terms.tokens
        cdef size_t i
        self.guard.enter()
        try:
            self.locate(bags.terms)
            index, limits = selection(self), df_limits(self)
            with nogil:
                for i in range(bags.terms.size):
                    tokens[i].count = kept_idf(self, &tokens[i], limits, index)
                    if tokens[i].count == INFINITY:
                        bags.places[i] = NONE
                for i in range(bags.size):
                    weigh_row(self, bags, bags.starts[i], bags.starts[i + 1])
        finally:
            self.guard.leave()

    def columns(self):
        """Every term that passes the filters on df, in order."""
        cdef Document terms = Document.__new__(Document)
        cdef size_t id
        self.guard.enter()
        try:
            vocabulary, limits = self.corpus.terms, df_limits(self)
            terms.reserve_tokens(vocabulary.size)
            for id in range(vocabulary.end):
                if vocabulary.held[id] and limits.least <= vocabulary.count.values[id] <= limits.most:
                    vocabulary.add_to(terms, id)
        finally:
            self.guard.leave()
        return sorted_columns(terms)


cdef inline double df_of(Counts counts, const Token* token) noexcept nogil:
    return 0 if token.id == NONE else counts.count.values[token.id]


cdef inline Limits df_limits(TfidfStream self) noexcept:
    return Limits(
        filter_at(self.corpus, self.min_count, self.min_share, -1),
        most_df(self.corpus, self.max_count, self.max_share),
    )


cdef Index selection(TfidfStream self):
    """The index that has chosen the top k, or None where a transform keeps every term."""
    if not self.k:
        return None
    cdef Index index = self.index(NONE)
    index.choose(self.k)
    return index


cdef inline double kept_idf(TfidfStream self, const Token* token, Limits limits, Index index) noexcept nogil:
    """Infinity for a term that a transform leaves out."""
    cdef double df = df_of(self.corpus.ranked, token)
    if not limits.least <= df <= limits.most or (index is not None and not index.is_chosen(token.id)):
        return INFINITY
    return self.idf(df)


cdef inline double norm_of(TfidfStream self, double squares) noexcept nogil:
    return sqrt(squares) if self.normalize and squares > 0 else 1


cdef double weigh(TfidfStream self, Document entries, Index index, size_t* n_kept) noexcept:
    """Turn each count into its weight, or into infinity where it is left out. Returns what to divide by."""
    cdef Token* tokens = entries.tokens
    cdef size_t i, size = entries.size, kept = 0
    cdef double idf, length = 0, squares = 0
    cdef Limits limits = df_limits(self)
    cdef Names names = names_of(self.corpus.terms)
    if self.corpus.ranked is not self.corpus.terms:
        names.size = 0
    for i in range(size if self.lengths else 0):
        length += tokens[i].count
    for i in range(size):
        fetch_name(names, tokens[i].id)  # they lie all over the heap, and load behind the logarithms
        idf = kept_idf(self, &tokens[i], limits, index)
        if idf == INFINITY:
            tokens[i].count = INFINITY
        else:
            tokens[i].count = self.term_weight(tokens[i].count, length) * idf
            squares += tokens[i].count * tokens[i].count
            kept += 1
    n_kept[0] = kept
    return norm_of(self, squares)


cdef dict as_dict(TfidfStream self, Document entries, double norm, size_t n_kept):
    cdef dict result = roomy_dict(n_kept)
    cdef Vocabulary terms = self.corpus.terms
    cdef bint by_name = self.corpus.ranked is terms and entries.values is None
    cdef const Token* tokens = entries.tokens
    cdef size_t i
    for i in range(entries.size):
        if tokens[i].count != INFINITY:
            key = <object>known_name(terms, tokens[i].id) if by_name else None
            result[self.key(entries, i) if key is None else key] = tokens[i].count / norm
    return result


cdef void weigh_row(TfidfStream self, Bags bags, size_t start, size_t end) noexcept nogil:
    """Each term's count must hold its IDF."""
    cdef const uint32_t* ids = bags.entries.ids
    cdef double* values = bags.entries.counts
    cdef double length = sum_of(values + start, end - start) if self.lengths else 0, squares = 0
    cdef size_t i
    for i in range(start, end):
        if bags.places[ids[i]] != NONE:
            values[i] = self.term_weight(values[i], length) * bags.terms.tokens[ids[i]].count
            squares += values[i] * values[i]
    cdef double norm = norm_of(self, squares)
    for i in range(start, end):
        values[i] /= norm


cdef inline double most_df(Corpus corpus, double count, double share) noexcept:
    return INFINITY if share >= 1 else filter_at(corpus, count, share, 1)


cdef inline double total_length(Corpus corpus) noexcept nogil:
    """Of all documents, each times its weight, in the corpus's unit. It is the corpus's only pair."""
    return corpus.pairs.count.values[0] if corpus.pairs.size else 0
