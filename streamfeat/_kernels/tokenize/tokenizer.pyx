"""The default tokenizer: words of two characters or more, and bigrams of Han and kana.

A scan fills an empty document with the text, as UTF-8, and with where its words lie. What stands between
the words stays in the text, so that breaks can be told once some words have been dropped.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from streamfeat._kernels.base cimport INVALID, UTF8, Span, next_point, put_utf8, span_of, utf8_room
from streamfeat._kernels.counts cimport AFTER_BREAK, OBJECT, Document, Token

from unicodedata import category, is_normalized

cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISDIGIT(Py_UCS4 point)
    bint Py_UNICODE_ISSPACE(Py_UCS4 point)

cdef extern from "tokenize/letters.h" nogil:
    int mark_letters(unsigned char* text, size_t n, unsigned char fold, uint64_t* masks)
    int lowest_bit(uint64_t bits)

cdef enum:
    BLOCK = 64  # bytes that `mark_letters` takes at once
    N_BLOCKS = 32  # in a round
    MAX_MARKS = 30  # combining marks in a row that are normalised together

cdef enum:  # a character's entry: its role, three flags, and above them its lowercase form
    UNKNOWN = 0
    GAP = 1
    LETTER = 2
    HANGUL = 3  # a letter that is a word even alone
    IDEOGRAPH = 4  # Han and kana, which are written without spaces
    MARK = 5
    IGNORED = 6  # invisible, so it must neither split a word nor give it a second spelling
    ROLE = 7
    UNSTABLE = 8  # lowercasing or NFC may change it, or a neighbour, in a way that the entry cannot hold
    JOINT = 16  # a gap that a phrase reaches across
    LINK = 32  # a gap that a word of a log reaches across, as in 10.0.0.7
    LOWER_SHIFT = 8

IDEOGRAPHS = (
    (0x3005, 0x3007), (0x3021, 0x3029), (0x3031, 0x3035), (0x3038, 0x303C), (0x3040, 0x30FF),
    (0x31F0, 0x31FF), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0xFF66, 0xFF9F),
    (0x1AFF0, 0x1B16F), (0x20000, 0x3FFFF),
)
HANGULS = ((0x1100, 0x11FF), (0x3130, 0x318F), (0xA960, 0xA97F), (0xAC00, 0xD7FF), (0xFFA0, 0xFFDC))
# The grapheme joiner, and the variation selectors, which choose a glyph.
SELECTORS = ((0x034F, 0x034F), (0x180B, 0x180D), (0x180F, 0x180F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF))
# Letters that NFC may join to the one before: Hangul's conjoining vowels and finals, Kirat Rai's vowels.
JOINERS = ((0x1160, 0x11FF), (0x16D63, 0x16D6A))
# Hyphens, apostrophes, and the zero-width space, the one format character that is meant to part words.
JOINTS = "-\u058a\u05be\u2010\u2011\ufe63\uff0d'\u2019\uff07\u200b"
LINKS = ".-:/"

cdef uint32_t[0x110001] entries  # by code point, filled as characters are met; INVALID stays unknown


cdef bint within(uint32_t point, tuple ranges) except -1:
    for low, high in ranges:
        if low <= point <= high:
            return True
    return False


cdef uint32_t classify(uint32_t point) except 0 with gil:
    cdef uint32_t entry = GAP
    character = chr(point)
    lower = character.lower()
    if character.isspace() or character in JOINTS:
        entry = GAP | JOINT
    elif within(point, SELECTORS) or category(character) == "Cf":
        entry = IGNORED
    elif category(character).startswith("M"):
        entry = MARK | UNSTABLE
    elif character.isalnum() or character == "_":
        entry = IDEOGRAPH if within(point, IDEOGRAPHS) else HANGUL if within(point, HANGULS) else LETTER
    if character in LINKS:
        entry |= LINK
    # A capital sigma has two lowercase forms, by its place in the word.
    if within(point, JOINERS) or len(lower) > 1 or character == "Σ" or not is_normalized("NFC", character):
        entry |= UNSTABLE
    entries[point] = entry | <uint32_t>ord(lower[0]) << LOWER_SHIFT
    return entries[point]


for code in range(128):
    classify(code)


cdef inline uint32_t entry_of(uint32_t point, Stage stage) except? 0 nogil:
    """UNKNOWN where a scan at this stage must give up."""
    cdef uint32_t entry = entries[point]
    if entry == UNKNOWN and stage != UNLOCKED and point != INVALID:
        entry = classify(point)
    return UNKNOWN if entry & UNSTABLE and stage != FOLDED else entry


cdef inline int emit(Document document, size_t start, size_t length) except -1 nogil:
    if document.size == document.capacity:
        document.reserve_tokens(20)
    document.tokens[document.size] = Token(start, length, 0, 0, 1)
    document.size += 1
    return 0


cdef int scan_words(
    Span text, bint lowercase, bint bigrams, bint links, Stage stage, Document document
) except -1 nogil:
    """With `links`, a word goes on across a link that has a letter on either side."""
    document.reserve_text(text.size + BLOCK)
    if text.width == UTF8:
        memcpy(document.text, text.data, text.size)
        if scan_ascii(text.size, lowercase, links, document):
            return 1
    document.size = 0
    cdef Py_ssize_t size = narrow(text, stage, document.text)
    if size:
        return scan_ascii(size, lowercase, links, document)
    return scan_unicode(text, lowercase, bigrams, links, stage, document)


cdef Py_ssize_t narrow(Span text, Stage stage, unsigned char* out) except -1 nogil:
    """Write the text as ASCII, and return its size; or 0, unless all that is not ASCII stands between words.

    That is so of most English with curly quotes, dashes or emoji.
    """
    cdef size_t at = 0, size = 0
    cdef uint32_t point, entry
    while at < text.size:
        point = next_point(text, &at)
        if point >= 128:
            entry = entry_of(point, stage)
            if entry & ROLE == IGNORED:
                continue
            if entry & ROLE != GAP:
                return 0
            point = gap_for(entry)
        out[size] = point
        size += 1
    return size


cdef inline uint32_t gap_for(uint32_t entry) noexcept nogil:
    return c" " if entry & JOINT else c","


cdef inline uint64_t linked(const unsigned char* block, uint64_t words, uint64_t inside) noexcept nogil:
    """A block's mask of words, with the links between them added. `inside` is the bit before the block."""
    cdef uint64_t ends = ~words & (words << 1 | inside)
    cdef int at
    while ends:
        at = lowest_bit(ends)
        if entries[block[at]] & LINK and entries[block[at + 1]] & ROLE == LETTER:
            words |= <uint64_t>1 << at
        ends &= ends - 1
    return words


cdef int scan_ascii(size_t length, bint lowercase, bint links, Document document) except -1 nogil:
    """Gives up unless the document's text is ASCII. It has room for padding, so no vector passes its end."""
    cdef uint64_t[N_BLOCKS] masks
    cdef uint32_t[N_BLOCKS * BLOCK + 1] edges  # where words start and end, in turn
    cdef uint64_t changes, inside = 0
    cdef size_t start = 0, n_edges = 0, n_blocks, i, size
    cdef Token* tokens
    memset(document.text + length, 0, BLOCK)
    while start <= length:  # the padding ends the last word
        n_blocks = min((length - start) // BLOCK + 1, <size_t>N_BLOCKS)
        if not mark_letters(document.text + start, n_blocks, 0x20 if lowercase else 0, masks):
            return 0
        for i in range(n_blocks):
            if links:
                masks[i] = linked(document.text + start, masks[i], inside)
            changes, inside = masks[i] ^ (masks[i] << 1 | inside), masks[i] >> 63
            while changes:
                edges[n_edges] = start + lowest_bit(changes)
                n_edges += 1
                changes &= changes - 1
            start += BLOCK
        document.reserve_tokens(n_edges // 2)
        tokens, size = document.tokens, document.size
        for i in range(n_edges // 2):
            tokens[size].start, tokens[size].length = edges[2 * i], edges[2 * i + 1] - edges[2 * i]
            tokens[size].count = 1
            size += tokens[size].length >= 2
        document.size = size
        if inside:
            edges[0] = edges[n_edges - 1]
        n_edges = inside
    document.used = length
    return 1


cdef inline bint starts_word(Span text, size_t at, Stage stage) except -1 nogil:
    cdef uint32_t role = entry_of(next_point(text, &at), stage) & ROLE if at < text.size else <uint32_t>GAP
    return role == LETTER or role == HANGUL


cdef int scan_unicode(
    Span text, bint lowercase, bint bigrams, bint links, Stage stage, Document document
) except -1 nogil:
    cdef size_t at = 0, letters = 0
    cdef uint32_t point, entry, role, state = GAP
    document.reserve_text(utf8_room(text) + 1)
    cdef unsigned char* out = document.text
    cdef unsigned char* start = out  # of the word, or of the ideograph and its marks
    cdef unsigned char* previous = NULL  # the ideograph before that one
    while at <= text.size:
        if at < text.size:
            point = next_point(text, &at)
        else:  # a closing space ends the last word
            point, at = c" ", at + 1
        entry = entry_of(point, stage)
        role, point = entry & ROLE, entry >> LOWER_SHIFT if lowercase else point
        if links and entry & LINK and state == LETTER and starts_word(text, at, stage):
            role = LETTER
        if role == LETTER or role == HANGUL or role == MARK:
            if state == LETTER or (role == MARK and state == IDEOGRAPH):
                letters += 1
                out = put_utf8(out, point)
                continue
        elif role == IGNORED:
            continue
        elif role == UNKNOWN:
            return 0
        if state == LETTER and letters >= 2:
            emit(document, start - document.text, out - start)
        elif state == IDEOGRAPH:
            if previous != NULL:
                emit(document, previous - document.text, out - previous)
            elif not bigrams or role != IDEOGRAPH:
                emit(document, start - document.text, out - start)
            previous = start if bigrams and role == IDEOGRAPH else NULL
        if role == GAP or role == MARK:
            state, point = GAP, gap_for(entry)
        else:
            state, start, letters = IDEOGRAPH if role == IDEOGRAPH else LETTER, out, 1 + (role == HANGUL)
        out = put_utf8(out, point)
    document.used = out - document.text
    return 1


cdef int scan_spaced(Span text, bint lowercase, Stage stage, Document document) except -1 nogil:
    """Whatever stands between white space, as `str.split` finds it, with a space on either side."""
    cdef size_t at = 0
    cdef uint32_t point, entry
    document.reserve_text(utf8_room(text) + 2)
    cdef unsigned char* start = put_utf8(document.text, c" ")
    cdef unsigned char* out = start
    while at < text.size:
        point = next_point(text, &at)
        entry = entry_of(point, stage)
        if entry == UNKNOWN:
            return 0
        if not (entry & JOINT and Py_UNICODE_ISSPACE(point)):
            out = put_utf8(out, entry >> LOWER_SHIFT if lowercase else point)
            if at < text.size:
                continue
        if out > start:
            emit(document, start - 1 - document.text, out - start + 2)
            start = out = put_utf8(out, c" ")
    document.used = out - document.text
    return 1


cdef str stream_safe(str text):
    """The text with a grapheme joiner after each 30 marks in a row, much as UAX #15 advises.

    Normalising such a run takes quadratic time, and no language has one. A scan drops the joiner.
    """
    cdef Span span = span_of(text)
    cdef size_t at = 0, start = 0, marks = 0
    cdef list pieces = []
    while at < span.size:
        marks = marks + 1 if entry_of(next_point(span, &at), FOLDED) & ROLE == MARK else 0
        if marks > MAX_MARKS:
            pieces.append(text[start : at - 1])
            start, marks = at - 1, 1
    return "\u034f".join([*pieces, text[start:]]) if pieces else text


cdef void drop_numbers(Document document) noexcept nogil:
    """Drop each token that holds a digit."""
    cdef size_t i, at, kept = 0
    cdef uint32_t point
    cdef Token token
    cdef bint digit
    for i in range(document.size):
        token, at, digit = document.tokens[i], 0, False
        while token.length != OBJECT and at < token.length:
            point = next_point(Span(document.text + token.start, token.length, UTF8), &at)
            digit |= point - c"0" < 10 if point < 128 else Py_UNICODE_ISDIGIT(point)
        document.tokens[kept] = token
        kept += not digit
    document.size = kept


cdef void mark_breaks(Document document) noexcept nogil:
    """Mark each token that anything but joints parts from the last: punctuation, or a dropped token."""
    cdef size_t i, at, end = document.used
    cdef Token* token
    for i in range(document.size):
        token = &document.tokens[i]
        for at in range(end, token.start):
            if document.text[at] >= 128 or not entries[document.text[at]] & JOINT:
                token.count = AFTER_BREAK
        end = token.start + token.length
