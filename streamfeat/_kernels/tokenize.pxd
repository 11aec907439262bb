include "tokenize/tokenizer.pxd"
include "tokenize/breaks.pxd"
include "tokenize/reader.pxd"
