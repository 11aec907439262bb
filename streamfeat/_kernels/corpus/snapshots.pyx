"""A corpus as lists and arrays, and back. Saving, loading, copying, merging and shrinking all go this way.

Absorbing is all or nothing. It trusts no size or id; whether the counts make sense is checked in Python.
"""

from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport NONE, amount
from streamfeat._kernels.counts cimport ADD, Counts, Document, Part, Vocabulary, listed

import numpy as np

cdef extern from "Python.h":
    char* PyByteArray_AS_STRING(object array)


cdef class Array:
    """A private buffer, which no other thread can change or free."""

    cdef bytearray data
    cdef double* doubles
    cdef uint32_t* ids
    cdef size_t size


cdef Array wrap(bytearray data, size_t width):
    cdef Array array = Array()
    array.data, array.size = data, len(data) // width
    array.doubles, array.ids = <double*>PyByteArray_AS_STRING(data), <uint32_t*>PyByteArray_AS_STRING(data)
    return array


cdef Array blank(size_t size, size_t width):
    return wrap(bytearray(size * width), width)


cdef object exported(Array array, dtype):
    return np.frombuffer(array.data, dtype)


cdef Array imported(dict part, str name, dtype, Py_ssize_t size):
    """A copy of `part[name]`, which must have `size` items unless that is −1."""
    values = part[name]
    if not isinstance(values, np.ndarray) or values.dtype != dtype or values.ndim != 1:
        raise ValueError(f"{name!r} is not an array of {np.dtype(dtype)}")
    cdef Array array = wrap(bytearray(values.tobytes()), values.itemsize)
    if size >= 0 and array.size != <size_t>size:
        raise ValueError(f"{name!r} has {array.size} items where {size} belong")
    return array


cdef Array positions(Counts counts):
    """Each held id's place among the held."""
    cdef Array result = blank(counts.end, 4)
    cdef size_t id, place = 0
    for id in range(counts.end):
        result.ids[id] = place
        place += counts.held[id]
    return result


cdef int translate(Array ids, Array to) except -1:
    cdef size_t i
    for i in range(ids.size):
        if ids.ids[i] >= to.size:
            raise ValueError("a pair refers to a term or label that does not exist")
        ids.ids[i] = to.ids[ids.ids[i]]
    return 0


cdef object held_values(Counts counts, const double* values):
    cdef Array result = blank(counts.size, 8)
    cdef size_t id, place = 0
    for id in range(counts.end):
        if counts.held[id]:
            result.doubles[place] = values[id]
            place += 1
    return exported(result, np.float64)


cdef list held_keys(Vocabulary vocabulary):
    cdef size_t id
    cdef list keys = []
    for id in range(vocabulary.end):
        if vocabulary.held[id]:
            keys.append(vocabulary.passing_name(id))
    return keys


cdef dict export_columns(Counts counts):
    part = {"count": held_values(counts, counts.count.values)}
    if counts.has_second:
        part["second"] = held_values(counts, counts.second.values)
    if counts.cap:
        part["missed"], part["error"] = held_values(counts, counts.missed), counts.error
    return part


cdef object export_sums(LabelledCorpus corpus):
    """The sums of each label in turn, and then the overall ones."""
    cdef Array result = blank((corpus.labels.size + 1) * N_SUMS, 8)
    cdef size_t id, kind, place = 0
    cdef const LabelSums* sums
    for id in range(corpus.labels.end + 1):
        if id == corpus.labels.end or corpus.labels.held[id]:
            sums = &corpus.sums[id] if id < corpus.labels.end else &corpus.overall
            for kind in range(N_SUMS):
                result.doubles[place] = sums.of[kind].high
                place += 1
    return exported(result, np.float64)


cdef void absorb_sums(LabelledCorpus corpus, Array sums, Array labels, double factor) noexcept:
    cdef size_t i, kind
    cdef LabelSums* ours
    clear_unused_sums(corpus, labels.ids, labels.size)
    for i in range(labels.size + 1):
        ours = &corpus.sums[labels.ids[i]] if i < labels.size else &corpus.overall
        for kind in range(N_SUMS):
            ours.of[kind].high += factor * sums.doubles[i * N_SUMS + kind]


cdef dict export_counts(Corpus corpus):
    cdef Array left = blank(corpus.pairs.size, 4), right = blank(corpus.pairs.size, 4)
    cdef size_t id, place = 0
    for id in range(corpus.pairs.end):
        if corpus.pairs.held[id]:
            left.ids[place], right.ids[place] = corpus.pairs.keys[id].left, corpus.pairs.keys[id].right
            place += 1
    if corpus.lefts is not None:
        translate(left, positions(corpus.lefts))
        translate(right, positions(corpus.rights))
    state = {
        "n": weight_of(corpus),
        "mass": mass_of(corpus),
        "terms": {"keys": held_keys(corpus.terms), **export_columns(corpus.terms)},
        "labels": {"keys": held_keys(corpus.labels), **export_columns(corpus.labels)},
        "pairs": {
            "left": exported(left, np.uint32),
            "right": exported(right, np.uint32),
            **export_columns(corpus.pairs),
        },
    }
    if type(corpus) is LabelledCorpus:
        state["label_sums"] = export_sums(corpus)
    return state


cdef class Incoming:
    """One part of a snapshot, with the ids that its entries have in the corpus."""

    cdef Counts counts
    cdef Array ids, count, second, missed
    cdef double error

    cdef void add(self, double factor) noexcept:
        cdef Counts counts = self.counts
        cdef uint32_t* ids = self.ids.ids
        cdef size_t i
        for i in range(self.ids.size):
            counts.count.values[ids[i]] += factor * self.count.doubles[i]
            if counts.has_second:
                counts.second.values[ids[i]] += factor * self.second.doubles[i]
        if counts.cap:  # an entry that one side lacks may have been missed there up to that side's error
            for i in range(self.ids.size):
                self.missed.doubles[i] = counts.missed[ids[i]] + factor * self.missed.doubles[i]
            for i in range(counts.end):
                counts.missed[i] += factor * self.error
            for i in range(self.ids.size):
                counts.missed[ids[i]] = self.missed.doubles[i]
            counts.error += factor * self.error


cdef Incoming incoming(Counts counts, dict part, size_t size):
    cdef Incoming result = Incoming()
    result.counts, result.ids = counts, blank(size, 4)
    result.count = imported(part, "count", np.float64, size)
    if counts.has_second:
        result.second = imported(part, "second", np.float64, size)
    if counts.cap:
        result.missed, result.error = imported(part, "missed", np.float64, size), part["error"]
    return result


cdef Incoming incoming_keys(Vocabulary vocabulary, dict part):
    cdef Document keys = listed(part["keys"])
    cdef Incoming result = incoming(vocabulary, part, keys.size)
    cdef size_t i
    vocabulary.intern(keys)
    for i in range(keys.size):
        result.ids.ids[i] = keys.tokens[i].id
    return result


cdef int absorb_counts(Corpus corpus, dict state, double ours, double theirs) except -1:
    """Set the corpus to `ours` times its counts plus `theirs` times those of the snapshot."""
    cdef double n = state["n"], mass = state["mass"]
    if not (0 <= n + weight_of(corpus) <= 1e150 and 0 <= mass + mass_of(corpus) <= 1e150):
        raise ValueError("the total weight would pass 1e150")
    cdef Array left = imported(state["pairs"], "left", np.uint32, -1)
    cdef Array right = imported(state["pairs"], "right", np.uint32, left.size)
    cdef Incoming terms, labels, pairs = incoming(corpus.pairs, state["pairs"], left.size)
    cdef Array sums = None
    cdef Part[2] claimed
    corpus.mark()
    try:
        terms = incoming_keys(corpus.terms, state["terms"])
        labels = incoming_keys(corpus.labels, state["labels"])
        corpus.check_labels()
        if type(corpus) is LabelledCorpus:
            sums = imported(state, "label_sums", np.float64, (labels.ids.size + 1) * N_SUMS)
        if corpus.lefts is not None:
            translate(left, terms.ids)
            translate(right, terms.ids if corpus.rights is corpus.terms else labels.ids)
        corpus.pairs.intern(left.ids, right.ids, 1, left.size, pairs.ids.ids)
        claimed[0] = Part(terms.ids.size, terms.ids.ids, NULL, NULL)
        claimed[1] = Part(pairs.ids.size, pairs.ids.ids, NULL, NULL)
        corpus.connect(&claimed[0], &claimed[1])
    except BaseException:
        corpus.roll_back()
        raise
    if ours != 1:
        corpus.rescale(ours)
    if sums is not None:
        absorb_sums(<LabelledCorpus>corpus, sums, labels.ids, theirs)
    terms.add(theirs)
    labels.add(theirs)
    pairs.add(theirs)
    corpus.totals.count.values[0] += theirs * n
    corpus.totals.second.values[0] += theirs * mass
    return 0


cdef dict export_documents(Corpus corpus, Window window):
    """Each document has one `label`, which may be NONE; in a multilabel corpus it has `n_labels` of them."""
    cdef size_t i, j, n = window.size(), n_tokens = 0, n_tags = 0, place = 0, label_place = 0
    cdef const Record* record
    for i in range(n):
        n_tokens += window.at(i).terms.size
        n_tags += window.at(i).n_labels if corpus.multilabel else 1
    cdef Array terms = positions(corpus.terms), labels = positions(corpus.labels)
    cdef Array time = blank(n, 8), weight = blank(n, 8), size = blank(n, 4), n_labels = blank(n, 4)
    cdef Array label = blank(n_tags, 4), term = blank(n_tokens, 4), count = blank(n_tokens, 8)
    for i in range(n):
        record = window.at(i)
        time.doubles[i], weight.doubles[i] = record.time, record.weight
        size.ids[i], n_labels.ids[i] = record.terms.size, record.n_labels
        for j in range(record.n_labels if corpus.multilabel else 1):
            label.ids[label_place] = labels.ids[record.labels[j]] if record.n_labels else NONE
            label_place += 1
        for j in range(record.terms.size):
            term.ids[place] = terms.ids[record.terms.ids[j]]
            count.doubles[place] = corpus.repeat(record, j)
            place += 1
    documents = {
        "time": exported(time, np.float64),
        "weight": exported(weight, np.float64),
        "label": exported(label, np.uint32),
        "size": exported(size, np.uint32),
        "term": exported(term, np.uint32),
        "count": exported(count, np.float64),
    }
    if corpus.multilabel:
        documents["n_labels"] = exported(n_labels, np.uint32)
    return {
        "terms": {"keys": held_keys(corpus.terms)},
        "labels": {"keys": held_keys(corpus.labels)},
        "documents": documents,
    }


cdef Document spelled(tuple keys, Array places, size_t start, size_t end, Array counts):
    """The keys that a stretch of `places` refers to."""
    cdef Document document = Document.__new__(Document)
    cdef size_t i
    if end > places.size:
        raise ValueError("a document's size is out of range")
    for i in range(start, end):
        if places.ids[i] >= len(keys):
            raise ValueError("a document refers to a term or label that does not exist")
        document.add(keys[places.ids[i]], 1 if counts is None else counts.doubles[i])
    return document


cdef int absorb_documents(Corpus corpus, Window window, dict state, double cutoff) except -1:
    """Learn the snapshot's documents that are later than `cutoff`."""
    cdef dict part = state["documents"]
    cdef tuple terms = tuple(state["terms"]["keys"]), labels = tuple(state["labels"]["keys"])
    cdef Array time = imported(part, "time", np.float64, -1), term = imported(part, "term", np.uint32, -1)
    cdef Array weight = imported(part, "weight", np.float64, time.size)
    cdef Array label = imported(part, "label", np.uint32, -1 if corpus.multilabel else time.size)
    cdef Array n_labels = imported(part, "n_labels", np.uint32, time.size) if corpus.multilabel else None
    cdef Array size = imported(part, "size", np.uint32, time.size)
    cdef Array count = imported(part, "count", np.float64, term.size)
    cdef Window staged = Window()
    cdef Document document, tags
    cdef Record* record
    cdef size_t i, start, end = 0, first, last = 0
    staged.reserve(time.size)
    window.reserve(time.size)
    corpus.mark()
    try:
        for i in range(time.size):
            start, end = end, end + size.ids[i]
            first, last = last, last + (1 if n_labels is None else n_labels.ids[i])
            if not time.doubles[i] > cutoff or amount("a weight", weight.doubles[i]) == 0:
                continue
            document, tags = spelled(terms, term, start, end, count), None
            corpus.arrange(document)
            if corpus.multilabel or label.ids[i] != NONE:
                tags = spelled(labels, label, first, last, None)
                tags.tally()
            record = corpus.intern(document, tags)
            record.time = time.doubles[i]
            record.weight = record.given = weight.doubles[i]
            staged.add(record)
    except BaseException:
        corpus.roll_back()
        raise
    while staged.size():
        record = staged.take()
        corpus.apply(record, ADD)
        window.add(record)
    return 0
