"""A table as a snapshot. Unused ids are left out, so labels and values are named by their places."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy

from streamfeat._kernels.stats cimport Sample

import numpy as np


@cython.final
cdef class Exporter:
    cdef dict writers  # by name; those that are used for each feature are fields too
    cdef RecordWriter features, grids, lines, cells, levels, observations
    cdef list names, values, label_keys
    cdef Labels labels
    cdef bint compact  # whether samples are
    cdef uint32_t* places  # by label id
    cdef Scratch place_room, value_room

    def __cinit__(self, Labels labels not None):
        self.writers, self.names, self.values, self.label_keys = {}, [], [], []
        for name in RECORDS:
            self.writers[name] = RecordWriter(name)
        self.features, self.grids = self.writers["features"], self.writers["grids"]
        self.lines, self.cells = self.writers["lines"], self.writers["cells"]
        self.levels, self.observations = self.writers["levels"], self.writers["observations"]
        self.labels, self.place_room, self.value_room = labels, Scratch(), Scratch()
        self.places = <uint32_t*>self.place_room.room(labels.end, sizeof(uint32_t))


cdef dict export(Table table, bint compact):
    """With a window, its rows; otherwise the counts. A copy that is loaded at once need not be `compact`."""
    cdef Exporter out = Exporter(table.labels)
    cdef Feature feature
    cdef FeatureRecord record
    cdef EntryRecord* entries = NULL
    out.compact = compact
    export_labels(out, table.rules.windowed)
    if table.rules.windowed:
        entries = export_rows(out, table)
    for feature in table.features.values():
        if not feature.rows:
            continue
        record = FeatureRecord(feature.rows, 0, COUNTED if type(feature) is Categorical else NUMERIC, 0, 0, 0)
        if table.rules.windowed:
            export_entries(out, feature, entries + feature.cursor - feature.rows, &record)
        elif type(feature) is Categorical:
            export_categorical(out, <Categorical>feature, &record)
        elif type(feature) is Numeric:
            export_numeric(out, <Numeric>feature, &record)
        else:
            export_sampled(out, <Sampled>feature, &record)
        (<FeatureRecord*>out.features.append(1))[0] = record
        out.names.append(feature.name)
    state = {"names": out.names, "values": out.values, "label_keys": out.label_keys}
    for name, writer in out.writers.items():
        state[name] = (<RecordWriter>writer).finish()
    return state


cdef int export_labels(Exporter out, bint windowed) except -1:
    cdef RecordWriter records = out.writers["labels"]
    cdef size_t id, size = 0
    cdef Label label
    for id in range(out.labels.end):
        label, out.places[id] = out.labels.entries[id], size
        if label.rows:
            size += 1
            if not out.labels.numeric:
                label.key = 0
                out.label_keys.append(out.labels.keys[id])
            if not windowed:
                (<Label*>records.append(1))[0] = label
    return 0


cdef inline int export_cell(Exporter out, Cell cell) except -1:
    cell.label = out.places[cell.label]
    (<Cell*>out.cells.append(1))[0] = cell
    return 0


cdef int export_line(Exporter out, uint64_t key, const Line* line) except -1:
    cdef size_t i
    for i in range(line.size):
        export_cell(out, line.cells[i])
    (<LineRecord*>out.lines.append(1))[0] = LineRecord(key, line.size)
    return 0


cdef int export_grid(Exporter out, double era, int shift, size_t n_lines, DistinctSample sample) except -1:
    """After its lines. A grid has a sample if it has levels."""
    cdef GridRecord grid = GridRecord(era, shift, n_lines, 0, 0)
    cdef size_t i
    cdef Observation* items
    if sample is not None:
        if out.compact:
            sample.compact()
        for i in range(sample.n_strata):
            if sample.numeric or (i < out.labels.end and out.labels.entries[i].rows):
                (<LevelRecord*>out.levels.append(1))[0] = LevelRecord(
                    i if sample.numeric else out.places[i], sample.levels[i]
                )
                grid.n_levels += 1
        grid.n_observations, items = sample.size, <Observation*>out.observations.append(sample.size)
        for i in range(sample.size):
            items[i] = sample.items[i]
            if not sample.numeric:
                items[i].label = out.places[items[i].label]
    (<GridRecord*>out.grids.append(1))[0] = grid
    return 0


cdef int export_categorical(Exporter out, Categorical feature, FeatureRecord* record) except -1:
    cdef RecordWriter mentions = out.writers["mentions"]
    cdef size_t id, n_lines = 0
    for id in range(feature.end):
        if feature.lines[id].size:
            export_line(out, id if feature.is_hashed else n_lines, &feature.lines[id])
            n_lines += 1
            if not feature.is_hashed:
                out.values.append(feature.values[id])
    record.n_grids, record.n_values = 1, n_lines
    if feature.is_hashed:
        record.kind, record.n_values = HASHED, len(feature.ids)
        for value, n_rows in feature.ids.items():
            out.values.append(value)
            (<uint64_t*>mentions.append(1))[0] = n_rows
    return export_grid(out, 0, 0, n_lines, feature.sample)


cdef int export_numeric(Exporter out, Numeric feature, FeatureRecord* record) except -1:
    cdef Histogram histogram = feature.newest
    cdef size_t i, j, n_cells
    cdef Cell cell
    while histogram is not None:
        for i in range(histogram.size):
            n_cells = 0
            for j in range(histogram.n_cells(i)):
                cell = histogram.cell_at(i, j)
                if cell.weight:
                    export_cell(out, cell)
                    n_cells += 1
            (<LineRecord*>out.lines.append(1))[0] = LineRecord(histogram.buckets[i], n_cells)
        export_grid(out, histogram.era, histogram.shift, histogram.size, histogram.sample)
        histogram, record.n_grids = histogram.older, record.n_grids + 1
    return 0


cdef int export_sampled(Exporter out, Sampled feature, FeatureRecord* record) except -1:
    cdef size_t i
    export_line(out, 0, &feature.present)
    export_grid(out, 0, 0, 1, None)
    record.n_grids, record.n_seen = 1, feature.reservoir.seen
    for i in range(feature.reservoir.n_slots):
        export_sample(out, &feature.reservoir.slots[i], record)
    return 0


cdef int export_sample(Exporter out, const Sample* sample, FeatureRecord* record) except -1:
    cdef SampleRecord* place = <SampleRecord*>(<RecordWriter>out.writers["samples"]).append(1)
    place[0] = SampleRecord(sample.serial, sample.value, out.places[sample.label])
    record.n_samples += 1
    return 0


cdef EntryRecord* export_rows(Exporter out, Table table) except NULL:
    """The rows by time. Their entries go feature by feature, and each `cursor` is left at their end."""
    cdef size_t i, j, at = 0, size = table.window.size
    cdef Row* rows = <Row*>(<RecordWriter>out.writers["rows"]).append(size)
    cdef EntryRecord* entries = <EntryRecord*>(<RecordWriter>out.writers["entries"]).append(table.n_entries)
    cdef Row* row
    cdef Entry* entry
    cdef Feature feature
    cdef double[::1] times = np.empty(size)
    for i in range(size):
        times[i] = (<Row*>table.window.records[i]).time
    cdef const Py_ssize_t[::1] order = np.argsort(times, kind="stable")
    for feature in table.features.values():
        feature.cursor, at = at, at + feature.rows
    for i in range(size):
        row = <Row*>table.window.records[order[i]]
        rows[i] = row[0]
        rows[i].label = 0 if table.labels.numeric else out.places[row.label]
        for j in range(row.size):
            entry = entries_of(row) + j
            entries[(<Feature>entry.feature).cursor] = EntryRecord(entry.content.ticket, i)
            (<Feature>entry.feature).cursor += 1
    return entries


cdef int export_entries(Exporter out, Feature feature, EntryRecord* entries, FeatureRecord* record) except -1:
    """Replace what only this table understands: the ids of values, and the serial numbers of samples."""
    cdef size_t i
    cdef uint32_t* places
    cdef const Sample* sample
    if type(feature) is Categorical:
        places = <uint32_t*>out.value_room.room((<Categorical>feature).end, sizeof(uint32_t))
        for i in range((<Categorical>feature).end):
            places[i] = record.n_values
            if (<Categorical>feature).lines[i].size:
                out.values.append((<Categorical>feature).values[i])
                record.n_values += 1
        for i in range(feature.rows):
            entries[i].content = places[entries[i].content]
    elif type(feature) is Sampled:
        record.n_seen = (<Sampled>feature).reservoir.seen
        for i in range(feature.rows):
            sample = (<Sampled>feature).reservoir.find(entries[i].content)
            memcpy(&entries[i].content, &sample.value, sizeof(double))
            export_sample(out, sample, record)
    return 0
