"""A table as the lists and arrays that docs/storage.md describes. Unused ids are left out."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

import numpy as np


@cython.boundscheck(True)
cdef dict export(Table table):
    """With a window, its rows; otherwise the counts."""
    cdef Feature feature
    cdef list features = [], names = [], parts = []
    for feature in table.features.values():
        if feature.rows:
            features.append(feature)
            names.append(feature.name)
    labels, places = export_labels(table.labels)
    if table.rules.windowed:
        return {"names": names, **export_window(table, features, labels, places)}
    for feature in features:
        if type(feature) is Categorical:
            parts.append(export_counted(<Categorical>feature, places))
        else:
            parts.append(export_numeric(<Numeric>feature, places))
    return {"names": names, "labels": labels, "features": parts}


@cython.boundscheck(True)
cdef tuple export_labels(Labels labels):
    """The labels that are held, and each id's place among them."""
    cdef size_t id
    cdef Label* label
    cdef list keys = [], weights = [], lows = [], buckets = [], eras = [], shifts = []
    places = np.zeros(labels.end + 2, np.uint32)
    for id in range(labels.end):
        label = &labels.entries[id]
        if label.total.rows:
            places[id] = len(keys)
            keys.append(labels.keys[id])
            weights.append(label.total.weight)
            lows.append(label.total.low)
            buckets.append(<int64_t>label.bucket)
            eras.append(label.era)
            shifts.append(label.shift)
    part = {"weights": np.array(weights, float), "lows": np.array(lows, float)}
    part["square"] = np.array([labels.square.high, labels.square.low])
    if labels.numeric:
        part["buckets"], part["eras"] = np.array(buckets, np.int64), np.array(eras, float)
        part["shifts"] = np.array(shifts, np.uint32)
    else:
        part["keys"] = keys
    return part, places


@cython.boundscheck(True)
cdef dict export_cells(const Line* lines, size_t n_lines, const uint32_t[::1] places):
    """Each cell, with the place of its line among all of these."""
    cdef size_t i, j, size = 0
    cdef Cell cell
    for i in range(n_lines):
        size += lines[i].size
    cells = {"lines": np.empty(size, np.uint32), "labels": np.empty(size, np.uint32)}
    cells.update(weights=np.empty(size), lows=np.empty(size), rows=np.empty(size, np.uint32))
    cdef uint32_t[::1] owners = cells["lines"], labels = cells["labels"], rows = cells["rows"]
    cdef double[::1] weights = cells["weights"], lows = cells["lows"]
    size = 0
    for i in range(n_lines):
        for j in range(lines[i].size):
            cell = lines[i].cells[j]
            owners[size], labels[size], rows[size] = i, places[cell.label], cell.rows
            weights[size], lows[size] = cell.weight, cell.low
            size += 1
    return cells


@cython.boundscheck(True)
cdef dict export_counted(Categorical feature, places):
    cells = export_cells(feature.lines, feature.end, places)
    values, cells["lines"] = used(feature.values, cells["lines"])
    return {
        "kind": "counted",
        "n_rows": feature.rows,
        "seen": feature.seen,
        "reported": feature.reported,
        "dropped": feature.dropped,
        "values": values,
        "cells": cells,
    }


@cython.boundscheck(True)
cdef tuple used(list keys, ids):
    """The keys that these ids name, and the ids as places among those."""
    cdef list kept = []
    is_used = np.bincount(ids, minlength=len(keys)) > 0
    for id in np.flatnonzero(is_used).tolist():
        kept.append(keys[id])
    return kept, (np.cumsum(is_used) - 1).astype(np.uint32)[ids]


@cython.boundscheck(True)
cdef dict export_numeric(Numeric feature, places):
    cdef Histogram histogram = feature.newest
    part = {"kind": "numeric", "n_rows": feature.rows, "histograms": [], "samples": None}
    while histogram is not None:
        part["histograms"].append(export_histogram(histogram, places))
        histogram = histogram.older
    if feature.samples is not None:
        serials, values, labels = feature.samples.export()
        part["samples"] = {"serials": serials, "values": values, "labels": places[labels]}
        part["samples"]["cells"] = export_cells(&feature.present, 1, places)
    return part


@cython.boundscheck(True)
cdef dict export_histogram(Histogram histogram, places):
    cdef size_t i
    buckets, pairs = np.empty(histogram.size, np.int64), np.empty((2, histogram.size))
    cdef int64_t[::1] positions = buckets
    cdef double[::1] first = pairs[0], second = pairs[1]
    for i in range(histogram.size):
        positions[i] = <int64_t>histogram.buckets[i]
        first[i], second[i] = histogram.pairs[i].weights[0], histogram.pairs[i].weights[1]
    has_weight = pairs.any(axis=1)
    return {
        "era": histogram.era,
        "shift": histogram.shift,
        "buckets": buckets,
        "labels": places[:2][has_weight],
        "weights": pairs[has_weight].ravel(),
        "cells": export_cells(histogram.lines, histogram.size if histogram.lines != NULL else 0, places),
    }


@cython.boundscheck(True)
cdef dict export_window(Table table, list features, dict labels, places):
    """The rows by time, and for each feature the places of its rows, with their values."""
    cdef size_t i, j, at, size = table.window.size
    cdef Row* row
    cdef Entry* entry
    cdef Feature feature
    cdef double[::1] times = np.empty(size), weights = np.empty(size), targets = np.empty(size)
    cdef uint32_t[::1] ids = np.empty(size, np.uint32), owners = np.empty(table.n_entries, np.uint32)
    cdef uint64_t[::1] contents = np.empty(table.n_entries, np.uint64)
    for i in range(size):
        times[i] = (<Row*>table.window.records[i]).time
    cdef Py_ssize_t[::1] order = np.argsort(times, kind="stable")
    at = 0
    for feature in features:
        feature.cursor, at = at, at + feature.rows
    for i in range(size):
        row = <Row*>table.window.records[order[i]]
        times[i], weights[i], targets[i], ids[i] = row.time, row.weight, row.target, row.label
        for j in range(row.size):
            entry = entries_of(row) + j
            at = (<Feature>entry.feature).cursor
            owners[at], contents[at] = i, entry.content.ticket
            (<Feature>entry.feature).cursor += 1
    rows = {"time": np.asarray(times), "weight": np.asarray(weights)}
    if table.labels.numeric:
        rows["target"] = np.asarray(targets)
    else:
        rows["label"] = {"keys": labels["keys"], "ids": places[np.asarray(ids)]}
    parts, all_owners, all_contents = [], np.asarray(owners), np.asarray(contents)
    for feature in features:
        own = slice(feature.cursor - feature.rows, feature.cursor)
        parts.append({"rows": all_owners[own], **export_contents(feature, all_contents[own])})
    return {"rows": rows, "features": parts}


@cython.boundscheck(True)
cdef dict export_contents(Feature feature, contents):
    if type(feature) is Categorical:
        keys, ids = used((<Categorical>feature).values, contents.astype(np.intp))
        seen, reported = (<Categorical>feature).seen, (<Categorical>feature).reported
        return {"kind": "counted", "seen": seen, "reported": reported, "values": {"keys": keys, "ids": ids}}
    samples = (<Numeric>feature).samples
    if samples is None:
        return {"kind": "numeric", "values": contents.view(float)}
    serials, values, _ = samples.export()
    values = values[np.searchsorted(serials, contents.view(np.int64))]
    return {"kind": "numeric", "values": values, "seen": samples.seen, "serials": contents.view(np.int64)}
