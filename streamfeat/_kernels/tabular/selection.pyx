"""The features that `k="auto"` keeps.

Evidence costs too much to work out after every row, so the set is kept until enough rows have come or gone.
Only a row that is learned by itself renews it. While it is *due*, each question gets the set of that moment
without renewing it. So the answer depends on the rows and on how they were handed over, never on what was
asked in between.
"""

cimport cython

from streamfeat._kernels.base cimport Item, best, discoveries, entries

cdef double TURNOVER = 1.0 / 32  # the share of the rows that may come, or go, before the set is due


@cython.final
cdef class KeptFeatures:
    cdef double rate  # of false discoveries; 0 where k is a number
    cdef frozenset names  # as of the last renewal
    cdef double came, left  # the share of the rows that has done so since
    cdef frozenset current  # the set of this moment, if it has been worked out; or None

    def __cinit__(self):
        self.names, self.came = frozenset(), 1

    cdef inline bint is_due(self) noexcept:
        return self.came >= TURNOVER or self.left >= TURNOVER


cdef frozenset discovered(Table table, Query query, double rate):
    """The names of the features whose evidence passes the e-BH rule."""
    cdef Feature feature
    cdef list names = [], kept = []
    cdef size_t i
    cdef Scratch room = Scratch()
    cdef Item* items = <Item*>room.room(len(table.features), sizeof(Item))
    for feature in list(table.features.values()) if query.classes.n_held > 1 else ():
        if feature.rows:
            items[len(names)] = Item(feature.evidence(query), 0, len(names))
            names.append(feature.name)
    for i in range(discoveries(items, len(names), len(names), rate)):
        kept.append(names[items[i].id])
    return frozenset(kept)


cdef list ranked(Table table, Query query, frozenset names, entry):
    """Those of these features that are held, as a list of `entry(name, score)`."""
    cdef Contenders candidates = Contenders()
    cdef Feature feature
    cdef Scratch room = Scratch()
    cdef Item* items = <Item*>room.room(len(names), sizeof(Item))
    candidates.features = []
    for name in names:
        feature = table.features.get(name)
        if feature is not None and feature.rows:
            contend(candidates, items, feature, min(feature.score(query, 0), query.most))
    cdef size_t size = len(candidates.features)
    return entries(items, best(items, size, size, 1, candidates), 1, candidates, entry)
