# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The default tokenizer: words of two characters or more, and bigrams of Han and kana."""

from cpython.unicode cimport Py_UNICODE_ISALNUM, PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from .document cimport OBJECT, Token, hash_text, put_utf8
from .memory cimport NONE

from unicodedata import category, is_normalized

cdef enum:
    CHUNK = 1024

cdef enum:  # the roles of a character
    UNKNOWN = 0
    GAP = 1
    LETTER = 2
    HANGUL = 3  # a letter that is a word even alone
    IDEOGRAPH = 4  # Han and kana, which are written without spaces
    MARK = 5
    IGNORED = 6  # variation selectors choose a glyph, and would split one word into two spellings
    ROLE = 7
    UNSTABLE = 8  # a flag: lowercasing or NFC may change text that holds this character

IDEOGRAPHS = (
    (0x3005, 0x3007), (0x3021, 0x3029), (0x3031, 0x3035), (0x3038, 0x303C), (0x3040, 0x30FF),
    (0x31F0, 0x31FF), (0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0xFF66, 0xFF9F),
    (0x1AFF0, 0x1B16F), (0x20000, 0x3FFFF),
)
HANGULS = ((0x1100, 0x11FF), (0x3130, 0x318F), (0xA960, 0xA97F), (0xAC00, 0xD7FF), (0xFFA0, 0xFFDC))
SELECTORS = ((0x180B, 0x180D), (0x180F, 0x180F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF))
# Letters that NFC may join to the one before: Hangul's conjoining vowels and finals, Kirat Rai's vowels.
JOINERS = ((0x1160, 0x11FF), (0x16D63, 0x16D6A))

cdef unsigned char[0x110000] roles  # filled as characters are met
cdef unsigned char[2][128] ascii_letters  # as they are, and lowercased; 0 for a gap

for code in range(128):
    if chr(code).isalnum() or chr(code) == "_":
        ascii_letters[0][code], ascii_letters[1][code] = code, ord(chr(code).lower())


cdef bint within(uint32_t point, tuple ranges) except -1:
    for low, high in ranges:
        if low <= point <= high:
            return True
    return False


cdef int classify(uint32_t point) except -1:
    cdef int role = GAP
    character = chr(point)
    if within(point, SELECTORS):
        role = IGNORED
    elif category(character).startswith("M"):
        role = MARK
    elif Py_UNICODE_ISALNUM(<Py_UCS4>point) or character == "_":
        role = IDEOGRAPH if within(point, IDEOGRAPHS) else HANGUL if within(point, HANGULS) else LETTER
    if point >= 128 and (
        role == MARK
        or within(point, JOINERS)
        or character.lower() != character
        or not is_normalized("NFC", character)
    ):
        role |= UNSTABLE
    roles[point] = role
    return role


cdef void finish(Document document) noexcept:
    """Hash the tokens in a pass of their own, when the writes to the text have settled."""
    cdef Token* token
    cdef size_t i
    for i in range(document.size):
        token = &document.tokens[i]
        token.hash, token.id, token.count = hash_text(document.text + token.start, token.length), NONE, 1


cdef int scan_ascii(str text, bint lowercase, Document document) except -1:
    """Fill an empty document. Word edges are found without a branch, since none could be predicted."""
    cdef size_t length = len(text), start = 0, stop, i, n_edges = 0, size
    cdef const unsigned char* source = <unsigned char*>PyUnicode_DATA(text)
    cdef const unsigned char* letters = ascii_letters[lowercase]
    cdef uint32_t[CHUNK + 2] edges
    cdef unsigned char letter
    cdef bint inside = False
    document.reserve_text(length + 1)
    document.used = length
    cdef unsigned char* out = document.text
    cdef Token* tokens
    while start <= length:  # the string's closing NUL ends its last word
        stop = min(start + CHUNK, length + 1)
        for i in range(start, stop):
            letter = letters[source[i]]
            out[i] = letter
            edges[n_edges] = i
            n_edges += (letter != 0) ^ inside
            inside = letter != 0
        document.reserve_tokens(n_edges // 2)
        tokens, size = document.tokens, document.size
        for i in range(n_edges // 2):
            tokens[size].start, tokens[size].length = edges[2 * i], edges[2 * i + 1] - edges[2 * i]
            size += tokens[size].length >= 2
        document.size = size
        if inside:
            edges[0] = edges[n_edges - 1]
        n_edges, start = inside, stop
    finish(document)
    return 0


cdef inline int emit(Document document, unsigned char* start, unsigned char* end) except -1:
    if document.size == document.capacity:
        document.reserve_tokens(20)
    document.tokens[document.size].start = start - document.text
    document.tokens[document.size].length = end - start
    document.size += 1
    return 0


cdef int scan_unicode(str text, bint lowercase, bint folded, bint bigrams, Document document) except -1:
    """Fill an empty document. Unless the text is `folded`, give up and return 0 where it needs to be."""
    cdef size_t i, length = len(text), letters = 0
    cdef int role, state = GAP, kind = PyUnicode_KIND(text), refused = 0 if folded else UNSTABLE
    cdef void* source = PyUnicode_DATA(text)
    cdef uint32_t point
    document.reserve_text(length * min(kind + 1, 4))
    cdef unsigned char* out = document.text
    cdef unsigned char* start = out  # of the word, or of the ideograph and its marks
    cdef unsigned char* previous = NULL  # the ideograph before that one
    for i in range(length + 1):  # the string's closing NUL ends its last word
        point = PyUnicode_READ(kind, source, i)
        role = roles[point]
        if role == UNKNOWN:
            role = classify(point)
        if role & refused:
            document.size = 0
            return 0
        role &= ROLE
        if role == LETTER or role == HANGUL or role == MARK:
            if state == LETTER or (role == MARK and state == IDEOGRAPH):
                letters += 1
                out = put_utf8(out, ascii_letters[lowercase][point] if point < 128 else point)
                continue
        elif role == IGNORED:
            continue
        if state == LETTER and letters >= 2:
            emit(document, start, out)
        elif state == IDEOGRAPH:
            if previous != NULL:
                emit(document, previous, out)
            elif not bigrams or role != IDEOGRAPH:
                emit(document, start, out)
            previous = start if bigrams and role == IDEOGRAPH else NULL
        if role == GAP or role == MARK:
            state = GAP
        else:
            state, start, letters = IDEOGRAPH if role == IDEOGRAPH else LETTER, out, 1 + (role == HANGUL)
            out = put_utf8(out, ascii_letters[lowercase][point] if point < 128 else point)
    document.used = out - document.text
    finish(document)
    return 1


cdef Document ngrams(Document words, size_t shortest, size_t longest):
    """Join the words by spaces once; every n-gram is then a slice of that text."""
    cdef Document joined = Document.__new__(Document)
    cdef Token* word
    cdef size_t i, n
    for i in range(words.size):
        word = &words.tokens[i]
        if word.length == OBJECT:
            raise TypeError(f"n-grams need string tokens, but the tokenizer gave {words.name(i)!r:.60}")
        joined.reserve_text(word.length + 1)
        memcpy(joined.text + joined.used, words.text + word.start, word.length)
        joined.text[joined.used + word.length] = ord(" ")
        word.start = joined.used
        joined.used += word.length + 1
    for n in range(shortest, min(longest, words.size) + 1):
        joined.reserve_tokens(words.size - n + 1)
        for i in range(words.size - n + 1):
            word = &words.tokens[i + n - 1]
            emit(joined, joined.text + words.tokens[i].start, joined.text + word.start + word.length)
    finish(joined)
    return joined
