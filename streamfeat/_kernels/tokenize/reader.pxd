cimport cython

from streamfeat._kernels.base cimport Span
from streamfeat._kernels.counts cimport Document, Vocabulary


@cython.final
@cython.no_gc_clear
cdef class Reader:
    cdef public object on  # the field that holds the document, or None
    cdef object preprocessor, strip_accents, tokenizer  # functions, or None
    cdef readonly bint built_in  # whether documents are text, and read without a function of the user's
    cdef bint lowercase, keep_numbers
    cdef bint bigrams  # of Han and kana; otherwise each character is a token
    cdef readonly str analyzer
    cdef bint links, fields  # whether it is "log"; whether it is "fields"
    cdef bint characters  # whether n-grams are of characters, not of words
    cdef bint breaks  # whether a token that follows a break has the count AFTER_BREAK
    cdef Vocabulary stop_words  # None for none; never changed, so readers and threads share it
    cdef size_t shortest, longest  # n-grams

    cdef Document read(self, x)
    cdef Document read_document(self, x)
    cdef Document read_span(self, Span text, Document scratch)
    cdef void hand_back(self, Document document) noexcept
    cdef int scan(self, Span text, Stage stage, Document document, bint hashes) except -1 nogil
    cpdef str fold(self, str text)


cdef size_t ascii_length(Span text) noexcept nogil
