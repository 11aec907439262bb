"""A table's best features, without scoring those that cannot be among them.

The features of the last ranking are scored first, and the least of their scores is a bar. A score is at
most H(label) − H(label | all that is kept of the feature). N times that second entropy, the feature's
*doubt*, never falls when a row is added or buckets are joined, and when a row expires it falls by no more
than the labels' `slack` grows. So a doubt that was measured long ago still gives a ceiling, and a feature
whose ceiling is under the bar is passed over. That saves time only: the ranking is the same either way.
Inside crowded buckets the ceiling rests on the sample, with its chance left on as a margin.
"""

from cpython.mem cimport PyMem_Free
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport Item, Namer, best, entries, resized

cdef uint64_t PATIENCE = 64  # turns between two measurements of a doubt, each of which costs several scores
cdef double MARGIN = 1e-9  # in nats: more than rounding, or a tie, can bridge


cdef class Contenders(Namer):
    cdef list features

    cdef object feature(self, uint32_t id):
        return (<Feature>self.features[id]).name


cdef list top(Table table, Query query, size_t k, entry):
    """The ranking as a list of `entry(name, score)`."""
    cdef Contenders candidates = Contenders()
    cdef Feature feature
    cdef size_t i, size
    cdef double score, bar = INFINITY
    cdef Item* items = <Item*>resized(NULL, len(table.features) + 1, sizeof(Item))
    try:
        candidates.features, table.turn = [], table.turn + 1
        for feature in table.leaders:
            if feature.rows and <size_t>len(candidates.features) < k:
                feature.turn = table.turn
                score = feature.score(query, 0)
                bar = min(bar, score - MARGIN)
                contend(candidates, items, feature, min(score, query.most))
        bar = min(bar, query.most - MARGIN) if <size_t>len(candidates.features) == k else 0
        for feature in table.features.values():
            if feature.turn == table.turn or not feature.rows or is_under(query, feature, bar):
                continue
            score = feature.score(query, bar)
            if score >= bar:
                contend(candidates, items, feature, min(score, query.most))
            elif table.turn > feature.doubted + PATIENCE and not query.classes.numeric:
                measure_doubt(table, query, feature)
        size = best(items, len(candidates.features), k, 1, candidates)
        table.leaders = []
        for i in range(size):
            table.leaders.append(candidates.features[items[i].id])
        return entries(items, size, 1, candidates, entry)
    finally:
        PyMem_Free(items)


cdef inline int contend(Contenders candidates, Item* items, Feature feature, double score) except -1:
    cdef size_t id = len(candidates.features)
    items[id] = Item(score, 0, id)
    candidates.features.append(feature)
    return 0


cdef inline bint is_under(Query query, Feature feature, double bar) noexcept:
    """A numeric target's bins move, so no doubt is measured against one."""
    cdef double doubt = max(0.0, feature.doubt - query.labels.slack)
    return query.most - doubt / query.classes.total < bar - MARGIN


cdef int measure_doubt(Table table, Query query, Feature feature) except -1:
    cdef double doubt = (query.classes.entropy - feature.ceiling(query)) * query.classes.total
    feature.doubt, feature.doubted = doubt + query.labels.slack, table.turn
    return 0
