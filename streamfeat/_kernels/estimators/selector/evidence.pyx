"""How far a term is beyond chance: an e-value against its being independent of the label.

If it is independent, the labels of the documents that hold it are drawn from all documents' labels without
replacement. The e-value divides the probability of those labels under a Dirichlet-multinomial, centred on
the labels' shares, by that hypergeometric one. Under independence the mean of such a ratio is at most 1.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport log
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from streamfeat._kernels.base cimport (
    N_PRIORS, NONE, Item, concentration, discoveries, first_member, log_mean_exp, log_rising, resized, rest,
    rows_per_weight,
)
from streamfeat._kernels.counts cimport Document, Vocabulary
from streamfeat._kernels.corpus cimport FRACTIONAL, ROWS, SQUARES, LabelledCorpus, LabelSums, weight_of


cdef struct LogRatios:  # of the two probabilities, for each prior
    double[<int>N_PRIORS] of


cdef struct KnownRatios:
    double drawn, label_rows, n_rows  # the arguments of `add_draws`
    LogRatios ratios  # what it adds


cdef struct LabelRows:  # one label's documents, or with several labels a document also the others
    double rate  # what a weight in the corpus's unit counts in rows
    double rows


cdef KnownRatios[2048] known_ratios


cdef void add_draws(LogRatios* total, double sign, double drawn, double label_rows, double n_rows) noexcept:
    """Add one label's factor of the ratio. For all rows as one label, it is the factor to divide by.

    Most terms are rare and share their counts, so results are kept.
    """
    cdef double key = drawn * 1.6180339887 + label_rows * 1.4142135623, falling
    cdef uint64_t bits
    cdef size_t prior
    if not (drawn > 0 and label_rows > 0):
        return
    memcpy(&bits, &key, 8)
    cdef KnownRatios* known = &known_ratios[bits * 0x9E3779B97F4A7C15ULL >> 53]
    if known.drawn != drawn or known.label_rows != label_rows or known.n_rows != n_rows:
        known.drawn, known.label_rows, known.n_rows = drawn, label_rows, n_rows
        falling = log_rising(rest(label_rows, drawn) + 1, drawn)
        for prior in range(N_PRIORS):
            known.ratios.of[prior] = log_rising(concentration(prior) * (label_rows / n_rows), drawn) - falling
    for prior in range(N_PRIORS):
        total.of[prior] += sign * known.ratios.of[prior]


cdef inline double evidence_from(LogRatios* total, double drawn, double n_rows) noexcept:
    """One row or less cannot speak against independence."""
    if drawn <= 1 + 1e-9:
        return 0
    add_draws(total, -1, drawn, n_rows, n_rows)
    return log_mean_exp(total.of, N_PRIORS)


cdef inline LabelRows in_rows(double weight, const LabelSums* sums, const LabelSums* less, double scale) noexcept:
    """Of the documents that are in `sums` and not in `less`."""
    cdef double rate = rows_per_weight(
        rest(sums.of[<int>ROWS].high, less.of[<int>ROWS].high),
        weight,
        rest(sums.of[<int>SQUARES].high, less.of[<int>SQUARES].high),
        rest(sums.of[<int>FRACTIONAL].high, less.of[<int>FRACTIONAL].high),
    )
    return LabelRows(rate / scale, weight * rate / scale)


cdef LabelSums NO_SUMS
cdef LogRatios EVEN


@cython.final
cdef class Evidence:
    """It holds until the corpus next changes. Making one takes O(labels)."""

    cdef LabelledCorpus corpus
    cdef LabelRows* labels  # by label
    cdef LabelRows* others  # by label, with several labels a document: those without it
    cdef double* parts  # with several labels a document, room for each label's evidence
    cdef double n_rows  # of all labels
    cdef double least_weight  # a term that weighs no more is in at most one row

    def __cinit__(self, LabelledCorpus corpus not None):
        cdef size_t label, n_labels = corpus.labels.end
        cdef double weight, highest = 1e-300
        self.corpus = corpus
        self.labels = <LabelRows*>resized(NULL, 2 * n_labels + 1, sizeof(LabelRows))
        self.others = self.labels + n_labels
        self.parts = <double*>resized(NULL, n_labels + 1, sizeof(double))
        for label in range(n_labels):
            weight = corpus.labels.count.values[label]
            self.labels[label] = self.others[label] = LabelRows(0, 0)
            if weight > 0:
                self.labels[label] = in_rows(weight, &corpus.sums[label], &NO_SUMS, corpus.scale)
            if weight > 0 and corpus.multilabel:
                weight = rest(weight_of(corpus), weight)
                self.others[label] = in_rows(weight, &corpus.overall, &corpus.sums[label], corpus.scale)
            self.n_rows += self.labels[label].rows
            highest = max(highest, self.labels[label].rate, self.others[label].rate)
        self.least_weight = 1 / highest

    def __dealloc__(self):
        PyMem_Free(self.labels)
        PyMem_Free(self.parts)

    cdef double of(self, uint32_t term) noexcept:
        """The logarithm of the term's e-value."""
        if self.corpus.terms.count.values[term] <= self.least_weight:
            return 0
        return self.against_each_label(term) if self.corpus.multilabel else self.against_the_label(term)

    cdef double against_the_label(self, uint32_t term) noexcept:
        """From the documents that hold the term, or from those that lack it if they are fewer."""
        cdef LogRatios total = EVEN
        cdef double rows, drawn = 0
        cdef uint32_t label, cell = first_member(self.corpus.pairs.chains, term)
        while cell != NONE:
            label = self.corpus.pairs.keys[cell].right
            rows = self.corpus.pairs.count.values[cell] * self.labels[label].rate
            add_draws(&total, 1, rows, self.labels[label].rows, self.n_rows)
            drawn, cell = drawn + rows, self.corpus.pairs.chains.links[cell].next
        if not is_most(drawn, self.n_rows):
            return evidence_from(&total, drawn, self.n_rows)
        total, drawn = EVEN, 0
        for label in range(self.corpus.labels.end):
            rows = rest(self.labels[label].rows, self.corpus.pairs.count_of(term, label) * self.labels[label].rate)
            add_draws(&total, 1, rows, self.labels[label].rows, self.n_rows)
            drawn += rows
        return evidence_from(&total, drawn, self.n_rows)

    cdef double against_each_label(self, uint32_t term) noexcept:
        """The mean of the e-values for each label against the rest.

        A label that the term has never met, and that chance would not have it meet once, counts 0.
        """
        cdef const double* weights = self.corpus.labels.count.values
        cdef double df = self.corpus.terms.count.values[term]
        cdef uint32_t label, cell = first_member(self.corpus.pairs.chains, term)
        cdef size_t n_parts = 0
        while cell != NONE:
            label = self.corpus.pairs.keys[cell].right
            self.parts[n_parts] = self.against_rest(label, self.corpus.pairs.count.values[cell], df)
            n_parts, cell = n_parts + 1, self.corpus.pairs.chains.links[cell].next
        for label in range(self.corpus.labels.end):
            if df * self.labels[label].rate * (weights[label] / weight_of(self.corpus)) >= 1 - 1e-9:
                if self.corpus.pairs.find(term, label) == NONE:
                    self.parts[n_parts] = self.against_rest(label, 0, df)
                    n_parts += 1
        if n_parts == 0:
            return 0
        return log_mean_exp(self.parts, n_parts) + log(n_parts / <double>self.corpus.labels.size)

    cdef double against_rest(self, uint32_t label, double both, double df) noexcept:
        cdef LabelRows inside = self.labels[label], outside = self.others[label]
        cdef double drawn = both * inside.rate, others = rest(df, both) * outside.rate
        cdef double n_rows = inside.rows + outside.rows
        cdef LogRatios total = EVEN
        if is_most(drawn + others, n_rows):
            drawn, others = rest(inside.rows, drawn), rest(outside.rows, others)
        add_draws(&total, 1, drawn, inside.rows, n_rows)
        add_draws(&total, 1, others, outside.rows, n_rows)
        return evidence_from(&total, drawn + others, n_rows)

    cdef Vocabulary beyond_chance(self, double least_count, double rate):
        """The terms that the e-BH rule keeps, among those that count at least so much."""
        cdef Vocabulary terms = self.corpus.terms, kept = Vocabulary()
        cdef Document names = Document.__new__(Document)
        cdef size_t id, size = 0, n_terms = 0
        cdef double lowest_bar = -log(rate)
        cdef Item* items = <Item*>resized(NULL, terms.size + 1, sizeof(Item))
        try:
            for id in range(terms.end):
                if terms.held[id] and terms.count.values[id] >= least_count:
                    items[size] = Item(self.of(id), 0, id)
                    size += items[size].score >= lowest_bar
                    n_terms += 1
            for id in range(discoveries(items, size, n_terms, rate)):
                terms.add_to(names, items[id].id)
        finally:
            PyMem_Free(items)
        kept.intern(names)
        return kept


cdef inline bint is_most(double drawn, double n_rows) noexcept:
    """Exactly half is not, however it was rounded."""
    return 2 * drawn > n_rows * (1 + 1e-9)
