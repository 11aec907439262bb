cimport cython
from cpython.list cimport PyList_GET_SIZE
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport prefetch

cdef extern from "Python.h":
    ctypedef struct PyListObject:
        PyObject** ob_item


@cython.final
@cython.no_gc_clear
cdef class Vocabulary(Counts):
    cdef Term* terms  # by id
    cdef uint32_t* hashes  # by id, under a window or a cap, which need them often; otherwise NULL
    # By id: a key that is not a string; or a string, once it has been asked for; or None. The list is only
    # as long as those need, and is itself None at first, so a table that just learns text has no Python objects.
    cdef list names
    cdef size_t long_bytes  # of the long terms' blocks
    cdef uint64_t edition  # changes when an id is released; never 0, nor that of another vocabulary

    cdef int find(self, Document document) except -1 nogil
    cdef uint32_t find_term(self, Vocabulary other, uint32_t id) except? 0
    cdef void drop_from(self, Document document) noexcept nogil
    cdef int intern(self, Document document) except -1 nogil
    cdef object name(self, uint32_t id)
    cdef object passing_name(self, uint32_t id)
    cdef int add_to(self, Document document, uint32_t id) except -1
    cdef uint32_t tie(self, uint32_t id) noexcept


cdef inline uint32_t hash_at(Vocabulary vocabulary, uint32_t id) noexcept nogil:
    return term_hash(&vocabulary.terms[id]) if vocabulary.hashes == NULL else vocabulary.hashes[id]


cdef struct Names:  # a view of a vocabulary's `names` for a loop, until the list next grows
    PyObject** items
    size_t size


cdef inline Names names_of(Vocabulary vocabulary) noexcept:
    if vocabulary.names is None:
        return Names(NULL, 0)
    return Names((<PyListObject*>vocabulary.names).ob_item, PyList_GET_SIZE(vocabulary.names))


cdef inline void fetch_name(Names names, uint32_t id) noexcept:
    """Start to load a name's count of references and its hash, which often lie in two cache lines."""
    if id < names.size:
        prefetch(names.items[id])
        prefetch(<size_t*>names.items[id] + 3)


cdef inline PyObject* known_name(Vocabulary vocabulary, uint32_t id) noexcept:
    """Borrowed; None where `name` would have to make it."""
    cdef Names names = names_of(vocabulary)
    return names.items[id] if id < names.size else <PyObject*>None
