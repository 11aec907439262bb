"""A new table from snapshots. Loading, merging, a rebuild and the start of a batch are all this one step.

Nothing that is in use is touched, so whatever fails here changes nothing. Every index is checked, but
whether saved state makes sense is for the caller to check.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from libc.math cimport isfinite
from libc.stdint cimport uint32_t, uint64_t

import numpy as np


@cython.final
cdef class Loader:
    """Reads one snapshot into a table."""

    cdef dict readers  # by name; those that are used for each feature are fields too
    cdef RecordReader features, grids, lines, cells, levels, observations
    cdef list values
    cdef size_t n_values_taken
    cdef double factor  # for all weights
    cdef uint32_t* ids  # of the labels, by place
    cdef size_t n_labels
    cdef Row** rows  # of a window, by place
    cdef size_t n_rows
    cdef Scratch id_room, value_room, row_room

    def __cinit__(self, dict state not None, double factor):
        self.readers, self.values, self.factor = {}, list(state["values"]), factor
        for name in RECORDS:
            self.readers[name] = RecordReader(state, name)
        self.features, self.grids = self.readers["features"], self.readers["grids"]
        self.lines, self.cells = self.readers["lines"], self.readers["cells"]
        self.levels, self.observations = self.readers["levels"], self.readers["observations"]
        self.id_room, self.value_room, self.row_room = Scratch(), Scratch(), Scratch()

    cdef inline Py_ssize_t label_at(self, uint64_t place) except -1:
        return self.ids[checked(place, self.n_labels)]

    cdef inline Cell take_cell(self) except *:
        cdef Cell cell = (<const Cell*>self.cells.take(1))[0]
        cdef double factor = self.factor
        return Cell(
            cell.weight * factor,
            cell.low * factor,
            cell.square * factor * factor,
            self.label_at(cell.label),
            max(1, cell.rows),
        )

    cdef list take_values(self, size_t count):
        self.n_values_taken += count
        if self.n_values_taken > <size_t>len(self.values):
            raise ValueError("there are too few values")
        return self.values[self.n_values_taken - count : self.n_values_taken]


cdef inline Py_ssize_t checked(uint64_t index, size_t size) except -1:
    if index >= size:
        raise ValueError("an index is out of range")
    return index


cdef Table loaded(Rules rules, list states, list factors, coming=None):
    """The sum of the states, each with its weights scaled by its factor.

    `coming` holds the records of a numeric target's buckets that the caller is about to add.
    """
    cdef Table table = Table(rules=rules)
    cdef Feature feature
    if rules.numeric_target:
        settle_shifts(table.labels, states, rules.windowed, coming)
    for state, factor in zip(states, factors):
        load_state(table, state, Loader(state, factor))
    table.n_features = len(table.features)
    for feature in table.features.values():
        if not feature.rows or (type(feature) is Numeric and (<Numeric>feature).newest is None):
            raise ValueError(f"feature {feature.name!r} has no rows")
        table.n_keys += (<Categorical>feature).size if type(feature) is Categorical else 0
    return table


cdef int load_state(Table table, dict state, Loader source) except -1:
    cdef FeatureRecord record
    cdef Feature feature
    load_labels(table.labels, source, list(state["label_keys"]))
    load_rows(table, source)
    for name in state["names"]:
        PyErr_CheckSignals()
        record = (<const FeatureRecord*>source.features.take(1))[0]
        feature = feature_for(table, name, record.kind == NUMERIC)
        if table.rules.windowed:
            load_entries(feature, source, record)
            continue
        if type(feature) is Categorical:
            load_categorical(<Categorical>feature, source, record)
        elif type(feature) is Numeric:
            load_numeric(<Numeric>feature, source, record)
        else:
            load_sampled(<Sampled>feature, source, record)
        feature.rows += record.n_rows
        feature.tidy()
    for reader in source.readers.values():
        if (<RecordReader>reader).n_left():
            raise ValueError(f"there are too many {(<RecordReader>reader).name}")
    return 0


cdef Feature feature_for(Table table, name, bint is_numeric):
    feature = table.features.get(name)
    if feature is None:
        feature = table.features[name] = new_feature(name, table.rules, is_numeric)
    elif (type(feature) is Categorical) == is_numeric:
        raise ValueError(
            f"cannot merge: feature {name!r} has held numbers on one side and categories on the other; "
            "name it in `discrete` to count it on both"
        )
    return feature


cdef int settle_shifts(Labels labels, list states, bint windowed, coming) except -1:
    """Find each era's shift before any of a numeric target's buckets gets an id."""
    cdef list parts = [np.zeros(0, RECORDS["labels"]) if coming is None else coming]
    cdef const uint64_t[::1] own
    for state in states:
        parts.append(np.zeros(len(state["rows"]), RECORDS["labels"]) if windowed else state["labels"])
        if windowed:
            parts[len(parts) - 1]["bucket"] = positions(np.array(state["rows"]["target"], float))
    records = np.concatenate(parts)
    for era in set(records["era"].tolist()):
        in_era = records["era"] == era
        own = np.sort(records["bucket"][in_era].view(np.uint64))
        least = max(0, min(63, int(records["shift"][in_era].max())))
        labels.shifts[era] = least_shift(&own[0], len(own), least, labels.most)
    return 0


def positions(const double[::1] numbers not None):
    cdef uint64_t[::1] found = np.empty(len(numbers), np.uint64)
    cdef Py_ssize_t i
    for i in range(numbers.shape[0]):
        found[i] = position_of(numbers[i])
    return np.asarray(found)


cdef int load_labels(Labels labels, Loader source, list keys) except -1:
    """A window's labels have keys alone, and get their weights with its rows."""
    cdef RecordReader reader = source.readers["labels"]
    cdef size_t i, n_records = reader.n_left()
    cdef const Label* records = <const Label*>reader.take(n_records)
    source.n_labels = n_records if labels.numeric else len(keys)
    source.ids = <uint32_t*>source.id_room.room(source.n_labels, sizeof(uint32_t))
    for i in range(source.n_labels):
        if labels.numeric:
            source.ids[i] = labels.intern_position(records[i].key, records[i].era)
        else:
            source.ids[i] = labels.intern(keys[i])
    for i in range(n_records):
        labels.absorb(source.label_at(i), records[i], source.factor)
    return 0


cdef int load_sample(DistinctSample sample, Loader source, GridRecord grid) except -1:
    cdef const LevelRecord* levels = <const LevelRecord*>source.levels.take(grid.n_levels)
    cdef const Observation* items = <const Observation*>source.observations.take(grid.n_observations)
    cdef size_t i
    if sample is None:
        return 0
    for i in range(grid.n_levels):
        place = levels[i].stratum
        stratum = checked(place, TARGET_STRATA) if sample.numeric else source.label_at(place)
        sample.raise_level(stratum, checked(levels[i].level, TOP_LEVEL + 1))
    sample.expect(grid.n_observations)
    for i in range(grid.n_observations):
        label = items[i].label if sample.numeric else <uint64_t>source.label_at(items[i].label)
        sample.put(Observation(items[i].position, label, items[i].weight * source.factor))
    return 0


cdef int load_categorical(Categorical feature, Loader source, FeatureRecord record) except -1:
    cdef list values = source.take_values(record.n_values)
    cdef GridRecord grid = (<const GridRecord*>source.grids.take(1))[0]
    cdef const LineRecord* lines = <const LineRecord*>source.lines.take(grid.n_lines)
    cdef const Cell* cells
    cdef const uint64_t* mentions
    cdef size_t i, j, id, n_rows
    feature.expect(<size_t>-1 if record.kind == HASHED else record.n_values)
    if record.kind == HASHED:
        if not feature.is_hashed:
            raise ValueError(f"feature {feature.name!r} is hashed, which its settings rule out")
        mentions = <const uint64_t*>(<RecordReader>source.readers["mentions"]).take(len(values))
        for i in range(len(values)):
            feature.intern(values[i], mentions[i])
    for i in range(grid.n_lines):
        cells, n_rows = <const Cell*>source.cells.peek(lines[i].n_cells), 0
        for j in range(lines[i].n_cells):
            n_rows += cells[j].rows
        if record.kind == HASHED:
            id = checked(lines[i].key, HASH_BUCKETS)
        else:
            id = feature.intern(values[checked(lines[i].key, len(values))], n_rows)
        for j in range(lines[i].n_cells):
            feature.put(id, source.take_cell())
    return load_sample(feature.sample, source, grid)


cdef int load_numeric(Numeric feature, Loader source, FeatureRecord record) except -1:
    cdef GridRecord grid
    cdef const LineRecord* lines
    cdef Histogram histogram
    cdef size_t i
    cdef bint is_exact
    for _ in range(record.n_grids):
        grid = (<const GridRecord*>source.grids.take(1))[0]
        lines, histogram = <const LineRecord*>source.lines.take(grid.n_lines), feature.histogram(grid.era)
        is_exact = not (grid.shift or grid.n_levels or feature.rules.numeric_target)
        if not is_exact:
            histogram.begin_sample()
        histogram.coarsen(checked(grid.shift, 64))
        for i in range(grid.n_lines):
            for _ in range(lines[i].n_cells):
                histogram.put(lines[i].key, source.take_cell(), is_exact)
        load_sample(histogram.sample, source, grid)
    return 0


cdef int load_sampled(Sampled feature, Loader source, FeatureRecord record) except -1:
    cdef Cell cell
    if feature.rows:
        raise ValueError(f"cannot merge: the samples of feature {feature.name!r} do not add up")
    source.grids.take(1)
    for _ in range((<const LineRecord*>source.lines.take(1)).n_cells):
        cell = source.take_cell()
        add_to_cell(claim_cell(&feature.present, cell.label), cell)
    return restore_reservoir(feature, source, record)


cdef int restore_reservoir(Sampled feature, Loader source, FeatureRecord record) except -1:
    cdef RecordReader reader = source.readers["samples"]
    cdef const SampleRecord* records = <const SampleRecord*>reader.take(record.n_samples)
    cdef uint32_t[::1] labels = np.empty(record.n_samples, np.uint32)
    cdef size_t i
    for i in range(record.n_samples):
        labels[i] = source.label_at(records[i].label)
    own = reader.array[reader.taken - record.n_samples : reader.taken]
    feature.reservoir = new_reservoir(feature.rules)
    feature.reservoir.restore(record.n_seen, own["serial"], own["value"], np.asarray(labels))
    return 0


cdef int load_rows(Table table, Loader source) except -1:
    """Hold a window's rows, with room for the entries that their features then fill in."""
    cdef RecordReader reader = source.readers["rows"], entries = source.readers["entries"]
    cdef size_t i, n_entries = entries.n_left(), size = reader.n_left() if table.rules.windowed else 0
    cdef const Row* rows = <const Row*>reader.take(size)
    cdef const EntryRecord* records = <const EntryRecord*>entries.peek(n_entries)
    cdef uint32_t[::1] sizes = np.zeros(size, np.uint32)
    cdef Row* row
    for i in range(n_entries):
        sizes[checked(records[i].row, size)] += 1
    source.rows, source.n_rows = <Row**>source.row_room.room(size, sizeof(Row*)), size
    for i in range(size):
        row = source.rows[i] = table.hold(Row(rows[i].time, rows[i].weight, rows[i].target, 0, sizes[i]))
        row.size = 0
        if table.labels.numeric:
            row.label = table.labels.intern_position(position_of(row.target), 0)
        else:
            row.label = source.label_at(rows[i].label)
        table.labels.add(row.label, row.weight, 1, 1)
    return 0


cdef int load_entries(Feature feature, Loader source, FeatureRecord record) except -1:
    cdef RecordReader samples = source.readers["samples"], entries = source.readers["entries"]
    cdef const EntryRecord* records = <const EntryRecord*>entries.take(record.n_rows)
    cdef const SampleRecord* serials = <const SampleRecord*>samples.peek(record.n_samples)
    cdef bint is_categorical = type(feature) is Categorical
    cdef bint has_serials = type(feature) is Sampled and record.n_samples == record.n_rows
    cdef bint keeps_serials = has_serials and not feature.rows
    cdef list values = source.take_values(record.n_values if is_categorical else 0)
    cdef uint32_t* ids = <uint32_t*>source.value_room.room(len(values), sizeof(uint32_t))
    cdef size_t i
    cdef Row* row
    cdef Entry* entry
    for i, value in enumerate(values):
        ids[i] = (<Categorical>feature).intern(value, 1)
    for i in range(record.n_rows):
        if i and records[i].row <= records[i - 1].row:
            raise ValueError(f"the rows of feature {feature.name!r} are out of order")
        row = source.rows[records[i].row]
        entry = entries_of(row) + row.size
        entry.feature, entry.content.ticket = <PyObject*>feature, records[i].content
        if is_categorical:
            entry.content.ticket = ids[checked(records[i].content, record.n_values)]
        elif not isfinite(entry.content.number):
            raise ValueError(f"feature {feature.name!r} holds a number that is not finite")
        feature.claim(entry, row, 0)
        feature.add(entry, row)
        feature.tidy()
        row.size += 1
        if keeps_serials:  # they decide the jitter of ties
            entry.content.ticket = serials[i].serial
    if keeps_serials:
        return restore_reservoir(<Sampled>feature, source, record)
    samples.take(record.n_samples)
    return 0
