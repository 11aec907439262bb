"""Conditional mutual information maximisation (Fleuret, 2004), with the joint counts from a sample.

The next pick is the feature T with the highest gain, which is the least over the picks S so far of

    I(T; Y) × Î(T; Y | S) / Î(T; Y)

where I is exact and Î comes from the sample. The share on the right is at most 1, and is 1 where the sample
knows nothing of T. So a gain only falls as picks are made, and most features need few comparisons.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free
from libc.math cimport NAN, isnan, log
from libc.stdint cimport uint32_t

from streamfeat._kernels.base cimport NONE, resized, rest, zeroed

cpdef enum:
    MAX_CODE = 32

cdef enum:
    MAX_REMEMBERED = 512  # shares that a feature keeps

cdef double TIE = 1 + 1e-11  # a gain must beat another by this factor; otherwise the higher score goes first


cdef struct Presence:  # a feature's presence in one sampled row
    uint32_t row  # the row's position in the sample
    uint32_t code  # the feature's value there, from 1 to MAX_CODE; absence is code 0 and has no cell


cdef struct SampledFeature:
    size_t start, end  # its run of cells
    double information  # N·Î(T; Y), or NaN until it is needed
    double* shares  # by the other feature's seat; NaN until needed
    uint32_t n_shares  # the length of `shares`
    uint32_t seat  # counts the features in the order that they were first picked; NONE before that


cdef struct Candidate:  # one feature of the pool, during a `pick`
    double score  # its exact score
    double gain  # the least so far; −1 once it is picked
    uint32_t feature  # NONE if the sample lacks it
    uint32_t n_compared  # how many of the picks `gain` accounts for


@cython.final
cdef class Cmim:
    """A group is the rows with one code of S and one label, or with that code and any label."""

    cdef dict numbers  # each sampled feature's place in `features`
    cdef SampledFeature* features
    cdef Presence* cells  # feature by feature
    cdef size_t n_rows, n_features, n_labels, n_codes, n_seats  # `n_codes` includes absence
    cdef uint32_t* labels  # by row; the number `n_labels` stands for any label
    cdef double* weights  # by row
    cdef double* label_totals  # by label, and for any
    cdef double* whole_x_log_x  # for 0 to `n_rows`: equal weights, the usual case, then need no logarithm
    # Room for one comparison. Between comparisons S is absent everywhere, and T's counts are 0.
    cdef unsigned char* codes  # of S, by row
    cdef double* totals  # by group
    cdef double* counts  # of T, by group and then code; under code 0 is the sum of the others
    cdef uint32_t* met  # the groups in which T is present

    def __cinit__(self, *, rows, labels, weights):
        """A row is a dict of feature → code, or a collection of distinct features whose code is 1."""
        cdef dict classes = {}
        cdef size_t row, n_groups
        rows, labels, weights = tuple(rows), tuple(labels), tuple(weights)
        if not len(rows) == len(labels) == len(weights) < 2**24:
            raise ValueError("a sample needs a label and a weight for each row, and under 2**24 rows")
        self.n_rows, self.n_codes, self.numbers = len(rows), 2, {}
        self.labels = <uint32_t*>zeroed(self.n_rows, sizeof(uint32_t))
        self.weights = <double*>zeroed(self.n_rows, sizeof(double))
        self.whole_x_log_x = <double*>zeroed(self.n_rows + 1, sizeof(double))
        for row in range(self.n_rows):
            self.labels[row], self.weights[row] = classes.setdefault(labels[row], len(classes)), weights[row]
            if not 0 <= self.weights[row] <= 1:
                raise ValueError("a sample's weights lie between 0 and 1")
            self.whole_x_log_x[row + 1] = (row + 1) * log(row + 1)
        self.n_labels = len(classes)
        self.transpose(rows)
        n_groups = self.n_codes * (self.n_labels + 1)
        self.label_totals = <double*>zeroed(self.n_labels + 1, sizeof(double))
        self.codes = <unsigned char*>zeroed(self.n_rows, 1)
        self.totals = <double*>zeroed(n_groups, sizeof(double))
        self.counts = <double*>zeroed(n_groups * self.n_codes, sizeof(double))
        self.met = <uint32_t*>zeroed(n_groups, sizeof(uint32_t))
        for row in range(self.n_rows):
            self.label_totals[self.labels[row]] += self.weights[row]
            self.label_totals[self.n_labels] += self.weights[row]

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.n_features):
            PyMem_Free(self.features[i].shares)
        PyMem_Free(self.features)
        PyMem_Free(self.cells)
        PyMem_Free(self.labels)
        PyMem_Free(self.weights)
        PyMem_Free(self.label_totals)
        PyMem_Free(self.whole_x_log_x)
        PyMem_Free(self.codes)
        PyMem_Free(self.totals)
        PyMem_Free(self.counts)
        PyMem_Free(self.met)

    cdef int transpose(self, tuple rows) except -1:
        """Sort the rows' cells by feature, by counting."""
        cdef list names = []
        cdef size_t i = 0, row, length, start = 0, n_cells = 0
        cdef uint32_t code
        cdef SampledFeature* feature
        for features in rows:
            names.append(tuple(features))
            n_cells += len(<tuple>names[len(names) - 1])
        cdef uint32_t* owners = <uint32_t*>zeroed(n_cells, sizeof(uint32_t))
        try:
            for features in names:
                for name in <tuple>features:
                    number = self.numbers.get(name)
                    if number is None:
                        number = self.numbers[name] = len(self.numbers)
                    owners[i] = number
                    i += 1
            self.cells = <Presence*>zeroed(n_cells, sizeof(Presence))
            self.features = <SampledFeature*>zeroed(len(self.numbers) + 1, sizeof(SampledFeature))
            self.n_features = len(self.numbers)
            for i in range(n_cells):
                self.features[owners[i]].end += 1
            for i in range(self.n_features):
                length = self.features[i].end
                self.features[i] = SampledFeature(start, start, NAN, NULL, 0, NONE)
                start += length
            i = 0
            for row in range(self.n_rows):
                features = rows[row]
                for name in <tuple>names[row]:
                    code = features[name] if type(features) is dict else 1
                    if not 1 <= code <= MAX_CODE:
                        raise ValueError(f"a code lies between 1 and {<int>MAX_CODE}, got {code}")
                    feature, self.n_codes = &self.features[owners[i]], max(self.n_codes, <size_t>code + 1)
                    self.cells[feature.end] = Presence(row, code)
                    feature.end += 1
                    i += 1
        finally:
            PyMem_Free(owners)
        return 0

    def pick(self, pool, size_t k):
        """The `k` picks in order, with their gains, from pairs of a feature and its score, highest first."""
        cdef tuple entries = tuple(pool)
        cdef size_t i, n_picks, size = len(entries)
        cdef dict result = {}
        cdef uint32_t* picks = NULL
        cdef Candidate* candidates = <Candidate*>zeroed(size, sizeof(Candidate))
        try:
            picks = <uint32_t*>zeroed(size, sizeof(uint32_t))
            for i in range(size):
                name, score = entries[i][0], entries[i][1]
                if not score >= 0:
                    raise ValueError(f"mutual information is not negative, got {score!r}")
                candidates[i] = Candidate(score, score, self.numbers.get(name, NONE), 0)
            for n_picks in range(min(k, size)):
                i = self.next_pick(candidates, size, picks, n_picks)
                result[entries[i][0]], picks[n_picks] = candidates[i].gain, candidates[i].feature
                candidates[i].gain = -1
                PyErr_CheckSignals()
            return result
        finally:
            PyMem_Free(candidates)
            PyMem_Free(picks)

    cdef Py_ssize_t next_pick(self, Candidate* pool, size_t size, const uint32_t* picks, size_t n) except -1:
        """A candidate is compared with the `n` picks only for as long as it could still lead."""
        cdef size_t i, leader = 0
        cdef double bar = -0.5
        cdef Candidate* candidate
        for i in range(size):
            candidate = &pool[i]
            if candidate.score <= bar:
                break
            while candidate.gain > bar and candidate.n_compared < n:
                share = self.share(candidate.feature, picks[candidate.n_compared])
                candidate.gain = min(candidate.gain, candidate.score * share)
                candidate.n_compared += 1
            if candidate.gain > bar:
                leader, bar = i, candidate.gain * TIE
        return leader

    cdef inline double share(self, uint32_t feature, uint32_t pick) except -1:
        if feature == NONE or pick == NONE:
            return 1
        cdef SampledFeature* t = &self.features[feature]
        cdef SampledFeature* s = &self.features[pick]
        if s.seat < t.n_shares and not isnan(t.shares[s.seat]):
            return t.shares[s.seat]
        return self.new_share(t, s)

    cdef double new_share(self, SampledFeature* t, SampledFeature* s) except -1:
        cdef SampledFeature nothing = SampledFeature(0, 0, 0, NULL, 0, NONE)
        cdef size_t i, n_shares
        if isnan(t.information):
            t.information = self.information(t, &nothing)
        cdef double share = min(1.0, self.information(t, s) / t.information) if t.information else 1
        if s.seat == NONE:
            s.seat, self.n_seats = self.n_seats, self.n_seats + 1
        if s.seat < MAX_REMEMBERED:
            if s.seat >= t.n_shares:
                n_shares = min(2 * s.seat + 8, <uint32_t>MAX_REMEMBERED)
                t.shares = <double*>resized(t.shares, n_shares, sizeof(double))
                for i in range(t.n_shares, n_shares):
                    t.shares[i] = NAN
                t.n_shares = n_shares
            t.shares[s.seat] = share
        return share

    cdef double information(self, const SampledFeature* t, const SampledFeature* s) noexcept:
        """N·Î(T; Y | S) = N·H(T | S) − N·H(T | S, Y), in time proportional to the cells of T and S."""
        cdef size_t i, code, group, n_met = 0, stride = self.n_labels + 1
        cdef double weight, absent, given_s = 0, given_both = 0, entropy
        cdef double* counts
        cdef Presence cell
        for i in range(s.start, s.end):
            cell = self.cells[i]
            self.codes[cell.row] = cell.code
            self.totals[cell.code * stride + self.labels[cell.row]] += self.weights[cell.row]
            self.totals[cell.code * stride + self.n_labels] += self.weights[cell.row]
        for i in range(t.start, t.end):
            cell = self.cells[i]
            weight, group = self.weights[cell.row], self.codes[cell.row] * stride
            if weight > 0:
                n_met = self.count(group + self.labels[cell.row], cell.code, weight, n_met)
                n_met = self.count(group + self.n_labels, cell.code, weight, n_met)
        for i in range(n_met):  # a group without T has no entropy
            group = self.met[i]
            counts, weight = self.counts + group * self.n_codes, self.total(group)
            absent = rest(weight, counts[0])
            entropy, counts[0] = self.x_log_x(counts[0] + absent) - self.x_log_x(absent), 0
            for code in range(1, self.n_codes):
                entropy, counts[code] = entropy - self.x_log_x(counts[code]), 0
            if group % stride == self.n_labels:
                given_s += entropy
            else:
                given_both += entropy
        for i in range(s.start, s.end):
            cell = self.cells[i]
            self.codes[cell.row] = 0
            self.totals[cell.code * stride + self.labels[cell.row]] = 0
            self.totals[cell.code * stride + self.n_labels] = 0
        return given_s - given_both if given_s - given_both > 1e-11 * self.label_totals[self.n_labels] else 0

    cdef inline size_t count(self, size_t group, size_t code, double weight, size_t n_met) noexcept:
        cdef double* counts = self.counts + group * self.n_codes
        if counts[0] == 0:
            self.met[n_met] = group
            n_met += 1
        counts[0] += weight
        counts[code] += weight
        return n_met

    cdef inline double total(self, size_t group) noexcept:
        """Where S is absent, a group holds what the other codes leave of its label."""
        cdef size_t code
        cdef double present = 0
        if group > self.n_labels:
            return self.totals[group]
        for code in range(1, self.n_codes):
            present += self.totals[code * (self.n_labels + 1) + group]
        return rest(self.label_totals[group], present)

    cdef inline double x_log_x(self, double x) noexcept:
        return self.whole_x_log_x[<size_t>x] if x <= self.n_rows and x == <size_t>x else x * log(x)
