# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""Many documents as a sparse matrix over their own terms, which a thread makes without any estimator.

Whatever is then done by term, such as finding it in a table or taking its IDF, is done once for all rows.
"""

cimport cython
from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy, memset

from .document cimport HEAD, MAX_CHARACTERS, OBJECT, Token, read_head
from .memory cimport NONE, prefetch, raw_resized, roomier
from .reader cimport Reader
from .slices cimport NOT_TEXT, Slice
from .spans cimport Span
from .tokens cimport UNLOCKED

cdef extern from "pages.h" nogil:
    const size_t HUGE_PAGE
    void ask_for_huge_pages(void* start, size_t size)

cdef enum:
    AHEAD = 16  # how many tokens ahead a slot is fetched
    MAX_WORK = 8_000_000  # tokens × the longest n-gram; it bounds memory, and the wait after Ctrl-C
    LOCKED_RUN = 32  # rows to read once one has needed the GIL, since taking it can cost milliseconds


cdef struct Slot:  # half a cache line, with all that a token needs
    uint64_t[2] head  # the term's first HEAD bytes, padded with zeros; for an object, its key's position
    uint32_t length, hash  # as a Token's
    uint32_t term  # its position in `terms`
    uint32_t seen  # its latest entry, plus one; 0 is an empty slot


@cython.final
cdef class Lexicon:
    """The hash table that fills a `Bags`. Unlike a `Vocabulary` it spends memory on speed, and is brief."""

    cdef void* block  # the allocation, in which the slots are aligned
    cdef Slot* slots  # at most 5/8 full
    cdef size_t mask  # the number of slots, a power of two, less one
    cdef dict objects  # each key that is not a string, with its position in `terms.keys`

    def __dealloc__(self):
        PyMem_RawFree(self.block)

    cdef int resize(self, size_t n_terms) except -1 nogil:
        cdef size_t i, at, n_slots = 16
        while 8 * n_terms > 5 * n_slots:
            n_slots *= 2
        cdef size_t n_bytes = n_slots * sizeof(Slot), unit = HUGE_PAGE if n_bytes >= HUGE_PAGE else sizeof(Slot)
        cdef void* block = raw_resized(NULL, n_bytes + unit, 1)
        cdef Slot* slots = <Slot*>(<char*>block + unit - <size_t>block % unit)
        if unit == HUGE_PAGE:
            ask_for_huge_pages(slots, n_bytes)
        memset(slots, 0, n_bytes)
        for i in range(self.mask + 1 if self.block != NULL else 0):
            if self.slots[i].seen:
                at = self.slots[i].hash & (n_slots - 1)
                while slots[at].seen:
                    at = (at + 1) & (n_slots - 1)
                slots[at] = self.slots[i]
        PyMem_RawFree(self.block)
        self.block, self.slots, self.mask = block, slots, n_slots - 1
        return 0


@cython.final
cdef class Bags:
    def __cinit__(self):
        self.terms = Document.__new__(Document)
        self.terms.reserve_text(0)
        reserve_rows(self, 0)

    def __dealloc__(self):
        PyMem_RawFree(self.starts)
        PyMem_RawFree(self.ids)
        PyMem_RawFree(self.counts)
        PyMem_RawFree(self.places)

    def __getitem__(self, size_t row):
        """The row as a document, which a reader takes as it is."""
        if row >= self.size:
            raise IndexError(row)
        cdef Document document = Document.__new__(Document)
        cdef size_t i, first = self.starts[row], size = self.starts[row + 1] - first
        document.reserve_tokens(size)
        document.reserve_text(8 * size)
        for i in range(size):
            copy_token(document, self.terms.tokens[self.ids[first + i]], self.terms.text)
            document.tokens[i].count = self.counts[first + i]
        document.keys, document.tallied = self.terms.keys, self.tallied
        return document

    cdef int place_all(self) except -1:
        self.places = <uint32_t*>raw_resized(self.places, self.terms.size + 1, sizeof(uint32_t))
        memset(self.places, 0, self.terms.size * sizeof(uint32_t))
        return 0

    cdef int rename(self, Document terms) except -1:
        """Replace each term by the token in its place, and tally the rows again."""
        cdef Document row = Document.__new__(Document)
        cdef Lexicon lexicon = Lexicon()
        cdef size_t i, start, end = 0, n_rows = self.size
        cdef uint32_t* ends = <uint32_t*>raw_resized(NULL, n_rows + 1, sizeof(uint32_t))
        memcpy(ends, self.starts + 1, n_rows * sizeof(uint32_t))
        self.size = self.terms.size = self.terms.used = 0
        try:
            with nogil:  # no row grows, so each is copied out before anything overwrites it
                lexicon.resize(terms.size)
                while self.size < n_rows:
                    start, end = end, ends[self.size]
                    row.reserve_tokens(end - start)
                    for i in range(start, end):
                        row.tokens[i - start] = terms.tokens[self.ids[i]]
                        row.tokens[i - start].count = self.counts[i]
                    add_row(self, lexicon, row.tokens, end - start, terms.text)
        finally:
            PyMem_RawFree(ends)
        return 0

    cdef object name(self, size_t term):
        return self.terms.tokens[term].hash if self.hashed else self.terms.name(term)


def read_bags(Reader reader not None, Slice part not None, size_t first, bint tally):
    """The slice's rows from `first` on, until one fails or they have been much work."""
    cdef Bags bags = Bags()
    cdef Lexicon lexicon = Lexicon()
    cdef Document one = Document.__new__(Document), other = Document.__new__(Document)
    cdef size_t stop, work = 0, n_terms = min(part.cost // 64, <size_t>1 << 16)
    bags.start, bags.tallied = part.start + first, tally
    reserve_rows(bags, part.size)
    reserve_entries(bags, min(part.cost // 6, <size_t>1 << 20))
    bags.terms.reserve_tokens(2 * n_terms)
    bags.terms.reserve_text(16 * n_terms)
    lexicon.resize(n_terms)
    try:
        while first + bags.size < part.size and work < MAX_WORK:
            if reader.built_in:
                with nogil:
                    add_texts(bags, lexicon, reader, part, first, one, other, &work)
            stop = min(part.size, first + bags.size + LOCKED_RUN)
            while first + bags.size < stop and work < MAX_WORK:
                work += add_any(bags, lexicon, reader, part, first + bags.size) * reader.longest
    except Exception as error:
        bags.error = error
    return bags


cdef int add_texts(
    Bags self, Lexicon lexicon, Reader reader, Slice part, size_t first, Document one, Document other,
    size_t* work,
) except -1 nogil:
    """Until a row needs the GIL. Each row is scanned before the last is added, while that one's slots load."""
    cdef size_t row = first + self.size
    cdef void* current = <void*>one
    cdef void* following = <void*>other
    cdef bint scanned = scan(reader, lexicon, part, row, one)
    while scanned:
        row += 1
        work[0] += (<Document>current).size * reader.longest
        try:
            scanned = row < part.size and work[0] < MAX_WORK
            scanned = scanned and scan(reader, lexicon, part, row, <Document>following)
        finally:  # an error belongs to the later row
            add_row(self, lexicon, (<Document>current).tokens, (<Document>current).size, (<Document>current).text)
        current, following = following, current
    return 0


cdef inline bint scan(Reader reader, Lexicon lexicon, Slice part, size_t row, Document document) except -1 nogil:
    """False where the row must be read with the GIL."""
    cdef Span text = part.spans[row]
    cdef size_t i
    if text.data == NULL or text.size > MAX_CHARACTERS:
        document.size = 0
        return text.size == 0
    if row + 2 < part.size:
        prefetch(part.spans[row + 2].data)
    if not reader.scan(text, UNLOCKED, document):
        return False
    for i in range(min(document.size, <size_t>AHEAD)):
        prefetch(&lexicon.slots[document.tokens[i].hash & lexicon.mask])
    return True


cdef Py_ssize_t add_any(Bags self, Lexicon lexicon, Reader reader, Slice part, size_t row) except -1:
    cdef Document document = (
        reader.read(part[row]) if part.spans[row].width == NOT_TEXT else reader.read_document(part.text(row))
    )
    cdef Token* token
    cdef size_t i
    document.reserve_text(0)
    for i in range(document.size if document.keys else 0):
        token = &document.tokens[i]
        if token.length == OBJECT:
            if lexicon.objects is None:
                lexicon.objects, self.terms.keys = {}, []
            key = document.keys[token.start]
            token.start = lexicon.objects.setdefault(key, len(self.terms.keys))
            if token.start == len(self.terms.keys):
                self.terms.keys.append(key)
    add_row(self, lexicon, document.tokens, document.size, document.text)
    return document.size


cdef int add_row(
    Bags self, Lexicon lexicon, const Token* tokens, size_t size, const unsigned char* text
) except -1 nogil:
    cdef uint32_t n = self.starts[self.size], seen, entry
    cdef uint32_t first = n if self.tallied else NONE  # a term seen after this is in the row already
    cdef uint64_t[2] head
    cdef const Token* token
    cdef Slot* slot
    cdef size_t i, at, mask = lexicon.mask
    cdef Slot* slots = lexicon.slots
    reserve_entries(self, n + size + 1)
    cdef uint32_t* ids = self.ids
    cdef double* counts = self.counts
    memset(counts + n, 0, size * sizeof(double))
    for i in range(size):
        token = &tokens[i]
        if i + AHEAD < size:
            prefetch(&slots[token[AHEAD].hash & mask])
        if token.length == OBJECT:
            head[0], head[1] = token.start, 0
        else:
            read_head(text + token.start, token.length, head)
        at = token.hash & mask
        while True:
            slot = &slots[at]
            if not slot.seen:
                slot = insert(self, lexicon, token, text, head)
                slots, mask = lexicon.slots, lexicon.mask
                break
            if not (
                (slot.head[0] ^ head[0]) | (slot.head[1] ^ head[1])
                | (slot.length ^ token.length) | (slot.hash ^ token.hash)
            ) and (token.length <= HEAD or same_tail(self.terms, slot.term, token, text)):
                break
            at = (at + 1) & mask
        # Without a branch, since whether a word repeats cannot be predicted.
        seen = slot.seen
        entry = n + ((seen - 1 - n) & -<uint32_t>(seen > first))
        n += seen <= first
        slot.seen, ids[entry] = entry + 1, slot.term
        counts[entry] += token.count
    self.size += 1
    self.starts[self.size] = n
    return 0


cdef bint same_tail(Document terms, size_t term, const Token* token, const unsigned char* text) noexcept nogil:
    return token.length == OBJECT or not memcmp(
        terms.text + terms.tokens[term].start, text + token.start, token.length
    )


cdef Slot* insert(
    Bags self, Lexicon lexicon, const Token* token, const unsigned char* text, const uint64_t* head
) except NULL nogil:
    if 8 * (self.terms.size + 1) > 5 * (lexicon.mask + 1):
        lexicon.resize(self.terms.size + 1)
    copy_token(self.terms, token[0], text)
    cdef size_t at = token.hash & lexicon.mask
    while lexicon.slots[at].seen:
        at = (at + 1) & lexicon.mask
    cdef Slot* slot = &lexicon.slots[at]
    slot.head[0], slot.head[1], slot.length, slot.hash = head[0], head[1], token.length, token.hash
    slot.term = self.terms.size - 1
    return slot


cdef inline int copy_token(Document document, Token token, const unsigned char* text) except -1 nogil:
    if document.size == document.capacity:
        document.reserve_tokens(1)
    if token.length != OBJECT:
        if document.used + token.length + HEAD > document.room:
            document.reserve_text(token.length)
        memcpy(document.text + document.used, text + token.start, HEAD)
        if token.length > HEAD:
            memcpy(document.text + document.used, text + token.start, token.length)
        token.start = document.used
        document.used += token.length
    document.tokens[document.size] = token
    document.size += 1
    return 0


cdef int reserve_rows(Bags self, size_t n_rows) except -1:
    self.starts = <uint32_t*>raw_resized(self.starts, n_rows + 1, sizeof(uint32_t))
    self.starts[0] = 0
    return 0


cdef inline int reserve_entries(Bags self, size_t needed) except -1 nogil:
    if needed > self.capacity:
        needed = roomier(self.capacity, needed)
        self.ids = <uint32_t*>raw_resized(self.ids, needed, sizeof(uint32_t))
        self.counts = <double*>raw_resized(self.counts, needed, sizeof(double))
        self.capacity = needed
    return 0
