"""Learn a batch's rows one by one, where each has a weight or a time of its own, or the corpus forgets."""

from cpython.exc cimport PyErr_CheckSignals

from streamfeat._kernels.base cimport Span, amount, is_missing
from streamfeat._kernels.counts cimport MAX_CHARACTERS, Document
from streamfeat._kernels.tokenize cimport RAW, Reader
from streamfeat._kernels.topk cimport TextStream


def learn_rows(TextStream stream not None, rows, y, w, t, locate):
    """`stream.learn` for each row of a slice or of bags. `locate(error, position)` marks what one raises.

    `y`, `w` and `t` are each a list for the whole batch, or one value for all rows.
    """
    cdef Slice part = rows if type(rows) is Slice else None
    cdef Document scratch = Document.__new__(Document)
    cdef size_t row, start = rows.start, size = (<Bags?>rows).size if part is None else part.size
    for row in range(start, start + size):
        PyErr_CheckSignals()
        try:
            label = at(y, row)
            if stream.labelled and is_missing(label):
                continue
            weight, time = amount("w", at(w, row)), stream.clock.time_of(at(t, row))
            is_read = part is not None and scan_in_place(stream.reader, part.spans[row - start], scratch)
            stream.learn_at(scratch if is_read else rows[row - start], label, weight, time)
        except Exception as error:
            locate(error, row)
            raise


cdef inline object at(values, size_t row):
    if type(values) is not list:
        return values
    if row >= <size_t>len(<list>values):
        raise IndexError("a list of labels, weights or times is shorter than the batch")
    return (<list>values)[row]


cdef bint scan_in_place(Reader reader, Span text, Document document) except -1:
    """False for a row that takes more than the built-in scan."""
    if text.data == NULL or text.size > MAX_CHARACTERS or not reader.built_in:
        return False
    document.tallied, document.edition = False, 0
    return reader.scan(text, RAW, document, True)
