"""A table in time: learning, forgetting, merging and ranking, each as one step that fails or is whole."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, floor, isfinite
from libc.stdint cimport uint64_t

from streamfeat._kernels.base cimport FADED, SMALLEST, Clock, Guard, arrival, decay, is_late, next_landmark


@cython.final
cdef class TableStream:
    cdef Guard guard
    cdef readonly Rules rules
    cdef readonly Clock clock
    cdef Table table
    cdef Information information
    cdef bint prepared  # whether `information` has read today's labels
    cdef object warn  # takes the name of a feature that looks like an identifier, and may raise
    cdef readonly uint64_t n_calls  # rows that were taken, skipped as late or found to weigh nothing

    def __cinit__(self, *, Rules rules not None, Clock clock not None, warn):
        if rules.windowed != (clock.window > 0) or (rules.neighbors and clock.half_life):
            raise ValueError("the rules do not suit the clock")
        self.guard, self.rules, self.clock, self.warn = Guard(), rules, clock, warn
        self.table, self.information = Table(rules=rules), Information()

    def __sizeof__(self):
        self.guard.enter()
        try:
            return sizeof(TableStream) + sizeof(Information) + self.table.__sizeof__()
        finally:
            self.guard.leave()

    def learn(self, dict x not None, y, double weight, double time):
        """Learn a row. The label, weight and time (in microseconds, or 0) have been checked."""
        learn(self, x, None, 0, y, weight, time)

    def learn_rows(
        self, columns, labels, const double[::1] weights not None, const double[::1] times not None
    ):
        """Learn a frame's rows in turn, but for those whose label is None."""
        cdef tuple cells = tuple(columns), ys = tuple(labels)
        cdef Py_ssize_t row
        if not len(ys) == len(weights) == len(times):
            raise ValueError("labels, weights and times differ in number")
        for row in range(len(ys)):
            PyErr_CheckSignals()
            if ys[row] is None:
                self.n_calls += 1
            else:
                learn(self, None, cells, row, ys[row], weights[row], times[row])

    def advance(self, double time):
        self.guard.enter()
        try:
            if self.clock.now < time < INFINITY:
                take(self, None, 0, time)
        finally:
            self.guard.leave()

    def score(self, name):
        cdef Feature feature
        self.guard.enter()
        try:
            prepare(self)
            feature = self.table.features.get(name)
            if feature is None or not feature.rows or feature.is_identifier() or self.information.n_held < 2:
                return 0.0
            return min(feature.score(self.information, 0), self.information.entropy)
        finally:
            self.guard.leave()

    def top(self, size_t k, entry):
        """The ranking as a list of `entry(name, score)`; None until there are two labels."""
        self.guard.enter()
        try:
            prepare(self)
            return top(self.table, self.information, k, entry) if self.table.labels.size > 1 else None
        finally:
            self.guard.leave()

    @property
    def weight(self):
        return self.table.labels.total.high / decay(self.clock, self.clock.now, self.clock.landmark)

    @property
    def n_labels(self):
        return self.table.labels.size

    @property
    def n_keys(self):
        """About how many names, values and labels are held."""
        return self.table.n_keys

    @property
    def n_features(self):
        return self.table.n_features

    def labels(self):
        cdef size_t id
        cdef list held = []
        self.guard.enter()
        try:
            for id in range(0 if self.rules.numeric_target else self.table.labels.end):
                if self.table.labels.entries[id].total.rows:
                    held.append(self.table.labels.keys[id])
            return held
        finally:
            self.guard.leave()

    def kinds(self, names=None):
        """Whether each feature that is held, or each of these that is, is numeric."""
        cdef Feature feature
        cdef dict kinds = {}
        self.guard.enter()
        try:
            for name in self.table.features if names is None else names:
                feature = self.table.features.get(name)
                if feature is not None and feature.rows:
                    kinds[name] = type(feature) is not Categorical
            return kinds
        finally:
            self.guard.leave()

    def categories(self, name):
        """The values that are held of a categorical feature; None for a numeric one."""
        cdef size_t id
        cdef list held = []
        self.guard.enter()
        try:
            feature = self.table.features[name]
            for id in range((<Categorical>feature).end if type(feature) is Categorical else 0):
                if (<Categorical>feature).lines[id].size:
                    held.append((<Categorical>feature).values[id])
            return held if type(feature) is Categorical else None
        finally:
            self.guard.leave()

    def snapshot(self):
        self.guard.enter()
        try:
            clock = self.clock
            return {"now": clock.now, "landmark": clock.landmark, "n_late": clock.late, **export(self.table)}
        finally:
            self.guard.leave()

    def absorb(self, dict state not None, *, bint loading=False):
        """Add a snapshot's counts and move on to the later of the two times. `loading` alters nothing."""
        cdef list warned = [], suspects
        while True:
            self.guard.enter()
            try:
                suspects = absorb(self, state, warned, loading)
            finally:
                self.guard.leave()
            if not suspects:
                return
            for name in suspects:
                self.warn(name)
            warned += suspects


def kept_cells(dict row not None, frozenset names):
    """The row's cells that are among `names`, or all for `None`."""
    cdef dict kept = {}
    for name, value in row.items():
        if names is None or name in names:
            kept[name] = value
    return kept


cdef int learn(TableStream self, dict x, tuple columns, size_t row, y, double weight, double time) except -1:
    """A warning may be raised as an error, so it comes before the row is taken, which is then read again."""
    cdef Table table
    cdef Feature suspect
    while True:
        self.guard.enter()
        table = self.table
        try:
            table.begin(len(columns) if x is None else len(x))
            if x is None:
                for column in columns:
                    (<Column?>column).read(table, row)
            else:
                for name, value in x.items():
                    table.read(name, value)
            suspect = table.suspect
            if suspect is None or not weight or is_late(self.clock, arrival(self.clock, time)):
                take(self, y, weight, arrival(self.clock, time))
                self.n_calls += 1
                return 0
            (<Categorical>suspect).reported = True
        finally:
            table.skip()
            self.guard.leave()
        self.warn(suspect.name)


cdef int take(TableStream self, y, double weight, double time) except -1:
    cdef Clock clock = self.clock
    cdef double now = max(clock.now, time), landmark = next_landmark(clock, now, clock.landmark)
    cdef double factor = decay(clock, clock.landmark, landmark), gain = decay(clock, time, landmark)
    cdef double target = y if self.rules.numeric_target and weight else 0
    if not (isfinite(time) and isfinite(target) and 0 <= weight < INFINITY):
        raise ValueError("a row's time, target and weight must be finite")
    if is_late(clock, time):
        clock.late += 1
    elif weight * gain >= SMALLEST:
        era = floor(time / (ERA * clock.half_life)) if clock.half_life else 0.0
        self.table.take(y, Row(time, weight * gain, target, 0, 0), squared(weight) * gain * gain, era, factor)
    elif factor != 1:
        self.table.rescale(factor)
    return settle(self, now, landmark, landmark != clock.landmark)


cdef int settle(TableStream self, double now, double landmark, bint sweep) except -1:
    """Move the clock, and let go of what has expired or faded. Only Ctrl-C, after all that, can raise."""
    cdef Table table = self.table
    self.clock.now, self.clock.landmark, self.prepared = now, landmark, False
    if self.clock.window:
        table.expire(now - self.clock.window)
    elif sweep and self.clock.half_life:
        # Relative to the total once that is under 1, so that a stream of tiny weights keeps its ranking.
        table.fade(max(SMALLEST, FADED * min(decay(self.clock, now, landmark), table.labels.total.high)))
    if table.is_worn():
        try:
            rebuild(self)
        except Exception:  # the old table is whole, and the next row tries again
            pass
    return 0


cdef int rebuild(TableStream self) except -1:
    self.table, self.prepared = loaded(self.rules, [export(self.table)], [1.0]), False
    return 0


cdef int prepare(TableStream self) except -1:
    """Before a query, make the buckets those that the rows held would have had by themselves."""
    cdef Table table = self.table
    if self.prepared:
        return 0
    if self.rules.windowed and table.labels.size <= TARGET_BUCKETS and table.labels.shifts.get(0.0):
        table.coarse = True
    if table.coarse or table.labels.crowded:
        rebuild(self)
    self.information.prepare(self.table.labels)
    if self.rules.numeric_target:
        bin_target(self.information, self.table.labels)
    self.information.sum_classes(self.table.labels)
    self.prepared = True
    return 0


cdef list absorb(TableStream self, dict state, list warned, bint loading):
    """Returns the identifiers of which to warn first, or else none, and then it is done."""
    cdef Clock clock = self.clock
    cdef double now = state["now"], theirs = state["landmark"], landmark
    cdef uint64_t late = state["n_late"]
    cdef list suspects = [], states = [state]
    cdef Feature feature
    if not -INFINITY <= theirs <= now < INFINITY:
        raise ValueError("the times are out of order")
    now, landmark = max(now, clock.now), max(theirs, clock.landmark)
    landmark = landmark if loading else next_landmark(clock, now, landmark)
    factors = [decay(clock, theirs, landmark)]
    if self.table.labels.size:
        states, factors = [export(self.table), state], [decay(clock, clock.landmark, landmark), *factors]
    cdef Table table = loaded(self.rules, states, factors)
    table.expire(now - clock.window)
    table.check_limits(0, 0)
    for feature in () if loading else table.features.values():
        if feature.rows and feature.is_identifier() and not (<Categorical>feature).reported:
            (<Categorical>feature).reported = True
            if feature.name not in warned:
                suspects.append(feature.name)
    if not suspects:
        self.table, clock.late = table, clock.late + late
        settle(self, now, landmark, not loading)
    return suspects
