"""The e-value of a contingency table, against the hypothesis that its lines are independent of its classes.

Given the margins, independence gives each table a hypergeometric probability. The alternative draws the
classes of each line but the largest from a Dirichlet-multinomial that is centred on the classes' shares; the
largest line follows from the margins. The ratio of the two has a mean of at most 1 under independence, and so
has its average over the concentrations.
"""

from libc.math cimport INFINITY, isfinite, lgamma

from streamfeat._kernels.base cimport N_PRIORS, concentration, log_mean_exp, log_rising


cdef double evidence_of(Contingency table, double heaviest) except? -1:
    """The logarithm, for a finished table, which is then fit only to be begun again.

    Under decay, `heaviest` is the most that one row adds to `decayed`. A line whose own unit is not known may
    consist of such rows, and no row may count as more than one.
    """
    cdef Classes classes = table.classes
    cdef size_t i, line, prior
    if table.n_lines and start_of(table, table.n_lines - 1) == table.n_cells:  # absence needs its cells here
        table.n_lines -= 1
    for i in range(classes.size):
        table.pend(i, table.absent(i))
    table.end_line(0)
    if table.n_lines < 2 or classes.n_held < 2:
        return 0
    cdef double n_rows = count_rows(table, heaviest), largest = 0, least = INFINITY
    cdef double[N_PRIORS] logs, others

    # The lines' multinomial coefficients are in both probabilities, and all but the largest's cancel.
    cdef double orders = lgamma(n_rows + 1)
    for i in range(table.n_present):
        orders -= lgamma(table.tallies[table.present[i]].present + 1)
    for prior in range(N_PRIORS):
        logs[prior] = orders
        for line in range(table.n_lines):
            logs[prior] += log_drawn(table, line, concentration(prior), n_rows)
    for line in range(table.n_lines):
        largest = max(largest, table.margins[line].decayed)
    for line in range(table.n_lines):  # of several that are largest, none may be preferred for its place
        if table.margins[line].decayed >= largest * (1 - 1e-9):
            orders = lgamma(table.margins[line].decayed + 1)
            for i in range(start_of(table, line), table.margins[line].end):
                orders -= lgamma(table.cells[i].weight + 1)
            for prior in range(N_PRIORS):
                others[prior] = logs[prior] - log_drawn(table, line, concentration(prior), n_rows) - orders
            least = min(least, log_mean_exp(others, N_PRIORS))
    return least if isfinite(least) else 0


cdef double log_drawn(Contingency table, size_t line, double concentration, double n_rows) noexcept:
    """The Dirichlet-multinomial probability of a line's classes, in one given order."""
    cdef size_t i
    cdef double share, total = -log_rising(concentration, table.margins[line].decayed)
    for i in range(start_of(table, line), table.margins[line].end):
        share = table.tallies[table.cells[i].id].present / n_rows
        total += log_rising(concentration * share, table.cells[i].weight)
    return total


cdef inline size_t start_of(Contingency table, size_t line) noexcept:
    return table.margins[line - 1].end if line else 0


cdef double count_rows(Contingency table, double heaviest) noexcept:
    """Turn the weight of each cell, line and class into effective rows, and give their sum."""
    cdef size_t i, line
    cdef double unit, n_rows = 0
    cdef Margin* margin
    cdef Weighed* cell
    for i in range(table.n_present):
        table.tallies[table.present[i]].present = 0
    for line in range(table.n_lines):
        margin = &table.margins[line]
        unit = max(margin.unit or heaviest, table.classes.unit)
        margin.decayed /= unit
        n_rows += margin.decayed
        for i in range(start_of(table, line), margin.end):
            cell = &table.cells[i]
            cell.weight *= table.classes.entries[cell.id].per_weight / unit
            table.tallies[cell.id].present += cell.weight
    return n_rows
