"""Count many documents in one step, without the GIL, where a corpus neither forgets nor evicts.

Ids are claimed, and weights added, in the order of a loop over the documents, so the state is the same to
the bit. Whatever is unusual about a row is left to that loop, which also words the errors.
"""

from cpython.mem cimport PyMem_RawFree
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport amount, is_missing, raw_resized
from streamfeat._kernels.counts cimport Document, Part
from streamfeat._kernels.corpus cimport Corpus, Documents
from streamfeat._kernels.topk cimport TextStream


def takes_bulk(TextStream stream not None):
    return stream.takes_bulk()


def count_in_bulk(TextStream stream not None, rows, DirectVocabulary direct not None, labels, w):
    """Whether the bags or the slice were counted; if not, nothing has changed.

    `labels` are a list for the whole batch. A slice is read under the guard, so by no code of the user's.
    """
    cdef Bags bags = rows if type(rows) is Bags else None
    if bags is None and not ((<Slice?>rows).is_text and stream.reader.built_in):
        return False
    if bags is not None and (not bags.tallied or bags.hashed or bags.error is not None):
        return False
    cdef size_t n_rows = len(rows) if bags is None else bags.size
    cdef Document keys = Document.__new__(Document)
    cdef double weight
    if isinstance(w, list) or not stream.takes_bulk():
        return False
    try:
        weight = amount("w", w)
        if stream.labelled:
            for label in labels[rows.start : rows.start + n_rows]:
                if type(label) is not str and is_missing(label):
                    return False
                keys.add(label, 1)
    except Exception:
        return False
    if weight == 0 or keys.size != stream.labelled * n_rows:
        return False
    stream.guard.enter()
    try:
        # Between two queries, the loop's log of a few documents is cheaper than the scan that this forces.
        if stream.epoch.is_open and weight * n_rows <= stream.epoch.budget:
            return False
        stream.corpus.mark()
        try:
            count(stream.corpus, read_directly(stream, rows, direct) if bags is None else bags, keys, weight)
        except BaseException as error:
            stream.corpus.roll_back()
            if not isinstance(error, Exception):
                raise
            return False
        stream.epoch.upset()
        stream.epoch.version += 1
        return True
    finally:
        stream.guard.leave()


cdef Bags read_directly(TextStream stream, Slice part, DirectVocabulary direct):
    direct.terms = stream.corpus.terms
    cdef Bags bags
    try:
        bags = read_bags(stream.reader, part, 0, True, direct)
    finally:
        direct.terms = None
    if bags.size < part.size:
        raise ValueError("the slice cannot be read in one piece")
    return bags


cdef int count(Corpus corpus, Bags bags, Document labels, double weight) except -1:
    """If this fails, the caller must `roll_back`."""
    cdef size_t i, n_entries = bags.entries.size
    cdef size_t n_ids = n_entries + labels.size + max(n_entries, bags.size)
    cdef double* amounts = <double*>raw_resized(NULL, bags.size + n_ids // 2 + 1, sizeof(double))
    cdef uint32_t* ids = <uint32_t*>(amounts + bags.size)
    cdef Documents rows
    rows.size, rows.starts = bags.size, bags.starts
    rows.terms = Part(n_entries, bags.entries.ids, NULL, bags.entries.counts)
    rows.labels = Part(labels.size, ids + n_entries, NULL, NULL)
    rows.pairs = Part(0, rows.labels.ids + labels.size, amounts, NULL)
    try:
        corpus.labels.intern(labels)  # with the GIL, for the labels that are not strings
        corpus.check_labels()
        with nogil:
            if bags.terms.size:  # the entries hold the bags' own ids
                # The corpus will be at least this large, so growing there at once wastes nothing.
                corpus.terms.reserve(bags.terms.size - min(bags.terms.size, corpus.terms.size))
                corpus.terms.intern(bags.terms)
                for i in range(n_entries):
                    ids[i] = bags.terms.tokens[bags.entries.ids[i]].id
                rows.terms.ids = ids
            for i in range(labels.size):
                rows.labels.ids[i] = labels.tokens[i].id
            corpus.pair_up(&rows)
            corpus.add_documents(&rows, weight)
    finally:
        PyMem_RawFree(amounts)
    return 0
