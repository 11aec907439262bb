"""The scores of word pairs, and the pairs that a document has among the best."""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport (
    NONE, IdLists, Square, Sum, accumulate, attracts, best_square, first_member, least_informative, npmi, pmi,
    spread, square, square_information,
)
from streamfeat._kernels.counts cimport (
    CountArray, Document, Pair, Token, follows_break, lasting, listed, single,
)
from streamfeat._kernels.tokenize cimport allow_interrupt, run_end
from streamfeat._kernels.corpus cimport Corpus, PairCorpus, mass_of
from streamfeat._kernels.topk cimport Index, Scorer, TextStream, id_of, is_steady, signed_with

PAIR_MEASURES = ("pmi", "npmi", "mi")

cdef enum:
    PAIR_PMI = 0
    PAIR_NPMI = 1
    PAIR_MI = 2


@cython.final
cdef class PairScorer(Scorer):
    cdef int measure  # PMI, NPMI or MI
    cdef const CountArray* columns  # the corpus's

    def __cinit__(self, epoch, min_count, min_share, int measure):
        self.measure, self.columns = measure, (<PairCorpus?>self.corpus).columns

    cdef int prepare(self) except -1:
        self.unit = 1 / mass_of(self.corpus) if self.measure == PAIR_MI and mass_of(self.corpus) > 0 else 1
        return 0

    cdef double least_count(self, double bar) noexcept:
        return least_informative(bar, self.epoch.limit) if self.measure == PAIR_MI else 0

    cdef double score(self, uint32_t id) noexcept:
        cdef Pair pair = self.corpus.pairs.keys[id]
        cdef double both = self.corpus.pairs.count.values[id], total = mass_of(self.corpus)
        cdef double a = self.corpus.terms.count.values[pair.left], b = self.columns.values[pair.right]
        if self.measure != PAIR_MI:
            return pmi(both, a, b, total) if self.measure == PAIR_PMI else npmi(both, a, b, total)
        cdef Square s = square(both, a, b, total)
        return square_information(s) if attracts(s) else -INFINITY

    cdef double bound(self, uint32_t id, double bar) noexcept:
        cdef Pair pair = self.corpus.pairs.keys[id]
        cdef double least = lasting(&self.corpus.pairs.count, id)
        cdef Square s = best_square(
            self.corpus.pairs.count.values[id], least, lasting(&self.corpus.terms.count, pair.left),
            lasting(self.columns, pair.right), self.epoch.limit,
        )
        if self.measure == PAIR_MI:
            return square_information(s) if attracts(s) else -INFINITY
        # PMI = ln(total / both) − ln(spread), and NPMI is that over ln(total / both).
        # Untouched, the spread only grows, and `both` stays at least `least` while it is listed.
        least = max(least, self.epoch.lightest, min(s.both, self.min_count * self.corpus.scale))
        if self.measure == PAIR_PMI:
            return log(self.epoch.limit / least / spread(s)) if spread(s) < INFINITY else INFINITY
        return max(-1.0, 1 - log(spread(s)) / log(self.epoch.limit / least))

    cdef uint64_t signature(self, uint32_t id) noexcept:
        """Untouched, a pair's margins only grow, unless a window is about to take from them."""
        cdef Pair pair = self.corpus.pairs.keys[id]
        cdef double a = self.corpus.terms.count.values[pair.left], b = self.columns.values[pair.right]
        if not (is_steady(self.corpus.pairs, id) and is_steady(self.corpus.terms, pair.left)):
            return 0
        if lasting(self.columns, pair.right) != b and self.corpus.terms.references[pair.right] != 1:
            return 0
        return signed_with(signed_with(signed_with(0, self.corpus.pairs.count.values[id]), a), b)


@cython.final
cdef class PairStream(TextStream):
    cdef size_t cap, span  # 0 for no cap, and for whole documents
    cdef bint symmetric, breaks  # as the corpus takes them
    cdef size_t k  # how many of the best pairs a transform looks for
    cdef int measure  # PMI, NPMI or MI

    def __cinit__(self, *, uint32_t cap, size_t span, bint symmetric, bint breaks=False, **settings):
        self.cap, self.span = 0 if self.clock.window else cap, span
        self.symmetric, self.breaks = symmetric, breaks
        self.start()

    def configure(self, *, measure, size_t k, double min_count):
        cdef int code = PAIR_MEASURES.index(measure)
        self.set_minimum(min_count, 0)
        self.measure, self.k = code, k

    cdef Corpus new_corpus(self):
        return PairCorpus(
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
        cdef PairCorpus corpus = <PairCorpus>self.corpus
        try:
            corpus.terms.find(words)
            left, right = words.tokens[0].id, words.tokens[1].id
            if left == NONE or right == NONE or (left == right and not self.span):
                return 0.0, -INFINITY, -1.0, 0.0
            both, total = corpus.pairs.count_of(left, right), mass_of(corpus)
            row, column = corpus.terms.count.values[left], corpus.columns.values[right]
            if total > 0:
                mi = square_information(square(both, row, column, total)) / total
            return both / corpus.scale, pmi(both, row, column, total), npmi(both, row, column, total), mi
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
        cdef PairCorpus corpus = <PairCorpus>self.corpus
        cdef bint ordered = not corpus.pairs.unordered
        try:
            corpus.terms.find(words)
            a = words.tokens[0].id
            for i in range(1, words.size):
                b = words.tokens[i].id
                if a != NONE and b != NONE and margin(corpus, a) > 0 and margin(corpus, b) > 0:
                    both = corpus.pairs.count_of(a, b) + ordered * corpus.pairs.count_of(b, a)
                    both += extra * corpus.scale
                    ratio = both / margin(corpus, a) * ((1 + ordered) * mass_of(corpus) / margin(corpus, b))
                    results[i - 1] = log(ratio)
            return results
        finally:
            self.guard.leave()

    def total_mi(self):
        cdef Sum total = Sum(0, 0)
        cdef size_t id
        cdef Pair pair
        self.guard.enter()
        cdef PairCorpus corpus = <PairCorpus>self.corpus
        cdef const double* counts = corpus.pairs.count.values
        cdef double mass = mass_of(corpus), term
        for id in range(corpus.pairs.end):
            if counts[id] > 0 and mass > 0:
                pair = corpus.pairs.keys[id]
                term = counts[id] / mass * pmi(
                    counts[id], corpus.terms.count.values[pair.left], corpus.columns.values[pair.right], mass
                )
                if corpus.pairs.unordered and pair.left != pair.right:
                    term *= 2
                accumulate(&total.high, &total.low, term)
        self.guard.leave()
        return max(0.0, total.high)

    def partners(self, term):
        """Each partner's score; the better one if it is on both sides. O(partners) after the first call."""
        cdef Document key = single(term)
        cdef dict scores = {}
        cdef IdLists chains
        cdef uint32_t word, id
        cdef Pair pair
        cdef double score, threshold
        self.guard.enter()
        cdef Corpus corpus = self.corpus
        try:
            word = id_of(corpus.terms, key)
            corpus.pairs.chain_both_sides()
            scorer = self.new_scorer(NONE)
            scorer.prepare()
            threshold = max(scorer.threshold(), 1e-300)
            for chains in (corpus.pairs.chains, corpus.pairs.other_chains):
                id = first_member(chains, word)
                while id != NONE:
                    score = scorer.score(id) if corpus.pairs.count.values[id] >= threshold else -INFINITY
                    if score > -INFINITY:
                        score *= scorer.unit
                        pair = corpus.pairs.keys[id]
                        name = corpus.terms.name(pair.right if pair.left == word else pair.left)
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
        cdef Corpus corpus = self.corpus
        try:
            index = self.index(NONE)
            index.choose(self.k)
            corpus.terms.find(document)
            if not self.span:  # quicker than trying every two words
                words = {document.tokens[i].id for i in range(document.size)}
                for i in range(index.n_chosen):  # pairs have no lower bounds, so none is safe and left out
                    id = index.items[i].id
                    if corpus.pairs.keys[id].left in words and corpus.pairs.keys[id].right in words:
                        count_pair(result, corpus, id)
                return result
            for i in range(document.size):
                if i == end:
                    end = run_end(document, i, self.breaks)
                allow_interrupt(&work, min(self.span, end - i))
                for j in range(i + 1, i + min(self.span, end - i)):
                    id = corpus.pairs.find(document.tokens[i].id, document.tokens[j].id)
                    if index.is_chosen(id):
                        count_pair(result, corpus, id)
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
            self.corpus.terms.find(document)
            while i < document.size:
                if (
                    i + 1 < document.size
                    and not (self.breaks and follows_break(document, i + 1))
                    and index.is_chosen(self.corpus.pairs.find(tokens[i].id, tokens[i + 1].id))
                ):
                    result.append(f"{document.name(i)} {document.name(i + 1)}")
                    i += 2
                else:
                    result.append(document.name(i))
                    i += 1
            return result
        finally:
            self.guard.leave()


cdef inline double margin(PairCorpus corpus, uint32_t word) noexcept:
    return corpus.terms.count.values[word] + (corpus.terms.second.values[word] if corpus.terms.has_second else 0)


cdef int count_pair(dict counts, Corpus corpus, uint32_t id) except -1:
    a, b = corpus.feature(id)
    key = f"{a} {b}"
    counts[key] = counts.get(key, 0) + 1
    return 0
