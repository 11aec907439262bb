"""A document's label, predicted from the counts of its terms by label.

Take a known term that is in `df` documents, `count` of them of a label that has the share s of all counts.
Chance would put expected = df × s there. The term adds to that label's logit

    ½ ln((count + ¼) / (expected + ¼)) + 2 (count − expected) / (df + 2)

The first part is the smoothed PMI that naive Bayes adds up, which is good at ruling labels out. The second
is how far the term moves the label's probability, as in complement naive Bayes, which a rare term cannot
overstate. Terms repeat each other, so the sum over n of them is scaled by min(1, 2 / √n).
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, exp, log, sqrt
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport NONE, Item, Link, best, entries, first_member, prefetch, resized
from streamfeat._kernels.counts cimport Document, Pair, single
from streamfeat._kernels.corpus cimport TERMS, LabelledCorpus
from streamfeat._kernels.topk cimport id_of

cdef extern from *:  # the constants of the formula above; the smoothings are in documents
    const double PMI_WEIGHT "0.5"
    const double PMI_SMOOTHING "0.25"
    const double SHIFT_WEIGHT "2.0"
    const double SHIFT_SMOOTHING "2.0"

cdef enum:
    TERMS_AT_ONCE = 64


cdef inline double damping(size_t n_terms) noexcept:
    return min(1.0, 2 / sqrt(max(n_terms, <size_t>1)))


cdef inline double contribution(double count, double df, double share) noexcept:
    cdef double expected = df * share
    cdef double pmi = log((count + PMI_SMOOTHING) / (expected + PMI_SMOOTHING))
    return PMI_WEIGHT * pmi + SHIFT_WEIGHT * (count - expected) / (df + SHIFT_SMOOTHING)


cdef struct Walkers:  # each along one term's cells
    size_t size
    uint32_t[TERMS_AT_ONCE] cells  # the next of each
    double[TERMS_AT_ONCE] pulls  # SHIFT_WEIGHT / (df + SHIFT_SMOOTHING)


@cython.final
cdef class Prediction:
    """Each label's logit for one document. It holds until the corpus next changes."""

    cdef LabelledCorpus corpus
    cdef size_t n_labels  # the length of the arrays by label, in which free ids have a place too
    cdef size_t n_known  # of the document's terms
    cdef double* shares  # by label
    cdef double* sums  # by label: of the contributions so far
    cdef double* observed  # by label: the product of 1 + count / PMI_SMOOTHING over the terms in hand
    cdef double* expected  # likewise of 1 + expected / PMI_SMOOTHING
    cdef Item* logits  # of every label id; −inf for a free one

    def __dealloc__(self):
        PyMem_Free(self.shares)
        PyMem_Free(self.logits)

    cdef int make(self, LabelledCorpus corpus, Document document) except -1:
        """O(terms × labels)."""
        cdef const double* weights = corpus.labels.count.values
        cdef size_t i, label, start = 0, n_labels = corpus.labels.end
        cdef double prior, total = 0
        self.corpus, self.n_labels = corpus, n_labels
        self.logits = <Item*>resized(NULL, n_labels + 1, sizeof(Item))
        self.shares = <double*>resized(NULL, 4 * n_labels + 1, sizeof(double))
        self.sums, self.observed = self.shares + n_labels, self.shares + 2 * n_labels
        self.expected = self.shares + 3 * n_labels
        for label in range(n_labels):
            self.shares[label] = max(0.0, corpus.sums[label].of[<int>TERMS].high) if weights[label] > 0 else 0
            total += self.shares[label]
        for label in range(n_labels):
            self.shares[label], self.sums[label] = self.shares[label] / total if total > 0 else 0, 0
        corpus.terms.find(document)
        for i in range(document.size):
            if document.tokens[i].id < corpus.pairs.chains.n_owners:
                prefetch(corpus.pairs.chains.heads + document.tokens[i].id)
        while start < document.size:
            start = self.add_terms(document, start)
        for label in range(n_labels):
            prior = log(weights[label] / corpus.scale) if weights[label] > 0 else -INFINITY
            self.logits[label] = Item(prior + damping(self.n_known) * self.sums[label], 0, label)
        return 0

    cdef size_t add_terms(self, Document document, size_t start) noexcept:
        """Add the `contribution` of some terms from `start` on to every label, and return where they end.

        The PMIs are summed as the logarithm of a product, over as many terms as cannot overflow it.
        """
        cdef Walkers walkers
        cdef double per_document = 1 / self.corpus.scale, df, highest = 1, pulled = 0
        cdef size_t label
        cdef uint32_t term
        walkers.size = 0
        for label in range(self.n_labels):
            self.observed[label] = self.expected[label] = 1
        while start < document.size and walkers.size < TERMS_AT_ONCE and highest < 1e140:
            term, start = document.tokens[start].id, start + 1
            if term == NONE:
                continue
            df = self.corpus.terms.count.values[term] * per_document
            highest *= 1 + df / PMI_SMOOTHING
            for label in range(self.n_labels):
                self.expected[label] *= 1 + df / PMI_SMOOTHING * self.shares[label]
            walkers.cells[walkers.size] = first_member(self.corpus.pairs.chains, term)
            walkers.pulls[walkers.size] = SHIFT_WEIGHT / (df + SHIFT_SMOOTHING)
            pulled += walkers.pulls[walkers.size] * df
            walkers.size += walkers.cells[walkers.size] != NONE
            self.n_known += 1
        self.add_cells(&walkers)
        for label in range(self.n_labels):
            self.sums[label] += PMI_WEIGHT * log(self.observed[label] / self.expected[label])
            self.sums[label] -= pulled * self.shares[label]
        return start

    cdef void add_cells(self, Walkers* walkers) noexcept:
        """A term's cells lie all over memory, so the terms take one step each in turn, and wait together."""
        cdef const Pair* keys = self.corpus.pairs.keys
        cdef const Link* links = self.corpus.pairs.chains.links
        cdef const double* counts = self.corpus.pairs.count.values
        cdef double count, per_document = 1 / self.corpus.scale
        cdef size_t i, n_left
        cdef uint32_t cell
        while walkers.size:
            for i in range(walkers.size):
                cell = walkers.cells[i]
                count, walkers.cells[i] = counts[cell] * per_document, links[cell].next
                self.observed[keys[cell].right] *= 1 + count / PMI_SMOOTHING
                self.sums[keys[cell].right] += walkers.pulls[i] * count
            n_left = 0
            for i in range(walkers.size):
                cell = walkers.cells[i]
                walkers.cells[n_left], walkers.pulls[n_left] = cell, walkers.pulls[i]
                n_left += cell != NONE
                cell &= -<uint32_t>(cell != NONE)
                prefetch(links + cell)
                prefetch(keys + cell)
                prefetch(counts + cell)
            walkers.size = n_left

    cdef uint32_t likeliest(self) except? 0:
        """The label's id, with ties by name; NONE before the first label."""
        cdef size_t n_ranked = best(self.logits, self.n_labels, 1, 1, VocabularyNames(self.corpus.labels))
        return self.logits[0].id if n_ranked else NONE

    cdef dict probabilities(self):
        """The likeliest label comes first, so that `max` breaks a tie as `likeliest` does."""
        cdef dict result = {}
        cdef double total = 0
        cdef size_t i
        if self.likeliest() == NONE:
            return result
        cdef double greatest = self.logits[0].score
        for i in range(self.n_labels):
            self.sums[i] = exp(min(0.0, self.logits[i].score - greatest))
            total += self.sums[i]
        for i in range(self.n_labels):
            if self.logits[i].score > -INFINITY:
                result[self.corpus.labels.name(self.logits[i].id)] = self.sums[i] / total
        return result

    cdef list explanation(self, Document document, uint32_t label, entry):
        cdef double count, df
        cdef size_t i, size = 0
        cdef uint32_t term
        cdef VocabularyNames names = VocabularyNames(self.corpus.terms)
        cdef Item* items = <Item*>resized(NULL, document.size + 1, sizeof(Item))
        try:
            for i in range(document.size):
                term = document.tokens[i].id
                if term != NONE:
                    count = self.corpus.pairs.count_of(term, label) / self.corpus.scale
                    df = self.corpus.terms.count.values[term] / self.corpus.scale
                    items[size] = Item(contribution(count, df, self.shares[label]), 0, term)
                    size += 1
            return entries(items, best(items, size, size, 1, names), damping(size), names, entry)
        finally:
            PyMem_Free(items)


@cython.final
cdef class ClassifierStream(LabelledStream):
    def configure(self):
        pass

    cdef Prediction predicted(self, Document document):
        """The caller holds the guard."""
        cdef Prediction prediction = Prediction.__new__(Prediction)
        prediction.make(<LabelledCorpus>self.corpus, document)
        return prediction

    def predict(self, x, bint probabilities):
        """The likeliest label, or None before the first; or a dict of each label's probability."""
        cdef Document document = self.read(x)
        self.guard.enter()
        try:
            prediction = self.predicted(document)
            self.reader.hand_back(document)
            if probabilities:
                return prediction.probabilities()
            label = prediction.likeliest()
            return None if label == NONE else self.corpus.labels.name(label)
        finally:
            self.guard.leave()

    def explain(self, x, label, entry):
        """The known terms as a list of `entry(term, what it adds to the label's logit)`, best first."""
        cdef Document document = self.read(x), key = None if label is None else single(label)
        self.guard.enter()
        try:
            prediction = self.predicted(document)
            id = prediction.likeliest() if key is None else id_of(self.corpus.labels, key)
            return [] if id == NONE else prediction.explanation(document, id, entry)
        finally:
            self.guard.leave()
