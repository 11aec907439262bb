"""Learn a batch's rows one by one, where each has a weight or a time of its own, or the corpus forgets."""

from cpython.exc cimport PyErr_CheckSignals

from streamfeat._kernels.base cimport amount, is_missing, prefetch
from streamfeat._kernels.counts cimport Document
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
        if part is not None and row + 4 < start + size:
            prefetch(part.spans[row + 4 - start].data)
        try:
            label = at(y, row)
            if stream.labelled and is_missing(label):
                continue
            weight, time = amount("w", at(w, row)), stream.clock.time_of(at(t, row))
            x = None
            if part is not None and part.spans[row - start].width != NOT_TEXT:
                x = stream.reader.read_span(part.spans[row - start], scratch)
            stream.n_coming = len(y) - row if stream.labelled else 0
            stream.learn_at(rows[row - start] if x is None else x, label, weight, time)
        except Exception as error:
            locate(error, row)
            raise
        finally:
            stream.n_coming = 0


cdef inline object at(values, size_t row):
    if type(values) is not list:
        return values
    if row >= <size_t>len(<list>values):
        raise IndexError("a list of labels, weights or times is shorter than the batch")
    return (<list>values)[row]
