"""From whatever a user calls a document to its tokens."""

include "tokenize/tokenizer.pyx"
include "tokenize/ngrams.pyx"
include "tokenize/fields.pyx"
include "tokenize/reader.pyx"
include "tokenize/term_filter.pyx"
