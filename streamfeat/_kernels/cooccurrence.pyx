# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The scores of word pairs, and the pairs that a document has among the best."""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport uint32_t, uint64_t

from .chains cimport Chains, first_member
from .counts cimport Column, lasting
from .document cimport Document, Token, follows_break, listed, single
from .epoch cimport is_steady, signed_with
from .formulas cimport (
    Square, Sum, accumulate, attracts, best_square, least_informative, npmi, pmi, spread, square,
    square_information,
)
from .memory cimport NONE
from .pair_table cimport PairTable
from .pairs cimport Pair
from .runs cimport allow_interrupt, run_end
from .stream cimport Stream, id_of
from .table cimport Table, mass_of
from .topk cimport Index, Scorer

MEASURES = ("pmi", "npmi", "mi")

cdef enum:
    PMI = 0
    NPMI = 1
    MI = 2


@cython.final
cdef class PairScorer(Scorer):
    cdef int measure  # PMI, NPMI or MI
    cdef const Column* columns  # the table's

    def __cinit__(self, epoch, min_count, min_share, int measure):
        self.measure, self.columns = measure, (<PairTable?>self.table).columns

    cdef int prepare(self) except -1:
        self.unit = 1 / mass_of(self.table) if self.measure == MI and mass_of(self.table) > 0 else 1
        return 0

    cdef double least_count(self, double bar) noexcept:
        return least_informative(bar, self.epoch.limit) if self.measure == MI else 0

    cdef double score(self, uint32_t id) noexcept:
        cdef Pair pair = self.table.pairs.keys[id]
        cdef double both = self.table.pairs.count.values[id], total = mass_of(self.table)
        cdef double a = self.table.terms.count.values[pair.left], b = self.columns.values[pair.right]
        if self.measure != MI:
            return pmi(both, a, b, total) if self.measure == PMI else npmi(both, a, b, total)
        cdef Square s = square(both, a, b, total)
        return square_information(s) if attracts(s) else -INFINITY

    cdef double bound(self, uint32_t id, double bar) noexcept:
        cdef Pair pair = self.table.pairs.keys[id]
        cdef double least = lasting(&self.table.pairs.count, id)
        cdef Square s = best_square(
            self.table.pairs.count.values[id], least, lasting(&self.table.terms.count, pair.left),
            lasting(self.columns, pair.right), self.epoch.limit,
        )
        if self.measure == MI:
            return square_information(s) if attracts(s) else -INFINITY
        # PMI = ln(total / both) − ln(spread), and NPMI is that over ln(total / both).
        # Untouched, the spread only grows, and `both` stays at least `least` while it is listed.
        least = max(least, self.epoch.lightest, min(s.both, self.min_count * self.table.scale))
        if self.measure == PMI:
            return log(self.epoch.limit / least / spread(s)) if spread(s) < INFINITY else INFINITY
        return max(-1.0, 1 - log(spread(s)) / log(self.epoch.limit / least))

    cdef uint64_t signature(self, uint32_t id) noexcept:
        """Untouched, a pair's margins only grow, unless a window is about to take from them."""
        cdef Pair pair = self.table.pairs.keys[id]
        cdef double a = self.table.terms.count.values[pair.left], b = self.columns.values[pair.right]
        if not (is_steady(self.table.pairs, id) and is_steady(self.table.terms, pair.left)):
            return 0
        if lasting(self.columns, pair.right) != b and self.table.terms.references[pair.right] != 1:
            return 0
        return signed_with(signed_with(signed_with(0, self.table.pairs.count.values[id]), a), b)


@cython.final
cdef class PairStream(Stream):
    cdef size_t cap, span  # 0 for no cap, and for whole documents
    cdef bint symmetric, breaks  # as the table takes them
    cdef size_t k  # how many of the best pairs a transform looks for
    cdef int measure  # PMI, NPMI or MI

    def __cinit__(self, *, uint32_t cap, size_t span, bint symmetric, bint breaks=False, **settings):
        self.cap, self.span = 0 if self.clock.window else cap, span
        self.symmetric, self.breaks = symmetric, breaks
        self.start()

    def configure(self, *, measure, size_t k, double min_count):
        cdef int code = MEASURES.index(measure)
        self.set_minimum(min_count, 0)
        self.measure, self.k = code, k

    cdef Table new_table(self):
        return PairTable(
            windowed=self.clock.window > 0, cap=self.cap, span=self.span, symmetric=self.symmetric,
            breaks=self.breaks,
        )

    cdef Scorer new_scorer(self, uint32_t label):
        return PairScorer(self.epoch, self.min_count, 0, self.measure)

    def measure_pair(self, a, b):
        """The pair's count, PMI, NPMI and MI."""
        cdef Document words = listed((a, b))
        cdef double both, row, column, total, mi = 0
        cdef uint32_t left, right
        self.guard.enter()
        cdef PairTable table = <PairTable>self.table
        try:
            table.terms.find(words)
            left, right = words.tokens[0].id, words.tokens[1].id
            if left == NONE or right == NONE or (left == right and not self.span):
                return 0.0, -INFINITY, -1.0, 0.0
            both, total = table.pairs.count_of(left, right), mass_of(table)
            row, column = table.terms.count.values[left], table.columns.values[right]
            if total > 0:
                mi = square_information(square(both, row, column, total)) / total
            return both / table.scale, pmi(both, row, column, total), npmi(both, row, column, total), mi
        finally:
            self.guard.leave()

    def smoothed_pmis(self, term, others, double extra):
        """The term's PMI in either order with each of the others, or None where a word is not held."""
        cdef Document words = listed((term, *others))
        cdef list results = [None] * (words.size - 1)
        cdef uint32_t a, b
        cdef size_t i
        cdef double both, ratio
        self.guard.enter()
        cdef PairTable table = <PairTable>self.table
        cdef bint ordered = not table.pairs.unordered
        try:
            table.terms.find(words)
            a = words.tokens[0].id
            for i in range(1, words.size):
                b = words.tokens[i].id
                if a != NONE and b != NONE and margin(table, a) > 0 and margin(table, b) > 0:
                    both = table.pairs.count_of(a, b) + ordered * table.pairs.count_of(b, a)
                    both += extra * table.scale
                    ratio = both / margin(table, a) * ((1 + ordered) * mass_of(table) / margin(table, b))
                    results[i - 1] = log(ratio)
            return results
        finally:
            self.guard.leave()

    def total_mi(self):
        cdef Sum total = Sum(0, 0)
        cdef size_t id
        cdef Pair pair
        self.guard.enter()
        cdef PairTable table = <PairTable>self.table
        cdef const double* counts = table.pairs.count.values
        cdef double mass = mass_of(table), term
        for id in range(table.pairs.end):
            if counts[id] > 0 and mass > 0:
                pair = table.pairs.keys[id]
                term = counts[id] / mass * pmi(
                    counts[id], table.terms.count.values[pair.left], table.columns.values[pair.right], mass
                )
                if table.pairs.unordered and pair.left != pair.right:
                    term *= 2
                accumulate(&total.high, &total.low, term)
        self.guard.leave()
        return max(0.0, total.high)

    def partners(self, term):
        """Each partner's score; the better one if it is on both sides. O(partners) after the first call."""
        cdef Document key = single(term)
        cdef dict scores = {}
        cdef Chains chains
        cdef uint32_t word, id
        cdef Pair pair
        cdef double score, threshold
        self.guard.enter()
        cdef Table table = self.table
        try:
            word = id_of(table.terms, key)
            table.pairs.chain_both_sides()
            scorer = self.new_scorer(NONE)
            scorer.prepare()
            threshold = max(scorer.threshold(), 1e-300)
            for chains in (table.pairs.chains, table.pairs.other_chains):
                id = first_member(chains, word)
                while id != NONE:
                    score = scorer.score(id) if table.pairs.count.values[id] >= threshold else -INFINITY
                    if score > -INFINITY:
                        score *= scorer.unit
                        pair = table.pairs.keys[id]
                        name = table.terms.name(pair.right if pair.left == word else pair.left)
                        scores[name] = max(score, scores.get(name, score))
                    id = chains.links[id].next
            return scores
        finally:
            self.guard.leave()

    def transform(self, x):
        cdef Document document = self.read(x)
        cdef dict result = {}
        cdef size_t i, j, end = 0, work = 0
        cdef uint32_t id
        cdef Index index
        self.guard.enter()
        cdef Table table = self.table
        try:
            index = self.index(NONE)
            index.choose(self.k)
            table.terms.find(document)
            if not self.span:  # quicker than trying every two words
                words = {document.tokens[i].id for i in range(document.size)}
                for i in range(index.n_chosen):  # pairs have no lower bounds, so none is safe and left out
                    id = index.items[i].id
                    if table.pairs.keys[id].left in words and table.pairs.keys[id].right in words:
                        count_pair(result, table, id)
                return result
            for i in range(document.size):
                if i == end:
                    end = run_end(document, i, self.breaks)
                allow_interrupt(&work, min(self.span, end - i))
                for j in range(i + 1, i + min(self.span, end - i)):
                    id = table.pairs.find(document.tokens[i].id, document.tokens[j].id)
                    if index.is_chosen(id):
                        count_pair(result, table, id)
            return result
        finally:
            self.guard.leave()

    def phrases(self, x):
        self.reader.hand_back(None)  # the document just learned has been arranged, and may lack tokens
        cdef Document document = self.reader.read(x)
        cdef const Token* tokens = document.tokens
        cdef list result = []
        cdef size_t i = 0
        cdef Index index
        if document.values is not None:
            raise TypeError("a dict of counts has no word order, so no phrases; pass text or tokens")
        self.guard.enter()
        try:
            index = self.index(NONE)
            index.choose(self.k)
            self.table.terms.find(document)
            while i < document.size:
                if (
                    i + 1 < document.size
                    and not (self.breaks and follows_break(document, i + 1))
                    and index.is_chosen(self.table.pairs.find(tokens[i].id, tokens[i + 1].id))
                ):
                    result.append(f"{document.name(i)} {document.name(i + 1)}")
                    i += 2
                else:
                    result.append(document.name(i))
                    i += 1
            return result
        finally:
            self.guard.leave()


cdef inline double margin(PairTable table, uint32_t word) noexcept:
    return table.terms.count.values[word] + (table.terms.second.values[word] if table.terms.has_second else 0)


cdef int count_pair(dict counts, Table table, uint32_t id) except -1:
    a, b = table.feature(id)
    key = f"{a} {b}"
    counts[key] = counts.get(key, 0) + 1
    return 0
