"""The order of a ranking: by score to 12 significant digits, then by str(feature)."""

from cpython.mem cimport PyMem_Free
from cpython.unicode cimport PyUnicode_Compare
from libc.math cimport INFINITY, fabs, floor, log10, pow, round
from libc.stdint cimport uint32_t, uint64_t
from libc.stdio cimport snprintf
from libc.string cimport strcmp

cdef double NEAR = 2e-11  # scores further apart than this cannot round to the same 12 digits

cdef extern from *:
    """
    /* What tuple.__new__ does for a subclass, without the tuples that it takes and makes on the way. */
    static PyObject* streamfeat_new_pair(PyObject* type, PyObject* first, PyObject* second) {
        PyObject* pair = ((PyTypeObject*) type)->tp_alloc((PyTypeObject*) type, 2);
        if (pair != NULL) {
    #if PY_VERSION_HEX >= 0x030E0000
            ((PyTupleObject*) pair)->ob_hash = -1;
    #endif
            PyTuple_SET_ITEM(pair, 0, Py_NewRef(first));
            PyTuple_SET_ITEM(pair, 1, Py_NewRef(second));
        }
        return pair;
    }
    """
    object new_pair "streamfeat_new_pair"(object type, object first, object second)


cpdef str by_name(key):
    """The order of features or labels that nothing else separates. The type's name tells 1 from "1"."""
    return key if type(key) is str else f"{key!s}\0{type(key).__name__}"


cdef class Namer:
    """Turns ids back into features."""

    cdef object feature(self, uint32_t id):
        raise NotImplementedError

    cdef str sort_key(self, uint32_t id):
        return by_name(self.feature(id))

    cdef bint precedes(self, uint32_t a, uint32_t b) except -1:
        """By sort key. A subclass may tell without making strings."""
        return PyUnicode_Compare(self.sort_key(a), self.sort_key(b)) < 0


cdef class Listed(Namer):
    cdef list features

    cdef object feature(self, uint32_t id):
        return self.features[id]


cdef inline bint before(const Item* a, const Item* b) noexcept:
    return a.score > b.score or (a.score == b.score and a.tie > b.tie)


cdef size_t partition(Item* items, size_t size) noexcept:
    """Hoare's scheme, for two items or more. Returns the size of the better part; neither is empty."""
    cdef size_t chosen = ((<uint64_t>size * 0x9E3779B97F4A7C15ULL + items[0].id) >> 7) % size
    items[0], items[chosen] = items[chosen], items[0]
    cdef Item pivot = items[0]
    cdef size_t low = 0, high = size - 1
    while True:
        while before(&items[low], &pivot):
            low += 1
        while before(&pivot, &items[high]):
            high -= 1
        if low >= high:
            return high + 1
        items[low], items[high] = items[high], items[low]
        low += 1
        high -= 1


cdef void select(Item* items, size_t size, size_t k) noexcept:
    """Bring the k best to the front, the k-th in its place. Expected O(size)."""
    cdef size_t split
    while size > 1 and 0 < k <= size:
        split = partition(items, size)
        if k <= split:
            size = split
        else:
            items, size, k = items + split, size - split, k - split


cdef bint settle(Item* items, size_t size) noexcept:
    """Insertion sort that gives up after O(size) moves. Between two queries, few features change places."""
    cdef size_t i, j, moves = 0
    cdef Item item
    for i in range(1, size):
        item, j = items[i], i
        while j and before(&item, &items[j - 1]):
            items[j] = items[j - 1]
            j -= 1
        items[j] = item
        moves += i - j
        if moves > 4 * i + 64:
            return False
    return True


cdef void sort(Item* items, size_t size) noexcept:
    cdef size_t split
    while not settle(items, size):
        split = partition(items, size)
        if 2 * split < size:  # recursing into the smaller part keeps the stack shallow
            sort(items, split)
            items, size = items + split, size - split
        else:
            sort(items + split, size - split)
            size = split


cdef size_t drop_unscored(Item* items, size_t size) noexcept:
    """Move the items that score −inf to the back, and count the others."""
    cdef size_t i, kept = 0
    for i in range(size):
        if items[i].score > -INFINITY:
            items[kept], items[i] = items[i], items[kept]
            kept += 1
    return kept


cdef bint tied(double a, double b) noexcept:
    """Whether two scores are equal to 12 significant digits."""
    cdef char[32] first, second
    if a == b or fabs(a - b) > NEAR * fabs(a):
        return a == b
    # Most such scores differ by rounding alone. Unless they lie near an edge, that shows without printing.
    cdef double scale = pow(10, 11 - floor(log10(fabs(a)))), digits = round(a * scale)
    if fabs(a * scale - digits) < 0.49 and fabs(b * scale - digits) < 0.49 and 1e11 < fabs(digits) < 1e12:
        return True
    snprintf(first, 32, "%.11e", a)
    snprintf(second, 32, "%.11e", b)
    return strcmp(first, second) == 0


cdef bint is_by_name(const Item* items, size_t size, size_t k, Namer namer) except -1:
    """Whether the k first names are at the front, in order, as the last query will mostly have left them."""
    cdef size_t i
    for i in range(1, size):
        if namer.precedes(items[i].id, items[min(i, k) - 1].id):
            return False
    return True


cdef int order_by_name(Item* items, size_t size, size_t start, size_t end, Namer namer) except -1:
    """Quicksort, as far as it takes to give the places from `start` to `end` their items.

    Lomuto's scheme stays within bounds whatever a user's `__str__` answers. Equal names go to either side.
    """
    cdef size_t i, split
    cdef uint32_t pivot
    while size > 1 and start < end:
        i = ((<uint64_t>size * 0x9E3779B97F4A7C15ULL + items[0].id) >> 7) % size
        items[0], items[i] = items[i], items[0]
        split, pivot = 0, items[0].id
        for i in range(1, size):
            if namer.precedes(items[i].id, pivot) if i % 2 else not namer.precedes(pivot, items[i].id):
                split += 1
                items[split], items[i] = items[i], items[split]
        items[0], items[split] = items[split], items[0]
        order_by_name(items, split, start, min(end, split), namer)
        split += 1
        items, size, start, end = items + split, size - split, max(start, split) - split, max(end, split) - split
    return 0


cdef Py_ssize_t best(
    Item* items, size_t size, size_t k, double unit, Namer namer, bint ordered=True
) except -1:
    """Reorder so that the ranking comes first, and return its length. Every `tie` must be 0.

    An item's real score is `score × unit`, and −inf leaves it out. Unless `ordered`, names decide only a tie
    at the k-th place, and the items before it may be in any order.
    """
    cdef size_t i, j, end, start = 0
    size = drop_unscored(items, size)
    k = end = min(k, size)
    if k == 0 or (k == size and not ordered):
        return k
    if not settle(items, size):
        select(items, size, k)
    cdef double last = items[k - 1].score
    for i in range(k, size):
        if items[i].score >= last - NEAR * fabs(last):
            items[end], items[i] = items[i], items[end]
            end += 1
    if not ordered:
        if end == k:
            return k
        for i in range(k):
            if items[i].score > last + NEAR * fabs(last):
                items[start], items[i] = items[i], items[start]
                start += 1
    sort(items + start, end - start)
    i = start
    while i < k:
        j = i + 1
        while j < end and tied(items[j - 1].score * unit, items[j].score * unit):
            j += 1
        if not ordered:
            order_by_name(items + i, j - i, min(j, k) - i, min(j, k + 1) - i, namer)
        elif not is_by_name(items + i, j - i, min(j, k) - i, namer):
            order_by_name(items + i, j - i, 0, min(j, k) - i, namer)
        i = j
    return k


cdef list entries(const Item* items, size_t size, double unit, Namer namer, entry):
    """`entry` is a named tuple of two fields. Its constructor would take most of a query's time."""
    if not (isinstance(entry, type) and issubclass(entry, tuple)):
        raise TypeError("an entry must be a kind of tuple")
    cdef size_t i
    cdef list result = [None] * size
    for i in range(size):
        result[i] = new_pair(entry, namer.feature(items[i].id), items[i].score * unit)
    return result


def rank(features, scores, size_t k, entry):
    """The k best features, each with its score as an `entry`."""
    cdef Listed namer = Listed()
    namer.features = list(features)
    cdef tuple values = tuple(scores)
    cdef size_t i, size = len(values)
    if size != <size_t>len(namer.features):
        raise ValueError("features and scores differ in length")
    cdef Item* items = <Item*>resized(NULL, size, sizeof(Item))
    try:
        for i in range(size):
            items[i] = Item(values[i], 0, i)
        return entries(items, best(items, size, k, 1, namer), 1, namer, entry)
    finally:
        PyMem_Free(items)
