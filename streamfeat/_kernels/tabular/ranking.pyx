"""A table's best features, without scoring those that cannot be among them.

The features of the last ranking are scored first, and the least of their scores is a bar. A score is at
most H(label) − H(label | all that is kept of the feature). N times that second entropy, the feature's
*doubt*, never falls when a row is added or buckets are joined, and when a row expires it falls by no more
than the table's `slack` grows. So a doubt that was measured long ago still gives a ceiling, and a feature
whose ceiling is under the bar is passed over. That saves time only: the ranking is the same either way.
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


cdef list top(Table table, Information information, size_t k, entry):
    """The ranking as a list of `entry(name, score)`. `information` must be prepared."""
    cdef Contenders candidates = Contenders()
    cdef Feature feature
    cdef size_t i, size
    cdef double score, bar = INFINITY
    cdef Item* items = <Item*>resized(NULL, len(table.features) + 1, sizeof(Item))
    try:
        candidates.features, table.turn = [], table.turn + 1
        for feature in table.leaders:
            if feature.rows and not feature.is_identifier() and <size_t>len(candidates.features) < k:
                feature.turn = table.turn
                score = feature.score(information, 0)
                bar = min(bar, score - MARGIN)
                contend(candidates, items, feature, min(score, information.entropy))
        bar = min(bar, information.entropy - MARGIN) if <size_t>len(candidates.features) == k else 0
        for feature in table.features.values():
            if feature.turn == table.turn or not feature.rows or is_under(table, information, feature, bar):
                continue
            if not feature.is_identifier():
                score = feature.score(information, bar)
                if score >= bar:
                    contend(candidates, items, feature, min(score, information.entropy))
                elif table.turn > feature.doubted + PATIENCE and not information.numeric:
                    measure_doubt(table, information, feature)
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


cdef inline bint is_under(Table table, Information information, Feature feature, double bar) noexcept:
    """A numeric target's bins move, so no doubt is measured against one."""
    return information.entropy - max(0.0, feature.doubt - table.slack) / information.total < bar - MARGIN


cdef int measure_doubt(Table table, Information information, Feature feature) except -1:
    feature.doubt = (information.entropy - feature.ceiling(information)) * information.total + table.slack
    feature.doubted = table.turn
    return 0
