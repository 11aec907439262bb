"""From whatever a user calls a document to its terms. No estimator is locked or changed meanwhile."""

cimport cython
from cpython.dict cimport PyDict_Keys, PyDict_Values
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_GetLength
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from streamfeat._kernels.base cimport (
    LARGEST, SMALLEST, UTF8, PyUnicode_IS_ASCII, Span, amount, is_missing, span_of,
)
from streamfeat._kernels.counts cimport MAX_CHARACTERS, OBJECT, Document, Vocabulary, listed

from collections.abc import Iterator, Mapping, Sequence
from unicodedata import normalize

cdef extern from "Python.h":
    Py_ssize_t Py_REFCNT(PyObject* object)
    str PyUnicode_FromObject(object text)

cdef enum:
    SPARE = 20_000  # characters; a longer text is not kept past its call

# The text that was read last, by which reader, and as what. There is one for all, so that estimators stay
# small. A call takes the document out, and it may be taken again once it has been handed back.
cdef object last_text
cdef Reader last_reader
cdef Document last_document
cdef bint handed_back


def word_set(words):
    """Stop words in the form that readers take."""
    cdef Vocabulary vocabulary = Vocabulary()
    vocabulary.intern(listed(words))
    return vocabulary


@cython.final
@cython.no_gc_clear
cdef class Reader:
    def __cinit__(
        self, *, on, preprocessor, strip_accents, bint lowercase, tokenizer, Vocabulary stop_words,
        bint keep_numbers, str analyzer, size_t shortest, size_t longest, bint bigrams, bint breaks,
    ):
        if not 1 <= shortest <= longest:
            raise ValueError("the n-gram range is empty")
        self.analyzer, self.characters = analyzer, analyzer == "char_wb"
        self.links, self.fields = analyzer == "log", analyzer == "fields"
        self.on, self.preprocessor, self.tokenizer = on, preprocessor, None if self.characters else tokenizer
        self.built_in = preprocessor is None and self.tokenizer is None and not self.fields
        self.strip_accents = strip_accents if preprocessor is None else None
        self.lowercase = lowercase and preprocessor is None
        self.stop_words = stop_words if stop_words is not None and stop_words.size else None
        self.keep_numbers, self.bigrams = keep_numbers, bigrams
        self.breaks = breaks and self.tokenizer is None
        self.shortest, self.longest = shortest, longest

    def copy(self):
        """A reader whose `on` can change apart from this one's."""
        return Reader(
            on=self.on, preprocessor=self.preprocessor, strip_accents=self.strip_accents,
            lowercase=self.lowercase, tokenizer=self.tokenizer, stop_words=self.stop_words,
            keep_numbers=self.keep_numbers, analyzer=self.analyzer, shortest=self.shortest,
            longest=self.longest, bigrams=self.bigrams, breaks=self.breaks,
        )

    @property
    def expansion(self):
        """Roughly how many times more terms a text has than words."""
        return min(self.longest - self.shortest + 1, <size_t>8) * (4 if self.characters else 1)

    def terms(self, x):
        return names(self.read(x))

    cdef Document read(self, x):
        on = self.on
        if type(x) is Document:  # a row of a batch, which has been read already
            return x
        return self.read_document(x if on is None or x is None else field(x, on))

    cdef Document read_document(self, x):
        global last_text, last_reader, last_document, handed_back
        cdef Document document
        if handed_back and x is last_text and self is last_reader:
            handed_back = False
            return last_document
        if self.fields and not (isinstance(x, (list, tuple)) or is_missing(x)):
            return from_record(x)
        if isinstance(x, str):
            document = from_text(self, x)
            if self.built_in and type(x) is str and len(x) <= SPARE:
                last_text, last_reader, last_document, handed_back = x, self, document, False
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
        where = "" if self.on is None else f" in {self.on!r:.60}"
        raise TypeError(
            f"a document is a string, a list of tokens or a dict of counts, got {type(x).__name__}{where}"
        )

    cdef Document read_span(self, Span text, Document scratch):
        """`read_document` for text in place, into `scratch`; None where that takes a Python string."""
        scratch.tallied, scratch.edition = False, 0
        if self.built_in and 0 < text.size <= MAX_CHARACTERS and self.scan(text, RAW, scratch, True):
            return scratch

    cdef void hand_back(self, Document document) noexcept:
        """A river pipeline transforms the text that it has just learned, which then needs no second scan."""
        global handed_back
        handed_back = document is not None and document is last_document

    cdef int scan(self, Span text, Stage stage, Document document, bint hashes) except -1 nogil:
        """Fill a document by the built-in tokenizer. Returns 0 if that takes a later stage.

        Without `hashes`, the tokens' hashes and ids may be left unset.
        """
        cdef bint lowercase = self.lowercase and stage != FOLDED
        document.size = document.used = 0
        if stage != FOLDED and self.strip_accents is not None and ascii_length(text) < text.size:
            return 0
        if not (
            scan_spaced(text, lowercase, stage, document)
            if self.characters
            else scan_words(text, lowercase, self.bigrams, self.links, stage, document)
        ):
            return 0
        if self.stop_words is not None or (hashes and self.longest == 1 and not self.characters):
            document.finish()
        refine(self, document, hashes)
        return 1

    cpdef str fold(self, str text):
        if text is None:
            raise TypeError("text must be a string")
        if self.lowercase:
            text = text.lower()
        if PyUnicode_IS_ASCII(text):
            return text
        if self.characters and self.strip_accents is None:  # scikit-learn takes the characters as they come
            return text
        text = stream_safe(text)
        if self.strip_accents is not None:
            text = self.strip_accents(text)
        text = normalize("NFC", text)
        if self.lowercase and "i\u0307" in text:  # Python lowercases İ to an i with a second dot
            text = normalize("NFC", text.replace("i\u0307", "i"))
        return text


cdef list names(Document document):
    cdef list terms = []
    for i in range(document.size):
        terms.append(document.name(i))
    return terms


cdef size_t ascii_length(Span text) noexcept nogil:
    """How many bytes come before the first that is not ASCII."""
    cdef size_t at = 0, size = text.size if text.width == UTF8 else 0
    cdef uint64_t[2] words
    while at + sizeof(words) <= size:
        memcpy(words, text.data + at, sizeof(words))
        if (words[0] | words[1]) & 0x8080808080808080ULL:
            break
        at += sizeof(words)
    while at < size and text.data[at] < 128:
        at += 1
    return at


cdef int refine(Reader self, Document document, bint hashes) except -1 nogil:
    """From words to terms."""
    if not self.keep_numbers:
        drop_numbers(document)
    if self.stop_words is not None:
        self.stop_words.drop_from(document)
    if self.characters:
        character_ngrams(document, self.shortest, self.longest)
    elif self.longest > 1:
        word_ngrams(document, self.shortest, self.longest)
    elif self.breaks:
        mark_breaks(document)
    if hashes and (self.characters or self.longest > 1):
        document.finish()
    return 0


cdef Document blank():
    """A document to scan into: the last one with its buffers, unless it is still in use."""
    global last_document, handed_back
    if last_document is None or Py_REFCNT(<PyObject*>last_document) > 1:
        return Document.__new__(Document)
    cdef Document document = last_document
    last_document, handed_back, document.tallied, document.edition = None, False, False, 0
    return document


cdef Document from_text(Reader self, text):
    cdef Document document
    cdef size_t i
    check_length(PyUnicode_GetLength(text))
    if self.preprocessor is not None:
        text = self.preprocessor(text)
        if not isinstance(text, str):
            raise TypeError(f"the preprocessor must return a string, got {type(text).__name__}")
        check_length(PyUnicode_GetLength(text))
    if self.tokenizer is None:
        document = blank()
        # Most text needs nothing but lowercasing letter by letter, which the scan does as it goes.
        if not self.scan(span_of(text), RAW, document, True):
            text = self.fold(PyUnicode_FromObject(text))
            self.scan(span_of(text), FOLDED, document, True)
        return document
    tokens = self.tokenizer(self.fold(PyUnicode_FromObject(text)))
    if isinstance(tokens, (str, bytes)) or not hasattr(tokens, "__iter__"):
        raise TypeError(f"the tokenizer must return a list of tokens, got {type(tokens).__name__}")
    document = from_tokens(tokens)
    drop_empty(document)
    for i in range(document.size if self.longest > 1 else 0):
        if document.tokens[i].length == OBJECT:
            raise TypeError(f"n-grams need string tokens, but the tokenizer gave {document.name(i)!r:.60}")
    refine(self, document, True)
    return document


cdef void drop_empty(Document document) noexcept:
    cdef size_t i, kept = 0
    for i in range(document.size):
        document.tokens[kept] = document.tokens[i]
        kept += document.tokens[i].length != 0
    document.size = kept


cpdef object field(x, on):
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
