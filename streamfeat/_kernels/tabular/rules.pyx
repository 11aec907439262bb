"""The settings that all of a table's features share, and the limits that they keep to."""

cimport cython
from libc.stdint cimport uint64_t

cpdef enum:
    MAX_FEATURES = 1_000_000
    SHORT = 200  # the most rows of a number that "auto" scores by neighbours; bins do better from about there
    FEW_VALUES = 10  # the most values of a category from which "auto" takes no chance off
    MAX_VALUES = 10_000  # past which a category's values are hashed
    HASH_BUCKETS = 65_536  # that they are hashed into
    BUCKETS = 256  # the most that a query has of a numeric feature, in each era
    BUCKETS_AGAINST_NUMBERS = 128  # the same under a numeric target, where each has many more cells
    TARGET_BUCKETS = 96  # the most that a query has of a numeric target, in each era


@cython.final
cdef class Rules:
    cdef readonly bint auto, neighbors  # the method; with neither, it is "bins"
    cdef readonly bint numeric_target, windowed, decays
    cdef size_t most_buckets  # that a query has of a feature, in each era
    cdef size_t n_neighbors
    cdef uint64_t seed
    cdef object capacity  # of a reservoir, under `neighbors`; 0 for all the rows of a window
    cdef object declared  # the names of the features that are counted whatever their values, or True
    cdef object is_number  # whether a first value makes a feature numeric
    cdef object as_number  # (name, value) to a finite float, or an error that names both

    def __cinit__(
        self,
        *,
        str method not None,
        bint numeric_target,
        bint windowed,
        bint decays,
        n_neighbors,
        capacity,
        uint64_t seed,
        declared,
        is_number,
        as_number,
    ):
        self.auto, self.neighbors = method == "auto", method == "neighbors"
        if n_neighbors < 1 or (self.neighbors and (numeric_target or decays or windowed != (capacity == 0))):
            raise ValueError("no method has these rules")
        self.numeric_target, self.windowed, self.decays = numeric_target, windowed, decays
        self.most_buckets = BUCKETS_AGAINST_NUMBERS if numeric_target else BUCKETS
        self.n_neighbors, self.capacity, self.seed = min(n_neighbors, 2**31 - 1), capacity, seed
        self.declared, self.is_number, self.as_number = declared, is_number, as_number

    cpdef bint declares(self, name) except -1:
        return self.declared is True or name in self.declared
