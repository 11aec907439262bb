"""Masses of equal scores, of which only the first few names can make a ranking.

Entries with one signature are alike. Of a large number, an index keeps the first names as candidates and
witnesses, and sets the others aside until they are touched. While a witness that is still alike fails to be
chosen, so would all that are set aside, since they score no more and come later by name.

The same works from above. Of a large number that are chosen, the last names stay as witnesses, and the
others are set ahead: they are chosen for as long as a witness is.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.math cimport fabs
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport (
    Flags, Item, Namer, by_name, drop_unscored, flags_of, order_by_name, resized, sort,
)

cdef uint32_t APART = 1  # in an item's `tie`, while it is being thinned


@cython.final
cdef class Ties:
    def __cinit__(self, Scorer scorer not None, bint ahead):
        self.scorer, self.ahead, self.witnesses = scorer, ahead, {}

    cdef Py_ssize_t thin(self, Item* items, size_t size, size_t room, Namer namer) except -1:
        """Keep `room` of the scored items of each signature. Those kept come first, and are counted."""
        cdef size_t i, end, start = 0, kept = 0, scored = drop_unscored(items, size)
        cdef double near
        sort(items, scored)
        try:
            while start < scored:
                end, near = start + 1, items[start].score - 1e-12 * fabs(items[start].score)
                while end < scored and items[end].score >= near:
                    end += 1
                if end - start > room:
                    split_by_signature(self, items + start, end - start, room, namer)
                start = end
        finally:
            for i in range(size):
                if items[i].tie != APART:
                    items[kept], items[i] = items[i], items[kept]
                    kept += 1
            for i in range(kept, size):
                items[i].tie = 0
        return kept

    cdef bint hold(self, const Flags* flags, unsigned chosen) except -1:
        """Whether witnesses show that all which is set ahead belongs among the chosen, or none that is aside."""
        cdef list witnesses
        if not self.witnesses:
            return True
        for signature, witnesses in self.witnesses.items():
            while witnesses and not is_alike(self, witnesses[len(witnesses) - 1], signature):
                witnesses.pop()
            if not witnesses or (flags_of(flags, witnesses[len(witnesses) - 1][1]) & chosen != 0) != self.ahead:
                return False
        return True


cdef bint is_alike(Ties self, tuple witness, uint64_t signature) except -1:
    """Its id may have been let go, and have passed to another feature."""
    cdef uint32_t id = witness[1]
    if not self.scorer.corpus.ranked.held[id] or self.scorer.signature(id) != signature:
        return False
    return not self.scorer.corpus.ranked.windowed or by_name(self.scorer.corpus.feature(id)) == witness[0]


cdef int split_by_signature(Ties self, Item* items, size_t size, size_t room, Namer namer) except -1:
    # For this sort, an item's score is its signature, and its tie counts its place from the end.
    cdef Item* signed_items = <Item*>resized(NULL, size, sizeof(Item))
    cdef size_t i, start = 0, n_signed = 0
    cdef uint64_t signature
    try:
        for i in range(size):
            signature = self.scorer.signature(items[i].id)
            if signature and (not self.ahead or self.scorer.keeps_signature(items[i].id)):
                signed_items[n_signed] = Item(signature >> 11, size - i, items[i].id)
                n_signed += 1
        sort(signed_items, n_signed)
        for i in range(1, n_signed + 1):
            if i == n_signed or signed_items[i].score != signed_items[start].score:
                if i - start > room:
                    set_apart(self, signed_items + start, i - start, room, namer, items + size)
                start = i
    finally:
        PyMem_Free(signed_items)
    return 0


cdef int set_apart(Ties self, Item* alike, size_t size, size_t room, Namer namer, Item* end) except -1:
    """Mark all but `room` of these, among the items that stop at `end`."""
    cdef size_t i, first = size - room if self.ahead else 0
    order_by_name(alike, size, first, first + room, namer)
    self.scorer.work += 4 * size  # the comparisons of names
    signature = self.scorer.signature(alike[0].id)
    cdef list witnesses = [], earlier = self.witnesses.get(signature)
    for i in range(first, first + room):
        name = namer.sort_key(alike[i].id)
        # A witness must also come before those that were set aside earlier. Setting ahead is done once.
        if earlier is None or (earlier and name <= earlier[len(earlier) - 1][0]):
            witnesses.append((name, alike[i].id))
    if self.ahead:
        witnesses.reverse()
    self.witnesses[signature] = witnesses
    for i in range(size):
        if not first <= i < first + room:
            (end - alike[i].tie).tie = APART
    return 0
