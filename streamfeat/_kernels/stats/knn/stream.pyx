"""One number against labels of any type, in a reservoir or a window. Each call fails or is whole."""

cimport cython
from libc.math cimport isfinite
from libc.stdint cimport uint32_t, uint64_t

from streamfeat._kernels.base cimport NONE, Guard
from streamfeat._kernels.counts cimport Document, Vocabulary, listed, single

import numpy as np


@cython.final
cdef class SampleStream:
    cdef Guard guard
    cdef Reservoir samples
    cdef Vocabulary labels  # each `count` is the label's samples held, and a label goes with its last one
    cdef uint64_t window  # in samples; 0 for a reservoir

    def __cinit__(self, *, n_neighbors, max_samples, window, seed):
        self.guard, self.labels, self.window = Guard(), Vocabulary(), min(window or 0, 2**63)
        self.samples = Reservoir(n_neighbors=n_neighbors, capacity=0 if window else max_samples, seed=seed)

    def __sizeof__(self):
        return sizeof(SampleStream) + self.samples.__sizeof__() + self.labels.__sizeof__()

    @property
    def size(self):
        return self.samples.size

    def add(self, double value, label):
        cdef Document key = single(label)
        cdef uint64_t serial
        cdef uint32_t leaving
        if not isfinite(value):
            raise ValueError(f"a sample must be finite, got {value}")
        self.guard.enter()
        self.labels.mark()
        try:
            self.samples.reserve(1)
            self.labels.intern(key)
        except BaseException:
            self.labels.roll_back()
            raise
        else:  # nothing fails from here on
            self.labels.count.values[key.tokens[0].id] += 1
            serial = self.samples.add(value, key.tokens[0].id)
            leaving = self.samples.displaced
            if 0 < self.window <= serial:
                leaving = self.samples.find(serial - self.window).label
                self.samples.remove(serial - self.window)
            if leaving != NONE:
                self.labels.count.values[leaving] -= 1
                if self.labels.count.values[leaving] == 0:
                    self.labels.release(leaving)
        finally:
            self.guard.leave()

    def estimate(self):
        self.guard.enter()
        try:
            return self.samples.estimate()
        finally:
            self.guard.leave()

    def export(self):
        """How many samples were seen, and the serial numbers, values and labels of those held."""
        cdef list labels = []
        self.guard.enter()
        try:
            serials, values, ids = self.samples.export()
            for id in ids.tolist():
                labels.append(self.labels.name(id))
            return self.samples.seen, serials, values, labels
        finally:
            self.guard.leave()

    def restore(self, seen, serials, values, labels):
        """Fill a new one with what `export` gave."""
        cdef Document keys = listed(labels)
        cdef size_t i
        cdef uint64_t size = len(serials)
        ids = np.empty(keys.size, np.uint32)
        if self.window and not (
            size == min(seen, self.window) and np.array_equal(serials, np.arange(seen - size, seen))
        ):
            raise ValueError("the samples are not the window's")
        self.guard.enter()
        self.labels.mark()
        try:
            self.labels.intern(keys)
            for i in range(keys.size):
                ids[i] = keys.tokens[i].id
            self.samples.restore(seen, serials, values, ids)
        except BaseException:
            self.labels.roll_back()
            raise
        else:
            for i in range(keys.size):
                self.labels.count.values[keys.tokens[i].id] += 1
        finally:
            self.guard.leave()
