"""The terms that tell most about a label."""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport NONE, Item, best, entries, resized, rest
from streamfeat._kernels.counts cimport Document, Vocabulary, listed, single
from streamfeat._kernels.corpus cimport ROWS, LabelledCorpus, filter_at, weight_of
from streamfeat._kernels.topk cimport Scorer, Selection, TextStream, id_of, several

from streamfeat._kernels.base import by_name

cdef double STALE = 1.0 / 32  # the share of the documents that may come or go before k="auto" chooses again
cdef str PER_LABEL = "per_label"  # that strategy's key among the stream's indexes, with which it is let go


@cython.final
cdef class SelectorStream(LabelledStream):
    cdef size_t k  # how many terms a transform keeps; 0 for those that are beyond chance
    cdef double false_discovery_rate
    cdef int measure  # its place in TERM_MEASURES
    cdef bint per_label
    # With k = 0, a choice that has fallen due is made when it is asked for or before the next change. Both see
    # the same counts, so asking changes nothing.
    cdef Vocabulary chosen  # the terms that were beyond chance then; None until the choice is made
    cdef double staleness  # the share of the documents that have come or gone since it fell due

    def configure(
        self, *, measure, size_t k, double false_discovery_rate, bint per_label, double min_count, double min_share
    ):
        cdef int code = TERM_MEASURES.index(measure)
        self.set_minimum(min_count, min_share)
        self.guard.enter()
        self.measure, self.k, self.per_label = code, k, per_label
        self.false_discovery_rate, self.chosen, self.staleness = false_discovery_rate, None, 0
        self.guard.leave()

    cdef bint takes_bulk(self) noexcept:
        return self.k != 0 and TextStream.takes_bulk(self)

    cdef int take(self, Document document, Document labels, double weight, double time) except -1:
        if self.k:
            return TextStream.take(self, document, labels, weight, time)
        if self.n_coming < self.rows() / 8 + 200:  # or the next choice is sure to fall due within this batch
            self.choice()
        cdef double before = weight_of(self.corpus) / self.corpus.scale
        cdef uint64_t n_late = self.clock.late
        try:
            TextStream.take(self, document, labels, weight, time)
            self.age(before, weight if self.clock.late == n_late else 0)
        except KeyboardInterrupt:  # the document may have been learned
            self.chosen, self.staleness = None, 0
            raise
        return 0

    cdef double rows(self) noexcept:
        """How many documents are held, each as much as decay has left of it."""
        return (<LabelledCorpus>self.corpus).overall.of[<int>ROWS].high / self.corpus.scale

    cdef void age(self, double before, double added) noexcept:
        """Note a step's share in the documents held: by their number, by weight, or by what it let go."""
        cdef double after = weight_of(self.corpus) / self.corpus.scale
        if after > 0:
            self.staleness += max(1 / self.rows() if added else 0.0, added / after, (before + added - after) / after)
        if after == 0 or self.staleness >= STALE * (1 - 1e-9):
            self.chosen, self.staleness = None, 0

    cdef Vocabulary beyond_chance(self):
        """Those of this moment. The caller holds the guard."""
        cdef double least = filter_at(self.corpus, self.min_count, self.min_share, -1)
        return Evidence(self.corpus).beyond_chance(least, self.false_discovery_rate)

    cdef Vocabulary choice(self):
        """With k = 0, the terms to keep. The caller holds the guard."""
        if self.chosen is None:
            self.chosen = self.beyond_chance()
        return self.chosen

    cdef dict extras(self):
        if self.k:
            return {}
        cdef Vocabulary chosen = self.choice()
        cdef list names = []
        for id in range(chosen.size):
            names.append(chosen.passing_name(id))
        return {"chosen": {"keys": sorted(names, key=by_name), "staleness": self.staleness}}

    def keep_chosen(self, terms, double staleness):
        """Take up a saved choice, or with `None` choose again, as after a merge."""
        cdef Vocabulary chosen = None
        if terms is not None and not self.k:
            chosen = Vocabulary()
            chosen.intern(listed(terms))
        self.guard.enter()
        chosen, self.chosen, self.staleness = self.chosen, chosen, staleness
        self.guard.leave()

    cdef Scorer new_scorer(self, uint32_t label):
        return term_scorer(self.epoch, self.min_count, self.min_share, self.measure, label)

    cdef bint can_rank(self) noexcept:
        """Whether documents differ in their labels. Of several labels, one may be enough for that."""
        cdef size_t id
        cdef double labelled = 0
        if self.corpus.labels.size != 1 or not self.multilabel:
            return self.corpus.labels.size >= 2
        for id in range(self.corpus.labels.end):
            labelled += self.corpus.labels.count.values[id]
        return rest(weight_of(self.corpus), labelled) > 0

    cdef Selection selection(self):
        """What picks a transform's terms, or None while there is no ranking. The caller holds the guard."""
        if not self.can_rank():
            return None
        if not self.per_label:
            return self.index(NONE)
        if PER_LABEL not in self.indexes:
            self.indexes[PER_LABEL] = PerLabel(
                epoch=self.epoch, min_count=self.min_count, min_share=self.min_share, measure=self.measure
            )
        return self.indexes[PER_LABEL]

    def top(self, size_t k, entry, label=None):
        if label is not None:
            return TextStream.top(self, k, entry, label)
        self.guard.enter()
        try:
            selection = self.selection()
            return [] if selection is None else selection.top(k, entry)
        finally:
            self.guard.leave()

    @property
    def has_ranking(self):
        self.guard.enter()
        cdef bint value = self.can_rank()
        self.guard.leave()
        return value

    def top_beyond_chance(self, entry, label, bint anew):
        """Those of the chosen terms that a ranking can list now, or with `anew` those of this moment."""
        cdef Document key = None if label is None else single(label)
        cdef Item* items = NULL
        cdef size_t i, size = 0
        cdef uint32_t id, label_id = NONE
        self.guard.enter()
        try:
            if key is not None:
                label_id = id_of(self.corpus.labels, key)
            if not self.can_rank() or (key is not None and label_id == NONE):
                return []
            chosen, terms = self.beyond_chance() if anew else self.choice(), self.corpus.terms
            scorer = term_scorer(self.epoch, self.min_count, self.min_share, self.measure, label_id)
            items = <Item*>resized(NULL, chosen.size + 1, sizeof(Item))
            for i in range(chosen.size):
                id = terms.find_term(chosen, i)
                if id != NONE and terms.count.values[id] >= scorer.threshold():
                    items[size] = Item(scorer.listed(id), 0, id)
                    size += 1
            names = VocabularyNames(terms)
            return entries(items, best(items, size, size, 1, names), 1, names, entry)
        finally:
            PyMem_Free(items)
            self.guard.leave()

    def evidence(self, term):
        cdef Document key = single(term)
        self.guard.enter()
        try:
            id = id_of(self.corpus.terms, key)
            return 0.0 if id == NONE or not self.can_rank() else Evidence(self.corpus).of(id)
        finally:
            self.guard.leave()

    def names(self, terms):
        """`terms` as a tuple of the vocabulary's own objects, so that documents in a sample share them."""
        cdef Document document = listed(terms)
        cdef list names = []
        cdef uint32_t id
        cdef size_t i
        self.guard.enter()
        try:
            self.corpus.terms.find(document)
            for i in range(document.size):
                id = document.tokens[i].id
                names.append(document.name(i) if id == NONE else self.corpus.terms.name(id))
            return tuple(names)
        finally:
            self.guard.leave()

    def measure_term(self, term, label):
        """The term's count and score, overall or for one label."""
        cdef Document term_key = single(term), label_key = None if label is None else single(label)
        cdef uint32_t id, label_id = NONE
        self.guard.enter()
        try:
            id = id_of(self.corpus.terms, term_key)
            if label_key is not None:
                label_id = id_of(self.corpus.labels, label_key)
            if id == NONE or (label_key is not None and label_id == NONE):
                return 0.0, 0.0
            count = self.corpus.terms.count.values[id]
            if label_key is not None:
                count = self.corpus.pairs.count_of(id, label_id)
            return count / self.corpus.scale, term_scorer(self.epoch, 0, 0, self.measure, label_id).report(id)
        finally:
            self.guard.leave()

    def transform(self, x):
        """While there is no ranking, every term passes."""
        cdef Document document = self.read(x)
        self.guard.enter()
        cdef bint filters = self.can_rank()
        try:
            if filters:
                self.corpus.terms.find(document)
                if self.k:
                    self.drop_unchosen(document)
                else:
                    self.drop_chance(document)
            result = document.as_counts(filters)
            self.reader.hand_back(document)
            return result
        finally:
            self.guard.leave()

    cdef int drop_unchosen(self, Document document) except -1:
        """Leave ids only to the terms of the top k."""
        cdef Selection selection = self.selection()
        cdef size_t i
        selection.choose(self.k)
        for i in range(document.size):
            if not selection.is_chosen(document.tokens[i].id):
                document.tokens[i].id = NONE
        return 0

    cdef int drop_chance(self, Document document) except -1:
        """Leave ids only to the terms that `top_beyond_chance` lists."""
        cdef Vocabulary chosen = self.choice(), terms = self.corpus.terms
        cdef double least = filter_at(self.corpus, self.min_count, self.min_share, -1)
        cdef uint32_t id
        cdef size_t i
        for i in range(document.size):
            id = document.tokens[i].id
            if id != NONE and (terms.count.values[id] < least or chosen.find_term(terms, id) == NONE):
                document.tokens[i].id = NONE
        return 0


def label_set(y):
    """The labels that a multilabel selector reads in `y`, as a tuple that is the same for equal sets."""
    cdef Document labels = several(y)
    cdef list names = []
    for i in range(labels.size):
        names.append(labels.name(i))
    return tuple(sorted(names, key=by_name))
