"""A frame's column, read a row at a time."""

cimport cython
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from streamfeat._kernels.base cimport NONE


@cython.final
cdef class Column:
    """Numbers with NaN for the missing, or else codes into `values` with −1.

    It remembers its feature, and each code's id there, so that most cells need no look-up.
    """

    cdef object name
    cdef const double[::1] numbers
    cdef const int32_t[::1] codes
    cdef tuple values  # None for numbers
    cdef Feature feature  # in `table`; None until it has been found
    cdef Table table
    cdef uint32_t* ids  # by code; NONE until it has been found
    cdef Scratch id_room

    def __cinit__(self, name, cells, values):
        self.name = name
        if values is None:
            self.numbers = cells
        else:
            self.codes, self.values, self.id_room = cells, tuple(values), Scratch()
            self.ids = <uint32_t*>self.id_room.room(len(self.values), sizeof(uint32_t))

    cdef size_t size(self) noexcept:
        return self.numbers.shape[0] if self.values is None else self.codes.shape[0]

    cdef inline int read(self, Table table, size_t row) except -1:
        cdef bint is_known = self.table is table and self.feature.rows and self.feature.turn != table.turn
        cdef double number
        if self.values is None:
            number = self.numbers[row]
            if number != number:
                return 0
            if is_known and type(self.feature) is not Categorical:
                return add_number(table, self.feature, number)
            table.read_number(self.name, number)
            self.table, self.feature = table, <Feature>table.entries[table.size - 1].feature
            return 0
        cdef int32_t code = self.codes[row]
        if code < 0:
            return 0
        if is_known and self.ids[checked(code, len(self.values))] != NONE:
            if not (<Categorical>self.feature).is_hashed:
                return add_id(table, <Categorical>self.feature, self.ids[code])
        return look_up(self, table, checked(code, len(self.values)))


cdef int look_up(Column self, Table table, size_t code) except -1:
    cdef size_t size = table.size
    table.read(self.name, self.values[code])
    if table.size > size and type(<Feature>table.entries[size].feature) is Categorical:
        if self.feature is not <Feature>table.entries[size].feature:
            self.table, self.feature = table, <Feature>table.entries[size].feature
            memset(self.ids, 0xFF, len(self.values) * sizeof(uint32_t))
        self.ids[code] = table.entries[size].content.ticket
    return 0
