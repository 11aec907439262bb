# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The lock around an estimator's tables.

The GIL already makes a kernel call atomic, except where it runs Python code: a key's `__eq__`,
`__str__` or `__del__`. Only then can another call arrive, so waiting is rare and simply polls.
"""

cimport cython

from time import sleep

cdef extern from "pythread.h":
    unsigned long PyThread_get_thread_ident()


@cython.final
cdef class Guard:
    cdef int enter(self) except -1:
        cdef unsigned long me = PyThread_get_thread_ident()
        if self.owner == me:
            raise RuntimeError(
                "the estimator was called from inside one of its own calls, "
                "by a term's or label's __eq__, __hash__, __str__ or __del__"
            )
        if self.owner or self.waiting:  # yield to those who wait, or a busy thread would starve them
            self.waiting += 1
            try:
                sleep(1e-4)
                while self.owner:
                    sleep(1e-4)
            finally:
                self.waiting -= 1
        self.owner = me
        return 0

    cdef void leave(self) noexcept:
        self.owner = 0
