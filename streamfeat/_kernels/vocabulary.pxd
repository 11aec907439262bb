# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
cimport cython
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport uint32_t

from .counts cimport Counts
from .document cimport HEAD, Document
from .memory cimport prefetch


cdef union Text:
    unsigned char[HEAD] short_text  # of up to HEAD bytes; what follows them is arbitrary
    unsigned char* long_text  # a raw allocation that the vocabulary owns


cdef struct Term:
    Text text  # UTF-8; unused for an object, whose key is in `names`
    uint32_t length, hash  # as a Token's; the length of a free id is 0


@cython.final
@cython.no_gc_clear
cdef class Vocabulary(Counts):
    cdef Term* terms  # by id
    # By id: a key that is not a string; or a string, once it has been asked for; or None. The list is only
    # as long as those need, so a table that just learns text has no Python object for any term.
    cdef list names
    cdef size_t long_bytes  # of all long texts

    cdef int find(self, Document document) except -1 nogil
    cdef void drop_from(self, Document document) noexcept nogil
    cdef int intern(self, Document document) except -1 nogil
    cdef object name(self, uint32_t id)
    cdef object passing_name(self, uint32_t id)
    cdef uint32_t tie(self, uint32_t id) noexcept


cdef inline const unsigned char* text_of(const Term* term) noexcept nogil:
    if term.length > HEAD:
        return term.text.long_text
    return term.text.short_text


cdef inline bint has_place(Vocabulary vocabulary, uint32_t id) noexcept:
    """Whether `names` reaches this id."""
    return id < <size_t>PyList_GET_SIZE(vocabulary.names)


cdef inline void fetch_place(Vocabulary vocabulary, uint32_t id) noexcept:
    if has_place(vocabulary, id):
        prefetch(PySequence_Fast_ITEMS(vocabulary.names) + id)


cdef inline void fetch_name(Vocabulary vocabulary, uint32_t id) noexcept:
    """Start to load a name's count of references and its hash, which often lie in two cache lines."""
    if has_place(vocabulary, id):
        prefetch(PyList_GET_ITEM(vocabulary.names, id))
        prefetch(<size_t*>PyList_GET_ITEM(vocabulary.names, id) + 3)
