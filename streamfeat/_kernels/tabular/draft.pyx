"""A batch that is counted a whole column at a time, into a copy of a table that does not forget."""

cimport cython
from libc.math cimport NAN, log2
from libc.stdint cimport UINT32_MAX, int32_t, uint32_t, uint64_t
from libc.string cimport memcmp, memset

import numpy as np


@cython.final
cdef class Draft:
    """It is thrown away if a call fails. Otherwise its table takes the place of the one that it copied."""

    cdef Table table, source
    cdef uint64_t n_calls  # of the stream, when its table was copied
    cdef bint is_whole  # whether every call so far has ended well

    # By row:
    cdef const int32_t[::1] labels  # the label's id
    cdef const double[::1] weights  # positive; None if all are 1
    cdef const double[::1] targets  # None unless the target is numeric

    cdef const Py_ssize_t[::1] label_rows  # how many rows each label id has
    cdef uint64_t* limits  # by label id: of the hashes that the column's sample is guessed to keep
    cdef Scratch count_room, limit_room, row_room

    def add_numbers(self, name, const double[::1] numbers not None):
        """NaN is a missing number."""
        cdef Feature feature = begin_column(self, name, True, len(numbers))
        if type(feature) is Numeric:
            count_numbers(self, <Numeric>feature, &numbers[0])
        else:
            sample_numbers(self, <Sampled>feature, &numbers[0])
        end_column(self, feature)

    def add_codes(self, name, const int32_t[::1] codes not None, values):
        """−1 is a missing value."""
        cdef Categorical feature = <Categorical>begin_column(self, name, False, len(codes))
        count_codes(self, feature, &codes[0], tuple(values))
        end_column(self, feature)


cdef Draft new_draft(Table source, y, keys, const double[::1] weights):
    """`y` is codes into `keys`, or numeric targets. There is at least one row."""
    cdef Draft self = Draft()
    cdef list states = [export(source, False)] if source.labels.size else []
    cdef size_t i, size = len(y)
    if not 0 < size < UINT32_MAX:
        raise ValueError("there is no row, or there are too many")
    if weights is not None and not (len(weights) == size and np.min(weights) > 0):
        raise ValueError("the weights do not suit the rows")
    self.count_room, self.limit_room, self.row_room = Scratch(), Scratch(), Scratch()
    self.targets, coming = None, None
    if source.labels.numeric:
        self.targets = y
        coming = target_buckets(self)
        y = np.searchsorted(coming["bucket"].view(np.uint64), positions(self.targets), "right") - 1
    self.source, self.table, self.weights = source, loaded(source.rules, states, [1.0], coming), weights
    cdef Labels labels = self.table.labels
    cdef list ids = []
    if labels.numeric:
        for bucket in coming["bucket"].view(np.uint64).tolist():
            ids.append(labels.intern_position(bucket, 0))
    else:
        for key, n_rows in zip(keys, np.bincount(y, minlength=len(keys)).tolist(), strict=True):
            ids.append(labels.intern(key) if n_rows else 0)
    self.labels = np.array(ids, np.int32)[y]
    self.label_rows = np.bincount(self.labels, minlength=labels.end)
    for i in range(size if weights is not None else 0):
        labels.add(self.labels[i], weights[i], 1, 1)
    for i in range(labels.end if weights is None else 0):
        if self.label_rows[i]:
            labels.add(i, 1, 1, self.label_rows[i])
    self.is_whole = True
    return self


cdef object target_buckets(Draft self):
    """In ascending order, as the records of labels."""
    cdef BucketIndex index
    cdef const int32_t[::1] zeros = np.zeros(len(self.targets), np.int32)
    cdef uint64_t limit = 0
    cdef size_t i
    cdef Numbers column = Numbers(&self.targets[0], &zeros[0], NULL, len(zeros), 1, &limit)
    cdef ColumnCounts counts = no_counts(self, column)
    cdef int shift = count_column(&index, &counts, column, 0, TARGET_BUCKETS)
    if counts.n_missing:
        raise ValueError("a target is missing")
    cdef uint64_t[::1] buckets = np.empty(index.end - 1, np.uint64)
    for i in range(1, index.end):
        buckets[i - 1] = bucket_at(&index, i, shift)
    records = np.zeros(index.end - 1, RECORDS["labels"])
    records["bucket"], records["shift"] = np.sort(buckets), shift
    return records


cdef Feature begin_column(Draft self, name, bint is_numeric, size_t size):
    if not self.is_whole or size != <size_t>len(self.labels):
        raise ValueError("the columns differ in length, or an earlier one has failed")
    self.is_whole = False
    return feature_for(self.table, name, is_numeric)


cdef int end_column(Draft self, Feature feature) except -1:
    if feature.rows:
        feature.tidy()
    else:
        del self.table.features[feature.name]
    self.table.n_features, self.is_whole = len(self.table.features), True
    return 0


cdef inline Row row_at(Draft self, size_t i) noexcept:
    cdef double target = 0 if self.targets is None else self.targets[i]
    return Row(0, 1 if self.weights is None else self.weights[i], target, self.labels[i], 0)


cdef int sample_numbers(Draft self, Sampled feature, const double* numbers) except -1:
    cdef size_t i
    cdef Entry entry
    cdef Row row
    for i in range(len(self.labels)):
        if numbers[i] == numbers[i]:
            if numbers[i] - numbers[i] != 0:
                raise ValueError("a number is infinite")
            entry.content.number, row = numbers[i], row_at(self, i)
            feature.claim(&entry, &row, 0)
            feature.add(&entry, &row)
    return 0


cdef ColumnCounts no_counts(Draft self, Numbers column) except *:
    cdef double* weights = <double*>self.count_room.room((ROOM + 1) * column.n_labels, sizeof(double))
    memset(weights, 0, (ROOM + 1) * column.n_labels * sizeof(double))
    return ColumnCounts(weights, <uint32_t*>self.row_room.room(column.size + 1, sizeof(uint32_t)), 0, 0)


cdef int count_numbers(Draft self, Numeric feature, const double* numbers) except -1:
    cdef BucketIndex index
    cdef size_t place, label, n_labels = self.table.labels.end
    cdef double weight
    cdef Histogram histogram = feature.histogram(0)
    cdef DistinctSample part = guessed_sample(self, histogram.sample, 1)
    cdef Numbers column = Numbers(numbers, &self.labels[0], NULL, len(self.labels), n_labels, self.limits)
    if self.weights is not None:
        column.weights = &self.weights[0]
    cdef ColumnCounts counts = no_counts(self, column)
    cdef int shift = count_column(&index, &counts, column, histogram.shift, feature.rules.most_buckets)
    if counts.n_missing == column.size:
        return 0
    cdef bint is_exact = not (shift or feature.rules.numeric_target)
    if not is_exact:
        histogram.begin_sample()
        if feature.rules.numeric_target or not sample_by_guess(self, histogram.sample, part, column, counts):
            sample_column(self, histogram.sample, numbers)
    histogram.coarsen(shift)
    for place in range(1, index.end):
        for label in range(n_labels):
            weight = counts.weights[place * n_labels + label]
            if weight:
                histogram.put(bucket_at(&index, place, shift), Cell(weight, 0, 0, label, 1), is_exact)
    feature.rows, feature.estimate = feature.rows + column.size - counts.n_missing, NAN
    return 0


cdef int sample_column(Draft self, DistinctSample sample, const double* numbers) except -1:
    cdef size_t i
    cdef Row row
    for i in range(len(self.labels)):
        if numbers[i] == numbers[i]:
            row = row_at(self, i)
            sample.put(observation_of(self.table.rules, position_of(numbers[i]), &row))
    return 0


cdef DistinctSample guessed_sample(Draft self, DistinctSample sample, double share_present):
    """An empty one, with levels a little below those that distinct numbers would end at. It sets `limits`.

    Most rows then never enter it, where they would otherwise be taken and thinned out again.
    """
    cdef DistinctSample part = DistinctSample(self.table.rules)
    cdef size_t i, n_held = 0, n_labels = self.table.labels.end
    cdef double surplus
    self.limits = <uint64_t*>self.limit_room.room(n_labels, sizeof(uint64_t))
    for i in range(n_labels):
        n_held += self.label_rows[i] > 0
    for i in range(n_labels):
        surplus = self.label_rows[i] * share_present / (1.1 * stratum_size(n_held))
        part.raise_level(i, <int>(4 * log2(max(surplus, 1.0))))
        part.raise_level(i, sample.levels[i] if sample is not None and i < sample.n_strata else 0)
        self.limits[i] = limit_of(part.levels[i])
    return part


cdef bint sample_by_guess(
    Draft self, DistinctSample sample, DistinctSample part, Numbers column, ColumnCounts counts
) except -1:
    """False, with nothing added, if the guess was too high, as it is where many numbers repeat."""
    cdef size_t i, n_labels = column.n_labels
    cdef bint has_gaps = counts.n_missing > column.size // 32
    sample.reserve_strata(n_labels)
    if not memcmp(part.levels, sample.levels, n_labels):  # it is no guess, but the sample's own levels
        return put_sampled(self, sample, column, counts)
    if has_gaps:
        part = guessed_sample(self, sample, 1 - <double>counts.n_missing / column.size)
    cdef bytes guessed = part.levels[:n_labels]
    if has_gaps:
        sample_column(self, part, column.numbers)
    else:
        part.expect(counts.n_sampled)
        put_sampled(self, part, column, counts)
    part.compact()
    for i in range(n_labels):
        if sample.levels[i] < part.levels[i] == <unsigned char>guessed[i]:  # a lower level may have done
            return False
    for i in range(n_labels):
        sample.raise_level(i, part.levels[i])
    sample.expect(part.size)
    for i in range(part.size):
        sample.put(part.items[i])
    return True


cdef bint put_sampled(Draft self, DistinctSample sample, Numbers column, ColumnCounts counts) except -1:
    cdef size_t i
    cdef Row row
    for i in range(counts.n_sampled):
        row = row_at(self, counts.sampled[i])
        sample.put(Observation(position_of(column.numbers[counts.sampled[i]]), row.label, row.weight))
    return True


cdef int count_codes(Draft self, Categorical feature, const int32_t* codes, tuple values) except -1:
    cdef size_t i, size = len(self.labels), n_codes = len(values), n_labels = self.table.labels.end, n_before
    cdef const int32_t* labels = &self.labels[0]
    cdef bint is_dense = self.weights is None and n_codes * n_labels <= 4 * size
    cdef size_t width = n_labels if is_dense else 1
    cdef Py_ssize_t[:, ::1] counts = np.zeros((n_codes + 1, width), np.intp)  # the last is for the missing
    cdef Row row
    for i in range(size):
        counts[min(<size_t>codes[i], n_codes), labels[i] if is_dense else 0] += 1
    cdef const Py_ssize_t[::1] n_rows = np.sum(counts, axis=1)
    cdef uint32_t[::1] ids = np.zeros(n_codes, np.uint32)
    feature.expect(np.count_nonzero(n_rows[:n_codes]))
    n_before = feature.size
    for i in range(n_codes):
        if n_rows[i]:
            ids[i], feature.rows = feature.intern(values[i], n_rows[i]), feature.rows + n_rows[i]
    for i in range(n_codes * n_labels if is_dense else 0):
        count = counts[i // n_labels, i % n_labels]
        if count:
            feature.put(ids[i // n_labels], Cell(count, 0, count, i % n_labels, min(count, UINT32_MAX)))
    if feature.sample is not None:
        feature.hash_values()
    for i in range(0 if is_dense and feature.sample is None else size):
        if <size_t>codes[i] < n_codes:
            row = row_at(self, i)
            if not is_dense:
                feature.put(ids[codes[i]], one_row(row.label, row.weight))
            if feature.sample is not None:
                feature.sample.put(observation_of(feature.rules, feature.bucket_of(ids[codes[i]]), &row))
    self.table.n_keys += feature.size - n_before
    return 0
