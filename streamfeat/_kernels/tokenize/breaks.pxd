"""Runs: the stretches of a document between its breaks, within which words make pairs."""

from cpython.exc cimport PyErr_CheckSignals

from streamfeat._kernels.counts cimport Document, follows_break

cdef enum:
    PATIENCE = 1 << 20  # pairs between two looks for Ctrl-C, so no ordinary document runs a signal's handler


cdef inline size_t run_end(Document document, size_t start, bint breaks) noexcept:
    cdef size_t end = start + 1 if breaks else document.size
    while end < document.size and not follows_break(document, end):
        end += 1
    return end


cdef inline int allow_interrupt(size_t* work, size_t more) except -1:
    work[0] += more
    if work[0] >= PATIENCE:
        work[0] = 0
        PyErr_CheckSignals()
    return 0
