# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Word pairs. A word's `count` is its row sum, or by document its df; `second` is its column sum.

A symmetric table keeps each pair once, and its rows equal its columns.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY, log
from libc.stdint cimport uint32_t

from .chains cimport Chains, first_member
from .counts cimport Column, lasting
from .document cimport Document, listed, mix, single
from .formulas cimport (
    Square, Sum, accumulate, attracts, best_square, least_informative, npmi, pmi, spread, square,
    square_information,
)
from .memory cimport NONE
from .pairs cimport Pair
from .stream cimport Stream, id_of
from .table cimport Record, Table, mass_of, new_record
from .topk cimport Index, Scorer

from .order import by_name

MEASURES = ("pmi", "npmi", "mi")

cdef enum:
    PMI = 0
    NPMI = 1
    MI = 2
    MAX_DISTINCT = 15_000


@cython.final
cdef class PairTable(Table):
    cdef size_t span  # 0 for whole documents
    cdef Column* columns

    def __cinit__(self, *, size_t cap, size_t span, bint symmetric, **settings):
        self.span, self.ranked, self.rights = span, self.pairs, self.terms
        self.pairs.unordered = symmetric or span == 0
        self.terms.has_second = not self.pairs.unordered
        self.columns = &self.terms.second if self.terms.has_second else &self.terms.count
        self.pairs.cap, self.terms.cap = cap, 2 * cap

    cdef int arrange(self, Document document) except -1:
        if self.span:
            if document.values is not None:
                raise TypeError("a dict of counts has no word order; pass text or tokens, or set span=None")
            if document.size == 1:  # it makes no pair, so its word has no margin to keep
                document.size = 0
            return 0
        document.tally()
        if document.size > MAX_DISTINCT:
            raise ValueError(
                f"with span=None a document may have {<int>MAX_DISTINCT:,} distinct terms, "
                f"and this has {document.size:,}; split it, or set a span"
            )
        return 0

    cdef Record* record(self, Document document) except NULL:
        cdef size_t n = document.size, gap, done = 0
        cdef size_t reach = min(self.span - 1, n - 1) if n else 0  # whole documents: span − 1 wraps around
        cdef int margins = 0 if self.span == 0 else 1 if self.pairs.unordered else 3
        self.terms.intern(document)
        cdef size_t n_pairs = reach * n - reach * (reach + 1) // 2
        cdef Record* record = new_record(document, margins, n_pairs, margins == 1)
        cdef const uint32_t* words = record.terms.ids
        try:
            for gap in range(1, reach + 1):
                self.pairs.intern(words, words + gap, 1, n - gap, record.pairs.ids + done)
                done += n - gap
        except BaseException:
            PyMem_Free(record)
            raise
        if self.span:
            self.add_margins(record, reach)
        return record

    cdef void add_margins(self, Record* record, size_t reach) noexcept:
        cdef size_t i, n = record.terms.size
        cdef Pair pair
        record.mass = record.pairs.size * (1 + self.pairs.unordered)
        if not self.pairs.unordered:
            for i in range(n):
                record.terms.first[i], record.terms.second[i] = min(reach, n - 1 - i), min(reach, i)
            return
        for i in range(n):
            record.terms.first[i] = min(reach, n - 1 - i) + min(reach, i)
        for i in range(record.pairs.size):  # (a, a) is its own mirror image, so it counts twice
            pair = self.pairs.keys[record.pairs.ids[i]]
            record.pairs.first[i] = 1 + (pair.left == pair.right)

    cdef bint trim(self, const Record* record) noexcept:
        """Words have a cap of their own, twice the pairs', and none goes while a pair uses it."""
        cdef size_t id
        cdef Pair pair
        if not self.pairs.cap or (self.pairs.size <= self.pairs.cap and self.terms.size <= self.terms.cap):
            return False
        self.pairs.prioritize()
        for id in range(self.pairs.end):
            if self.pairs.held[id]:
                pair = self.pairs.keys[id]
                left, right = self.terms.tie(pair.left), self.terms.tie(pair.right)
                self.pairs.priorities[id].tie = mix(left) + mix(right)
        self.pairs.evict()
        if self.terms.size > self.terms.cap:
            self.terms.prioritize()
            for id in range(self.terms.end):
                self.terms.priorities[id].tie = self.terms.tie(id)
            for id in range(self.pairs.end):
                if self.pairs.held[id]:
                    pair = self.pairs.keys[id]
                    self.terms.priorities[pair.left].score = INFINITY
                    self.terms.priorities[pair.right].score = INFINITY
            self.terms.evict()
        return True

    cdef double error(self) noexcept:
        return self.pairs.error if self.span else max(self.pairs.error, self.terms.error)

    cdef object feature(self, uint32_t id):
        a, b = self.terms.name(self.pairs.keys[id].left), self.terms.name(self.pairs.keys[id].right)
        if not self.pairs.unordered:
            return a, b
        if type(a) is type(b) and type(a) in (str, int, float):
            return (b, a) if b < a else (a, b)
        return tuple(sorted((a, b), key=by_name))


@cython.final
cdef class PairScorer(Scorer):
    cdef int measure
    cdef const Column* columns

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


@cython.final
cdef class PairStream(Stream):
    cdef size_t cap, span, k
    cdef bint symmetric
    cdef int measure

    def __cinit__(self, *, uint32_t cap, size_t span, bint symmetric, **settings):
        self.cap, self.span, self.symmetric = 0 if self.clock.window else cap, span, symmetric
        self.start()

    def configure(self, *, measure, size_t k, double min_count):
        cdef int code = MEASURES.index(measure)
        self.set_minimum(min_count, 0)
        self.measure, self.k = code, k

    cdef Table new_table(self):
        return PairTable(windowed=self.clock.window > 0, cap=self.cap, span=self.span, symmetric=self.symmetric)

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
        cdef size_t i, j
        cdef uint32_t id
        cdef Index index
        self.guard.enter()
        cdef Table table = self.table
        try:
            index = self.index(NONE)
            index.select(self.k)
            table.terms.find(document)
            if not self.span:  # quicker than trying every two words
                words = {document.tokens[i].id for i in range(document.size)}
                for i in range(index.n_chosen):
                    id = index.items[i].id
                    if table.pairs.keys[id].left in words and table.pairs.keys[id].right in words:
                        count_pair(result, table, id)
                return result
            for i in range(document.size):
                for j in range(i + 1, i + min(self.span, document.size - i)):
                    id = table.pairs.find(document.tokens[i].id, document.tokens[j].id)
                    if index.is_chosen(id):
                        count_pair(result, table, id)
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
