"""The lock around an estimator's tables.

Threads enter and leave while they hold the GIL, so an unopposed call only sets `owner`. Another call can
arrive where a kernel releases the GIL or runs Python code, such as a key's `__eq__`. It then sleeps on a
lock until the owner hands the guard over, so that a busy thread cannot starve it.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    PyThread_allocate_lock, PyThread_free_lock, PyThread_release_lock, PyThread_type_lock,
)

cdef extern from "pythread.h":
    const int PY_LOCK_ACQUIRED
    unsigned long PyThread_get_thread_ident()
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int interruptible) nogil

cdef unsigned long HANDED = <unsigned long>-1


@cython.final
cdef class Guard:
    def __dealloc__(self):
        if self.gate != NULL:
            PyThread_release_lock(self.gate)
            PyThread_free_lock(self.gate)

    def __enter__(self):
        self.enter()

    def __exit__(self, *failure):
        if self.owner == PyThread_get_thread_ident():
            self.leave()

    cdef int enter(self) except -1:
        cdef unsigned long me = PyThread_get_thread_ident()
        if self.owner == me and self.reentrant:
            self.depth += 1
            return 0
        if self.owner == me:
            raise RuntimeError(
                "the estimator was called from inside one of its own calls, "
                "by a term's or label's __eq__, __hash__, __str__ or __del__"
            )
        if self.owner:
            wait(self)
        self.owner = me
        return 0

    cdef void leave(self) noexcept:
        if self.depth:
            self.depth -= 1
            return
        self.owner = HANDED if self.waiting else 0
        if self.waiting:
            PyThread_release_lock(self.gate)


cdef int wait(Guard self) except -1:
    """Sleep until the guard is handed over. A signal's handler may raise meanwhile."""
    cdef int status
    if self.gate == NULL:
        self.gate = PyThread_allocate_lock()
        if self.gate == NULL:
            raise MemoryError
        PyThread_acquire_lock_timed(self.gate, 0, False)
    while self.owner:
        self.waiting += 1
        with nogil:
            status = PyThread_acquire_lock_timed(self.gate, -1, True)
        self.waiting -= 1
        if status == PY_LOCK_ACQUIRED:
            break
        if self.owner == HANDED and not self.waiting:  # it was meant for this thread, which has left
            PyThread_acquire_lock_timed(self.gate, 0, False)
            self.owner = 0
        PyErr_CheckSignals()
    return 0
