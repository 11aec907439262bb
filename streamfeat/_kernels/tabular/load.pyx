"""A new table from exported ones. Loading, merging, a batch and a rebuild are all this one step.

Nothing that is in use is touched, so whatever fails here changes nothing. Every index is checked, but
whether saved state makes sense is for the caller to check.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from libc.stdint cimport int64_t, uint32_t, uint64_t

from streamfeat._kernels.base cimport accumulate
from streamfeat._kernels.stats cimport Reservoir

import numpy as np


@cython.boundscheck(True)
cdef Table loaded(Rules rules, list states, list factors):
    """The sum of the states, each with its weights scaled by its factor."""
    cdef Table table = Table(rules=rules)
    cdef Feature feature
    if rules.numeric_target:
        settle_shifts(table.labels, states, rules.windowed)
    for state, factor in zip(states, factors):
        if rules.windowed:
            load_rows(table, state)
            continue
        ids = load_labels(table.labels, state["labels"], factor)
        for name, part in zip(state["names"], state["features"], strict=True):
            feature = feature_for(table, name, part)
            if type(feature) is Categorical:
                load_counted(<Categorical>feature, part, ids, factor)
            else:
                load_numeric(<Numeric>feature, part, ids, factor)
            feature.rows += <uint64_t>part["n_rows"]
            feature.tidy()
    table.n_features = len(table.features)
    for feature in table.features.values():
        if not feature.rows:
            raise ValueError(f"feature {feature.name!r} has no rows")
        table.n_keys += (<Categorical>feature).size if type(feature) is Categorical else 0
    return table


@cython.boundscheck(True)
cdef Feature feature_for(Table table, name, dict part):
    PyErr_CheckSignals()
    kind = Categorical if part["kind"] == "counted" else Numeric
    feature = table.features.get(name)
    if feature is None:
        feature = table.features[name] = kind(name, table.rules)
    elif type(feature) is not kind:
        raise ValueError(
            f"cannot merge: feature {name!r} has held numbers on one side and categories on the other; "
            "name it in `discrete` to count it on both"
        )
    return feature


@cython.boundscheck(True)
cdef int settle_shifts(Labels labels, list states, bint windowed) except -1:
    """Find each era's shift before any of a numeric target's buckets gets an id."""
    cdef list buckets = [], eras = [], shifts = []
    cdef const uint64_t[::1] own
    for state in states:
        if windowed:
            buckets.append(positions(state["rows"]["target"]))
        else:
            buckets.append(state["labels"]["buckets"].view(np.uint64))
        eras.append(np.zeros(len(buckets[len(eras)])) if windowed else state["labels"]["eras"])
        shifts.append(np.zeros(len(buckets[len(shifts)])) if windowed else state["labels"]["shifts"])
    all_buckets, all_eras, all_shifts = np.concatenate(buckets), np.concatenate(eras), np.concatenate(shifts)
    for era in set(all_eras.tolist()):
        own, least = np.sort(all_buckets[all_eras == era]), min(63, int(all_shifts[all_eras == era].max()))
        labels.shifts[era] = least_shift(&own[0], len(own), least, labels.most)
    return 0


@cython.boundscheck(True)
cdef load_labels(Labels labels, dict part, double factor):
    """Returns each label's id."""
    cdef const double[::1] weights = part["weights"], lows = part["lows"]
    cdef uint32_t[::1] ids = np.empty(len(weights), np.uint32)
    cdef Py_ssize_t i
    for i in range(len(weights)):
        if labels.numeric:
            ids[i] = labels.intern_position(<uint64_t><int64_t>part["buckets"][i], part["eras"][i])
        else:
            ids[i] = labels.intern(part["keys"][i])
        labels.add(ids[i], weights[i] * factor, lows[i] * factor)
    for square in part["square"].tolist():
        accumulate(&labels.square.high, &labels.square.low, square * factor * factor)
    return np.asarray(ids)


@cython.boundscheck(True)
cdef int load_cells(Line* lines, const uint32_t[::1] places, dict cells, ids, double factor) except -1:
    """Add cells to `lines`, where each line of theirs has one of these `places`."""
    cdef const uint32_t[::1] owners = cells["lines"], labels = ids[cells["labels"]], rows = cells["rows"]
    cdef const double[::1] weights = cells["weights"], lows = cells["lows"]
    cdef Py_ssize_t i
    for i in range(len(owners)):
        cell = claim_cell(&lines[places[owners[i]]], labels[i])
        add_to_cell(cell, weights[i] * factor, lows[i] * factor, max(1, rows[i]))
    return 0


@cython.boundscheck(True)
cdef intern_all(Categorical feature, list values):
    cdef uint32_t[::1] ids = np.empty(len(values), np.uint32)
    cdef Py_ssize_t i
    for i in range(len(ids)):
        ids[i] = feature.intern(values[i])
    return np.asarray(ids)


@cython.boundscheck(True)
cdef int load_counted(Categorical feature, dict part, ids, double factor) except -1:
    cdef size_t id
    feature.seen += <uint64_t>part["seen"]
    feature.reported |= <bint>part["reported"]
    if part["dropped"] or (len(part["values"]) > MAX_VALUES and not feature.declared):
        feature.drop()
    if not feature.dropped:
        places = intern_all(feature, list(part["values"]))
        load_cells(feature.lines, places, part["cells"], ids, factor)
        feature.size = 0
        for id in range(feature.end):
            feature.size += feature.lines[id].size != 0
    return 0


@cython.boundscheck(True)
cdef int load_numeric(Numeric feature, dict part, ids, double factor) except -1:
    cdef Py_ssize_t i
    for histogram in part["histograms"] if feature.rules.bins else ():
        load_histogram(feature.histogram(histogram["era"]), histogram, ids, factor)
    if feature.rules.bins and feature.rows + part["n_rows"] > SHORT:
        feature.drop_samples()
    if feature.samples is None:
        return 0
    samples = part["samples"]
    cdef const double[::1] values = samples["values"]
    cdef const uint32_t[::1] labels = ids[samples["labels"]]
    load_cells(&feature.present, np.zeros(1, np.uint32), samples["cells"], ids, factor)
    if not feature.rows and "serials" in samples:
        feature.samples.restore(part["n_rows"], samples["serials"], samples["values"], labels.base)
        return 0
    feature.samples.reserve(len(values))
    for i in range(len(values)):
        feature.samples.add(values[i], labels[i])
    return 0


@cython.boundscheck(True)
cdef int load_histogram(Histogram histogram, dict part, ids, double factor) except -1:
    cdef const uint64_t[::1] buckets = part["buckets"].view(np.uint64)
    cdef const uint32_t[::1] labels = ids[part["labels"]], owners = part["cells"]["lines"]
    cdef const double[::1] weights = part["weights"], lows = part["cells"]["lows"]
    cdef Py_ssize_t i, j, size = len(buckets)
    histogram.coarsen(min(63, part["shift"]))
    for j in range(len(labels)):
        for i in range(size):
            if weights[j * size + i]:
                put(histogram, buckets[i], labels[j], weights[j * size + i] * factor, 0)
    labels, weights = ids[part["cells"]["labels"]], part["cells"]["weights"]
    for i in range(len(owners)):
        put(histogram, buckets[owners[i]], labels[i], weights[i] * factor, lows[i] * factor)
    return 0


@cython.boundscheck(True)
cdef int put(Histogram histogram, uint64_t position, uint32_t label, double weight, double low) except -1:
    histogram.claim(position, label)
    histogram.add(label, weight, low)
    return histogram.coarsen(0) if histogram.size > histogram.most else 0


@cython.boundscheck(True)
cdef int load_rows(Table table, dict state) except -1:
    """Hold a window's rows, and then fill them in a feature at a time."""
    cdef Labels labels = table.labels
    cdef const double[::1] times = state["rows"]["time"], weights = state["rows"]["weight"]
    cdef const double[::1] targets = state["rows"]["target"] if labels.numeric else np.zeros(len(times))
    cdef Py_ssize_t[::1] sizes = np.zeros(len(times), np.intp)
    cdef size_t[::1] addresses = np.empty(len(times), np.uintp)
    cdef const uint32_t[::1] places
    cdef Py_ssize_t i
    cdef Row* row
    for part in state["features"]:
        places = part["rows"]
        for i in range(len(places)):
            sizes[places[i]] += 1
    if not labels.numeric:
        keys, places = list(state["rows"]["label"]["keys"]), state["rows"]["label"]["ids"]
    for i in range(len(times)):
        row = table.hold(Row(times[i], weights[i], targets[i], 0, sizes[i]))
        if labels.numeric:
            row.label = labels.intern_position(position_of(targets[i]), 0)
        else:
            row.label = labels.intern(keys[places[i]])
        labels.add(row.label, row.weight, 0)
        accumulate(&labels.square.high, &labels.square.low, squared(row.weight))
        addresses[i], row.size = <size_t>row, 0
    for name, part in zip(state["names"], state["features"], strict=True):
        load_entries(feature_for(table, name, part), part, addresses)
    return 0


@cython.boundscheck(True)
cdef int load_entries(Feature feature, dict part, const size_t[::1] addresses) except -1:
    cdef const uint32_t[::1] places = part["rows"]
    cdef const uint64_t[::1] contents
    cdef const int64_t[::1] serials
    cdef uint32_t[::1] labels = np.empty(len(places), np.uint32)
    cdef bint keeps_serials = "serials" in part and not feature.rows and feature.rules.neighbors
    cdef Py_ssize_t i
    cdef Row* row
    cdef Entry* entry
    if type(feature) is Categorical:
        ids = intern_all(<Categorical>feature, list(part["values"]["keys"]))
        contents, keeps_serials = ids[part["values"]["ids"]].astype(np.uint64), False
        (<Categorical>feature).seen += <uint64_t>(part["seen"] - len(places))
        (<Categorical>feature).reported |= <bint>part["reported"]
    else:
        contents, serials = part["values"].view(np.uint64), part["serials"] if keeps_serials else None
    for i in range(len(places)):
        row = <Row*>addresses[places[i]]
        entry, labels[i] = entries_of(row) + row.size, row.label
        entry.feature, entry.content.ticket = <PyObject*>feature, contents[i]
        feature.claim(entry, row.label, 0)
        feature.add(entry, row.label, row.weight)
        feature.tidy()
        row.size += 1
        if keeps_serials:  # they decide the jitter of ties
            entry.content.ticket = serials[i]
    if keeps_serials:
        (<Numeric>feature).samples = Reservoir(**feature.rules.sampling)
        (<Numeric>feature).samples.restore(part["seen"], part["serials"], part["values"], np.asarray(labels))
    return 0
