"""Many documents as a sparse matrix over their own terms, which a thread makes without any estimator.

Whatever is then done by term, such as finding it in a corpus or taking its IDF, is done once for all rows.
"""

cimport cython
from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from streamfeat._kernels.base cimport UTF8, Span, prefetch, raw_resized
from streamfeat._kernels.counts cimport MAX_CHARACTERS, Document, copy_token
from streamfeat._kernels.tokenize cimport UNLOCKED, Reader, ascii_length

cdef enum:
    MAX_WORK = 8_000_000  # tokens × the longest n-gram; it bounds memory, and the wait after Ctrl-C
    LOCKED_RUN = 32  # rows to read once one has needed the GIL, since taking it can cost milliseconds
    JOINED = 2048  # bytes of short rows that are scanned as one text


@cython.final
cdef class Bags:
    def __cinit__(self, size_t n_rows):
        self.terms = Document.__new__(Document)
        self.starts = <uint32_t*>raw_resized(NULL, n_rows + 1, sizeof(uint32_t))
        self.starts[0] = 0

    def __dealloc__(self):
        PyMem_RawFree(self.starts)
        PyMem_RawFree(self.entries.ids)
        PyMem_RawFree(self.entries.counts)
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
            copy_token(document, self.terms.tokens[self.entries.ids[first + i]], self.terms.text)
            document.tokens[i].count = self.entries.counts[first + i]
        document.keys, document.tallied = self.terms.keys, self.tallied
        return document

    cdef int place_all(self) except -1:
        self.places = <uint32_t*>raw_resized(self.places, self.terms.size + 1, sizeof(uint32_t))
        memset(self.places, 0, self.terms.size * sizeof(uint32_t))
        return 0

    cdef int rename(self, Document terms) except -1:
        """Replace each term by the token without text in its place, and tally the rows again."""
        cdef Document row = Document.__new__(Document)
        cdef size_t i, start, end = 0, n_rows = self.size
        cdef uint32_t size
        self.size = self.entries.size = self.terms.size = 0
        cdef BatchVocabulary vocabulary = BatchVocabulary(terms=self.terms, tally=True, n_terms=terms.size)
        row.reserve_text(0)
        with nogil:  # no row grows, so each is copied out before anything overwrites it
            while self.size < n_rows:
                start, end = end, self.starts[self.size + 1]
                row.reserve_tokens(end - start)
                for i in range(start, end):
                    row.tokens[i - start] = terms.tokens[self.entries.ids[i]]
                    row.tokens[i - start].count = self.entries.counts[i]
                size = end - start
                vocabulary.add_rows(row, &size, 1, &self.entries, self.starts + self.size + 1)
                self.size += 1
        return 0

    cdef object name(self, size_t term):
        return self.terms.tokens[term].hash if self.hashed else self.terms.name(term)


@cython.final
cdef class Filler:
    """Reads a slice's rows into bags."""

    cdef Reader reader
    cdef Slice part
    cdef Bags bags
    cdef BatchVocabulary vocabulary  # None where there is a direct one
    cdef DirectVocabulary direct
    cdef Document scratch  # for scans
    cdef size_t row  # the next in the slice
    cdef size_t work  # as MAX_WORK counts it

    cdef bint has_more(self) noexcept nogil:
        return self.row < self.part.size and self.work < MAX_WORK

    cdef int add_any(self) except -1:
        cdef Document document
        if self.part.spans[self.row].width == NOT_TEXT:
            document = self.reader.read(self.part[self.row])
        else:
            document = self.reader.read_document(self.part.text(self.row))
        document.reserve_text(0)
        if self.vocabulary is not None:
            self.vocabulary.adopt_objects(document)
        return self.add(document)

    cdef int add(self, Document document) except -1 nogil:
        cdef uint32_t end = document.size
        return self.add_rows(document, &end, 1)

    cdef int add_rows(self, Document document, const uint32_t* ends, size_t n_rows) except -1 nogil:
        cdef uint32_t* entry_ends = self.bags.starts + self.bags.size + 1
        if self.vocabulary is None:
            self.direct.add_rows(document, ends, n_rows, &self.bags.entries, entry_ends)
        else:
            self.vocabulary.add_rows(document, ends, n_rows, &self.bags.entries, entry_ends)
        self.bags.size += n_rows
        self.row += n_rows
        self.work += document.size * self.reader.longest
        return 1

    cdef int add_text(self) except -1 nogil:
        """Returns 0 where the next row needs the GIL."""
        cdef Span text = self.part.spans[self.row]
        if text.width == NOT_TEXT or text.size > MAX_CHARACTERS:
            return 0
        self.scratch.size = 0
        if text.size and not self.reader.scan(text, UNLOCKED, self.scratch, self.vocabulary is None):
            return 0
        return self.add(self.scratch)

    cdef int add_short_texts(self) except -1 nogil:
        """Scan the next rows as one, while they are ASCII and fit. Returns 0 if none does.

        A short text's cost is mostly in the ends of its loops, which cannot be predicted.
        """
        cdef unsigned char[JOINED] joined
        cdef uint32_t[JOINED + 1] ends  # of the rows: in bytes, and then in tokens
        cdef const Span* spans = self.part.spans + self.row
        cdef size_t i, n_rows = 0, used = 0, n_left = self.part.size - self.row
        while n_rows < n_left and spans[n_rows].width == UTF8 and used + spans[n_rows].size < JOINED:
            if n_rows + 8 < n_left:
                prefetch(spans[n_rows + 8].data)
            if spans[n_rows].size:
                memcpy(joined + used, spans[n_rows].data, spans[n_rows].size)
            used += spans[n_rows].size + 1
            joined[used - 1], ends[n_rows] = c" ", used
            n_rows += 1
        used = ascii_length(Span(&joined[0], used, UTF8))
        while n_rows and ends[n_rows - 1] > used:
            n_rows -= 1
        if n_rows == 0:
            return 0
        self.reader.scan(Span(&joined[0], ends[n_rows - 1], UTF8), UNLOCKED, self.scratch, self.vocabulary is None)
        for i in range(n_rows):
            ends[i] = n_before(self.scratch, ends[i])
        return self.add_rows(self.scratch, ends, n_rows)

    cdef int add_texts(self) except -1 nogil:
        """Until a row needs the GIL."""
        # N-grams and breaks reach from word to word, and would from row to row.
        cdef bint joins = self.reader.longest == 1 and not (self.reader.characters or self.reader.breaks)
        cdef size_t alone_until = 0
        while self.has_more():
            if joins and self.row >= alone_until:
                if self.add_short_texts():
                    continue
                alone_until = self.row + 8 * (self.part.spans[self.row].size < JOINED)  # it is not ASCII
            if not self.add_text():
                break
        return 0


cdef inline size_t n_before(Document document, size_t end) noexcept nogil:
    """How many tokens start before this byte, by a binary search without a branch on the data."""
    cdef size_t low = 0, size = document.size
    while size > 1:
        low += size // 2 & -<size_t>(document.tokens[low + size // 2 - 1].start < end)
        size -= size // 2
    return low + (size == 1 and document.tokens[low].start < end)


def read_bags(Reader reader not None, Slice part not None, size_t first, bint tally, DirectVocabulary direct=None):
    """The slice's rows from `first` on, until one fails or they have been much work.

    With `direct`, the entries hold its corpus's ids and the bags have no terms, so they can only be counted.
    """
    if direct is not None and direct.terms is None:
        raise ValueError("the direct vocabulary has no corpus")
    cdef Bags bags = Bags(part.size)
    cdef Filler filler = Filler()
    cdef size_t cost = min(part.cost * reader.expansion, 1 << 22)
    bags.start, bags.tallied = part.start + first, tally
    reserve_entries(&bags.entries, cost // 6)
    filler.reader, filler.part, filler.bags, filler.row = reader, part, bags, first
    filler.direct = direct
    if direct is None:
        filler.vocabulary = BatchVocabulary(terms=bags.terms, tally=tally, n_terms=cost // 80)
    filler.scratch = Document.__new__(Document)
    filler.scratch.reserve_text(0)
    try:
        while filler.has_more():
            if reader.built_in:
                with nogil:
                    filler.add_texts()
            for _ in range(LOCKED_RUN):
                if filler.has_more():
                    filler.add_any()
    except Exception as error:
        bags.error = error
    return bags
