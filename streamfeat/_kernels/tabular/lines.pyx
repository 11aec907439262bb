"""One line of a contingency table: the weight of each label that has come with one value or bucket."""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport UINT32_MAX, uint32_t
from libc.string cimport memmove

from streamfeat._kernels.base cimport accumulate, resized


cdef struct Cell:
    double weight, low  # the rounded sum and what rounding left out, so that removal undoes addition
    double square  # the sum of the rows' squared weights, which tells how many rows they are worth
    uint32_t label  # its id among the labels
    uint32_t rows  # how many rows it holds, up to UINT32_MAX; 0 only between `claim_cell` and `add_to_cell`


cdef struct Line:
    Cell* cells  # by ascending label
    uint32_t size, capacity  # in cells


cdef inline Cell* cell_for(const Line* line, uint32_t label) noexcept:
    """The label's cell, or where it belongs."""
    if label < line.size and line.cells[label].label == label:
        return line.cells + label
    if not line.size or line.cells[line.size - 1].label < label:
        return line.cells + line.size
    cdef Cell* low = line.cells
    cdef uint32_t half, size = line.size
    while size > 1:
        half = size // 2
        low, size = low + (half if low[half - 1].label < label else 0), size - half
    return low


cdef inline int reserve_cells(Line* line, size_t size) except -1:
    if size > line.capacity:
        size = max(size, <size_t>line.capacity + line.capacity // 2)
        line.cells = <Cell*>resized(line.cells, size, sizeof(Cell))
        line.capacity = size
    return 0


cdef inline Cell* enter_cell(Line* line, uint32_t label) noexcept:
    """The label's cell, which may be a new and empty one. Room must be reserved."""
    cdef Cell* cell = cell_for(line, label)
    cdef size_t after = line.cells + line.size - cell
    if not after or cell.label != label:
        memmove(cell + 1, cell, after * sizeof(Cell))
        cell[0] = Cell(0, 0, 0, label, 0)
        line.size += 1
    return cell


cdef inline Cell* claim_cell(Line* line, uint32_t label) except NULL:
    """The label's cell, valid until the line next changes. Add to it, or else call `prune_line`."""
    cdef Cell* cell = cell_for(line, label)
    if cell != line.cells + line.size and cell.label == label:
        return cell
    reserve_cells(line, line.size + 1)
    return enter_cell(line, label)


cdef inline Cell one_row(uint32_t label, double weight) noexcept:
    return Cell(weight, 0, weight * weight, label, 1)


cdef inline void add_to_cell(Cell* cell, Cell more) noexcept:
    accumulate(&cell.weight, &cell.low, more.weight)
    if more.low:
        accumulate(&cell.weight, &cell.low, more.low)
    cell.square += more.square
    cell.rows += min(more.rows, <uint32_t>UINT32_MAX - cell.rows)


cdef inline double remove_from_line(Line* line, uint32_t label, double weight) noexcept:
    """Take back a row that was added, and give the weight that its cell has left."""
    cdef Cell* cell = cell_for(line, label)
    accumulate(&cell.weight, &cell.low, -weight)
    cell.rows -= 1
    if cell.weight <= 0:
        cell.weight = cell.low = 0
    cell.square = cell.weight * cell.weight if cell.rows == 1 else cell.square - weight * weight
    if cell.rows:
        return cell.weight
    line.size -= 1
    memmove(cell, cell + 1, (line.cells + line.size - cell) * sizeof(Cell))
    return 0


cdef inline void rescale_line(Line* line, double factor) noexcept:
    cdef uint32_t i
    for i in range(line.size):
        line.cells[i].weight *= factor
        line.cells[i].low *= factor
        line.cells[i].square *= factor * factor


cdef inline size_t prune_line(Line* line, double floor) noexcept:
    """Let go of the cells that are empty or under `floor`, and count their rows."""
    cdef uint32_t i, kept = 0
    cdef size_t rows = 0
    for i in range(line.size):
        if line.cells[i].rows and line.cells[i].weight >= floor:
            line.cells[kept] = line.cells[i]
            kept += 1
        else:
            rows += line.cells[i].rows
    line.size = kept
    if not kept:
        clear_line(line)
    return rows


cdef inline size_t rows_of(const Line* line) noexcept:
    cdef size_t i, rows = 0
    for i in range(line.size):
        rows += line.cells[i].rows
    return rows


cdef inline void clear_line(Line* line) noexcept:
    PyMem_Free(line.cells)
    line[0] = Line(NULL, 0, 0)
