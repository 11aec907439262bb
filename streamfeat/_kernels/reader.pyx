# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""From whatever a user calls a document to its terms. No estimator is locked or changed meanwhile."""

cimport cython
from cpython.dict cimport PyDict_Keys, PyDict_Values
from cpython.unicode cimport PyUnicode_GetLength

from .document cimport MAX_CHARACTERS, SMALLEST, LARGEST, amount, is_missing, listed
from .memory cimport NONE
from .tokens cimport ngrams, scan_ascii, scan_unicode

from collections.abc import Iterator, Mapping, Sequence
from unicodedata import normalize

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)
    str PyUnicode_FromObject(object text)

cdef Py_ssize_t SPARE = 20_000  # characters; a longer text is not kept past its call


@cython.final
@cython.no_gc_clear
cdef class Reader:
    def __cinit__(
        self, *, on, preprocessor, strip_accents, bint lowercase, tokenizer, stop_words,
        size_t shortest, size_t longest, bint bigrams,
    ):
        """`strip_accents`, `preprocessor` and `tokenizer` are functions or None."""
        if not 1 <= shortest <= longest:
            raise ValueError("the n-gram range is empty")
        self.on, self.preprocessor, self.tokenizer = on, preprocessor, tokenizer
        self.strip_accents = strip_accents if preprocessor is None else None
        self.lowercase = lowercase and preprocessor is None
        self.shortest, self.longest, self.bigrams = shortest, longest, bigrams
        if stop_words:
            self.stop_words = Vocabulary()
            self.stop_words.intern(listed([*stop_words, *map(self.fold, stop_words)]))

    def terms(self, x):
        cdef Document document = self.read(x)
        cdef list terms = []
        for i in range(document.size):
            terms.append(document.name(i))
        return terms

    cdef Document read(self, x):
        cdef Document document
        on = self.on
        if on is not None and x is not None:
            x = field(x, on)
        if self.spare is not None and self.spare.source is x:
            document, self.spare = self.spare, None
            return document
        if isinstance(x, str):
            document = self.from_text(x)
            if self.preprocessor is None and self.tokenizer is None and type(x) is str and len(x) <= SPARE:
                document.source = x
            return document
        if type(x) is dict:
            return from_counts(x)
        if isinstance(x, (list, tuple)):
            return from_tokens(x)
        if isinstance(x, Mapping):
            return from_counts(dict(x))
        if is_missing(x):
            return Document.__new__(Document)
        if getattr(x, "ndim", None) == 1 and hasattr(x, "flat"):  # how Arrow and pandas hand over a list
            return from_tokens(x.tolist())
        if isinstance(x, (Sequence, Iterator)) and not isinstance(x, (bytes, bytearray, memoryview)):
            return from_tokens(x)
        raise TypeError(
            f"a document is a string, a list of tokens or a dict of counts, got {type(x).__name__}"
        )

    cdef void hand_back(self, Document document) noexcept:
        """A river pipeline transforms the text that it has just learned, which then needs no second scan."""
        self.spare = None if document.source is None else document

    cpdef str fold(self, str text):
        if text is None:
            raise TypeError("text must be a string")
        if self.lowercase:
            text = text.lower()
        if self.strip_accents is not None and not PyUnicode_IS_ASCII(text):
            text = self.strip_accents(text)
        return normalize("NFC", text)

    cdef Document from_text(self, raw):
        cdef Document document
        cdef size_t i, kept = 0
        check_length(PyUnicode_GetLength(raw))
        if self.preprocessor is not None:
            raw = self.preprocessor(raw)
            if not isinstance(raw, str):
                raise TypeError(f"the preprocessor must return a string, got {type(raw).__name__}")
            check_length(PyUnicode_GetLength(raw))
        cdef str text = PyUnicode_FromObject(raw)
        if self.tokenizer is not None:
            tokens = self.tokenizer(self.fold(text))
            if isinstance(tokens, (str, bytes)) or not hasattr(tokens, "__iter__"):
                raise TypeError(f"the tokenizer must return a list of tokens, got {type(tokens).__name__}")
            document = from_tokens(tokens)
        else:
            document = Document.__new__(Document)
            if PyUnicode_IS_ASCII(text):
                scan_ascii(text, self.lowercase, document)
            # Most text needs nothing but ASCII lowercasing, which the scan does as it goes.
            elif self.strip_accents is not None or not scan_unicode(
                text, self.lowercase, False, self.bigrams, document
            ):
                scan_unicode(self.fold(text), False, True, self.bigrams, document)
        if self.stop_words is not None:
            self.stop_words.find(document)
            for i in range(document.size):
                document.tokens[kept] = document.tokens[i]
                kept += document.tokens[i].id == NONE
            document.size = kept
        return document if self.longest == 1 else ngrams(document, self.shortest, self.longest)


cdef object field(x, on):
    try:
        return x[on]
    except KeyError:
        fields = f"; it has {list(x.keys())!r:.200}" if hasattr(x, "keys") else ""
        raise ValueError(f"on={on!r}, but the document has no such field{fields}") from None
    except (TypeError, IndexError):
        raise TypeError(f"on={on!r} needs a dict with that field, got {type(x).__name__}") from None


cdef inline int check_length(size_t characters) except -1:
    if characters > MAX_CHARACTERS:
        raise ValueError(f"the document is longer than the limit of {<int>MAX_CHARACTERS:,} characters")
    return 0


cdef inline size_t length_of(token) except? 0:
    return max(1, PyUnicode_GetLength(token)) if isinstance(token, str) else 1


cdef Document from_tokens(tokens):
    cdef Document document = Document.__new__(Document)
    cdef size_t characters = 0
    if isinstance(tokens, (list, tuple, range)):  # refuse before copying anything
        check_length(len(tokens))
        for token in tokens:
            characters += length_of(token)
            check_length(characters)
        characters = 0
    for token in tokens:
        characters += length_of(token)
        check_length(characters)
        document.add(token, 1)
    return document


cdef Document from_counts(dict counts):
    # These are copies, because a key's __hash__ or a value's __float__ may change the dict.
    cdef list keys = PyDict_Keys(counts), values = PyDict_Values(counts)
    cdef Document document = Document.__new__(Document)
    cdef size_t characters = 0
    cdef Py_ssize_t i
    cdef double count
    document.keys, document.values = [], []
    for i in range(min(len(keys), len(values))):
        key, value = keys[i], values[i]
        try:
            count = value
        except (TypeError, OverflowError):
            count = -1
        if not 0 <= count <= LARGEST:
            if isinstance(value, str):
                raise TypeError(
                    f"the count of {key!r:.60} must be a number, got text; "
                    f"to read that field, set on={key!r:.60}"
                )
            count = amount(f"the count of {key!r:.60}", value)
        if count >= SMALLEST:
            characters += length_of(key)
            check_length(characters)
            document.add(key, count)
            document.values.append(value)
    return document
