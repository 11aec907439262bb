"""Replace a document's words by n-grams, in scikit-learn's order. Each is a slice of the document's text.

N-grams can far outgrow their document, so their number and size are checked before any is made.
"""

from libc.string cimport memcpy, memmove

from streamfeat._kernels.counts cimport Document, Token

cpdef enum:
    MAX_NGRAMS = 32_000_000
    MAX_NGRAM_BYTES = 256_000_000


cdef int word_ngrams(Document document, size_t shortest, size_t longest) except -1 nogil:
    """The tokens must be strings. They are joined by spaces once, behind the text."""
    cdef size_t i, n, n_words = document.size, n_ngrams = 0
    cdef Token* words = document.tokens
    cdef Token* out
    cdef double n_bytes = 0, total = 0
    for i in range(n_words):
        document.reserve_text(words[i].length + 1)
        memcpy(document.text + document.used, document.text + words[i].start, words[i].length)
        document.text[document.used + words[i].length] = c" "
        words[i].start = document.used
        document.used += words[i].length + 1
        n_bytes += words[i].length
    for n in range(1, min(longest, n_words) + 1):
        if n >= shortest:
            n_ngrams += n_words - n + 1
            total += n_bytes
            check_size(n_ngrams, total)
        # The size of the next n's is a sum of ends less a sum of starts, each with one word fewer.
        n_bytes += <double>words[n_words - n].start - words[n - 1].start - words[n - 1].length
    document.reserve_tokens(n_ngrams)
    words, out = document.tokens, document.tokens + n_words
    for n in range(shortest, min(longest, n_words) + 1):
        for i in range(n_words - n + 1):
            out.start, out.count = words[i].start, 1
            out.length = words[i + n - 1].start + words[i + n - 1].length - words[i].start
            out += 1
    document.size += n_ngrams
    drop_first(document, n_words)
    return 0


cdef int character_ngrams(Document document, size_t shortest, size_t longest) except -1 nogil:
    """A word that is too short for an n-gram is taken once, whole."""
    cdef size_t i, j, n, length, first, last, n_words = document.size, n_ngrams = 0
    cdef const unsigned char* text = document.text
    cdef double n_bytes = 0
    cdef Token word
    cdef Token* out
    for i in range(n_words):
        word = document.tokens[i]
        length = n_characters(text + word.start, word.length)
        for n in range(min(shortest, length), min(longest, length) + 1):
            n_ngrams += length - n + 1
            n_bytes += (length - n + 1.0) * n * word.length / length
        check_size(n_ngrams, n_bytes)
    document.reserve_tokens(n_ngrams)
    out = document.tokens + n_words
    for i in range(n_words):
        word = document.tokens[i]
        length = n_characters(text + word.start, word.length)
        for n in range(min(shortest, length), min(longest, length) + 1):
            if length == word.length:
                for j in range(length - n + 1):
                    out[j] = Token(word.start + j, n, 0, 0, 1)
            else:
                first = last = word.start
                for j in range(n - 1):
                    last += width(text[last])
                for j in range(length - n + 1):
                    last += width(text[last])
                    out[j] = Token(first, last - first, 0, 0, 1)
                    first += width(text[first])
            out += length - n + 1
    document.size += n_ngrams
    drop_first(document, n_words)
    return 0


cdef inline size_t width(unsigned char first) noexcept nogil:
    """Of a character in UTF-8, by its first byte."""
    return 1 + (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0)


cdef inline size_t n_characters(const unsigned char* text, size_t length) noexcept nogil:
    cdef size_t i, count = 0
    for i in range(length):
        count += text[i] >> 6 != 2
    return count


cdef inline void drop_first(Document document, size_t count) noexcept nogil:
    document.size -= count
    if document.size:
        memmove(document.tokens, document.tokens + count, document.size * sizeof(Token))


cdef inline int check_size(size_t n_ngrams, double n_bytes) except -1 nogil:
    return refuse() if n_ngrams > MAX_NGRAMS or n_bytes > <double>MAX_NGRAM_BYTES else 0


cdef int refuse() except -1 with gil:
    raise ValueError(
        f"the document's n-grams pass the limit of {<int>MAX_NGRAMS:,}, or of {<int>MAX_NGRAM_BYTES:,} bytes "
        "in all; narrow ngram_range, or split the document"
    )
